// The page's header: the counts, the buttons for the whole review, and the warnings about unsaved or unapplied work.

import { hasPlace } from "../earth.js";
import { storage } from "../edits/storage.js";
import { onLanguageChange, plural, t } from "../language/choice.js";
import { coordinates, dotted, signNumber, title, verdictOf } from "../language/wording.js";
import { load, saveCsv, saveGeoJson } from "../state/files.js";
import { isOpen } from "../state/listing.js";
import { discardStrays, onChange, redo, review, undo } from "../state/review.js";
import { byId, element, say } from "../widgets.js";
import { addSign } from "./commands.js";
import { settleDrafts } from "./drafts.js";

function showCounts() {
  const signs = [...review.signs.values()];
  const kept = signs.filter((sign) => sign.review !== "rejected");
  const doubtful = kept.filter((sign) => sign.needs_review).length;
  const [added, changed, missing] = ["new", "changed", "missing"].map((change) => kept.filter((sign) => sign.change === change).length);
  const rejected = signs.length - kept.length;
  const done = signs.filter((sign) => !isOpen(sign)).length;
  byId("summary").textContent = dotted(
    plural("{count} sign", "{count} signs", kept.length),
    doubtful && t("{count} to check", { count: doubtful }),
    added && plural("{count} new", "{count} new", added),
    changed && plural("{count} changed", "{count} changed", changed),
    missing && plural("{count} missing", "{count} missing", missing),
    rejected && plural("{count} rejected", "{count} rejected", rejected),
    t("{done} of {total} reviewed", { done, total: signs.length }),
  );
  Object.assign(byId("progress"), { max: signs.length || 1, value: done });
}

/** Say whether there is unsaved work, and enable Undo and Redo where they have a step to take. */
function showSavingState() {
  const risk = storage.works ? t("Not saved to a file yet") : t("This browser does not keep your work. Save it before you leave");
  byId("unsaved").textContent = storage.isUnsaved ? risk : "";
  byId("undo").disabled = review.undoable.length === 0;
  byId("redo").disabled = review.redoable.length === 0;
}

/** List the decisions that fit no sign of this survey. */
function showStrays() {
  const strays = review.strays.map((history) => history.decided);
  byId("strays").hidden = strays.length === 0;
  byId("strays-count").textContent = plural(
    "{count} earlier decision not applied: that sign has changed, or is not in this survey",
    "{count} earlier decisions not applied: those signs have changed, or are not in this survey",
    strays.length,
  );
  const line = (sign) => dotted(signNumber(sign.id), title(sign), verdictOf(sign)?.toLowerCase(), hasPlace(sign) && coordinates(sign));
  byId("strays-list").replaceChildren(...strays.map((sign) => element("li", {}, line(sign))));
}

/** Download the corrected GeoJSON file, and say where it belongs. */
export function save() {
  saveGeoJson();
  say(t("Your browser downloads signs-corrected.geojson. Keep it in the survey's folder."));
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
onLanguageChange(() => say(""));
