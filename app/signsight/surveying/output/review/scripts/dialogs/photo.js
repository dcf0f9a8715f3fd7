// Show a photo that can be zoomed and panned, with a sign's bounding box marked. Leaflet does the zooming,
// on a flat plane whose units are the photo's pixels.

import { t } from "../language/choice.js";
import { zoomButtons } from "../map/zoom.js";
import { element } from "../widgets.js";

const CONTEXT_BOX_SIDES = 2.5; // The first view shows this many box sizes around the sign, on each side.
const MARK_MARGIN_BOX_SIDES = 0.2; // The mark stands this far outside the box, so that it hides nothing of the sign.
const MAX_ZOOM_LEVEL = 5; // Each level doubles the scale, so one pixel of the photo is at most 32 on the screen.
const MIN_ZOOM_LEVEL = -8; // Each level halves the scale. This one fits the largest panorama on a phone.

/**
 * Show a loaded image in `container`, and return a function that removes the viewer. `box` is the sign's
 * [x, y, width, height] as fractions of the upright photo. With no box, the whole photo is shown.
 */
export function showZoomablePhoto(container, image, box, isUpsideDown) {
  const { naturalWidth: width, naturalHeight: height } = image;
  // Leaflet's flat plane has its y axis first, and pointing up.
  const boundsOf = ([x, y, w, h]) => L.latLngBounds([-y * height, x * width], [-(y + h) * height, (x + w) * width]);
  const [frame, buttons] = [element("div", { className: "photo" }), element("div", { className: "row" })];
  container.append(frame, buttons);
  const viewer = L.map(frame, {
    crs: L.CRS.Simple, minZoom: MIN_ZOOM_LEVEL, maxZoom: MAX_ZOOM_LEVEL, zoomSnap: 0, zoomAnimation: false,
    attributionControl: false, zoomControl: false,
  }).addControl(zoomButtons());
  const offerView = (label, bounds) => {
    const show = () => viewer.fitBounds(bounds, { animate: false });
    buttons.append(element("button", { type: "button", onclick: show }, label));
    show();
  };
  Object.assign(image, { hidden: false, className: isUpsideDown ? "upside-down" : "" });
  // A sign on the seam of a panorama reaches past the photo's edge, so the photo is repeated there.
  const copies = [0, ...(box?.[0] < 0 ? [-1] : []), ...(box?.[0] + box?.[2] > 1 ? [1] : [])];
  for (const x of width === 2 * height ? copies : [0]) {
    L.svgOverlay(element("div", {}, x === 0 ? image : image.cloneNode()), boundsOf([x, 0, 1, 1])).addTo(viewer);
  }
  offerView(t("Whole photo"), boundsOf([0, 0, 1, 1]));
  if (box) {
    L.svgOverlay(element("div", { className: "mark", title: t("The sign") }), boundsOf(box).pad(MARK_MARGIN_BOX_SIDES)).addTo(viewer);
    offerView(t("Zoom to the sign"), boundsOf(box).pad(CONTEXT_BOX_SIDES));
  }
  return () => viewer.remove();
}
