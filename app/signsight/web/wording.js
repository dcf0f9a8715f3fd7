// The phrases with which the page describes results, classes and numbers.

export const NO_SIGN = "No sign found";
export const CROWDED = "The picture is too crowded to search in full, so signs may be missing.";

// A probability this close to 0 or 1 is shown as "< 0.1%" or "> 99.9%", so that it never rounds to certainty.
const MIN_SHOWN_PROBABILITY = 0.001;

// Returns a result's headline: the sign's name if it was recognized, or else why there is no name.
export function verdict({ recognized, sign_found, predictions, text }) {
  if (recognized) return predictions[0].name;
  if (text) return "Known by its words";
  return sign_found ? "A sign, but none that this model knows" : NO_SIGN;
}

// Returns a result's label for a list or a box: the sign's name, with what was read on it.
export function shortVerdict(result) {
  const says = whatItSays(result);
  if (!result.recognized) return says ? `“${says}”` : result.sign_found ? "Unknown sign" : NO_SIGN;
  return says ? `${verdict(result)}: ${says}` : verdict(result);
}

// Returns what was read on a sign or plate: its figure and hours, or else its words.
export function whatItSays({ value, unit = "", hours, text = "" }) {
  return [value !== undefined && `${value} ${unit}`.trim(), hours].filter(Boolean).join(", ") || text;
}

// Returns a class's national code with its country, such as "StVO 206", or its class id if it has no code.
export function code({ code, class_id }, { country }) {
  if (!code) return `Class ${class_id}`;
  return `${country === "DE" ? "StVO" : country} ${code}`;
}

// Returns a class's German name if the chosen country is Germany, Austria or none, and otherwise an empty string.
export function germanName({ name_de = "" }, { country = "DE" }) {
  return ["DE", "AT"].includes(country) ? name_de : "";
}

// Names the chosen model and country, as in "model europe for FR".
export function choiceInWords({ query }) {
  return query.country ? `model ${query.model} for ${query.country}` : `model ${query.model}`;
}

// Formats a probability as a percentage with one decimal.
export function percent(probability) {
  if (probability < MIN_SHOWN_PROBABILITY) return "< 0.1%";
  return probability > 1 - MIN_SHOWN_PROBABILITY ? "> 99.9%" : `${(100 * probability).toFixed(1)}%`;
}

// Returns a number with its noun, as in "1 sign" or "3 signs".
export function count(number, noun) {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

// Joins the parts that are not empty with middle dots.
export function dotted(...parts) {
  return parts.filter(Boolean).join(" · ");
}
