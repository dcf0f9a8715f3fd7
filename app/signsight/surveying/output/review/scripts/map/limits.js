// Colour the route by the speed limit that the survey found in force, and build the legend for it.
// Colour is never the only cue: each stretch in sight is labelled with its limit, one with no known limit is
// dashed, and the legend can hide each limit.

import { inEachLanguage, t } from "../language/choice.js";
import { basisOf, conditionInWords } from "../../../../../web/language/limits.js";
import { dotted, figure, signNumber } from "../language/wording.js";
import { limits } from "../state/survey.js";
import { byId, element } from "../widgets.js";
import { colour, map, route, showWholeRoute } from "./map.js";

const KMH_PER_MPH = 1.609344; // By the definition of the mile.
// The colours for speeds in km/h, from Matplotlib's "plasma" scale. It grows steadily lighter, so the order of
// the speeds shows without colour vision too. A speed between two of them gets a mixture.
const COLOUR_STOPS = [[10, "#0d0887"], [30, "#7e03a8"], [50, "#cc4778"], [80, "#f89540"], [130, "#f0f921"]];
const LINE_PIXELS = 6; // The width of a stretch. The route below it is wider, and so outlines it.
const MIN_LABEL_GAP_PIXELS = 44; // Between the centres of two labels, so that both can be read.
const MAX_LABELS = 150; // More labels than this would hide the route and slow the map.

const labelLayer = L.layerGroup().addTo(map);
const stretches = limits.filter(({ geometry }) => geometry).map(({ geometry, properties }) => ({
  ...properties,
  line: L.polyline(L.GeoJSON.coordsToLatLngs(geometry.coordinates), lineStyle(properties)),
}));
// The stretches of each limit, from the lowest limit to the highest, and then those with none.
const groups = [...Map.groupBy(stretches.toSorted((a, b) => kmhOf(a) - kmhOf(b)), limitOf).values()];

/** List where the labels now stand, in pixels of the map's element. */
export const labelPoints = () => labelLayer.getLayers().map((label) => map.latLngToContainerPoint(label.getLatLng()));

function kmhOf({ maxspeed, unit }) {
  return maxspeed == null ? Number.MAX_VALUE : maxspeed * (unit === "mph" ? KMH_PER_MPH : 1);
}

/** Word a stretch's limit, such as "30 mph". */
function limitOf({ maxspeed, unit }) {
  return maxspeed == null ? t("Not known") : `${maxspeed} ${unit ?? ""}`.trim();
}

/** Return the CSS colour for a stretch's limit. */
function colourOf(stretch) {
  if (stretch.maxspeed == null) return colour("unknown");
  const kmh = Math.min(kmhOf(stretch), COLOUR_STOPS.at(-1)[0]);
  const above = Math.max(COLOUR_STOPS.findIndex(([speed]) => speed >= kmh), 1);
  const [[low, lowColour], [high, highColour]] = COLOUR_STOPS.slice(above - 1);
  return `color-mix(in oklab, ${lowColour}, ${highColour} ${Math.max((100 * (kmh - low)) / (high - low), 0)}%)`;
}

function lineStyle(stretch) {
  return { color: colourOf(stretch), weight: LINE_PIXELS, lineCap: "butt", dashArray: stretch.maxspeed == null ? "5 7" : null };
}

/** Build the tooltip of a stretch: its limit, where that comes from, and the conditions that could change it. */
function tooltipOf(stretch) {
  const source = dotted(basisOf(stretch), stretch.sign_id != null && signNumber(stretch.sign_id));
  const conditions = stretch.conditions.map((condition) => element("p", {}, `* ${conditionInWords(condition)}`));
  return element("div", {}, element("b", {}, limitOf(stretch)), element("p", {}, source), ...conditions);
}

