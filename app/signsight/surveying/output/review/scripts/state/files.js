// The corrected files: saving them, and loading one again.

import { csvBlob } from "../../../../../web/sheet.js";
import { count } from "../wording.js";
import { decisionOf, isAdded, isDecision, subjectOf } from "./decisions.js";
import { gist } from "./attributes.js";
import { freeId, markSaved, record, review } from "./review.js";
import { columns, featureOf, header, signOf, surveyed } from "./survey.js";

const NAME = "signs-corrected";

export function saveGeoJson() {
  const signs = [...review.signs.values()];
  const last_id = Math.max(header.last_id, ...signs.filter(({ id }) => !surveyed.has(id)).map(({ id }) => id));
  const lines = signs.map((sign) => JSON.stringify(featureOf(sign))).join(",\n");
  const text = `${JSON.stringify({ ...header, last_id }).slice(0, -1)},"features":[\n${lines}\n]}\n`;
  download(new Blob([text], { type: "application/geo+json" }), `${NAME}.geojson`);
  markSaved();
}

export function saveCsv() {
  const rows = [...review.signs.values()].map((sign) => columns.map((column) => cell(sign[column])));
  download(csvBlob([columns, ...rows]), `${NAME}.csv`);
}

// Of two decisions about one sign, the later counts. The result tells the reader what happened.
export async function load(file) {
  const saved = await signsIn(file);
  const reviewed = saved.filter((sign) => sign.review && !sign.needs_review);
  const fitting = reviewed.filter(isDecision).map(decisionOf).flatMap(withOurId(saved));
  const later = fitting.filter(({ id, reviewed_at }) => reviewed_at > (review.signs.get(id)?.reviewed_at ?? ""));
  if (later.length) record(later);
  const [known, unfit] = [fitting.length - later.length, reviewed.length - fitting.length];
  return [
    `Loaded ${count(later.length, "decision")} from ${file.name}.`,
    known && `${known} were here already, or were decided again since.`,
    unfit && `${unfit} fit no sign of this survey.`,
  ].filter(Boolean).join(" ");
}

async function signsIn(file) {
  const content = await file.text().then(JSON.parse).catch(() => null);
  if (!Array.isArray(content?.features)) throw new Error(`${file.name} is no GeoJSON file that this page saved.`);
  if (content.format_version > header.format_version) throw new Error(`${file.name} is from a newer SignSight.`);
  const signs = content.features.map(signOf);
  if (!signs.every((sign) => "review" in sign)) {
    throw new Error(`This page did not save ${file.name}. To use it, survey the drive with --previous.`);
  }
  return signs;
}

// The file's ids may be those of another run. Its added signs belong here if its other signs do.
function withOurId(saved) {
  const isOurs = surveyed.size === 0 || saved.some((sign) => Array.isArray(sign.plates) && subjectOf(sign));
  let lastId = header.last_id;
  return (decision) => {
    const subject = subjectOf(decision);
    if (subject) return { ...decision, id: subject.id };
    if (!isOurs || !isAdded(decision)) return [];
    const namesake = review.signs.get(decision.id);
    const isHere = namesake && !surveyed.has(decision.id) && gist(namesake) === gist(decision);
    return isHere ? decision : { ...decision, id: (lastId = freeId(Math.max(lastId, decision.id - 1))) };
  };
}

function cell(value) {
  if (Array.isArray(value)) return value.map((plate) => plate.name ?? plate.text ?? "?").join("; ");
  return value instanceof Object ? JSON.stringify(value) : (value ?? "");
}

function download(blob, name) {
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name }).click();
}
