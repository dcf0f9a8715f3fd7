// How a change names its sign. An id is not enough, since surveying a drive again renumbers its signs.
// A reference is therefore a copy of the sign as surveyed, which the matching rule can find again, with:
//
//   key      The same in all changes to this sign that were made on one run of the survey.
//   run      That run.
//   added    True for a sign that a reviewer added. Its key is globally unique, and its id a proposal.
//   rivals   The similar signs near it, which compete with it for a partner in a later run.

import { isSame, nearSignSearch } from "../matching/matching.js";
import { ATTRIBUTE_FIELDS, pick } from "../state/attributes.js";

// The fields that say what a reviewer has made of a sign.
export const DECIDED_FIELDS = [...ATTRIBUTE_FIELDS, "uncertainty_m", "review", "reviewed_at", "temporary", "surveyed"];
// The properties of a sign that an edit keeps a copy of, so that a later survey's sign can be matched to it.
const COPIED_FIELDS = [...DECIDED_FIELDS, "id", "country", "change", "source", "time"];

/** Build the reference to a sign of the given run. */
export function referenceTo(sign, run, key = `${run} ${sign.id}`) {
  return { ...pick(sign, COPIED_FIELDS), run, key };
}

/** Index a run's signs, and return a function that lists copies of those that could be taken for a given sign. */
export function rivalSearch(signs) {
  const search = nearSignSearch(signs);
  return (sign) =>
    search(sign)
      .filter((other) => other.id !== sign.id && (isSame(other, sign) || isSame(sign, other)))
      .map((other) => pick(other, COPIED_FIELDS));
}
