// A decision is what a reviewer has made of one sign. It names that sign by what the survey had
// found there, and so still finds it when the drive is surveyed again.

import { faceAlike, hasPlace, metresBetween } from "../earth.js";
import { ATTRIBUTES, gist, nulls, pick, ruleFor } from "./attributes.js";
import { nullable, surveyed } from "./survey.js";

const DECIDED = [...ATTRIBUTES, "review", "reviewed_at", "temporary", "merged_into", "surveyed"];
const CONTEXT = ["id", "country", "change", "views", "osm_id"];
const PLACING = ["latitude", "longitude", "direction"];
const TEXTS = ["name", "text", "unit", "hours", "variant"];
const SAME_PLACE = 8; // Metres between two surveys' places for one sign.

const originOf = (sign) => sign.surveyed ?? sign;
const kindOf = (sign) => `${sign.change === "missing"} ${gist(originOf(sign))}`;
const byKind = Map.groupBy(surveyed.values(), kindOf);

export const decisionOf = (sign) => pick(sign, [...DECIDED, ...CONTEXT]);
export const isAdded = (sign) => !sign.views && !sign.osm_id;

// The sign of this survey that the decision is about, if there is one.
export function subjectOf(decision) {
  const origin = originOf(decision);
  const metresTo = (sign) => metresBetween(origin, originOf(sign));
  const namesake = surveyed.get(decision.id);
  const isNamesake = namesake && kindOf(namesake) === kindOf(decision);
  if (isNamesake && (metresTo(namesake) === 0 || !hasPlace(origin))) return namesake;
  const near = (byKind.get(kindOf(decision)) ?? []).filter(
    (sign) => metresTo(sign) < SAME_PLACE && faceAlike(origin, originOf(sign)) && isAdded(sign) === isAdded(decision),
  );
  return near.sort((a, b) => metresTo(a) - metresTo(b))[0];
}

export function applied(decision, subject = blankSign(decision)) {
  const sign = { ...subject, ...nulls(DECIDED), ...pick(decision, DECIDED), needs_review: false, reason: null };
  const rule = gist(sign) === gist(subject) ? subject : ruleFor(sign);
  return {
    ...sign,
    complete: rule.complete,
    traffic_sign: rule.traffic_sign,
    osm_tags: rule.osm_tags,
    confidence: sign.name === subject.name ? subject.confidence : null,
    uncertainty_m: metresBetween(sign, subject) === 0 ? subject.uncertainty_m : null,
  };
}

// The reviewer's decision to make these changes, which may be none.
export function decide(sign, changes) {
  const subject = surveyed.get(sign.id);
  const next = { ...sign, merged_into: null, ...changes };
  const origin = subject && pick(originOf(subject), ATTRIBUTES);
  const differs = origin && (gist(next) !== gist(origin) || PLACING.some((name) => next[name] != origin[name]));
  const wasCorrected = !subject || (subject.review === "corrected" && !subject.surveyed);
  return decisionOf({
    ...next,
    plates: next.plates.map((plate) => pick(plate, ATTRIBUTES)),
    review: changes.review ?? (differs || wasCorrected ? "corrected" : "confirmed"),
    reviewed_at: new Date().toISOString(),
    surveyed: differs ? origin : null,
  });
}

// A saved file may have been through other programs.
export function isDecision(sign) {
  const isNumber = (value, limit) => value == null || (typeof value === "number" && Math.abs(value) <= limit);
  const isFace = (face) => face instanceof Object && TEXTS.every((name) => typeof (face[name] ?? "") === "string");
  const hasAttributes = (each) =>
    isFace(each) && Array.isArray(each.plates) && each.plates.every(isFace) &&
    isNumber(each.latitude, 90) && isNumber(each.longitude, 180) && isNumber(each.direction, 360);
  const isDecided = ["confirmed", "corrected", "rejected"].includes(sign.review) && Date.parse(sign.reviewed_at) > 0;
  return isDecided && Number.isInteger(sign.id) && hasAttributes(sign) && hasAttributes(originOf(sign));
}

function blankSign({ id, country, change }) {
  return { ...nulls(nullable), id, country, change, views: 0, plates: [], best_views: [] };
}
