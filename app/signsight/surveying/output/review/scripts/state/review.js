// The state of the review in this tab: the signs after all edits, the selection, and the undo stacks.
// Every panel draws itself from this state whenever it changes.

import { append, appendUndo, onLogChange, readLog } from "../edits/log.js";
import { outcomeOf } from "../edits/outcome.js";
import { storeUnsaved } from "../edits/storage.js";
import { onLanguageChange } from "../language/choice.js";
import { surveyed } from "./survey.js";

export const review = {
  signs: new Map(), // The reviewed signs by id.
  histories: [], // The log's changes, grouped by the sign that they name.
  ids: new Map(), // The id of each history's sign, by the history's key.
  strays: [], // The histories about signs that this survey lacks, or that have changed.
  selected: undefined,
  undoable: [], // This tab's entries in the log, each with the key or id of the sign that was selected.
  redoable: [],
};

const listeners = [];

/** Call `listener` after each change to the signs, to the selection or to the language. */
export function onChange(listener) {
  listeners.push(listener);
}

/** Select the sign with this id, or none if there is no such sign. */
export function select(id) {
  review.selected = review.signs.get(id);
  for (const listener of listeners) listener();
}

/** Append an entry with these fields to the log as one step to undo, and select the sign with the given id or key. */
export function record(fields, selection = currentSelection()) {
  review.redoable = [];
  review.undoable.push({ entry: append(fields), selection: currentSelection() });
  refresh(selection);
}

/** Take back this tab's last step. */
export const undo = () => cancelLast(review.undoable, review.redoable);

/** Repeat the step that this tab took back last. */
export const redo = () => cancelLast(review.redoable, review.undoable);

/** Hide the decisions that fit no sign. They stay in the log. */
export function discardStrays() {
  record({ local: true, discarded: review.strays.flatMap(({ steps }) => steps.map(({ id }) => id)) });
}

/** Note that a downloaded file now holds every edit. */
export function markSaved() {
  storeUnsaved(false);
  select(review.selected?.id);
}

/** Return the history that added the sign with this id, or undefined if the sign comes from the survey. */
export function addingHistory(id) {
  if (surveyed.has(id)) return undefined;
  return review.histories.find(({ reference }) => reference.added && review.ids.get(reference.key) === id);
}

/** Name the selected sign in a way that lasts. An added sign goes by its key, since a merge of logs may renumber it. */
function currentSelection() {
  return addingHistory(review.selected?.id)?.reference.key ?? review.selected?.id;
}

/** Cancel the entry on top of one stack, and put the cancellation on the other stack. */
function cancelLast(from, to) {
  if (from.length === 0) return;
  const { entry, selection } = from.pop();
  to.push({ entry: appendUndo(entry), selection });
  refresh(selection);
}

/** Recompute the signs from the log, and select the sign with this id or key. */
function refresh(selection = currentSelection()) {
  Object.assign(review, outcomeOf(readLog()));
  select(review.ids.get(selection) ?? selection);
}

onLogChange(() => refresh());
onLanguageChange(() => select(review.selected?.id));
refresh();
