// The drop-down list of languages. The page starts in the user's earlier pick, or else in the browser's language.
// A change fetches the new texts and applies them without a reload, so that the user's photos stay.

import { byId, showNoticeDuring } from "../dom.js";
import { browserLanguage, language, translateMarkup, useMessages } from "../language/texts.js";
import { call, pause } from "../server/api.js";
import { prefer, preferences } from "./preferences.js";

// Seconds for which the page says that it could not load a language, which is long enough to read two sentences.
const ERROR_NOTICE_SECONDS = 6;

const list = byId("language");
const listeners = [];
let available = [];

translateMarkup(); // This notes the English texts before any script adds its own.

// This promise resolves once the page is in its first language, or has failed to load it and stays English.
export const languageLoaded = start().catch(report).finally(() => document.body.classList.remove("untranslated"));

// Registers a function to be called whenever the language has changed.
export function onLanguageChange(listener) {
  listeners.push(listener);
}

// Tells whether the server speaks the language with this code.
export function isSpoken(lang) {
  return available.includes(lang);
}

async function start() {
  const { languages } = await call("translations");
  available = languages.map(({ lang }) => lang);
  list.replaceChildren(...languages.map(({ lang, name }) => Object.assign(new Option(name, lang), { lang })));
  list.value = isSpoken(preferences.language) ? preferences.language : browserLanguage(available);
  await switchTo(list.value);
}

// Fetches a language's texts and applies them, unless the user has picked another language meanwhile.
async function switchTo(lang) {
  const messages = await call(`translations/${lang}`);
  if (lang !== list.value) return;
  useMessages(lang, messages);
  translateMarkup();
  for (const listener of listeners) listener();
}

// Says why a language could not be loaded, and sets the list back to the language in use.
function report(error) {
  list.value = language;
  showNoticeDuring(error.message, pause(ERROR_NOTICE_SECONDS));
}

list.onchange = () => {
  prefer({ language: list.value });
  switchTo(list.value).catch(report);
};
