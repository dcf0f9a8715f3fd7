// Choose the page's language, and change it on request. The texts of all languages are embedded in the page.
// A change only draws the page anew. The signs and the log always hold English names and codes.

import { byId, element } from "../../../../../web/dom.js";
import { browserLanguage, language, translateMarkup, useMessages } from "../../../../../web/language/texts.js";
import { storedLanguage, storeLanguage } from "../edits/storage.js";
import { surveyLanguage, texts } from "../state/survey.js";

export { language, plural, t } from "../../../../../web/language/texts.js";

const listeners = [];

/** Call `draw` now, and again after each change of language. */
export function inEachLanguage(draw) {
  onLanguageChange(draw);
  draw();
}

/** Call `listener` after each change of language. */
export function onLanguageChange(listener) {
  listeners.push(listener);
}

/** Return the main language of the country with this ISO 3166 code, or undefined for no country. */
export function languageOf(country) {
  return /^[A-Z]{2}$/.test(country) ? new Intl.Locale(`und-${country}`).maximize().language : undefined;
}

function useLanguage(lang) {
  useMessages(lang, texts[lang].messages);
  translateMarkup();
  for (const listener of listeners) listener();
}

/** Build the menu's entry for a language, which is named in itself. */
function optionFor(lang) {
  const name = new Intl.DisplayNames(lang, { type: "language" }).of(lang);
  return element("option", { value: lang, lang, selected: lang === language }, name[0].toUpperCase() + name.slice(1));
}

const available = Object.keys(texts);
useLanguage([storedLanguage(), surveyLanguage].find((lang) => available.includes(lang)) ?? browserLanguage(available));
byId("language").append(...available.map(optionFor));
byId("language").onchange = ({ target: { value: lang } }) => {
  storeLanguage(lang);
  useLanguage(lang);
};
