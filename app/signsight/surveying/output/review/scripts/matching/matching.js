// Pair the signs of two surveys by their places. This is comparison/matching.py, step for step,
// and the thresholds come from inventory/pairing.py with the survey's data.

import { degreesBetween, hasPlace, metresBetween, neighbourSearch } from "../earth.js";
import { matching } from "../state/survey.js";
import { agrees, completed } from "./agreement.js";
import { cheapestAssignment } from "./assignment.js";

/** Pair the signs seen `now` with those seen `before`, and return a Map from each earlier sign to its partner. */
export function matchSigns(now, before) {
  const search = nearSignSearch(now);
  const pairs = new Map();
  // Rejected signs are paired last, so that a rejected duplicate cannot take the partner of the sign that stayed.
  for (const waiting of [before.filter((sign) => sign.review !== "rejected"), before]) {
    const taken = new Set(pairs.values());
    const costsOf = (earlier) => pairingCosts(earlier, search(earlier).filter((sign) => !taken.has(sign)));
    const costs = new Map(waiting.filter((earlier) => !pairs.has(earlier)).map((earlier) => [earlier, costsOf(earlier)]));
    const unpairedCost = matching.same_sign_gate + matching.other_class_cost;
    for (const [sign, earlier] of cheapestAssignment(costs, unpairedCost)) pairs.set(earlier, sign);
  }
  pairByMoment(now, before, pairs);
  return pairs;
}

/** Tell whether `now` shows what `before` does, or repeats the mistake that a reviewer corrected there. */
export function isSame(now, before) {
  return agrees(now, before) || Boolean(before.surveyed && agrees(now.surveyed ?? now, completed(before.surveyed, before)));
}

/** Index signs, and return a function that lists those near enough to a sign to be paired with it. */
export function nearSignSearch(signs) {
  const places = signs.flatMap((sign) => versionsOf(sign).map(({ latitude, longitude }) => ({ latitude, longitude, sign })));
  const search = neighbourSearch(places, matching.max_distance_metres);
  return (sign) => [...new Set(versionsOf(sign).filter(hasPlace).flatMap(search).map((place) => place.sign))];
}

/** List a sign, and its attributes as surveyed if a reviewer corrected them. */
const versionsOf = (sign) => (sign.surveyed ? [sign, sign.surveyed] : [sign]);

/** Return a Map from each candidate that can be the earlier sign to the cost of pairing the two. */
function pairingCosts(earlier, candidates) {
  const costs = new Map();
  for (const sign of candidates) {
    const versions = versionsOf(sign).flatMap((one) => versionsOf(earlier).map((other) => [one, other]));
    const metres = Math.min(...versions.map(([one, other]) => metresBetween(one, other)));
    const uncertainties = [sign, earlier].map((each) => each.uncertainty_m || matching.default_uncertainty_metres);
    const distance = (metres / Math.hypot(...uncertainties)) ** 2;
    if (distance < matching.same_sign_gate && versions.some((pair) => faceSameWay(...pair)) && isSame(sign, earlier)) {
      costs.set(sign, distance + matching.other_class_cost * (sign.name !== earlier.name));
    }
  }
  return costs;
}

/** Tell whether two signs can face the same traffic. An unknown direction fits any. */
export function faceSameWay(one, other) {
  if (one.direction == null || other.direction == null) return true;
  return degreesBetween(one.direction, other.direction) <= matching.max_facing_difference_degrees;
}

/** Add to `pairs` the signs with no GPS position that the same file shows at the same moment. */
function pairByMoment(now, before, pairs) {
  const momentOf = ({ source, time }) => JSON.stringify([source, time]);
  const earlierSigns = Map.groupBy(before, momentOf);
  for (const sign of now.filter((each) => !hasPlace(each))) {
    const earlier = earlierSigns.get(momentOf(sign))?.find((each) => !pairs.has(each) && isSame(sign, each));
    if (earlier) pairs.set(earlier, sign);
  }
}
