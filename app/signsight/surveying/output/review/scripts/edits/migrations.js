// Convert decisions that come without a log into edits. SignSight 0.3 kept only the latest state of each
// reviewed sign, in localStorage and in its corrected file, and GIS programs drop the log from a file.
// The edits get ids that follow from their content, so converting a decision twice gives one edit.

import { matchSigns } from "../matching/matching.js";
import { ATTRIBUTE_FIELDS, faceOf, isAdded, isAtSamePlace, originOf, pickWithNulls } from "../state/attributes.js";
import { header, surveyed } from "../state/survey.js";
import { referenceTo, rivalSearch } from "./references.js";
import { storedUnder } from "./storage.js";
import { isSign } from "./validation.js";

// SignSight 0.3 appended a sign's id and the time of its first decision to this prefix.
const RELEASED_KEY_PREFIX = `signsight-review ${header.survey_id} `;
const STORED_RUN = "stored"; // Stands for the run of the survey, which SignSight 0.3 did not record.

/** Convert the decisions that SignSight 0.3's page left in localStorage. */
export function storedReleasedEdits() {
  const stored = storedUnder(RELEASED_KEY_PREFIX).filter(([, sign]) => isSign(sign) && sign.reviewed_at);
  if (stored.length === 0) return [];
  const keys = new Map(stored.map(([storageKey, sign]) => [sign.id, `${STORED_RUN} ${storageKey}`]));
  const seenRivalsOf = rivalSearch([...surveyed.values()].filter((sign) => !isAdded(sign)));
  return stored.map(([storageKey, sign]) => {
    const reference = referenceBefore(sign, STORED_RUN, `${STORED_RUN} ${storageKey}`);
    if (isAdded(sign)) Object.assign(reference, { added_at: storageKey.split(" ")[1], rivals: seenRivalsOf(sign) });
    return editFor(sign, reference, keys.get(sign.merged_into));
  });
}

/**
 * Convert the `decided` ones among the `signs` of a loaded file. `histories` are the changes that the page
 * has already, by sign, so that an added sign which is known here is not added a second time.
 */
export function editsForDecisions(decided, signs, histories) {
  const run = `file ${checksum(signs.filter((sign) => !isAdded(sign)).map(({ id, source, time }) => [id, source, time]))}`;
  const rivalsOf = rivalSearch(signs);
  const addedHistories = histories.filter(({ reference }) => reference.added);
  const referenceOf = (sign) => {
    if (!isAdded(sign)) return { ...referenceBefore(sign, run), rivals: rivalsOf(sign) };
    const known = addedHistories.find((history) => isSameAddedSign(history, sign));
    return known?.reference ?? { ...referenceBefore(sign, run, `added ${sign.id} ${sign.reviewed_at}`), rivals: rivalsOf(sign) };
  };
  const references = new Map(decided.map((sign) => [sign.id, referenceOf(sign)]));
  return decided.map((sign) => editFor(sign, references.get(sign.id), references.get(sign.merged_into)?.key));
}

/** Return a short hash of JSON data (32-bit FNV-1a), in hexadecimal. */
export function checksum(data) {
  const hash = [...JSON.stringify(data)].reduce((sum, char) => Math.imul(sum ^ char.codePointAt(0), 0x01000193), 0x811c9dc5);
  return (hash >>> 0).toString(16);
}

/** Build the reference to a decided sign as it was before the decision. */
function referenceBefore(sign, run, key) {
  // A correction that does not say what it replaced has to stay a correction.
  const review = sign.review === "corrected" && !sign.surveyed ? "corrected" : null;
  const undecided = { review, reviewed_at: null, surveyed: null, temporary: false };
  const reference = referenceTo({ ...sign, ...pickWithNulls(originOf(sign), ATTRIBUTE_FIELDS), ...undecided }, run, key);
  return isAdded(sign) ? { ...reference, added: true } : reference;
}

/** Build the edit that gives a sign its whole decided state. `keptKey` names the sign that it was merged into. */
function editFor(sign, reference, keptKey) {
  const at = new Date(sign.reviewed_at).toISOString();
  const change = {
    sign: reference,
    face: faceOf(sign),
    plates: sign.plates.map(faceOf),
    place: pickWithNulls(sign, ["latitude", "longitude"]),
    direction: sign.direction ?? null,
    temporary: Boolean(sign.temporary),
    rejected: sign.review === "rejected",
    // The sign that stayed may have no decision, and then only its id is known.
    merged_into: keptKey ?? sign.merged_into?.toString(),
  };
  return { id: `${reference.key} ${at}`, at, changes: [change] };
}

/**
 * Tell whether a file's added sign is the one that a history describes. Two reviewers may have given
 * different signs one id, so two of three things must agree: the id, a decision's time, and the sign itself.
 */
function isSameAddedSign({ reference, steps, decided }, sign) {
  const times = [reference.added_at ?? steps[0].at, ...steps.map(({ at }) => at)];
  const isBetweenEdits = times[0] <= sign.reviewed_at && sign.reviewed_at <= times.at(-1);
  const isAlike = matchSigns([decided], [sign]).size > 0 || (isBetweenEdits && isAtSamePlace(decided, sign));
  return (reference.id === sign.id) + times.includes(sign.reviewed_at) + isAlike >= 2;
}
