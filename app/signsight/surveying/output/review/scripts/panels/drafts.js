// Make sure that typed text is never dropped. A text field whose value differs from what the page put there
// holds a draft. Before any click or key acts, every draft is either recorded as an edit, or stops the action
// and says why. Escape or a button discards a draft.

import { t } from "../language/choice.js";
import { TypingError } from "../parsing/typed.js";
import { byId } from "../widgets.js";

const recorders = new WeakMap(); // By field: the function that parses its text and records the edit.
let isMouseDown = false;

/** Make a text field editable. `recordText` gets the typed text, and throws a TypingError if it cannot use it. */
export function editable(field, recordText) {
  recorders.set(field, recordText);
  field.oninput = () => clearProblem(field);
  // An edit redraws the page. Between press and release, that would move the click's target from under the mouse.
  field.onchange = () => isMouseDown || recordDrafts();
}

/** Tell whether a field holds typed text that is not recorded yet. */
export const hasDraft = (field) => field.value !== field.defaultValue;

/** Show a value in a field, unless the field holds a draft. */
export function showValue(field, value) {
  const text = hasDraft(field) ? field.value : `${value ?? ""}`;
  field.defaultValue = value ?? "";
  field.value = text;
}

/** Record every draft, and return true. If one cannot be understood, go back to its field and return false. */
export function settleDrafts() {
  const refused = recordDrafts();
  refused?.focus();
  return !refused;
}

/** Put the shown values back into all fields. */
export function discardDrafts() {
  for (const field of editableFields().filter(hasDraft)) field.value = field.defaultValue;
  editableFields().forEach(clearProblem);
  showProblem("");
}

function showProblem(message) {
  byId("problem-text").textContent = message;
  byId("problem").hidden = !message;
}

const editableFields = () => [...byId("about").querySelectorAll("input")].filter((field) => recorders.has(field));

/** Record the drafts that can be understood, and return the first field whose draft cannot, if there is one. */
export function recordDrafts() {
  const refused = editableFields().filter(hasDraft).filter((field) => !recordDraft(field))[0];
  showProblem(refused ? t("“{text}” was not taken. {why}", { text: refused.value, why: refused.validationMessage }) : "");
  return refused;
}

/** Record one field's draft, and return whether it was understood. A refused draft stays in its field. */
function recordDraft(field) {
  const text = field.value;
  field.value = field.defaultValue; // The field must hold no draft while the edit redraws it.
  try {
    recorders.get(field)(text);
    field.setCustomValidity("");
    return true;
  } catch (error) {
    field.value = text;
    if (!(error instanceof TypingError)) throw error;
    field.setCustomValidity(error.message);
    return false;
  }
}

function clearProblem(field) {
  if (field.validity.customError) showProblem("");
  field.setCustomValidity("");
}

byId("problem-discard").onclick = discardDrafts;

// These listeners capture, so they run before those of the element that was clicked.
const onCapture = (type, listener) => addEventListener(type, listener, { capture: true });
onCapture("mousedown", () => (isMouseDown = true));
onCapture("keydown", () => (isMouseDown = false));
onCapture("mouseup", () => {
  isMouseDown = false;
  // A drag ends with no click, so a draft that was left is recorded after it.
  setTimeout(() => editableFields().includes(document.activeElement) || recordDrafts());
});
onCapture("click", (event) => {
  if (event.target.closest("#about .fields, #problem, #language") || settleDrafts()) return;
  event.preventDefault();
  event.stopPropagation();
});
