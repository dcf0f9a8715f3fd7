// The form for a drive on video. It takes a clip, its GPS track and the vehicle, has the server survey them, shows the
// progress, and offers the survey's folder. The last result stays until a new one arrives.

import { choiceByGps } from "../choice/choice.js";
import { onLanguageChange } from "../choice/languages.js";
import { bringIntoSight, byId, saveFile } from "../dom.js";
import { t } from "../language/texts.js";
import { surveyProblemMessage } from "../server/problems.js";
import { surveyDrive } from "../server/survey.js";
import { showFindings } from "./findings.js";

const form = byId("drive-form");
// The chosen files, by the name of their field in the request. An input forgets its files when its dialog is cancelled.
const chosen = { files: [], gps: [] };
let running; // The AbortController of the survey in progress.
let progress; // That survey's `stage`, and the `share` of it that is done.
let problem; // The error with which the last survey failed.
let result; // The last `survey` and `zip`, the `choice` that gave them, the clips' `names`, and `isSaved`.

// Puts the videos and GPS tracks among some files into the form, and returns the other files.
export function takeDriveFiles(files) {
  let others = [...files];
  for (const field of Object.keys(chosen)) {
    const taken = others.filter((file) => isAccepted(file, form.elements[field]));
    others = others.filter((file) => !taken.includes(file));
    if (taken.length === 0) continue;
    choose(field, taken);
    byId("drive").open = true;
    bringIntoSight(byId("drive"));
  }
  return others;
}

// Tells whether a file has one of the extensions, or the kind of media type, that a file input accepts.
function isAccepted({ name, type }, { accept }) {
  return accept.split(",").some((each) => each === type.replace(/\/.*/, "/*") || name.toLowerCase().endsWith(each));
}

function choose(field, files) {
  chosen[field] = files;
  problem = undefined;
  refresh();
}

// Surveys the chosen files. The country is not sent, because the drive's own positions tell it.
async function start() {
  const { signal } = (running = new AbortController());
  const [body, names] = [new FormData(), namesOf("files")];
  for (const [field, files] of Object.entries(chosen)) for (const file of files) body.append(field, file);
  const options = [...new FormData(form)].filter(([name, value]) => !(name in chosen) && value);
  problem = undefined;
  showProgress("sending", 0);
  try {
    const choice = await choiceByGps();
    const reply = await surveyDrive(body, { ...choice.query, ...Object.fromEntries(options) }, signal, showProgress);
    result = { ...reply, choice, names, isSaved: false };
    showFindings(result);
  } catch (error) {
    if (!signal.aborted) problem = error;
  }
  running = undefined;
  refresh();
}

function showProgress(stage, share) {
  progress = { stage, share };
  refresh();
}

function namesOf(field) {
  return chosen[field].map(({ name }) => name).join(", ");
}

// Shows the chosen files, the progress or the error, and the buttons that apply.
function refresh() {
  for (const field of Object.keys(chosen)) byId(`drive-${field}`).textContent = namesOf(field);
  byId("drive-forget").hidden = chosen.gps.length === 0;
  byId("drive-start").disabled = Boolean(running) || chosen.files.length === 0;
  byId("drive-running").hidden = !running;
  byId("drive-problem").hidden = !problem;
  if (running) {
    byId("drive-stage").textContent = progress.stage === "sending" ? t("Sending the video…") : t("Looking for signs…");
    byId("drive-progress").value = progress.share;
  }
  if (problem) {
    byId("drive-error").textContent = surveyProblemMessage(problem.status);
    byId("drive-detail").textContent = problem.detail ?? "";
    byId("drive-detail").parentNode.hidden = !problem.detail;
  }
}

for (const field of Object.keys(chosen)) {
  const input = form.elements[field];
  input.onchange = () => {
    choose(field, [...input.files]);
    input.value = "";
  };
}
form.onsubmit = (event) => {
  event.preventDefault();
  start();
};
byId("drive-forget").onclick = () => choose("gps", []);
byId("drive-cancel").onclick = () => running.abort();
byId("drive-save").onclick = () => {
  saveFile(result.zip, "survey.zip");
  result.isSaved = true;
};
addEventListener("beforeunload", (event) => (running || result?.isSaved === false) && event.preventDefault());
onLanguageChange(() => {
  refresh();
  if (result) showFindings(result);
});
