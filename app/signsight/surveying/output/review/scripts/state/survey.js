// The survey as the command wrote it, read from the JSON that is embedded in the page.
// In the page's scripts, a sign is a GeoJSON feature's properties with its latitude and longitude.

import { hasPlace } from "../earth.js";

const embedded = JSON.parse(document.getElementById("survey").textContent);

// `run` identifies this page's signs. It changes when the drive is surveyed again into the same
// folder, whereas `header.survey_id` stays.
export const { header, run, table, nullable, routes, classes, matching } = embedded;

// The drawings of the classes, as data URLs. A class's `picture` is an index into this list.
export const { pictures } = embedded;

// The stretches of the route, each with the speed limit that the survey found in force there.
export const { limits } = embedded;

// `texts` has each language's translations, and `surveyLanguage` is the one that the survey was given, or null.
export const { texts, lang: surveyLanguage } = embedded;

// The surveyed signs by their ids, before any edit.
export const surveyed = new Map(embedded.features.map(signOf).map((sign) => [sign.id, sign]));

// The user's photos and videos by their names, each as {link, is_upside_down}.
export const sources = new Map(Object.entries(embedded.sources));

// The detections that the survey left out as not recognized. Each has a `key` and a `picture`.
export const unrecognized = embedded.unrecognized.map(signOf);
export const unrecognizedCount = embedded.unrecognized_count;

const choiceKey = (face, country) => `${country ?? ""} ${face.meaning ?? face.name}`;
const choices = new Map(
  Object.entries(classes).flatMap(([country, list]) => list.map((choice) => [choiceKey(choice, country), choice])),
);

/** Look up the class of a sign or a supplementary plate. The result is undefined if it has none. */
export function choiceOf(face, country) {
  return choices.get(choiceKey(face, country));
}

/** Flatten a GeoJSON feature into a sign. */
export function signOf(feature) {
  const coordinates = feature?.geometry?.coordinates;
  const [longitude = null, latitude = null] = Array.isArray(coordinates) ? coordinates : [];
  return { ...feature?.properties, latitude, longitude };
}

/** Convert a sign to a GeoJSON feature, leaving out the null properties that signs.geojson leaves out. */
export function featureOf(sign) {
  const { latitude, longitude, ...values } = sign;
  const given = Object.entries(values).filter(([name, value]) => value != null || nullable.includes(name));
  const properties = Object.fromEntries(given.map(([name, value]) => [name, value ?? null]));
  const geometry = hasPlace(sign) ? { type: "Point", coordinates: [longitude, latitude] } : null;
  return { type: "Feature", geometry, properties };
}
