// Draw each sign's picture beside its dot on the map, while few enough signs are in sight.
// Pictures are placed greedily: each takes the first offset that covers no dot, no other picture and no limit's label.

import { hasPlace, latLng } from "../earth.js";
import { t } from "../language/choice.js";
import { stateOf, title } from "../language/wording.js";
import { listed, onListChange } from "../state/listing.js";
import { review, select } from "../state/review.js";
import { choiceOf, pictures } from "../state/survey.js";
import { element, picture } from "../widgets.js";
import { labelPoints } from "./limits.js";
import { isWithin, map } from "./map.js";

const MAX_PICTURES = 120; // With more signs in sight than this, the map shows only dots.
const PICTURE_SIDE_PIXELS = 36; // It must equal the size of a pin's picture in style.css.
const BUTTON_BAR_PIXELS = 60; // The map's buttons would cover a picture this near the top.
const MIN_DOT_GAP_PIXELS = 0.8 * PICTURE_SIDE_PIXELS; // From a picture's centre to any dot, so that it hides none.
const MIN_PICTURE_GAP_PIXELS = 1.3 * PICTURE_SIDE_PIXELS; // Between the centres of two pictures, so that both show.
// The offsets in pixels from a dot at which its picture may go: two rings of eight, the inner ring first.
const PICTURE_OFFSETS = [1.2, 2.4].flatMap((ring) =>
  [1, -1, 3, -3, 2, -2, 0, 4].map((eighth) => {
    const angle = (eighth * Math.PI) / 4;
    return L.point(Math.sin(angle), -Math.cos(angle)).multiplyBy(ring * PICTURE_SIDE_PIXELS);
  }),
);

const layer = L.layerGroup().addTo(map);

function draw() {
  const bounds = map.getBounds();
  const signs = listed().filter((sign) => hasPlace(sign) && bounds.contains(latLng(sign)));
  layer.clearLayers();
  if (signs.length > MAX_PICTURES) return;
  signs.sort((a, b) => (b === review.selected) - (a === review.selected)); // The selected sign is placed first.
  const dots = signs.map((sign) => map.latLngToContainerPoint(latLng(sign)));
  const taken = [...dots, ...labelPoints()];
  const gapTo = (index) => (index < dots.length ? MIN_DOT_GAP_PIXELS : MIN_PICTURE_GAP_PIXELS);
  const isFree = (point) =>
    point.y > BUTTON_BAR_PIXELS && isWithin(point, PICTURE_SIDE_PIXELS / 2) &&
    taken.every((other, index) => point.distanceTo(other) > gapTo(index));
  signs.forEach((sign, index) => {
    const offset = PICTURE_OFFSETS.find((each) => isFree(dots[index].add(each)));
    if (!offset) return; // With no room for its picture, a sign is a dot until the reviewer zooms in.
    taken.push(dots[index].add(offset));
    const icon = L.divIcon({ className: "", iconSize: [0, 0], html: pin(sign, offset) });
    L.marker(latLng(sign), { icon, keyboard: false }).addTo(layer);
  });
}

/** Build a sign's pin: its picture at an offset in pixels, a line to its dot, and a tick for the way that it faces. */
function pin(sign, { x, y }) {
  const choice = choiceOf(sign, sign.country);
  // The drawing of a class with a figure shows a sample figure, which would be taken for this sign's.
  const [hasFigure, drawing] = [choice?.carries || sign.value != null, pictures[choice?.picture]];
  const image = picture(hasFigure ? (sign.crop ?? drawing) : (drawing ?? sign.crop));
  image.title = t("No. {id}: {title}", { id: `${sign.id}`, title: title(sign) });
  image.style.translate = `${x}px ${y}px`;
  const leader = element("i", { className: "leader" });
  Object.assign(leader.style, { width: `${Math.hypot(x, y)}px`, rotate: `${Math.atan2(y, x)}rad` });
  const facing = element("i", { className: "facing", hidden: sign.direction == null });
  facing.style.rotate = `${sign.direction}deg`;
  const className = `pin ${stateOf(sign)} ${sign === review.selected ? "selected" : ""}`;
  // Leaflet's own click event would not fire if recording a draft had just redrawn the pins.
  const onclick = (event) => {
    event.stopPropagation();
    select(sign.id);
  };
  return element("div", { className, onclick }, leader, facing, image);
}

onListChange(draw);
map.on("moveend", draw);
