// The selected sign's crops, each with its distance and a link to the user's own photo or video.

import { sourceLink } from "../dialogs/source.js";
import { metresBetween } from "../earth.js";
import { byId, cropOf, element } from "../widgets.js";
import { cameraPose, dateAndTime, dotted } from "../wording.js";

let shownLayout;

/** Show a sign's best views, unless they are on show already. */
export function showViews(sign) {
  const layout = JSON.stringify([sign.id, sign.latitude, sign.longitude, sign.source, sign.time]);
  if (layout === shownLayout) return;
  shownLayout = layout;
  byId("views").replaceChildren(...sign.best_views.map((view, index) => figureOf(sign, view, index)));
  const [best] = sign.best_views;
  byId("camera").textContent = best ? dotted(best.source, dateAndTime(best), cameraPose(best)) : "No picture shows this sign.";
}

/** Build the figure for one view. A missing sign's view has no crop, only the moment at which to look. */
function figureOf(sign, view, index) {
  const image = cropOf(view)
    ? element("img", { src: cropOf(view), alt: `View ${index + 1} of sign ${sign.id}` })
    : element("span", { className: "blank" }, view.earlier ? "No crop" : "Look here");
  const metres = metresBetween(view, sign);
  const distance = metres < Infinity ? `from ${Math.round(metres)} m` : "";
  const caption = view.earlier ? dotted("Earlier", dateAndTime(view)?.slice(0, 10)) : distance;
  return element("figure", {}, sourceLink(view, image), element("figcaption", {}, caption));
}
