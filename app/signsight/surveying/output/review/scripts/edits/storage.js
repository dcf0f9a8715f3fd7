// Keep the log of edits and the chosen language in the browser's localStorage, and hear of other tabs' edits.
// Each entry has a key of its own and is never changed, so two tabs cannot overwrite each other.

import { header, surveyLanguage } from "../state/survey.js";

// The localStorage key of an entry of the log is this prefix and the entry's id.
const ENTRY_KEY_PREFIX = `signsight-edit ${header.survey_id} `;
// The localStorage key of the flag that says whether some edit is in no downloaded file yet.
const UNSAVED_FLAG_KEY = `signsight-unsaved ${header.survey_id}`;
// The localStorage key of the reviewer's language. A new survey in another language does not inherit that choice.
const LANGUAGE_KEY = `signsight-language ${header.survey_id} ${surveyLanguage}`;

export const storage = {
  works: true, // This turns false if the browser gives a local file no storage, or the storage is full.
  isUnsaved: false, // Whether there are edits that no downloaded file holds.
};
storage.isUnsaved = attempt(() => localStorage.getItem(UNSAVED_FLAG_KEY)) === "true";

/** List the stored JSON values whose keys start with `prefix`, as pairs of the key's rest and the value. */
export function storedUnder(prefix) {
  const items = (attempt(() => Object.entries(localStorage)) ?? []).filter(([key]) => key.startsWith(prefix));
  return items.map(([key, text]) => [key.slice(prefix.length), attempt(() => JSON.parse(text))]).filter(([, value]) => value);
}

/** List the log's entries that the browser holds for this survey, in no order. */
export const storedEntries = () => storedUnder(ENTRY_KEY_PREFIX).map(([, entry]) => entry);

/** Write an entry of the log to localStorage, which also tells the other tabs of it. */
export function storeEntry(entry) {
  attempt(() => localStorage.setItem(ENTRY_KEY_PREFIX + entry.id, JSON.stringify(entry)));
}

/** Note for all tabs whether there are edits that no downloaded file holds. */
export function storeUnsaved(isUnsaved) {
  storage.isUnsaved = isUnsaved;
  attempt(() => localStorage.setItem(UNSAVED_FLAG_KEY, isUnsaved));
}

/** Return the language that the reviewer chose for this survey, if any. */
export const storedLanguage = () => attempt(() => localStorage.getItem(LANGUAGE_KEY));

/** Keep the reviewer's language for the next time that the page opens. */
export const storeLanguage = (lang) => attempt(() => localStorage.setItem(LANGUAGE_KEY, lang));

/** Call `listener` when another tab has stored an entry, which is passed, or has saved the log to a file. */
export function onOtherTab(listener) {
  addEventListener("storage", ({ key, newValue }) => {
    if (key?.startsWith(ENTRY_KEY_PREFIX) && newValue) return listener(JSON.parse(newValue));
    if (key !== UNSAVED_FLAG_KEY) return;
    storage.isUnsaved = newValue === "true";
    listener();
  });
}

/** Run a function that uses localStorage. If it throws, note that storage does not work and return undefined. */
function attempt(use) {
  try {
    return use();
  } catch {
    storage.works = false;
  }
}
