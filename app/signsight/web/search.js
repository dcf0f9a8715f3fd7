// Finding a class by everyday words in English or German, by its code, or by its speed.

const WORD = /\d+(?:[.-]\d+)*|\p{Letter}+/gu;
const FILLERS = [
  "a the der die das",
  "sign signs Schild Zeichen Verkehrsschild Verkehrszeichen",
  "StVO VZ DE", // Before a code.
  "km h kmh kph er", // After a speed, as in 30er.
].flatMap((words) => folded(words).split(" "));
const ENDING = /(?<=\p{Letter}{4})(schild|e?n|s)$/u; // Parkverbotsschild, Ampeln, bikes.
const SHORTEST_PART = 4; // "Verbot" is part of Überholverbot, but "Eis" is none of Kreis.

// Gives a function from what a user typed to the classes that match, the best first.
export function searchIn(classes) {
  const entries = classes.map(entryOf);
  return (text) => {
    const terms = wordsOf(text);
    if (terms.length === 0) return classes;
    const hits = entries.filter(({ words }) => terms.every((term) => words.some((word) => matches(word, term))));
    if (hits.length === 0) return classes.filter(({ class_id }) => `${class_id}` === text.replace(/class/i, "").trim());
    return hits.sort((a, b) => closeness(b, terms) - closeness(a, terms)).map(({ sign }) => sign);
  };
}

function entryOf(sign) {
  const { name, name_de, stvo_code, speed_kmh, category, keywords = [] } = sign;
  const phrases = [name, name_de, stvo_code, speed_kmh, ...keywords].map(wordsOf);
  return { sign, phrases: phrases.map(gist), words: [...phrases.flat(), ...wordsOf(category)] };
}

function matches(word, term) {
  // A number counts whole, or as the family of a code: 274 finds 274-30 and 274.1, but 27 does not.
  if (/^\d/.test(term)) return word === term || word.startsWith(`${term}-`) || word.startsWith(`${term}.`);
  return stem(term).length < SHORTEST_PART ? word.startsWith(term) : word.includes(stem(term));
}

// A point each if the terms are the sign's name, one of its phrases, and whole words of it.
function closeness({ phrases, words }, terms) {
  const asked = gist(terms);
  return (phrases[0] === asked) + phrases.includes(asked) + terms.every((term) => words.includes(term));
}

function gist(words) {
  return words.map(stem).join(" ");
}

function stem(word) {
  return word.replace(ENDING, "");
}

function wordsOf(text = "") {
  return (folded(String(text)).match(WORD) ?? []).filter((word) => !FILLERS.includes(word));
}

// Fußgänger, Fussgaenger and FUSSGANGER are one word, and 3,5 is 3.5.
function folded(text) {
  const bare = text.toLowerCase().normalize("NFD").replace(/\p{Mark}/gu, "");
  return bare.replace(/[sß]+/g, "s").replace(/([aou])e/g, "$1").replaceAll(",", ".");
}
