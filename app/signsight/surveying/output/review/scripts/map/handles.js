// Draw the selected sign on the map: handles that move and turn it, a disc for the uncertainty of its place,
// and the camera's position for each of its views.

import { bearing, hasPlace, latLng, placeOf } from "../earth.js";
import { t } from "../language/choice.js";
import { correct } from "../state/actions.js";
import { onChange, review } from "../state/review.js";
import { element } from "../widgets.js";
import { colour, map } from "./map.js";

const TURN_HANDLE_PIXELS = 64; // The handle that turns a sign lies this far from it on the screen.
const MARKER_SIDE_PIXELS = 26; // It must equal the size of a handle and a camera in style.css.

const layer = L.layerGroup().addTo(map);
const line = { color: colour("accent"), weight: 2, interactive: false };

function draw() {
  layer.clearLayers();
  const sign = review.selected;
  if (!sign || !hasPlace(sign)) return;
  if (sign.uncertainty_m) L.circle(latLng(sign), { ...line, weight: 0, radius: sign.uncertainty_m }).addTo(layer);
  for (const view of sign.best_views.filter((each) => hasPlace(each) && !each.earlier)) {
    L.polyline([latLng(view), latLng(sign)], { ...line, weight: 1, dashArray: "3 5" }).addTo(layer);
    marker(latLng(view), view.heading == null ? "camera still" : "camera", t("The camera"), view.heading);
  }
  handle(latLng(sign), "mover", t("Drag to move the sign"), 0, (place) => correct(sign.id, { place }));
  if (sign.direction == null) return;
  L.polyline([latLng(sign), turnHandlePosition(sign)], line).addTo(layer);
  const turn = (place) => correct(sign.id, { direction: bearing(sign, place) });
  handle(turnHandlePosition(sign), "turner", t("Drag to where its face points"), sign.direction, turn);
}

/** Return the map position of the handle that turns a sign, which lies in the direction that the sign faces. */
function turnHandlePosition(sign) {
  const angle = (sign.direction * Math.PI) / 180;
  return map.unproject(map.project(latLng(sign)).add(L.point(Math.sin(angle), -Math.cos(angle)).multiplyBy(TURN_HANDLE_PIXELS)));
}

/** Add a draggable marker. `onDrop` gets the place where it is released. */
function handle(at, style, title, angle, onDrop) {
  const options = { draggable: true, zIndexOffset: 1000 };
  marker(at, style, title, angle, options).on("dragend", ({ target }) => onDrop(placeOf(target.getLatLng().wrap())));
}

/** Add a marker with the CSS class `style`, rotated clockwise by `angle` degrees, and return it. */
function marker(at, style, title, angle, options = {}) {
  const html = element("div", { className: style });
  html.style.rotate = `${angle ?? 0}deg`;
  const icon = L.divIcon({ className: "", iconSize: [MARKER_SIDE_PIXELS, MARKER_SIDE_PIXELS], html });
  return L.marker(at, { icon, title, keyboard: false, ...options }).addTo(layer);
}

onChange(draw);
map.on("zoomend", draw);
