// The selected sign's crops, each with its distance and a link to the user's own photo or video.

import { sourceLink } from "../dialogs/source.js";
import { metresBetween } from "../earth.js";
import { language, t } from "../language/choice.js";
import { cameraPose, dateAndTime, dateOf, dotted } from "../language/wording.js";
import { byId, cropOf, element } from "../widgets.js";

let shownLayout;

/** Show a sign's best views, unless they are on show already. */
export function showViews(sign) {
  const layout = JSON.stringify([language, sign.id, sign.latitude, sign.longitude, sign.source, sign.time]);
  if (layout === shownLayout) return;
  shownLayout = layout;
  byId("views").replaceChildren(...sign.best_views.map((view, index) => figureOf(sign, view, index)));
  const [best] = sign.best_views;
  byId("camera").textContent = best ? dotted(best.source, dateAndTime(best), cameraPose(best)) : t("No picture shows this sign.");
}

/** Build the figure for one view. A missing sign's view has no crop, only the moment at which to look. */
function figureOf(sign, view, index) {
  const image = cropOf(view)
    ? element("img", { src: cropOf(view), alt: t("View {number} of sign {id}", { number: index + 1, id: `${sign.id}` }) })
    : element("span", { className: "blank" }, view.earlier ? t("No crop") : t("Look here"));
  const metres = metresBetween(view, sign);
  const distance = metres < Infinity ? t("from {metres} m", { metres: Math.round(metres) }) : "";
  const caption = view.earlier ? dotted(t("Earlier"), dateOf(view)) : distance;
  return element("figure", {}, sourceLink(view, image), element("figcaption", {}, caption));
}
