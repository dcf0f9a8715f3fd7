// What a reviewer can correct of a sign, and what follows from it.

import { choiceOf } from "./survey.js";

const CLASS = ["class_id", "meaning", "name", "name_de", "code", "stvo_code", "alternatives"];
const READING = ["text", "value", "unit", "hours", "variant"];
export const ATTRIBUTES = [...CLASS, ...READING, "plates", "latitude", "longitude", "direction"];

export function pick(record, names) {
  return Object.fromEntries(names.filter((name) => record[name] != null).map((name) => [name, record[name]]));
}

export function nulls(names) {
  return Object.fromEntries(names.map((name) => [name, null]));
}

// What was read stays only if the new class carries the same kind of thing.
export function withClass(face, choice, country) {
  const keepsReading = choice.carries && choice.carries === choiceOf(face, country)?.carries;
  return { ...nulls([...CLASS, ...READING]), ...pick(choice, CLASS), ...(keepsReading && pick(face, READING)) };
}

// Equal for two signs that show the same, wherever they stand.
export function gist(sign) {
  return JSON.stringify([sign, ...sign.plates].map((face) => [face.name, ...READING.map((name) => face[name])]));
}

export function ruleFor(sign) {
  const part = (face) => ({ notation: choiceOf(face, sign.country)?.notation ?? null, reading: pick(face, READING) });
  return ruleOf(part(sign), sign.plates.map(part)); // The page takes this from the catalogue's rule.js.
}
