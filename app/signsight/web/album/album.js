// The photos that the user has added. This module sends them to the server one at a time, and shows the progress,
// an overview of tiles, and the results of the open photo.

import { bringIntoSight, byId } from "../dom.js";
import { onChoiceChange } from "../server/choice.js";
import { choiceInWords, count, dotted } from "../wording.js";
import { saveCsv } from "./csv.js";
import { Photo } from "./photo.js";

let photos = [];
const nameCounts = new Map();
let open; // The photo whose results are shown in full.
let isRefreshQueued = false;

// Queues picture files ahead of the earlier ones, and opens the first of them.
export function addPhotos(files) {
  const added = [...files].map((file) => new Photo(file, uniqueName(file), refreshSoon));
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

// Schedules a single refresh, however many photos change in the same task.
function refreshSoon() {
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
  byId("filename").textContent = dotted(open.name, open.state === "read" && choiceInWords(open.choice));
  if (!open.view.isConnected) byId("view").replaceChildren(open.view);
}

// Sends the next waiting photo, the open one first. Only one is sent at a time, so as not to overload the server.
function readNext() {
  if (inState("reading").length === 0) [open, ...photos].find(({ state }) => state === "waiting")?.read();
}

// Updates the counts and the progress bar, and shows the buttons that apply.
function showProgress() {
  const [read, failed, left] = [inState("read").length, inState("failed").length, pending().length];
  const signs = photos.reduce((sum, photo) => sum + photo.signs.length, 0);
  const all = count(photos.length, "photo");
  byId("count").textContent = dotted(
    read < photos.length ? `${read} of ${all} read` : all,
    read > 0 && count(signs, "sign"),
    failed > 0 && `${failed} not read`,
  );
  Object.assign(byId("progress"), { max: photos.length, value: read + failed, hidden: left === 0 });
  byId("cancel").hidden = left === 0;
  byId("retry").hidden = failed === 0 || photos.length === 1;
  byId("save").hidden = read === 0;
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
byId("save").onclick = () => saveCsv(photos);
byId("clear").onclick = clear;
onChoiceChange(() => photos.forEach((photo) => photo.wait()));
