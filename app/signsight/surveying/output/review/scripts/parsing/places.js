// Parse typed coordinates and directions. Coordinates may be decimal degrees with a point or a comma,
// or degrees, minutes and seconds with the letters N, S, E and W. The letters of the page's language count too,
// such as O, which is east in German and west in French.

import { placeOf, wholeDegrees } from "../earth.js";
import { t } from "../language/choice.js";
import { compassPoints } from "../language/wording.js";
import { decimal, folded, normalized, TypingError } from "./typed.js";

// The pattern for a number with a point or a comma as its decimal mark.
const NUMBER = String.raw`\d+(?:[.,]\d+)?`;
// An angle in degrees, perhaps with minutes and seconds. Normalizing turns the seconds' mark into two primes.
const ANGLE = String.raw`([-+]?)(${NUMBER}) ?(?:[°o] ?(?:(${NUMBER}) ?['′’] ?(?:(${NUMBER}) ?(?:["”]|['′’]{2}))?)?)?`;
// Two angles, with the letters for their hemispheres either after them or before them.
const PLACE_PATTERNS = [
  new RegExp(`^(?<first>${ANGLE} ?[NSEW]?)(?: ?[,;/] ?| |(?<=[NSEW]))(?<second>${ANGLE} ?[NSEW]?)$`),
  new RegExp(`^(?<first>[NSEW] ?${ANGLE}) ?[,;/]? ?(?<second>[NSEW] ?${ANGLE})$`),
];
const COMPASS_LETTERS = ["N", "NE", "E", "SE", "S", "SW", "W", "NW"]; // Clockwise, 45 degrees apart.

/** Parse a typed latitude and longitude into a place, or throw a TypingError. */
export function parsePlace(typed) {
  const bare = normalized(typed).replace(/^[([] ?| ?[)\]]$/g, "");
  // A small o stands for a degree mark, unless it is one of just two letters and so names a hemisphere.
  const letters = bare.match(/[a-z]/gi) ?? [];
  const isHemisphere = letters.length === 2 && letters[0] !== letters[1];
  const text = withEnglishLetters(isHemisphere ? bare.toUpperCase() : bare.replace(/[^o]/g, (each) => each.toUpperCase()));
  // "51,05" is rather one number than the place 51 N 5 E.
  const parts = /^[-+]?\d+,\d+$/.test(text) ? null : PLACE_PATTERNS.map((pattern) => pattern.exec(text)?.groups).find(Boolean);
  const angles = parts ? [parts.first, parts.second] : [];
  if (/[EW]/.test(angles[0] ?? "") || /[NS]/.test(angles[1] ?? "")) angles.reverse();
  const [lat, lng] = angles.map(degreesOf);
  if (!(Math.abs(lat) <= 90 && Math.abs(lng) <= 180) || /[EW]/.test(angles[0]) || /[NS]/.test(angles[1])) {
    throw new TypingError(t("Give latitude and longitude in degrees, such as 51.0502, 10.2503."));
  }
  return placeOf({ lat, lng });
}

/** Parse a typed direction, in degrees or as a compass point such as SW or south-west. An empty text gives null. */
export function parseDirection(typed) {
  const text = normalized(typed).toUpperCase();
  if (!text) return null;
  const letters = (name) => folded(name).replace(/[ -]/g, "");
  const point = Math.max(COMPASS_LETTERS.indexOf(withEnglishLetters(text)), compassPoints().map(letters).indexOf(letters(text)));
  if (point >= 0) return point * 45;
  const degrees = decimal(new RegExp(`^(${NUMBER}) ?[°O]?$`).exec(text)?.[1] ?? "none");
  if (!(degrees <= 360)) throw new TypingError(t("Give the direction in degrees from 0 to 360, or as N, NE, E and so on."));
  return wholeDegrees(degrees);
}

/** Replace the capitals that the page's language has for north, east, south and west by N, E, S and W. */
function withEnglishLetters(text) {
  const local = t("N E S W").split(" ");
  return text.replace(/[A-Z]/g, (letter) => "NESW"[local.indexOf(letter)] ?? letter);
}

/** Convert one angle, such as 51°03'02"N, to decimal degrees. The result is NaN for 60 minutes or seconds and more. */
function degreesOf(text) {
  const [, minus, ...parts] = new RegExp(ANGLE).exec(text);
  const [degrees, minutes, seconds] = parts.map((part) => decimal(part ?? "0"));
  if (minutes >= 60 || seconds >= 60) return NaN;
  return (minus === "-" || /[SW]/.test(text) ? -1 : 1) * (degrees + minutes / 60 + seconds / 3600);
}
