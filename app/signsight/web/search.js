// Searches sign classes by everyday words in English or German, by their code, or by their speed.
// Both the query and the classes are reduced to normalized words. A class matches if it has every word of the query.

// Matches a run of letters, or a number such as 30, 3.5 or 274-30.
const WORD = /\d+(?:[.-]\d+)*|\p{Letter}+/gu;
// The search ignores these words, since they tell no class from another.
const STOP_WORDS = [
  "a the der die das",
  "sign signs Schild Zeichen Verkehrsschild Verkehrszeichen",
  "StVO VZ Z Nr DE", // People type these before a sign's code.
  "km h kmh kph er", // People type these after a speed, as in "30er".
].flatMap((words) => normalized(words).split(" "));
// Matches "max" and its variants, as in "max speed" or "maxheight". The classes' names say "limit" instead.
const MAXIMUM = /\bmax(imum|imal)?\.?/g;
// Matches the ending that stemming removes from a longer word, as in "Parkverbotsschild", "Ampeln" and "bikes".
const SUFFIX = /(?<=\p{Letter}{4})(schild|e?n|s)$/u;
// A search term needs this many letters to match inside a longer word. "Verbot" should find "Überholverbot", but "Eis"
// should not find "Kreis".
const MIN_SUBSTRING_LENGTH = 4;
// Points that a supplementary plate or an "End of" sign loses in the ranking. Such a class shares the words of a
// main sign, but is seldom what the user means.
const SECONDARY_SIGN_PENALTY = 1.5;

// Returns a function that takes what the user typed and returns the matching classes, the best first.
export function searchIn(classes) {
  // Among equally good matches the lower class id wins, because a model lists the common signs first.
  const entries = classes.map(entryOf).sort((a, b) => a.sign.class_id - b.sign.class_id);
  return (text) => {
    if (wordsOf(text).length === 0) return classes;
    const coded = entries.filter(({ code }) => code && code === compact(text));
    const hits = [...new Set([...coded, ...matching(entries, wordsOf(text))])].map(({ sign }) => sign);
    return hits.length ? hits : classes.filter(({ class_id }) => `${class_id}` === text.replace(/class/i, "").trim());
  };
}

// Returns a class's index entry: its code, its names and keywords as stemmed phrases, and all their words.
function entryOf(sign) {
  const { name, name_de, speed_kmh, category } = sign;
  const code = sign.code ?? sign.stvo_code;
  const phrases = [name, name_de, code, speed_kmh, ...(sign.keywords ?? [])].map(wordsOf);
  return { sign, code: compact(code ?? ""), phrases: phrases.map(stemmedPhrase), words: [...phrases.flat(), ...wordsOf(category)] };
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
function relevance({ sign, phrases, words }, terms) {
  const asked = stemmedPhrase(terms);
  const names = phrases.slice(0, 2);
  const isPhrase = phrases.includes(asked) || names.some((name) => name.startsWith(`${asked} `));
  const isSecondary = sign.category === "plate" || sign.name.startsWith("End of");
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

// Returns a code in lower case and without spaces, so that "ab 3a" finds AB3a.
function compact(code) {
  return code.toLowerCase().replace(/\s/g, "");
}

// Removes differences of case, accents and spelling: Fußgänger, Fussgaenger and FUSSGANGER become one word, and 3,5
// becomes 3.5.
function normalized(text) {
  const bare = text.toLowerCase().normalize("NFD").replace(/\p{Mark}/gu, "");
  return bare.replace(/[sß]+/g, "s").replace(/([aou])e/g, "$1").replaceAll(",", ".");
}
