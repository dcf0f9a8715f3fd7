// Decide which signs the list and the map show, and in which order, from the filter and the search words.

import { language } from "../language/choice.js";
import { classSearch } from "../language/names.js";
import { atRoadworks } from "./actions.js";
import { onChange, review, select } from "./review.js";
import { choiceOf, classes, surveyed } from "./survey.js";

const isChange = ({ change }) => ["new", "changed", "missing"].includes(change);

/** Tell whether a sign still waits for a reviewer's decision. */
export const isOpen = (sign) => sign.needs_review || !sign.review;

// For each option of the list's filter, a function that returns the predicate for its signs.
const FILTERS = {
  all: () => () => true,
  doubtful: () => (sign) => sign.needs_review,
  open: () => isOpen,
  changes: () => isChange,
  roadworks: atRoadworks,
  rejected: () => (sign) => sign.review === "rejected",
};

const searches = {}; // By language: a search for each country's classes, built at its first use.
const listeners = [];
let filter = "all";
let words = "";
let signs = [];

/** Return the listed signs in their order. The selected sign is always among them. */
export const listed = () => signs;

/** Call `listener` whenever the listed signs have been worked out again. */
export function onListChange(listener) {
  listeners.push(listener);
}

/** Set the filter and the search words. If the selected sign no longer fits, select the first that does. */
export function narrow(newFilter, newWords) {
  [filter, words] = [newFilter, newWords.trim()];
  const fitting = inListOrder(listPredicate());
  select((fitting.includes(review.selected) ? review.selected : fitting[0])?.id);
}

/** Return the sign `step` rows below the selected one, or undefined beyond either end of the list. */
export function neighbourInList(step) {
  return signs[signs.indexOf(review.selected) + step];
}

/** List the classes of all countries that match some words. */
function findClasses(text) {
  searches[language] ??= Object.entries(classes).map(([country, choices]) => classSearch(choices, country));
  return searches[language].flatMap((find) => find(text));
}

/** Return a predicate for the signs that pass the filter and match the search words. */
function listPredicate() {
  const [passes, foundClasses] = [FILTERS[filter](), new Set(words ? findClasses(words) : [])];
  const isFound = (sign) =>
    `${sign.id}` === words ||
    [sign, ...sign.plates].some(
      (face) => foundClasses.has(choiceOf(face, sign.country)) || face.text?.toLowerCase().includes(words.toLowerCase()),
    );
  return (sign) => passes(sign) && (!words || isFound(sign));
}

/** List the signs that fit, with those that the survey doubted first. A decision moves no row. */
function inListOrder(fits) {
  const rank = ({ id }) => (surveyed.get(id)?.needs_review ? 0 : 1);
  return [...review.signs.values()].filter(fits).sort((a, b) => rank(a) - rank(b));
}

onChange(() => {
  const fits = listPredicate();
  signs = inListOrder((sign) => sign === review.selected || fits(sign));
  for (const listener of listeners) listener();
});
