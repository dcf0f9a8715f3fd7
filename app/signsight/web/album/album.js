// The photos that the user has added. This module sends them to the server one at a time, and shows the progress,
// an overview of tiles, and the results of the open photo.

import { onChoiceChange } from "../choice/choice.js";
import { countryName } from "../choice/countries.js";
import { bringIntoSight, byId } from "../dom.js";
import { plural, t } from "../language/texts.js";
import { dotted } from "../wording.js";
import { saveCsv } from "./csv.js";
import { Photo } from "./photo.js";

let photos = [];
const nameCounts = new Map();
let open; // The photo whose results are shown in full.
let isRefreshQueued = false;
let isSaved = false; // Whether the last CSV file holds everything that the page has.

// Queues picture files ahead of the earlier ones, and opens the first of them. `knownCountry` is the code of the
// country whose signs they show, if the page knows it.
export function addPhotos(files, knownCountry) {
  const added = [...files].map((file) => new Photo(file, uniqueName(file), knownCountry, photoChanged));
  if (added.length === 0) return;
  for (const photo of added) photo.tile.onclick = () => show(photo);
  photos = [...added, ...photos];
  byId("tiles").prepend(...added.map(({ tile }) => tile));
  show(added[0]);
  byId("tiles").scrollTo(0, 0);
  bringIntoSight(byId("results"));
}

// Returns the file's name, numbered if it was used before. All pasted pictures, and all camera frames, share a name.
function uniqueName({ name }) {
  const number = (nameCounts.get(name) ?? 0) + 1;
  nameCounts.set(name, number);
  return number === 1 ? name : name.replace(/(\.[^.]*)?$/, ` (${number})$1`);
}

function show(photo) {
  open?.tile.setAttribute("aria-pressed", false);
  open = photo;
  open.tile.setAttribute("aria-pressed", true);
  refresh();
}

function clear() {
  pending().forEach((photo) => photo.cancel());
  [photos, open] = [[], undefined];
  nameCounts.clear();
  byId("tiles").replaceChildren();
  byId("view").replaceChildren();
  refresh();
}

function save() {
  saveCsv(photos);
  isSaved = pending().length === 0;
}

// Has the browser ask before the user leaves or reloads the page, if that would lose results or photos in the queue.
function warnIfUnsaved(event) {
  if (!isSaved && photos.some(({ answer, isPending }) => answer || isPending)) event.preventDefault();
}

// Schedules a single refresh, however many photos change in the same task.
function photoChanged() {
  isSaved = false;
  if (!isRefreshQueued) queueMicrotask(refresh);
  isRefreshQueued = true;
}

// Starts reading the next photo, and redraws the progress and the open photo.
function refresh() {
  isRefreshQueued = false;
  byId("results").hidden = !open;
  if (!open) return;
  readNext();
  showProgress();
  byId("filename").textContent = caption(open);
  if (!open.view.isConnected) byId("view").replaceChildren(open.view);
}

// Returns a photo's name with the country for which it was read, and with the model if the user picked that.
function caption({ name, answer, isPending }) {
  if (!answer) return name;
  const { signs, choice } = answer;
  const country = choice.country ?? signs[0]?.country;
  const model = choice.isModelPicked && t("model {name}", { name: choice.model.name });
  return dotted(name, country && countryName(country), model, isPending && t("Reading it again…"));
}

// Sends the next waiting photo, the open one first. Only one is sent at a time, so as not to overload the server.
function readNext() {
  if (inState("reading").length === 0) [open, ...photos].find(({ state }) => state === "waiting")?.read();
}

// Updates the counts and the progress bar, and shows the buttons that apply.
function showProgress() {
  const [read, failed, left] = [inState("read").length, inState("failed").length, pending().length];
  const signs = photos.reduce((sum, { answer }) => sum + (answer?.signs.length ?? 0), 0);
  byId("count").textContent = dotted(
    plural("{count} photo", "{count} photos", photos.length),
    (read > 0 || signs > 0) && plural("{count} sign", "{count} signs", signs),
    left > 0 && t("still to read: {count}", { count: left }),
    failed > 0 && t("not read: {count}", { count: failed }),
  );
  Object.assign(byId("progress"), { max: photos.length, value: read + failed, hidden: left === 0 });
  byId("cancel").hidden = left === 0;
  byId("retry").hidden = failed === 0 || photos.length === 1;
  byId("save").hidden = !photos.some(({ answer }) => answer);
  byId("tiles").hidden = photos.length === 1;
}

function inState(wanted) {
  return photos.filter(({ state }) => state === wanted);
}

function pending() {
  return photos.filter(({ isPending }) => isPending);
}

byId("cancel").onclick = () => pending().forEach((photo) => photo.cancel());
byId("retry").onclick = () => inState("failed").forEach((photo) => photo.wait());
byId("save").onclick = save;
byId("clear").onclick = clear;
addEventListener("beforeunload", warnIfUnsaved);
onChoiceChange(() => photos.forEach((photo) => photo.wait()));
