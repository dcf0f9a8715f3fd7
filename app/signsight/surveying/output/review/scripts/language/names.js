// Name the classes in the page's language, and search them by those names. A sign holds only its
// English and German names. The others come from its class's entry among the choices.

import { searchIn } from "../../../../../web/search.js";
import { ruleFor } from "../state/attributes.js";
import { choiceOf, classes, texts } from "../state/survey.js";
import { language, languageOf } from "./choice.js";

/** Return the name of a sign's or a plate's class in a language. A user's own class has only the names that it came with. */
export function nameOf(face, country, lang = language) {
  const { names, names_in_mph: namesInMph, speed_kmh: classSpeed } = choiceOf(face, country) ?? {};
  // A speed that was read in mph may differ from that of the class.
  const name = face.unit === "mph" && namesInMph ? namesInMph[lang]?.replace(classSpeed, face.value ?? classSpeed) : names?.[lang];
  return name ?? (lang === "de" && face.name_de ? face.name_de : face.name);
}

/** Return a class's name in the language of its country, if the page has that language and now shows another. */
export function localNameOf(face, country) {
  const lang = languageOf(country);
  const name = lang in texts ? nameOf(face, country, lang) : undefined;
  return name === nameOf(face, country) ? undefined : name;
}

/** Translate the class's name at the start of one of the survey's labels, such as "Yield, DE:205". */
export function translatedLabel(label, country) {
  const known = (classes[country ?? ""] ?? []).filter(({ name }) => `${label}, `.startsWith(`${name}, `));
  const [longest] = known.sort((a, b) => b.name.length - a.name.length);
  return longest ? nameOf(longest, country) + label.slice(longest.name.length) : label;
}

/** Put the rule that a sign sets with its plates into words of the page's language. */
export const ruleInWords = (sign) => ruleFor(sign, texts[language].phrasebook, nameOf(sign, sign.country)).description;

/**
 * Return a function that lists those of a country's `choices` that fit some words, the best first. It finds a class
 * by its code, and by its names in the page's language, in that of the country, in English and in German.
 */
export function classSearch(choices, country) {
  const find = searchIn(
    choices.map((choice) => ({
      ...choice,
      choice,
      name: nameOf(choice, country),
      local_name: localNameOf(choice, country),
      keywords: [choice.name, ...(choice.keywords ?? [])],
    })),
  );
  return (words) => find(words).map(({ choice }) => choice);
}
