// All that a reviewer can do to a sign.

import { faceAlike, metresBetween } from "../earth.js";
import { decide } from "./decisions.js";
import { withClass } from "./attributes.js";
import { freeId, record, review } from "./review.js";
import { choiceOf, classes, surveyed } from "./survey.js";

const ONE_POLE = 3; // Metres between the places of two signs on one pole.

export function correct(id, changes, nextId) {
  record([decide(review.signs.get(id), changes)], nextId);
}

export const confirm = (id, nextId) => correct(id, {}, nextId);
export const reject = (id, nextId) => correct(id, { review: "rejected" }, nextId);

export function merge(double, kept) {
  record([decide(double, { review: "rejected", merged_into: kept.id }), decide(kept, {})], kept.id);
}

export function add(choice, place) {
  const country = countryAt(place);
  const change = [...surveyed.values()].some((sign) => sign.change) ? "new" : null;
  const sign = { ...withClass({}, choice, country), ...place, id: freeId(), country, change, plates: [], temporary: false };
  record([decide(sign, {})], sign.id);
}

export function countryAt(place) {
  const [nearest] = neighbours(place, Infinity);
  return (nearest ? nearest.country : Object.keys(classes)[0]) || null;
}

// The nearest first.
export function neighbours(sign, metres) {
  const others = [...review.signs.values()].filter((other) => other.id !== sign.id && other.review !== "rejected");
  const near = others.filter((other) => metresBetween(sign, other) <= metres);
  return near.sort((a, b) => metresBetween(sign, a) - metresBetween(sign, b));
}

// Gives a test for the signs that share a pole with a roadworks sign, and so may be temporary.
export function atRoadworks() {
  const isRoadworks = (sign) => sign.review !== "rejected" && choiceOf(sign, sign.country)?.is_roadworks;
  const works = [...review.signs.values()].filter(isRoadworks);
  return (sign) => works.some((other) => metresBetween(sign, other) < ONE_POLE && faceAlike(sign, other));
}
