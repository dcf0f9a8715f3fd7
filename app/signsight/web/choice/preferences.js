// Remembers the language, country and model that the user picked, in the browser's localStorage.

const STORAGE_KEY = "signsight-preferences";

// This may hold `language`, `country` and `model`. The server may offer none of them.
export const preferences = {};

try {
  Object.assign(preferences, JSON.parse(localStorage.getItem(STORAGE_KEY)));
} catch {} // If the browser blocks storage, the page starts with its defaults.

// Changes some preferences and stores them all. A value of undefined removes one.
export function prefer(changes) {
  Object.assign(preferences, changes);
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify(preferences));
  } catch {}
}
