// The phrases with which the page describes results, classes and numbers, in the user's language.

import { language, t } from "./language/texts.js";

// A probability this close to 0 or 1 is shown as "< 0.1%" or "> 99.9%", so that it never rounds to certainty.
const MIN_SHOWN_PROBABILITY = 0.001;
// A name with a lower probability is shown as doubtful. The server names a sign from 0.5 on, but a driver should check
// a name to which the model itself gives more than one chance in five of being wrong.
const MIN_SURE_PROBABILITY = 0.8;

// Tells whether a result has a name of which the model is not sure.
export function isDoubtful({ recognized, predictions }) {
  return recognized && predictions[0].probability < MIN_SURE_PROBABILITY;
}

// Returns the CSS class that gives a result its colour: "sure", "doubtful" or "unknown".
export function certainty(result) {
  if (!result.recognized) return "unknown";
  return isDoubtful(result) ? "doubtful" : "sure";
}

// Returns a result's headline: the sign's name if it was recognized, or else why there is no name.
export function verdict({ recognized, sign_found, predictions, text, contains }) {
  if (recognized) return predictions[0].name;
  if (contains?.length) return t("Board or panel with signs");
  if (text) return t("Only its words were read");
  return sign_found ? t("Unknown sign") : t("No sign found");
}

// Returns a result's label for a list or a box: the sign's name, with what was read on it.
export function shortVerdict(result) {
  const [name, words] = [verdict(result), whatItSays(result)];
  if (!result.recognized) return words ? t("“{words}”", { words }) : name;
  const label = withReading(name, result);
  return isDoubtful(result) ? t("Perhaps: {name}", { name: label }) : label;
}

// Returns the name of a sign or plate, followed by what was read on it unless the name says that already.
export function withReading(name, face) {
  const words = whatItSays(face);
  return words && !name.includes(words) ? t("{name}: {words}", { name, words }) : name;
}

// Returns what was read on a sign or plate: its figure, or else its words. Hours are given as printed, because the
// field `hours` is in OpenStreetMap's notation.
export function whatItSays({ value, unit = "", hours, text = "" }) {
  if (value === undefined || (hours && text)) return text;
  return `${value.toLocaleString(language)} ${unit}`.trim();
}

// Returns a class's code with its country, such as "FR AB4" or "StVO 206", or an empty string if it has none.
export function code({ code }, country) {
  return code ? `${country === "DE" ? "StVO" : country} ${code}` : "";
}

// Returns the warning for a picture with more signs than the server searches for.
export function crowded() {
  return t("The picture is too crowded to search in full, so signs may be missing.");
}

// Formats a probability as a percentage with one decimal.
export function percent(probability) {
  const { format } = new Intl.NumberFormat(language, { style: "percent", minimumFractionDigits: 1 });
  if (probability < MIN_SHOWN_PROBABILITY) return `< ${format(MIN_SHOWN_PROBABILITY)}`;
  return probability > 1 - MIN_SHOWN_PROBABILITY ? `> ${format(1 - MIN_SHOWN_PROBABILITY)}` : format(probability);
}

// Joins the parts that are not empty with middle dots.
export function dotted(...parts) {
  return parts.filter(Boolean).join(" · ");
}
