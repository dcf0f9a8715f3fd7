// The attributes of a sign that a reviewer can correct, and the traffic rule that follows from them.
// A face is what one sign or one supplementary plate shows: its class and what was read on it.

import { choiceOf } from "./survey.js";

// The properties that say which class a sign or a supplementary plate has.
const CLASS_FIELDS = ["class_id", "meaning", "name", "name_de", "code", "stvo_code", "alternatives"];
// The properties that hold what was read on a sign or a supplementary plate.
export const READING_FIELDS = ["text", "value", "unit", "hours", "variant"];
// All properties of what one sign or plate shows: its class and its reading.
export const FACE_FIELDS = [...CLASS_FIELDS, ...READING_FIELDS];
// All properties of a sign that a reviewer can correct.
export const ATTRIBUTE_FIELDS = [...FACE_FIELDS, "plates", "latitude", "longitude", "direction"];

/** Copy the named fields of a record, leaving out those that are null. */
export function pick(record, names) {
  return Object.fromEntries(names.filter((name) => record[name] != null).map((name) => [name, record[name]]));
}

/** Copy the named fields of a record, with null for each that it lacks. */
export function pickWithNulls(record, names) {
  return Object.fromEntries(names.map((name) => [name, record[name] ?? null]));
}

/** Copy the class and the reading out of a sign or a plate. */
export const faceOf = (record) => pick(record, FACE_FIELDS);

/** Return a sign's attributes as the survey found them, before any correction. */
export const originOf = (sign) => sign.surveyed ?? sign;

/** Tell whether a reviewer added the sign, so that neither a camera nor a mapper has seen it. */
export const isAdded = (sign) => !sign.views && !sign.osm_id;

/** Return a string that is equal for two faces with the same class and reading. */
export const faceSignature = (face) => JSON.stringify([face.name, ...READING_FIELDS.map((name) => face[name])]);

/** Return a string that is equal for two signs that show the same, plates included. */
export const signSignature = (sign) => [sign, ...sign.plates].map(faceSignature).join();

/** Tell whether two records have the very same coordinates, or both have none. */
export const isAtSamePlace = (one, other) => one.latitude == other.latitude && one.longitude == other.longitude;

/** Tell whether two signs show the same, stand in the same place and face the same way. */
export function hasSameAttributes(one, other) {
  return isAtSamePlace(one, other) && one.direction == other.direction && signSignature(one) === signSignature(other);
}

/**
 * Return the face with another class. What was read stays only if the new class carries the same
 * kind of thing, such as a weight. A speed that was printed in mph stays in mph.
 */
export function withClass(face, choice, country) {
  if (face.unit === "mph" && choice.face_in_mph) return choice.face_in_mph;
  const keepsReading = choice.carries && choice.carries === choiceOf(face, country)?.carries;
  return { ...pick(choice, CLASS_FIELDS), ...(keepsReading && pick(face, READING_FIELDS)) };
}

/**
 * Return the face with another figure, as {value, unit}. The printed words no longer hold then.
 * The names of a speed sign in mph state its figure, so they change with it.
 */
export function withFigure(face, figure, country) {
  const choice = choiceOf(face, country);
  if (!choice?.face_in_mph) return { ...face, ...figure, text: null };
  if (figure.unit !== "mph") return withClass({}, choice, country);
  const { name, name_de, ...rest } = choice.face_in_mph;
  const withSpeed = (text) => text?.replace(choice.speed_kmh, figure.value);
  return { ...rest, name: withSpeed(name), name_de: withSpeed(name_de), ...figure };
}

/**
 * Compute the rule that a sign sets with its plates. The global `ruleOf` is the catalogue's rule.js. A language's
 * `phrasebook` and the sign's `name` in that language change only the rule's `description`.
 */
export function ruleFor(sign, phrasebook, name) {
  const part = (face) => ({ notation: choiceOf(face, sign.country)?.notation ?? null, reading: pick(face, READING_FIELDS) });
  return ruleOf({ ...part(sign), name }, sign.plates.map(part), phrasebook);
}