/** Build the label that gives a stretch's limit on the route. An asterisk stands for its conditions. */
function labelOf(stretch) {
  const label = element("span", { className: "limit" }, `${stretch.maxspeed ?? "?"}${stretch.conditions.length > 0 ? "*" : ""}`);
  label.style.borderColor = colourOf(stretch);
  return label;
}

/** Return the length in pixels of the part of a line that is in sight, and the point halfway along that part. */
function partInSight(line) {
  const view = L.bounds([0, 0], map.getSize());
  const points = line.getLatLngs().map((place) => map.latLngToContainerPoint(place));
  const segments = points.slice(1).map((end, index) => L.LineUtil.clipSegment(points[index], end, view)).filter(Boolean);
  const length = segments.reduce((sum, [start, end]) => sum + start.distanceTo(end), 0);
  let ahead = length / 2;
  for (const [start, end] of segments) {
    const step = start.distanceTo(end);
    if (step > ahead) return { length, middle: start.add(end.subtract(start).multiplyBy(ahead / step)) };
    ahead -= step;
  }
  return { length };
}

/** Label the stretches in sight, the longest first. One with no room gets its label when the reviewer zooms in. */
function drawLabels() {
  labelLayer.clearLayers();
  const bounds = map.getBounds();
  const near = stretches.filter(({ line }) => map.hasLayer(line) && bounds.intersects(line.getBounds()));
  const parts = near.map((stretch) => ({ stretch, ...partInSight(stretch.line) })).filter(({ middle }) => middle);
  const taken = [];
  for (const { stretch, middle } of parts.sort((a, b) => b.length - a.length)) {
    if (taken.length === MAX_LABELS) break;
    if (taken.some((other) => other.distanceTo(middle) < MIN_LABEL_GAP_PIXELS)) continue;
    taken.push(middle);
    const icon = L.divIcon({ className: "", iconSize: [0, 0], html: labelOf(stretch) });
    L.marker(map.containerPointToLatLng(middle), { icon, keyboard: false, zIndexOffset: 500 }).bindTooltip(() => tooltipOf(stretch)).addTo(labelLayer);
  }
}

/** Show or hide some stretches. They lie between the route and the signs' dots. */
function show(group, isShown) {
  for (const { line } of group) isShown ? line.addTo(map).bringToBack() : line.remove();
  route.bringToBack();
  drawLabels();
}

/** Build the legend's entry for the stretches of one limit, with the box that shows or hides them. */
function entryOf(group) {
  const [first] = group;
  const box = element("input", { type: "checkbox", checked: map.hasLayer(first.line), onchange: () => show(group, box.checked) });
  const swatch = element("i", { className: first.maxspeed == null ? "swatch unknown" : "swatch" });
  swatch.style.borderColor = colourOf(first);
  return element("label", { className: "row" }, box, swatch, first.maxspeed == null ? `${limitOf(first)} (?)` : limitOf(first));
}

/** Say for which vehicle the survey worked out a stretch's limit. */
function vehicleOf({ vehicle, weight_t: tonnes }) {
  const names = { car: t("For a car"), hgv: t("For a lorry"), bus: t("For a bus"), motorcycle: t("For a motorcycle") };
  return names[vehicle] ? `${names[vehicle]}${tonnes ? ` (${figure(tonnes)}\u00a0t)` : ""}.` : "";
}

for (const stretch of stretches) stretch.line.bindTooltip(() => tooltipOf(stretch), { sticky: true });
show(stretches, true);
map.on("moveend", drawLabels);
// On a phone the open legend would leave little room for the map.
Object.assign(byId("legend"), { hidden: stretches.length === 0, open: matchMedia("(width >= 900px)").matches });
byId("legend-conditions").hidden = stretches.every(({ conditions }) => conditions.length === 0);
inEachLanguage(() => {
  byId("legend-vehicle").textContent = vehicleOf(stretches[0] ?? {});
  byId("legend-entries").replaceChildren(...groups.map(entryOf));
});
showWholeRoute(); // The legend has taken room from the map.
