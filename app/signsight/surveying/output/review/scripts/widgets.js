// Small pieces of the interface that several panels show: the message bar, badges, pictures and option buttons.

import { byId, element } from "../../../../web/dom.js";
import { localNameOf, nameOf } from "./language/names.js";
import { badges, dotted } from "./language/wording.js";
import { choiceOf, pictures, unrecognized } from "./state/survey.js";

export { byId, element, fromTemplate } from "../../../../web/dom.js";

const viewKey = ({ source, time, box }) => JSON.stringify([source, time, box]);
const embeddedCrops = new Map(unrecognized.map((detection) => [viewKey(detection.best_views[0]), detection.picture]));

/** Show a message in the bar above the panels. An empty message hides the bar. */
export function say(message) {
  byId("message-text").textContent = message;
  byId("message").hidden = !message;
}

/** Build the badges that show a sign's change and its verdict. */
export function badgesOf(sign) {
  return badges(sign).map(([style, text]) => element("span", { className: `badge ${style}` }, text));
}

/** Build an image, or a placeholder with a question mark if there is no address. */
export function picture(address) {
  if (!address) return element("span", { className: "blank" }, "?");
  return element("img", { alt: "", draggable: false, src: address });
}

/** Return the address of a view's crop: a file beside the page, or the embedded crop of a left-out detection. */
export const cropOf = (view) => view.crop ?? embeddedCrops.get(viewKey(view));

/** Build the image of the catalogue's drawing for a sign's or a plate's class. */
const drawingOf = (face, country) => picture(pictures[choiceOf(face, country)?.picture]);

/** Build a sign's thumbnail: its crop, or its class's drawing if no camera has seen it. */
export function thumbnailOf(sign) {
  const crop = sign.crop ?? sign.best_views.map(cropOf).find(Boolean);
  return crop ? picture(crop) : drawingOf(sign, sign.country);
}

/** Build the button for a class, with its drawing, its name, its code and its name in the sign's country. */
export function classOption(face, country) {
  return option(drawingOf(face, country), nameOf(face, country), dotted(face.code, localNameOf(face, country)));
}

/** Build a button with an image, a name and a line of detail. */
export function option(image, name, detail) {
  const words = [element("b", {}, name), element("small", {}, detail)];
  return element("button", { type: "button", className: "option" }, image, ...words);
}
