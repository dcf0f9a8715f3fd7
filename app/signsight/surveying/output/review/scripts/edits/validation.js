// Check the shape of what a loaded file holds, since it may have been through other programs.

// The properties of a sign or a plate that must be strings if they are there.
const TEXT_FIELDS = ["meaning", "name", "name_de", "code", "stvo_code", "text", "unit", "hours", "variant"];
const UTC_TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/; // Times in this one format sort as text.
// The values that a sign's `review` may have.
const REVIEWS = ["confirmed", "corrected", "rejected"];

const isText = (value) => typeof value === "string";
const isObject = (value) => value instanceof Object;
const absentOr = (value, test) => value == null || test(value);
const listOf = (test) => (value) => Array.isArray(value) && value.every(test);
const within = (limit) => (value) => typeof value === "number" && Math.abs(value) <= limit;

/** Tell whether a record has the shape of a sign, with or without a reviewer's decision. */
export function isSign(sign) {
  return (
    hasAttributes(sign) && absentOr(sign.surveyed, hasAttributes) && Number.isSafeInteger(sign.id) &&
    absentOr(sign.review, (review) => REVIEWS.includes(review)) &&
    absentOr(sign.reviewed_at, (time) => isText(time) && Date.parse(time) > 0) &&
    absentOr(sign.uncertainty_m, Number.isFinite)
  );
}

/** Tell whether a record has the shape of an edit or an undo in a saved log. */
export function isEntry(entry) {
  if (!isObject(entry) || !isText(entry.id) || !UTC_TIME.test(entry.at) || !Date.parse(entry.at) || entry.local) return false;
  return entry.changes == null ? isText(entry.undoes) : listOf(isChange)(entry.changes);
}

function isChange(change) {
  const isPlateEdit = (edit) => isObject(edit) && Number.isInteger(edit.index) && absentOr(edit.was, isFace) && absentOr(edit.now, isFace);
  return (
    isObject(change) && isReference(change.sign) && absentOr(change.face, isFace) && absentOr(change.place, isPlace) &&
    absentOr(change.plates, listOf(isFace)) && absentOr(change.plate_edits, listOf(isPlateEdit)) &&
    absentOr(change.direction, within(360)) && absentOr(change.merged_into, isText) && absentOr(change.absorbs, isText)
  );
}

function isReference(sign) {
  const isView = (view) => isPlace(view) && absentOr(view.video_seconds, Number.isFinite) && absentOr(view.box, listOf(Number.isFinite));
  return isSign(sign) && isText(sign.key) && isText(sign.run) && absentOr(sign.rivals, listOf(isSign)) && absentOr(sign.view, isView);
}

function hasAttributes(sign) {
  return isFace(sign) && listOf(isFace)(sign.plates) && isPlace(sign) && absentOr(sign.direction, within(360));
}

function isFace(face) {
  return (
    isObject(face) && TEXT_FIELDS.every((name) => absentOr(face[name], isText)) &&
    absentOr(face.value, Number.isFinite) && absentOr(face.alternatives, listOf(isText))
  );
}

function isPlace(place) {
  return isObject(place) && absentOr(place.latitude, within(90)) && absentOr(place.longitude, within(180));
}
