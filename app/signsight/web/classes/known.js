// Fetches the classes that the server knows for a choice, also with their names in the country's own language.

import { callModel, keyOf } from "../choice/choice.js";
import { mainLanguageOf } from "../choice/countries.js";
import { isSpoken } from "../choice/languages.js";

// Promises of the lists of classes, by choice, so that each list is fetched only once.
const lists = new Map();

// Resolves to the classes of a choice's model and country, named in its language.
export function knownClasses(choice) {
  const key = keyOf(choice);
  if (!lists.has(key)) {
    lists.set(key, callModel("classes", { query: choice.query }).then(({ classes }) => classes));
    lists.get(key).catch(() => lists.delete(key));
  }
  return lists.get(key);
}

// Resolves to `lang`, the main language of a country, and `classes`, a Map from ids to the classes in that language.
// The Map is empty if there is no country, or if its language is the choice's own or none that the server speaks.
export async function localClasses({ model, query }, country) {
  const lang = country && mainLanguageOf(country);
  const isWanted = isSpoken(lang) && lang !== query.lang;
  const classes = isWanted ? await knownClasses({ model, query: { model: model.name, country, lang } }) : [];
  return { lang, classes: new Map(classes.map((each) => [each.class_id, each])) };
}

// Writes a class's local name into an element, unless it is the name that the page shows already.
export function showLocalName(node, { class_id, name }, { lang, classes }) {
  const localName = classes.get(class_id)?.name ?? name;
  if (localName !== name) Object.assign(node, { lang, textContent: localName });
}
