// The page's header: the counts, the buttons for the whole review, and the warnings about unsaved or unapplied work.

import { hasPlace } from "../earth.js";
import { storage } from "../edits/storage.js";
import { load, saveCsv, saveGeoJson } from "../state/files.js";
import { isOpen } from "../state/listing.js";
import { discardStrays, onChange, redo, review, undo } from "../state/review.js";
import { byId, element, say } from "../widgets.js";
import { coordinates, count, dotted, title } from "../wording.js";
import { addSign } from "./commands.js";
import { settleDrafts } from "./drafts.js";

function showCounts() {
  const signs = [...review.signs.values()];
  const kept = signs.filter((sign) => sign.review !== "rejected");
  const tally = (word, test) => kept.some(test) && `${kept.filter(test).length} ${word}`;
  const done = signs.filter((sign) => !isOpen(sign)).length;
  byId("summary").textContent = dotted(
    count(kept.length, "sign"),
    tally("to check", (sign) => sign.needs_review),
    ...["new", "changed", "missing"].map((change) => tally(change, (sign) => sign.change === change)),
    signs.length > kept.length && `${signs.length - kept.length} rejected`,
    `${done} of ${signs.length} reviewed`,
  );
  Object.assign(byId("progress"), { max: signs.length || 1, value: done });
}

/** Say whether there is unsaved work, and enable Undo and Redo where they have a step to take. */
function showSavingState() {
  const risk = storage.works ? "Not saved to a file yet" : "This browser does not keep your work. Save it before you leave";
  byId("unsaved").textContent = storage.isUnsaved ? risk : "";
  byId("undo").disabled = review.undoable.length === 0;
  byId("redo").disabled = review.redoable.length === 0;
}

/** List the decisions that fit no sign of this survey. */
function showStrays() {
  const strays = review.strays.map((history) => history.decided);
  byId("strays").hidden = strays.length === 0;
  byId("strays-count").textContent =
    `${count(strays.length, "earlier decision")} not applied: those signs have changed, or are not in this survey`;
  const line = (sign) => dotted(`No. ${sign.id}`, title(sign), sign.review, hasPlace(sign) && coordinates(sign));
  byId("strays-list").replaceChildren(...strays.map((sign) => element("li", {}, line(sign))));
}

/** Download the corrected GeoJSON file, and say where it belongs. */
export function save() {
  saveGeoJson();
  say("Your browser downloads signs-corrected.geojson. Keep it in the survey's folder.");
}

// The command for each button, by its element's id.
const BUTTON_COMMANDS = {
  undo,
  redo,
  save,
  add: addSign,
  "save-csv": saveCsv,
  "strays-discard": discardStrays,
  load: () => byId("load-file").click(),
  "keys-open": () => byId("keys").showModal(),
  "message-close": () => say(""),
};
for (const [id, command] of Object.entries(BUTTON_COMMANDS)) byId(id).onclick = () => void command();
byId("load-file").onchange = async ({ target }) => {
  const [file] = target.files;
  if (!file) return;
  say("");
  const message = await load(file).catch((error) => error.message);
  target.value = "";
  say(message);
};
// A browser may tie a local page's storage to its path, so only a saved file surely survives moving the folder.
addEventListener("beforeunload", (event) => (!settleDrafts() || storage.isUnsaved) && event.preventDefault());
for (const show of [showCounts, showSavingState, showStrays]) onChange(show);
