// What the browser knows about countries: their names and main languages, and in which one the user probably is.

import { language } from "../language/texts.js";

// A user's own model may have countries that are no ISO 3166 codes, and Intl throws on those.
const ISO_CODE = /^[A-Z]{2}$/;

// Returns a country's name in the page's language.
export function countryName(code) {
  return ISO_CODE.test(code) ? new Intl.DisplayNames(language, { type: "region" }).of(code) : code;
}

// Returns the code of the language that most people in a country speak, such as "fr" for FR.
export function mainLanguageOf(code) {
  return regionOf(code)?.maximize().language;
}

// Returns which of these countries the user is probably in, or undefined. The device's time zone comes before its
// language, because many people abroad keep their browser in American English.
export function guessedCountry(codes) {
  const { timeZone } = new Intl.DateTimeFormat().resolvedOptions();
  // Chromium on Linux may add a suffix such as "@posix", which is no part of a language tag.
  const { region } = new Intl.Locale(navigator.language.split("@")[0]).maximize();
  // Not every browser has getTimeZones yet.
  return codes.find((code) => regionOf(code)?.getTimeZones?.()?.includes(timeZone)) ?? codes.find((code) => code === region);
}

function regionOf(code) {
  return ISO_CODE.test(code) ? new Intl.Locale("und", { region: code }) : undefined;
}
