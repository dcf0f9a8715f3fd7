// Put signs, places and times into the words that the page shows.

import { compassPoint, hasPlace } from "./earth.js";

// The badge for each value of a sign's `change`. A sign that is the same gets none.
const CHANGE_LABELS = { new: "New", changed: "Changed", missing: "Missing", not_passed: "Not passed" };
// The badge for each value of a sign's `review`.
const REVIEW_LABELS = { confirmed: "Confirmed", corrected: "Corrected", rejected: "Rejected" };
// Matches an ISO 8601 date and time, with the offset from UTC if there is one.
const ISO_TIME = /^(?<day>\d{4}-\d\d-\d\d)T(?<clock>\d\d:\d\d:\d\d)[.\d]*(?<zone>Z|[+-]\d\d:\d\d)?/;

/** Write a number with a noun in the singular or the plural, such as "1,200 signs". */
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** Join the parts that are not empty with middle dots. */
export const dotted = (...parts) => parts.filter(Boolean).join(" · ");

/** Write a place as latitude and longitude, to about 10 cm. */
export const coordinates = ({ latitude, longitude }) => `${latitude.toFixed(6)}, ${longitude.toFixed(6)}`;

/** Write a probability as a whole percentage. */
export const percent = (probability) => `${Math.round(probability * 100)}%`;

/** Name a sign or a plate with what was read on it, such as "Height limit: 3.8 m". */
export function title({ name, value, unit, text }) {
  const read = value != null ? `${value} ${unit ?? ""}`.trim() : text;
  if (unit === "mph" && name?.includes(read)) return name; // Such a sign's name states its speed already.
  return [name, read].filter(Boolean).join(": ") || "Plate, not read";
}

/** Return a sign's state as one word, which is also the CSS class that gives its colour. */
export function stateOf({ needs_review, review }) {
  return needs_review ? "doubtful" : (review ?? "open");
}

/** List a sign's badges as pairs of a CSS class and a text. */
export function badges(sign) {
  const verdict = sign.merged_into ? `Merged into ${sign.merged_into}` : REVIEW_LABELS[sign.review];
  return [
    [sign.change, CHANGE_LABELS[sign.change]],
    sign.needs_review ? ["doubtful", "Check"] : [sign.review, verdict],
    ["temporary", sign.temporary && "Temporary"],
  ].filter(([, text]) => text);
}

/** Write a view's position in its video as minutes and seconds, or return null for a photo. */
export function videoPosition({ video_seconds: seconds }) {
  if (seconds == null) return null;
  const tenths = Math.round(seconds * 10);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

/** Write a view's date and time with the zone that its file gives, or return null if it has no date. */
export function dateAndTime({ time }) {
  const { day, clock, zone = "by the camera's clock" } = ISO_TIME.exec(time)?.groups ?? {};
  return day ? `${day} ${clock} ${zone === "Z" ? "UTC" : zone}` : null;
}

/** Say where the camera was for a view and which way it went, or return null with no GPS position. */
export function cameraPose(view) {
  const heading = view.heading == null ? "" : `, going ${compassPoint(view.heading)} (${Math.round(view.heading)}°)`;
  return hasPlace(view) ? `camera at ${coordinates(view)}${heading}` : null;
}
