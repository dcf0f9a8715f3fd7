// Put signs, numbers, places and times into the words and formats of the page's language.

import { hasPlace, wholeDegrees } from "../earth.js";
import { language, t } from "./choice.js";
import { nameOf } from "./names.js";

// Matches an ISO 8601 date and time, with the offset from UTC if there is one.
const ISO_TIME = /^(?<day>\d{4}-\d\d-\d\d)T(?<clock>\d\d:\d\d:\d\d)[.\d]*(?<zone>Z|[+-]\d\d:\d\d)?/;

/** Join the parts that are not empty with middle dots. */
export const dotted = (...parts) => parts.filter(Boolean).join(" · ");

/** Join choices with the language's word for "or". */
export const either = (choices) => new Intl.ListFormat(language, { type: "disjunction" }).format(choices);

/** Write a figure with the language's decimal mark. Thousands are not set apart, so that it can be typed back. */
export const figure = (value) => value?.toLocaleString(language, { useGrouping: false, maximumFractionDigits: 10 });

/** Write a place as latitude and longitude, to about 10 cm. Every language gets the decimal point, which maps expect. */
export const coordinates = ({ latitude, longitude }) => `${latitude.toFixed(6)}, ${longitude.toFixed(6)}`;

/** Write a probability as a whole percentage. */
export const percent = (probability) => probability.toLocaleString(language, { style: "percent" });

/** Write a sign's id, as in "No. 1200". */
export const signNumber = (id) => t("No. {id}", { id: `${id}` });

/** List the names of the eight compass points, clockwise from north. */
export const compassPoints = () => [
  t("north"), t("north-east"), t("east"), t("south-east"), t("south"), t("south-west"), t("west"), t("north-west"),
];

/** Name the nearest of the eight compass points to a bearing in degrees. */
export const compassPoint = (angle) => compassPoints()[Math.round(wholeDegrees(angle) / 45) % 8];

/** Name a sign with what was read on it, such as "Height limit: 3.8 m". */
export function title(sign, country = sign.country) {
  const { value, unit, text } = sign;
  const [name, read] = [nameOf(sign, country), value != null ? `${figure(value)} ${unit ?? ""}`.trim() : text];
  if (unit === "mph" && name?.includes(read)) return name; // Such a sign's name states its speed already.
  return name && read ? t("{name}: {reading}", { name, reading: read }) : name || read || t("Plate, not read");
}

/** Return a sign's state as one word, which is also the CSS class that gives its colour. */
export function stateOf({ needs_review, review }) {
  return needs_review ? "doubtful" : (review ?? "open");
}

/** Name the reviewer's decision on a sign, or return undefined if there is none. */
export function verdictOf({ review, merged_into }) {
  if (merged_into) return t("Merged into {id}", { id: `${merged_into}` });
  return { confirmed: t("Confirmed"), corrected: t("Corrected"), rejected: t("Rejected") }[review];
}

/** List a sign's badges as pairs of a CSS class and a text. A sign that has not changed gets none for that. */
export function badges(sign) {
  return [
    [sign.change, { new: t("New"), changed: t("Changed"), missing: t("Missing"), not_passed: t("Not passed") }[sign.change]],
    sign.needs_review ? ["doubtful", t("Check")] : [sign.review, verdictOf(sign)],
    ["temporary", sign.temporary && t("Temporary")],
  ].filter(([, text]) => text);
}

/** Write a view's position in its video as minutes and seconds, or return null for a photo. */
export function videoPosition({ video_seconds: seconds }) {
  if (seconds == null) return null;
  const tenths = Math.round(seconds * 10);
  const withinMinute = ((tenths % 600) / 10).toLocaleString(language, { minimumIntegerDigits: 2, minimumFractionDigits: 1 });
  return `${Math.floor(tenths / 600)}:${withinMinute}`;
}

/** Write a view's date, or return undefined if it has none. English gets ISO 8601, since its countries order a date differently. */
export function dateOf({ time }) {
  const day = ISO_TIME.exec(time)?.groups.day;
  return day && language !== "en" ? new Date(day).toLocaleDateString(language, { dateStyle: "medium", timeZone: "UTC" }) : day;
}

/** Write a view's date and time with the zone that its file gives, or return null if it has no date. */
export function dateAndTime(view) {
  const { clock, zone = t("by the camera's clock") } = ISO_TIME.exec(view.time)?.groups ?? {};
  return clock ? `${dateOf(view)} ${clock} ${zone === "Z" ? "UTC" : zone}` : null;
}

/** Say where the camera was for a view and which way it went, or return null with no GPS position. */
export function cameraPose(view) {
  if (!hasPlace(view)) return null;
  const place = coordinates(view);
  if (view.heading == null) return t("camera at {place}", { place });
  return t("camera at {place}, going {direction} ({degrees}°)", { place, direction: compassPoint(view.heading), degrees: Math.round(view.heading) });
}

/** Name a shortcut such as "Ctrl+Z" or "Shift+Up" as the language's keyboards label its keys. */
export function keyLabel(shortcut) {
  const labels = { Ctrl: t("Ctrl"), Shift: t("Shift"), Enter: t("Enter"), Escape: t("Escape"), Left: "←", Right: "→", Up: "↑", Down: "↓" };
  return shortcut.split("+").map((key) => labels[key] ?? key).join("+");
}
