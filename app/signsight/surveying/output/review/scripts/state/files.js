// Save the review as GeoJSON or CSV, and merge a saved GeoJSON file into the log.
// The file's features are the reviewed signs, for other programs. Its member `edits` is the log, for this page.

import { csvBlob } from "../../../../../web/sheet.js";
import { readLog } from "../edits/log.js";
import { checksum, editsForDecisions } from "../edits/migrations.js";
import { isEntry, isSign } from "../edits/validation.js";
import { plural, t } from "../language/choice.js";
import { matchSigns } from "../matching/matching.js";
import { hasSameAttributes, isAdded, signSignature } from "./attributes.js";
import { markSaved, record, review } from "./review.js";
import { featureOf, header, signOf, surveyed, table } from "./survey.js";

// The name of the downloaded files, without the extension. The command looks for this name.
const SAVED_FILE_STEM = "signs-corrected";

/** Download the reviewed signs and the log as GeoJSON, with one sign or entry on each line. */
export function saveGeoJson() {
  const signs = [...review.signs.values()];
  const addedIds = [...review.ids.values()].filter((id) => !surveyed.has(id));
  const members = { ...header, last_id: Math.max(header.last_id, ...addedIds), features_checksum: checksumOf(signs) };
  const lines = (list) => `[\n${list.map((each) => JSON.stringify(each)).join(",\n")}\n]`;
  const text = `${JSON.stringify(members).slice(0, -1)},"features":${lines(signs.map(featureOf))},"edits":${lines(readLog().shared)}}\n`;
  download(new Blob([text], { type: "application/geo+json" }), `${SAVED_FILE_STEM}.geojson`);
  markSaved();
}

/** Download the reviewed signs as a table with the columns and cells of signs.csv. */
export function saveCsv() {
  const rows = [...review.signs.values()].map((sign) => table.columns.map((column) => cellOf(sign[column])));
  download(csvBlob([table.columns, ...rows]), `${SAVED_FILE_STEM}.csv`);
}

/** Merge a saved file into the log, and return a message that says what happened. An unusable file throws an Error. */
export async function load(file) {
  const content = await collectionIn(file);
  const all = content.features.map(signOf);
  const signs = all.filter(isSign);
  checkIsOfThisSurvey(signs, file);
  const savedLog = Array.isArray(content.edits) ? content.edits : [];
  const entries = savedLog.filter(isEntry);
  const knownIds = new Set(readLog().shared.map(({ id }) => id));
  const converted = editsForDecisions(decisionsOutsideLogs(signs, entries), signs, review.histories);
  const loaded = [...entries, ...converted].filter(({ id }) => !knownIds.has(id));

  const before = { signs: new Set([...review.signs.values()].map(withoutIds)), strays: review.strays.length };
  if (loaded.length > 0) record({ local: true, loaded });
  const changed = [...review.signs.values()].filter((sign) => !before.signs.has(withoutIds(sign))).length;
  const unfit = Math.max(review.strays.length - before.strays, 0) + all.filter((sign) => sign.review && !isSign(sign)).length;
  const known = Math.max(all.filter(isDecided).length - changed - unfit, 0);
  const damaged = savedLog.length - entries.length;
  const isAltered = savedLog.length > 0 && content.features_checksum !== checksumOf(signs);
  return [
    plural("Loaded {count} decision from {file}.", "Loaded {count} decisions from {file}.", changed, { file: file.name }),
    known && plural("{count} was here already, or was decided again since.", "{count} were here already, or were decided again since.", known),
    unfit && plural("{count} fits no sign of this survey.", "{count} fit no sign of this survey.", unfit),
    damaged && plural("{count} damaged edit could not be read.", "{count} damaged edits could not be read.", damaged),
    isAltered && t("Another program has changed its signs. To keep those changes too, survey the drive with --previous."),
  ].filter(Boolean).join(" ");
}

/** Read a file as a FeatureCollection that a review page saved, or throw an Error that says why it is none. */
async function collectionIn(file) {
  const content = await file.text().then(JSON.parse).catch(() => null);
  if (!Array.isArray(content?.features)) throw new Error(t("{file} is no GeoJSON file that this page saved.", { file: file.name }));
  if (content.format_version > header.format_version) throw new Error(t("{file} is from a newer SignSight.", { file: file.name }));
  if (!content.features.every((feature) => "review" in signOf(feature))) {
    throw new Error(t("This page did not save {file}. To use it, survey the drive with --previous.", { file: file.name }));
  }
  return content;
}

/** Throw an Error if a file and this survey both have surveyed signs, but none in common. */
function checkIsOfThisSurvey(signs, file) {
  const [ours, theirs] = [[...surveyed.values()], signs].map((list) => list.filter((sign) => !isAdded(sign)));
  const isShared = (sign) => surveyed.has(sign.id) && hasSameAttributes(sign, surveyed.get(sign.id));
  if (ours.length > 0 && theirs.length > 0 && !theirs.some(isShared) && matchSigns(ours, theirs).size === 0) {
    throw new Error(t("{file} has no sign in common with this survey, so nothing was loaded.", { file: file.name }));
  }
}

const isDecided = (sign) => sign.review && !sign.needs_review;

/** List a file's decided signs that neither its own log `entries` nor this page accounts for. */
function decisionsOutsideLogs(signs, entries) {
  const loggedTimes = new Set(entries.map(({ at }) => at));
  const isHere = ({ id, reviewed_at }) => [surveyed, review.signs].some((list) => list.get(id)?.reviewed_at === reviewed_at);
  return signs.filter((sign) => isDecided(sign) && sign.reviewed_at && !loggedTimes.has(sign.reviewed_at) && !isHere(sign));
}

/** Serialize what a reviewer has made of a sign, without the ids that loading a file may change. */
function withoutIds(sign) {
  return JSON.stringify([signSignature(sign), sign.latitude, sign.longitude, sign.direction, sign.review, sign.temporary, sign.reviewed_at]);
}

/** Hash the reviewed state of all signs, so that a later change by another program is noticed. */
const checksumOf = (signs) => checksum(signs.map(withoutIds));

/** Convert a property to a CSV cell, by the rules of output/table.py. */
function cellOf(value) {
  const plateLabel = (plate) => table.plate_labels.map((name) => plate[name]).find(Boolean) ?? table.unknown_plate;
  if (Array.isArray(value)) return value.map(plateLabel).join(table.plate_separator);
  return value instanceof Object ? JSON.stringify(value) : (value ?? "");
}

function download(blob, name) {
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name }).click();
}
