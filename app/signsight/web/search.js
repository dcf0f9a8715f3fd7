// Finding a class by everyday words in English or German, by its code, or by its speed.

const WORD = /\d+(?:[.-]\d+)*|\p{Letter}+/gu;
const FILLERS = new Set(
  "a the sign signs der die das schild zeichen verkehrsschild verkehrszeichen stvo vz km h kmh er".split(" "),
);
const ENDING = /(?<=\p{Letter}{4})(s?schild|e?n|s)$/u; // Parkverbotsschild, Ampeln, bikes.
const SHORTEST_PART = 4; // "Verbot" is part of Überholverbot, but "Eis" is none of Kreis.

// Gives a function from what a user typed to the classes that match, the best first.
export function searchIn(classes) {
  const entries = classes.map(entryOf);
  return (text) => {
    const terms = wordsOf(text);
    if (terms.length === 0) return classes;
    const hits = entries.filter(({ words }) => terms.every((term) => words.some((word) => matches(word, term))));
    if (hits.length === 0) return classes.filter(({ class_id }) => String(class_id) === terms.join(" "));
    return hits.sort((a, b) => closeness(b, terms) - closeness(a, terms)).map(({ sign }) => sign);
  };
}

function entryOf(sign) {
  const { name, name_de, stvo_code, speed_kmh, category, keywords = [] } = sign;
  const phrases = [name, name_de, stvo_code, speed_kmh, category, ...keywords].map((each) => wordsOf(`${each ?? ""}`));
  return { sign, phrases: phrases.map((words) => words.join(" ")), words: phrases.flat() };
}

function matches(word, term) {
  // A number counts whole, or as the family of a code: 274 finds 274-30 and 274.1, but 27 does not.
  if (/^\d/.test(term)) return word === term || word.startsWith(`${term}-`) || word.startsWith(`${term}.`);
  const stem = term.replace(ENDING, "");
  return stem.length < SHORTEST_PART ? word.startsWith(stem) : word.includes(stem);
}

function closeness({ phrases, words }, terms) {
  return phrases.includes(terms.join(" ")) + terms.every((term) => words.includes(term));
}

function wordsOf(text) {
  return (folded(text).match(WORD) ?? []).filter((word) => !FILLERS.has(word));
}

// Fußgänger, Fussgaenger and FUSSGANGER are one word, and 3,5 is 3.5.
function folded(text) {
  const bare = text.toLowerCase().normalize("NFD").replace(/\p{Mark}/gu, "");
  return bare.replaceAll("ß", "ss").replace(/([aou])e/g, "$1").replaceAll(",", ".");
}
