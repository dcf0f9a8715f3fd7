// All that a reviewer can do to a sign. Each action appends one edit to the log.

import { metresBetween } from "../earth.js";
import { uniqueId } from "../edits/log.js";
import { referenceTo, rivalSearch } from "../edits/references.js";
import { replayed } from "../edits/replay.js";
import { completed, platePartners } from "../matching/agreement.js";
import { faceSameWay } from "../matching/matching.js";
import { faceOf, faceSignature, withClass } from "./attributes.js";
import { addingHistory, record, review } from "./review.js";
import { choiceOf, classes, header, run, surveyed } from "./survey.js";

const MAX_SAME_POLE_METRES = 3; // The surveyed places of two signs on one pole lie no further apart.

const rivalsOf = rivalSearch([...surveyed.values()]);

/**
 * Set a sign's `face`, `place`, `direction` or `temporary`, and then select the sign `nextId`, if given.
 * Any correction settles the survey's doubts about the sign, but a rejected sign stays rejected.
 */
export function correct(id, fields, nextId) {
  record({ changes: [changeTo(review.signs.get(id), fields)] }, nextId);
}

/** Accept a sign as it is shown, even if it was rejected, and select the sign `nextId`. */
export const confirm = (id, nextId) => correct(id, { rejected: false }, nextId);

/** Reject a sign, and select the sign `nextId`. */
export const reject = (id, nextId) => correct(id, { rejected: true }, nextId);

/** Replace a sign's plate at `index` with the face `now`. An index past the end adds a plate, and no face removes one. */
export function editPlate(id, index, now) {
  const { plates } = review.signs.get(id);
  correct(id, { plate_edits: [{ index, count: plates.length, was: plates[index], now: now && faceOf(now) }] });
}

/** Reject a duplicate, and give the sign that is kept the plates and readings that only the duplicate has. */
export function merge(duplicateId, keptId) {
  const [duplicate, kept] = [duplicateId, keptId].map((id) => review.signs.get(id));
  const whole = completed(kept, duplicate);
  const gains = { plate_edits: plateEditsBetween(kept.plates, whole.plates) };
  if (faceSignature(whole) !== faceSignature(kept)) gains.face = faceOf(whole);
  const rejection = changeTo(duplicate, { rejected: true });
  const absorption = changeTo(kept, { ...gains, absorbs: rejection.sign.key });
  record({ changes: [{ ...rejection, merged_into: absorption.sign.key }, absorption] }, keptId);
}

/** Add a sign of the chosen class at a place, and select it. */
export function add(choice, place) {
  addSign(choice, { ...place, country: countryAt(place) }, uniqueId());
}

/** Add a detection that the survey left out, as a sign of the chosen class. Two reviewers who add it get one sign. */
export function addUnrecognized(choice, { key, country, latitude, longitude, direction, best_views: [view] }) {
  addSign(choice, { country, latitude, longitude, direction }, key, view);
}

/** Return the country of the sign nearest to a place, or the survey's first country if there is no sign. */
export function countryAt(place) {
  const [nearest] = neighbours(place, Infinity);
  return (nearest ? nearest.country : Object.keys(classes)[0]) || null;
}

/** List the other signs within `metres` of a sign that are not rejected, the nearest first. */
export function neighbours(sign, metres) {
  const others = [...review.signs.values()].filter((other) => other.id !== sign.id && other.review !== "rejected");
  const near = others.filter((other) => metresBetween(sign, other) <= metres);
  return near.sort((a, b) => metresBetween(sign, a) - metresBetween(sign, b));
}

/** Return a predicate for the signs that share a pole with a roadworks sign, and so may be temporary. */
export function atRoadworks() {
  const isRoadworks = (sign) => sign.review !== "rejected" && choiceOf(sign, sign.country)?.is_roadworks;
  const works = [...review.signs.values()].filter(isRoadworks);
  return (sign) => works.some((other) => metresBetween(sign, other) < MAX_SAME_POLE_METRES && faceSameWay(sign, other));
}

/** Build a change with these fields, and with the reference by which it finds its sign again. */
function changeTo(sign, fields) {
  const reference = surveyed.has(sign.id) ? referenceTo(surveyed.get(sign.id), run) : addingHistory(sign.id).reference;
  return changeWithRivals(reference, sign, fields);
}

/** Build a change whose reference lists the signs that resemble `sign` once the change is applied. */
function changeWithRivals(reference, sign, fields) {
  const rivals = reference.run === run ? rivalsOf(replayed(sign, [{ change: fields }])) : [];
  return { sign: { ...reference, rivals: rivals.length > 0 ? rivals : undefined }, ...fields };
}

/** Add a sign with `facts` such as its place. `key` identifies it in every log, and `view` is its picture, if any. */
function addSign(choice, facts, key, view) {
  const face = withClass({}, choice, facts.country);
  const change = [...surveyed.values()].some((sign) => sign.change) ? "new" : null;
  const sign = { ...face, ...facts, id: unusedId(), change, plates: [] };
  const reference = { ...referenceTo(sign, run, key), added: true, view };
  record({ changes: [changeWithRivals(reference, sign, { face, rejected: false })] }, key);
}

/** Return the lowest id after the survey's last that no sign has or had. */
function unusedId() {
  const taken = new Set([...surveyed.keys(), ...review.ids.values()]);
  let id = header.last_id + 1;
  while (taken.has(id)) id += 1;
  return id;
}

/** List the edits that turn a list of plates into one that has those plates, perhaps filled in, and further ones. */
function plateEditsBetween(plates, morePlates) {
  const partners = platePartners(morePlates, plates);
  let count = plates.length;
  return morePlates.flatMap((now, index) => {
    const was = plates[partners.get(index)];
    if (!was) return { index, count: count++, now };
    return faceSignature(was) === faceSignature(now) ? [] : { index, count, was, now };
  });
}
