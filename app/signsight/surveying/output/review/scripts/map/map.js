// The Leaflet map with the driven route. It follows the selected sign, and can ask the reviewer for a place.

import { hasPlace, latLng, metresBetween, placeOf } from "../earth.js";
import { inEachLanguage, onLanguageChange } from "../language/choice.js";
import { onChange, review } from "../state/review.js";
import { routes, surveyed } from "../state/survey.js";
import { byId } from "../widgets.js";
import { zoomButtons } from "./zoom.js";

const STREET_ZOOM_LEVEL = 19; // The map zooms in this far to show one sign: about 20 cm for each pixel.
const CONTROLS_MARGIN_PIXELS = 110; // Further than this from the map's edge, no control covers a sign or its picture.
const ROUTE_PADDING_PIXELS = 50; // The view of the whole route leaves this margin.

const places = [...routes.flat(), ...[...surveyed.values()].filter(hasPlace).map(latLng)];
export const hasMap = places.length > 0;
byId("plan").hidden = !hasMap;

export const map = L.map("map", { maxZoom: 22, zoomSnap: 0.25, zoomControl: false, renderer: L.canvas({ tolerance: 6 }) });
map.attributionControl.setPrefix("Leaflet");
L.control.scale({ imperial: false }).addTo(map);
export const route = L.polyline(routes, { color: colour("road"), weight: 9, interactive: false }).addTo(map);

let zoomControl;
inEachLanguage(() => {
  zoomControl?.remove();
  zoomControl = zoomButtons().addTo(map);
});

/** Return the distance in metres from a place to the rectangle around the routes and the surveyed signs. */
export function metresFromDrive(place) {
  if (!hasMap) return Infinity;
  const bounds = L.latLngBounds(places);
  const latitude = Math.min(Math.max(place.latitude, bounds.getSouth()), bounds.getNorth());
  const longitude = Math.min(Math.max(place.longitude, bounds.getWest()), bounds.getEast());
  return metresBetween(place, { latitude, longitude });
}

/** Return the colour that the style sheet defines as the custom property with this name. */
export function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/** Fit the routes and all surveyed signs into the map. */
export function showWholeRoute() {
  map.invalidateSize();
  map.fitBounds(hasMap ? places : [[0, 0]], { padding: [ROUTE_PADDING_PIXELS, ROUTE_PADDING_PIXELS], maxZoom: STREET_ZOOM_LEVEL + 1, animate: false });
}

let shownId;

/** From now on, keep the selected sign in sight on the map. */
export function startFollowing() {
  shownId = review.selected?.id;
  onChange(() => {
    const sign = review.selected;
    if (sign && hasPlace(sign) && (sign.id !== shownId || !map.getBounds().contains(latLng(sign)))) reveal(sign);
    shownId = sign?.id;
  });
}

/** Centre the map on a sign and zoom in, unless the sign is well in sight already. */
export function reveal(sign) {
  map.invalidateSize();
  const isInSight = map.getZoom() >= STREET_ZOOM_LEVEL - 1 && isWithin(map.latLngToContainerPoint(latLng(sign)), CONTROLS_MARGIN_PIXELS);
  if (!isInSight) map.setView(latLng(sign), Math.max(map.getZoom(), STREET_ZOOM_LEVEL), { animate: false });
}

/** Tell whether a point, in pixels of the map's element, lies more than `margin` pixels inside its edges. */
export function isWithin({ x, y }, margin) {
  const size = map.getSize();
  return Math.min(x, y, size.x - x, size.y - y) > margin;
}

let answer = null; // While the map waits for a place, this function takes the point.
let question = () => ""; // This function words the last question.
const showQuestion = () => (byId("question-text").textContent = question());
onLanguageChange(showQuestion);

/** Tell whether the map is waiting for the reviewer to click a place. */
export const isAsking = () => answer !== null;

/**
 * Ask for a place with the text that `wordQuestion` returns. Resolve to the place that is clicked, to the map's
 * centre on Enter, or to null if cancelled.
 */
export function askForPlace(wordQuestion) {
  answer?.(null);
  question = wordQuestion;
  showQuestion();
  byId("plan").classList.add("asking");
  byId("map").focus();
  return new Promise((resolve) => {
    answer = (point) => {
      answer = null;
      byId("plan").classList.remove("asking");
      resolve(point && placeOf(point.wrap()));
    };
  });
}

map.on("click", ({ latlng }) => answer?.(latlng));
byId("question-cancel").onclick = () => answer(null);
byId("map").addEventListener("keydown", (event) => {
  if (!answer || !["Enter", "Escape"].includes(event.key)) return;
  event.preventDefault();
  event.stopPropagation();
  answer(event.key === "Enter" ? map.getCenter() : null);
});
byId("show-all").onclick = showWholeRoute;
new ResizeObserver(() => map.invalidateSize()).observe(byId("map"));
showWholeRoute();
