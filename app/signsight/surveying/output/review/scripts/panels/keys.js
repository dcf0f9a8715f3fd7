// The keyboard shortcuts, and the dialog that lists them.

import { openSource } from "../dialogs/source.js";
import { inEachLanguage, t } from "../language/choice.js";
import { keyLabel } from "../language/wording.js";
import { redo, review, undo } from "../state/review.js";
import { byId, element } from "../widgets.js";
import * as commands from "./commands.js";
import { discardDrafts, settleDrafts } from "./drafts.js";
import { save } from "./header.js";

const NUDGE_METRES = 0.5; // One keystroke moves a sign this far.
const TURN_DEGREES = 15; // One keystroke turns a sign this far.

/** Wrap a command so that it acts on the selected sign, and does nothing if there is none. */
const onSign = (command, ...rest) => () => review.selected && command(review.selected, ...rest);

// For each shortcut, a function that describes it, and the command for each of its keys.
const SHORTCUTS = [
  [() => t("Right, and on to the next"), { Y: onSign(commands.confirmAndGoOn), Enter: onSign(commands.confirmAndGoOn) }],
  [() => t("Reject, and on to the next"), { X: onSign(commands.rejectAndGoOn) }],
  [() => t("Next sign"), { J: () => commands.step(1), Down: () => commands.step(1) }],
  [() => t("Previous sign"), { K: () => commands.step(-1), Up: () => commands.step(-1) }],
  [() => t("Open the photo or video"), { V: onSign(({ best_views: [best] }) => best && openSource(best)) }],
  [() => t("Change the class"), { C: onSign(commands.changeClass) }],
  [() => t("Add a plate"), { P: onSign(commands.addPlate) }],
  [() => t("Temporary or not"), { T: onSign(commands.toggleTemporary) }],
  [() => t("Move to a place on the map"), { M: onSign(commands.move) }],
  [() => t("Move by {metres} m", { metres: NUDGE_METRES }), {
    "Shift+Left": onSign(commands.nudge, -NUDGE_METRES, 0),
    "Shift+Right": onSign(commands.nudge, NUDGE_METRES, 0),
    "Shift+Up": onSign(commands.nudge, 0, NUDGE_METRES),
    "Shift+Down": onSign(commands.nudge, 0, -NUDGE_METRES),
  }],
  [() => t("Turn left or right by {degrees}°", { degrees: TURN_DEGREES }), { L: onSign(commands.turn, -TURN_DEGREES), R: onSign(commands.turn, TURN_DEGREES) }],
  [() => t("Merge into another sign"), { G: onSign(commands.merge) }],
  [() => t("Add a sign"), { A: commands.addSign }],
  [() => t("Undo"), { "Ctrl+Z": undo }],
  [() => t("Redo"), { "Ctrl+Y": redo, "Ctrl+Shift+Z": redo }],
  [() => t("Save"), { "Ctrl+S": save }],
];
const COMMANDS_BY_KEY = new Map(SHORTCUTS.flatMap(([, keys]) => Object.entries(keys)));
// These keys are shortcuts only while the list has the focus. Elsewhere they press a button, scroll or pan.
const LIST_ONLY_KEYS = ["Enter", "Up", "Down"];
// These keys decide on a sign and select the next. Holding one down would decide on signs that nobody has seen.
const NON_REPEATING_KEYS = ["Y", "X", "Enter"];
// In a text field these keys end the typing, so that the next key is a shortcut again.
const KEYS_THAT_END_TYPING = ["Enter", "Escape", "Ctrl+S"];

/** Name a key event as the table of shortcuts does, such as "Ctrl+Shift+Z" or "Up". */
function keyName({ key = "", ctrlKey, metaKey, altKey, shiftKey }) {
  const name = key.length === 1 ? key.toUpperCase() : key.replace("Arrow", "");
  return [(ctrlKey || metaKey) && "Ctrl", altKey && "Alt", shiftKey && "Shift", name].filter(Boolean).join("+");
}

addEventListener("keydown", (event) => {
  const [name, target] = [keyName(event), document.activeElement];
  if (event.defaultPrevented || event.isComposing || document.querySelector("dialog[open]")) return;
  if (name === "Escape") discardDrafts();
  if (target.matches("select, input:not([type=checkbox])")) {
    if (KEYS_THAT_END_TYPING.includes(name) && target.matches("input") && settleDrafts()) byId("signs").focus();
    if (name !== "Ctrl+S") return;
  }
  if (!COMMANDS_BY_KEY.has(name) || (LIST_ONLY_KEYS.includes(name) && !target.matches("#signs, body"))) return;
  event.preventDefault();
  if (!(event.repeat && NON_REPEATING_KEYS.includes(name)) && settleDrafts()) COMMANDS_BY_KEY.get(name)();
});

inEachLanguage(() => {
  const rows = SHORTCUTS.flatMap(([describe, keys]) => [
    element("dt", {}, ...Object.keys(keys).map((key) => element("kbd", {}, keyLabel(key)))),
    element("dd", {}, describe()),
  ]);
  byId("keys-list").replaceChildren(...rows);
  for (const control of document.querySelectorAll("[data-key]")) control.title = keyLabel(control.dataset.key);
});
