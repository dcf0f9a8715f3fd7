// Decide whether two records can show the same sign, and fill one in from the other.
// This is comparison/agreement.py, step for step. A field that was not read contradicts nothing.

import { FACE_FIELDS, faceOf, pick, pickWithNulls, READING_FIELDS } from "../state/attributes.js";

/** Tell whether a sign seen `now` can be the one seen `before`. Only a new plate that was read is a change. */
export function agrees(now, before) {
  const partners = platePartners(now.plates, before.plates);
  return facesAgree(now, before) && now.plates.every((plate, index) => partners.has(index) || isBlank(plate));
}

/** Return the sign `own`, with the readings and plates that only `other` has. */
export function completed(own, other) {
  const partners = platePartners(own.plates, other.plates);
  const plates = own.plates.map((plate, index) => (partners.has(index) ? filled(plate, other.plates[partners.get(index)]) : plate));
  const paired = new Set(partners.values());
  other.plates.forEach((plate, index) => paired.has(index) || plates.splice(index, 0, plate));
  return { ...own, ...(facesAgree(own, other) && pickWithNulls(filled(own, other), FACE_FIELDS)), plates };
}

/** Pair two lists of plates, as a Map between their indices. A blank plate fits any, so it is paired last. */
export function platePartners(plates, others) {
  const pairs = plates.flatMap((plate, one) =>
    others.flatMap((other, two) => (facesAgree(plate, other) ? [{ blanks: isBlank(plate) + isBlank(other), one, two }] : [])),
  );
  const partners = new Map();
  for (const { one, two } of pairs.sort((a, b) => a.blanks - b.blanks)) {
    if (!partners.has(one) && ![...partners.values()].includes(two)) partners.set(one, two);
  }
  return partners;
}

/** Tell whether a plate has neither a class nor a reading. */
const isBlank = (face) => FACE_FIELDS.every((name) => face[name] == null);

const possibleMeanings = (face) => (face.alternatives?.length ? face.alternatives : [face.meaning ?? face.name ?? null]);
const readingOf = (face) => pick(face, READING_FIELDS);

/** Reduce a text to its letters and digits in one case. Going through upper case turns ß into ss. */
const letters = (text) => text.toUpperCase().toLowerCase().replace(/[^\p{Letter}\p{Number}]/gu, "");

/** Tell whether two faces can be of one class, and differ in nothing that was read on both. */
function facesAgree(one, other) {
  if (isBlank(one) || isBlank(other)) return true;
  if (!(one.name && other.name) && one.text && other.text) return letters(one.text) === letters(other.text);
  if (!possibleMeanings(one).some((meaning) => possibleMeanings(other).includes(meaning))) return false;
  const [first, second] = [one, other].map(readingOf);
  return withoutSpelling({ ...second, ...first }) === withoutSpelling({ ...first, ...second });
}

/** Serialize a reading for comparison. The printed words count only if they gave no figure and no hours. */
function withoutSpelling({ text, value, unit, hours, variant }) {
  return JSON.stringify([value != null || hours || !text ? null : letters(text), value, unit, hours, variant]);
}

/** Return `face` with the class and the readings that only `other` has. */
function filled(face, other) {
  const named = face.name && !face.alternatives?.length ? face : other;
  return { ...faceOf(named), ...readingOf(other), ...readingOf(face) };
}
