// The append-only log of edits. Every entry has a globally unique `id` and a time `at`, and is never
// changed or removed. Two logs therefore merge as a union, and all tabs and files agree on the order.
//
//   {changes}            An edit: a list of changes, one for each sign that it concerns.
//   {undoes}             Cancels the entry with that id. Redo cancels the cancellation.
//   {local, loaded}      Holds the entries of a file that was loaded.
//   {local, discarded}   Hides the listed changes, which fit no sign.
//
// Local entries stay in this browser. Undoing a load thus takes nothing from the file's author.

import { surveyed } from "../state/survey.js";
import { storedReleasedEdits } from "./migrations.js";
import { onOtherTab, storedEntries, storeEntry, storeUnsaved } from "./storage.js";

const ID_RANDOM_BYTES = 12; // With 96 random bits, two reviewers never draw the same id.

const entries = new Map(); // By id.
let latestMilliseconds = 0; // The time of the latest decision that this tab knows of.

/** Return a new globally unique id. */
export function uniqueId() {
  const bytes = crypto.getRandomValues(new Uint8Array(ID_RANDOM_BYTES));
  return [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

/**
 * Append an entry with these fields to the log, and return it. Its time is later than that of every
 * known entry, even if another reviewer's clock runs ahead.
 */
export function append(fields) {
  const entry = { id: uniqueId(), at: new Date(Math.max(Date.now(), latestMilliseconds + 1)).toISOString(), ...fields };
  remember(entry);
  storeEntry(entry);
  storeUnsaved(true);
  return entry;
}

/** Append an entry that cancels the given one, and return it. */
export const appendUndo = ({ id, local }) => append({ undoes: id, local });

/**
 * Return the log as {shared, undone, discarded}. `shared` lists the entries that a saved file holds,
 * oldest first. `undone` is the set of cancelled entries' ids, and `discarded` that of hidden changes' ids.
 */
export function readLog() {
  const local = chronological([...entries.values()].filter((entry) => entry.local));
  const undoneLocal = undoneIds(local);
  const activeLocal = local.filter(({ id }) => !undoneLocal.has(id));
  const loaded = new Map(activeLocal.flatMap((entry) => entry.loaded ?? []).map((entry) => [entry.id, entry]));
  const own = [...entries.values()].filter((entry) => !entry.local && !loaded.has(entry.id));
  const shared = chronological(own.concat([...loaded.values()]));
  return { shared, undone: undoneIds(shared), discarded: new Set(activeLocal.flatMap((entry) => entry.discarded ?? [])) };
}

/** Call `listener` whenever another tab has appended to the log or saved it. */
export function onLogChange(listener) {
  onOtherTab((entry) => {
    if (entry) remember(entry);
    listener();
  });
}

/** Put an entry into this tab's copy of the log. */
function remember(entry) {
  entries.set(entry.id, entry);
  for (const { at } of [entry, ...(entry.loaded ?? [])]) advanceClock(at);
}

/** Make sure that later entries get a time after this one, given in ISO 8601. */
function advanceClock(time) {
  latestMilliseconds = Math.max(latestMilliseconds, Date.parse(time) || 0);
}

/** Sort entries in place by their times, and by their ids where the times are equal. */
export function chronological(list) {
  return list.sort((a, b) => ((a.at === b.at ? a.id < b.id : a.at < b.at) ? -1 : 1));
}

/** Return the ids of the cancelled entries in a chronological list. A cancelled undo cancels nothing. */
function undoneIds(list) {
  const undone = new Set();
  for (const { id, undoes } of list.toReversed()) if (undoes && !undone.has(id)) undone.add(undoes);
  return undone;
}

// The browser lists its storage in no order. Sorting once here leaves little for each later sort to do.
for (const entry of chronological([...storedReleasedEdits(), ...storedEntries()])) remember(entry);
for (const sign of surveyed.values()) advanceClock(sign.reviewed_at);
