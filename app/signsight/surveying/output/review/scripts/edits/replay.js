// Apply changes to a sign. A change sets only what the reviewer touched, so that changes from several
// tabs and files combine, and undoing one leaves the others. Beside `sign`, its reference, it may have:
//
//   face, place, direction, temporary   The new values.
//   plates, plate_edits                 All plates at once, or edits of single plates.
//   rejected, merged_into               The verdict, and the key of the sign that stays after a merge.
//   absorbs                             The key of a duplicate that was merged into this sign.

import { completed } from "../matching/agreement.js";
import {
  ATTRIBUTE_FIELDS, FACE_FIELDS, faceOf, faceSignature, hasSameAttributes, isAtSamePlace, originOf, pick, pickWithNulls, ruleFor,
} from "../state/attributes.js";

const FURTHER_PLATE = "a further plate was seen"; // The command gives the same reason for a review.

/**
 * Return a sign after the given steps, each of which is {at, change}, oldest first.
 * `idOf` gives the present id of the sign with a reference's key.
 */
export function replayed(sign, steps, idOf = () => null) {
  const origin = pick(originOf(sign), ATTRIBUTE_FIELDS);
  // An added sign counts as corrected, and so does one whose correction does not say what it replaced.
  const isAlwaysCorrected = sign.added || (sign.review === "corrected" && !sign.surveyed);
  return steps.reduce((before, { at, change }) => {
    const after = withNewAttributes(before, change);
    const differs = !sign.added && !hasSameAttributes(after, origin);
    const reason = change.absorbs ? reasonAfterMerge(before, after) : null;
    const isRejected = isRejectedAfter(before, change, idOf);
    const acceptedAs = differs || isAlwaysCorrected ? "corrected" : "confirmed";
    const mergedInto = change.rejected == null ? before.merged_into : change.merged_into && idOf(change.merged_into);
    return {
      ...after,
      review: isRejected ? "rejected" : reason && !before.review ? null : acceptedAs,
      reviewed_at: reason && hasSameAttributes(before, after) ? before.reviewed_at : at,
      merged_into: isRejected ? mergedInto : null,
      surveyed: differs ? origin : null,
      reason,
    };
  }, sign);
}

/** Fill in a confirmed sign with what a later survey has read of it, as the command does. */
export function withLaterReadings(confirmed, seen) {
  const whole = completed(confirmed, seen);
  return whole.plates.length > confirmed.plates.length ? { ...whole, reason: FURTHER_PLATE } : whole;
}

/** Return a sign with the class, reading, plates, place, direction and `temporary` that a change sets. */
function withNewAttributes(sign, change) {
  const next = { ...sign, plates: (change.plate_edits ?? []).reduce(withPlateEdit, change.plates?.map(faceOf) ?? sign.plates) };
  if (change.face) Object.assign(next, pickWithNulls(change.face, FACE_FIELDS));
  if (change.place) Object.assign(next, pickWithNulls(change.place, ["latitude", "longitude"]));
  if (!isAtSamePlace(next, sign)) next.uncertainty_m = null;
  if ("direction" in change) next.direction = change.direction;
  if ("temporary" in change) next.temporary = Boolean(change.temporary);
  return next;
}

/**
 * Tell whether a sign is rejected after a change. Only a verdict alters that, with one exception: if two
 * reviewers merged a pair of signs in opposite directions, the later merge brings back the sign that it keeps.
 */
function isRejectedAfter(sign, change, idOf) {
  if (change.absorbs && sign.merged_into && sign.merged_into === idOf(change.absorbs)) return false;
  return change.rejected ?? sign.review === "rejected";
}

/**
 * Return the reasons to check a sign that has absorbed a duplicate, or null. Its doubts stay, except
 * those about a figure or plate that the duplicate has read. An unread plate of the duplicate adds one.
 */
function reasonAfterMerge(before, after) {
  const [unreadBefore, unreadAfter] = [before, after].map((sign) => ruleFor(sign).reasons);
  const remaining = (before.reason?.split("; ") ?? []).filter((each) => unreadAfter.includes(each) || !unreadBefore.includes(each));
  return [...remaining, ...unreadAfter.filter((each) => !unreadBefore.includes(each))].join("; ") || null;
}

/**
 * Add, replace or remove one plate. The reviewer saw `count` plates, and turned the one at `index` from
 * `was` into `now`. Either is absent for a plate that is added or removed. Other edits may have come
 * between, so the plate is looked for by its content first.
 */
function withPlateEdit(plates, { index, count, was, now }) {
  const indexOf = (face) => plates.findIndex((plate) => faceSignature(plate) === faceSignature(face));
  const isUnchanged = plates.length === count;
  const guesses = was ? [
    plates[index] && faceSignature(plates[index]) === faceSignature(was) ? index : -1,
    indexOf(was),
    was.name ? plates.findIndex((plate) => plate.name === was.name) : -1,
    now && isUnchanged && index < count ? index : -1,
  ] : [];
  const found = guesses.find((guess) => guess >= 0);
  if (found !== undefined) return now ? plates.with(found, faceOf(now)) : plates.toSpliced(found, 1);
  const isAddedAlready = now && !isUnchanged && indexOf(now) >= 0;
  return now && !isAddedAlready ? plates.toSpliced(index, 0, faceOf(now)) : plates;
}
