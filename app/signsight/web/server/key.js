// Asks the user for the API key when the server demands one, and keeps it in this tab's sessionStorage.

import { byId } from "../dom.js";

const STORAGE_KEY = "signsight-api-key";

export let key = "";
let pendingPrompt = null; // While the form is shown, all refused requests wait for this one promise.

try {
  key = sessionStorage.getItem(STORAGE_KEY) ?? "";
} catch {} // If the browser blocks storage, the page asks again after each reload.

// Returns the request headers that carry the API key, if there is one.
export function keyHeader() {
  // A header holds bytes, so the key is sent as UTF-8 with one character for each byte.
  return key ? { "X-API-Key": String.fromCharCode(...new TextEncoder().encode(key)) } : {};
}

// Asks the user for a new key, unless the `refused` key has been replaced already.
export async function replaceKey(refused) {
  if (refused === key) await (pendingPrompt ??= ask());
}

// Shows the form for the key, waits until it is submitted, and stores the key.
async function ask() {
  const [form, input] = [byId("key-form"), byId("key")];
  byId("key-message").hidden = !key;
  form.hidden = false;
  input.select();
  await new Promise((resolve) => {
    form.onsubmit = (event) => resolve(event.preventDefault());
  });
  form.hidden = true;
  pendingPrompt = null;
  key = input.value.trim();
  try {
    sessionStorage.setItem(STORAGE_KEY, key);
  } catch {}
}
