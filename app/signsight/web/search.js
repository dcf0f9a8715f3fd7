// Searches sign classes by their name in any of the page's languages, by everyday words, by code, or by speed.
// Both the query and the classes are reduced to normalized words. A class matches if it has every word of the query.

// Matches a run of letters, or a number such as 30, 3.5 or 274-30.
const WORD = /\d+(?:[.-]\d+)*|\p{Letter}+/gu;
// The plain spelling of the letters that Unicode does not split into a base letter and an accent.
const PLAIN_LETTERS = { ß: "s", ł: "l", ø: "o", œ: "oe", æ: "ae", ĳ: "ij" };
// The search ignores these words, since they tell no class from another.
const STOP_WORDS = [
  "a the der die das",
  "sign signs Schild Zeichen Verkehrsschild Verkehrszeichen panneau cartello señal verkeersbord znak sinal",
  "StVO VZ Z Nr DE", // People type these before a sign's code.
  "km h kmh kph er", // People type these after a speed, as in "30er".
].flatMap((words) => normalized(words).split(" "));
// Matches "max" and its variants, as in "max speed", "maxheight" or "maximale". The English names say "limit" instead.
const MAXIMUM = /\bmax(i\p{Letter}*)?\.?/gu;
// Matches the ending that stemming removes from a longer word, as in "Parkverbotsschild", "Ampeln" and "bikes".
const SUFFIX = /(?<=\p{Letter}{4})(schild|e?n|s)$/u;
// A search term needs this many letters to match inside a longer word. "Verbot" should find "Überholverbot", but "Eis"
// should not find "Kreis".
const MIN_SUBSTRING_LENGTH = 4;
// Points that a supplementary plate or an "End of" sign loses in the ranking. Such a class shares the words of a
// main sign, but is seldom what the user means.
const SECONDARY_SIGN_PENALTY = 1.5;

// Returns a function that takes what the user typed and returns the matching classes, the best first.
// A class is an entry of /classes. It may also have `local_name`, its name in the country's own language.
export function searchIn(classes) {
  // Among equally good matches the lower class id wins, because a model lists the common signs first.
  const entries = classes.map(entryOf).sort((a, b) => a.sign.class_id - b.sign.class_id);
  return (text) => {
    const [terms, code] = [wordsOf(text), compact(text)];
    const coded = entries.filter(({ codes }) => codes.includes(code));
    if (terms.length === 0 && coded.length === 0) return classes;
    const hits = [...new Set([...coded, ...(terms.length ? matching(entries, terms) : [])])].map(({ sign }) => sign);
    return hits.length ? hits : classes.filter(({ class_id }) => `${class_id}` === text.replace(/^\s*(cl|kl)\p{Letter}+/iu, "").trim());
  };
}

// Returns a class's index entry: its codes, its names and keywords as stemmed phrases, and all their words.
function entryOf(sign) {
  const names = [sign.name, sign.local_name, sign.name_de].map(wordsOf);
  const phrases = [...names, ...[sign.code ?? sign.stvo_code, sign.speed_kmh, ...(sign.keywords ?? [])].map(wordsOf)];
  const words = [...phrases.flat(), ...wordsOf(sign.category)];
  return { sign, codes: codesOf(sign), names: names.map(stemmedPhrase), phrases: phrases.map(stemmedPhrase), words };
}

// Returns a class's code, both bare and after its country, as in "FR AB4". Without a chosen country it has no `code`,
// and then every country's code finds it.
function codesOf({ code, stvo_code, codes }) {
  const national = Object.entries(codes ?? {}).filter(([, each]) => !code || each === code);
  return [code ?? stvo_code, ...national.flatMap(([country, each]) => [each, country + each])].filter(Boolean).map(compact);
}

// Returns the entries that match every search term, the most relevant first.
function matching(entries, terms) {
  const hits = entries.filter(({ words }) => terms.every((term) => words.some((word) => matches(word, term))));
  return hits.sort((a, b) => relevance(b, terms) - relevance(a, terms));
}

// Tells whether a search term matches one word of a class. Short terms match only the word's start.
function matches(word, term) {
  // A number must match whole, or as the first part of a code: 274 finds 274-30 and 274.1, but 27 does not.
  if (/^\d/.test(term)) return word === term || word.startsWith(`${term}-`) || word.startsWith(`${term}.`);
  return stem(term).length < MIN_SUBSTRING_LENGTH ? word.startsWith(term) : word.includes(stem(term));
}

// Scores how well a class matches the search terms. It gets one point if they are exactly its name, one if they are a
// name, a keyword or the start of a name, and one if each is a whole word. Plates and "End of" signs lose points.
function relevance({ sign, names, phrases, words }, terms) {
  const asked = stemmedPhrase(terms);
  const isPhrase = phrases.includes(asked) || names.some((name) => name.startsWith(`${asked} `));
  const isSecondary = sign.category === "plate" || Boolean(sign.meaning?.startsWith("end_of"));
  return names.includes(asked) + isPhrase + terms.every((term) => words.includes(term)) - SECONDARY_SIGN_PENALTY * isSecondary;
}

function stemmedPhrase(words) {
  return words.map(stem).join(" ");
}

function stem(word) {
  return word.replace(SUFFIX, "");
}

// Splits a text into normalized words, without the stop words.
function wordsOf(text) {
  const words = normalized(String(text ?? "")).replace(MAXIMUM, "limit ").match(WORD) ?? [];
  return words.filter((word) => !STOP_WORDS.includes(word));
}

// Returns a code in lower case, without spaces or colons, and without a hyphen after a letter. So "ab 3a" finds AB3a,
// and "b33" finds B-33.
function compact(code) {
  return code.toLowerCase().replace(/[\s:]|(?<=\p{Letter})-/gu, "");
}

// Removes differences of case, accents and spelling: Fußgänger, Fussgaenger and FUSSGANGER become one word, as do
// łuk and luk, and 3,5 becomes 3.5.
function normalized(text) {
  const bare = text.toLowerCase().normalize("NFD").replace(/\p{Mark}/gu, "").replace(/./g, (each) => PLAIN_LETTERS[each] ?? each);
  return bare.replace(/s+/g, "s").replace(/([aou])e/g, "$1").replaceAll(",", ".");
}
