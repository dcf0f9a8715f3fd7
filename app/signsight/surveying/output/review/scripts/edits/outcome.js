// Compute the reviewed inventory from the survey and the log. The result depends on nothing else, so every
// tab and every browser with the same log shows the same signs.

import { isAdded, isAtSamePlace, pick, pickWithNulls, ruleFor, signSignature } from "../state/attributes.js";
import { nullable, run, surveyed } from "../state/survey.js";
import { chronological } from "./log.js";
import { DECIDED_FIELDS } from "./references.js";
import { replayed, withLaterReadings } from "./replay.js";
import { haveSameItems, historiesOf, subjectIds } from "./subjects.js";

// The fields of a view that an added sign keeps of the detection that it was made from.
const VIEW_FIELDS = ["source", "time", "video_seconds", "latitude", "longitude", "heading", "box", "earlier"];

let cachedSigns = new Map(); // By id: {steps, sign}. An unchanged sign stays the same object, and is not redrawn.

/**
 * Lay the log over the survey. The result has the `signs` by id, all `histories`, the `ids` of their signs by
 * key, and the `strays`: the histories that fit no sign of this survey and were not discarded.
 */
export function outcomeOf(log) {
  const histories = historiesOf(log);
  const ids = subjectIds(histories);
  const idOf = (key) => ids.get(key) ?? (surveyed.has(Number(key)) ? Number(key) : null);
  const applies = ({ reference }) => ids.has(reference.key) && isAboutSameQuestion(reference, surveyed.get(ids.get(reference.key)));
  const [signs, lastSigns] = [new Map(surveyed), cachedSigns];
  cachedSigns = new Map();
  const bySign = Map.groupBy(histories, (history) => (applies(history) ? ids.get(history.reference.key) : null));
  const unapplied = bySign.get(null) ?? [];
  bySign.delete(null);
  for (const [id, own] of bySign) {
    const steps = own.length === 1 ? own[0].steps : chronological(own.flatMap((history) => history.steps));
    const last = lastSigns.get(id);
    // A merge names another sign, whose id may have changed, so a sign with one is always replayed.
    const isCached = last && haveSameItems(last.steps, steps) && !steps.some(({ change }) => change.merged_into ?? change.absorbs);
    const sign = isCached ? last.sign : reviewedSign(id, steps, idOf);
    cachedSigns.set(id, isCached ? last : { steps, sign });
    if (sign) signs.set(id, sign);
    else signs.delete(id);
  }
  const isPending = (step, sign) => !step.isUndone && !log.discarded.has(step.id) && step.at > (sign?.reviewed_at ?? "");
  const isStray = ({ reference, steps }) => steps.some((step) => isPending(step, surveyed.get(ids.get(reference.key))));
  return { signs, histories, ids, strays: unapplied.filter(isStray) };
}

/** Tell whether a decision answers what is asked of its sign now. "Right" does not answer whether a missing sign is gone. */
function isAboutSameQuestion(reference, sign) {
  if (!sign) return true;
  if (reference.change === "missing") return sign.change === "missing";
  return sign.change !== "missing" || !sign.needs_review;
}

/** Return the sign with this id after its steps, or undefined for an added sign whose steps are all undone. */
function reviewedSign(id, steps, idOf) {
  const found = surveyed.get(id);
  const active = steps.filter((step) => !step.isUndone);
  // The command copies decisions from a corrected file into the survey. One that was undone since does not count.
  const undoneTimes = new Set(steps.filter((step) => step.isUndone).map(({ at }) => at));
  const stands = (sign) => sign && !undoneTimes.has(sign.reviewed_at);
  if (active.length === 0 && (stands(found) || !found || isAdded(found))) return stands(found) ? found : undefined;

  // Replay starts from the most recently decided copy of the sign, or else from the one that was edited first.
  const copies = [...active, ...steps].map(({ change }) => change.sign).concat(found ?? []);
  const start = mostRecentlyDecided(copies.some(stands) ? copies.filter(stands) : copies);
  const base = found ?? blankSign(id, start);
  const later = active.filter(({ at }) => at > (start.reviewed_at ?? ""));
  if (later.length === 0 && stands(found) && start.reviewed_at == found.reviewed_at) return found;

  const firstOfThisRun = later.findIndex(({ change }) => change.sign.run === run);
  const carriedOver = firstOfThisRun < 0 ? later : later.slice(0, firstOfThisRun);
  let sign = { ...base, ...pickWithNulls(start, DECIDED_FIELDS), added: start.added || isAdded(base) };
  sign = replayed(stands(found) ? sign : { ...sign, merged_into: null }, carriedOver, idOf);
  if (found && carriedOver.length > 0 && sign.review === "confirmed") sign = withLaterReadings(sign, found);
  return withDerivedFields(replayed(sign, later.slice(carriedOver.length), idOf), base);
}

/** Return the sign with the latest `reviewed_at`, or the first of several that tie. */
function mostRecentlyDecided(signs) {
  return signs.reduce((best, sign) => ((sign.reviewed_at ?? "") > (best.reviewed_at ?? "") ? sign : best));
}

/** Recompute the fields that follow from a sign's attributes. `base` is the sign as this survey has it. */
function withDerivedFields({ added, ...sign }, base) {
  const { complete, traffic_sign, osm_tags } = signSignature(sign) === signSignature(base) ? base : ruleFor(sign);
  return {
    ...sign,
    complete,
    traffic_sign,
    osm_tags,
    temporary: Boolean(sign.temporary),
    needs_review: Boolean(sign.reason),
    confidence: sign.name === base.name ? base.confidence : null,
    uncertainty_m: isAtSamePlace(sign, base) ? base.uncertainty_m : sign.uncertainty_m,
  };
}

/** Build the record of an added sign before its attributes are set. It may have the view of a left-out detection. */
function blankSign(id, { country, change, view }) {
  const sign = { ...pickWithNulls({}, nullable), id, country, change, views: 0, plates: [], best_views: [] };
  if (!view) return sign;
  const camera = { camera_latitude: view.latitude, camera_longitude: view.longitude, camera_heading: view.heading };
  return { ...sign, ...pickWithNulls(view, ["source", "time", "video_seconds"]), ...camera, best_views: [pick(view, VIEW_FIELDS)] };
}
