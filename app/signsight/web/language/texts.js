// Looks up a page's texts in the user's language. The source texts are English, in the scripts and in the HTML.
// The survey's review page embeds this module, so it imports and fetches nothing.

// These attributes hold text that the user sees or hears.
const TEXT_ATTRIBUTES = ["alt", "aria-label", "placeholder", "title"];

// The ISO 639-1 code of the language in use.
export let language = "en";
let messages = new Map();
let markup; // The text nodes and attributes of the HTML, each with its English text.

// Switches to a language. `catalogue` is what Python's `signsight.translation.messages` returns for it.
export function useMessages(lang, catalogue) {
  [language, messages] = [lang, new Map(Object.entries(catalogue))];
}

// Returns the first of the browser's preferred languages that is among the `available` codes, or else English.
export function browserLanguage(available) {
  return navigator.languages.map((tag) => tag.split("-")[0].toLowerCase()).find((lang) => available.includes(lang)) ?? "en";
}

// Returns the translation of an English text, with each {placeholder} replaced by its entry in `values`.
// The text must be a string literal, so that the tests can find it.
export function t(text, values = {}) {
  return filled(messages.get(text) ?? text, values);
}

// Returns the translation of a text in the plural form that suits `count`, which fills the placeholder {count}.
export function plural(one, many, count, values = {}) {
  const forms = messages.get(one) ?? { one, other: many };
  return filled(forms[new Intl.PluralRules(language).select(count)] ?? forms.other, { ...values, count });
}

// Translates the HTML's own texts, also those in templates, except within an element that has translate="no".
// The first call notes the English texts, so it must come before any script adds text to the document.
export function translateMarkup() {
  markup ??= [document, ...[...document.querySelectorAll("template")].map(({ content }) => content)].flatMap(textsIn);
  document.documentElement.lang = language;
  for (const [node, english] of markup) {
    node.nodeValue = english.replace(/\S.*\S|\S/s, (words) => t(words.replace(/\s+/g, " ")));
  }
}

// Returns the text nodes and text attributes below a node, each in a pair with its text.
function textsIn(node) {
  if (node.nodeType === Node.TEXT_NODE) return node.data.trim() ? [[node, node.data]] : [];
  if (node.matches?.("script, style, [translate=no]")) return [];
  const attributes = TEXT_ATTRIBUTES.map((name) => node.getAttributeNode?.(name)).filter(Boolean);
  return [...attributes.map((attribute) => [attribute, attribute.value]), ...[...node.childNodes].flatMap(textsIn)];
}

// Replaces each {placeholder} by its value. A number is written in the language's format.
function filled(text, values) {
  return text.replace(/\{(\w+)\}/g, (placeholder, name) => values[name]?.toLocaleString(language) ?? placeholder);
}
