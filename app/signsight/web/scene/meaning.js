// The part of a sign's panel that shows what OCR read on the sign and its supplementary plates, the traffic rule that
// they set, and its OpenStreetMap tags.

import { element, fromTemplate } from "../dom.js";
import { whatItSays } from "../wording.js";

// Returns the element with a result's readings, rule and tags. It is hidden if there is no rule and nothing was read.
export function meaning(result) {
  const { recognized, predictions, plates = [], complete, rule, traffic_sign, osm_tags } = result;
  const node = fromTemplate("meaning");
  const find = (selector) => node.querySelector(selector);
  const readings = [result, ...plates].map(whatItSays).filter(Boolean);
  const tags = Object.entries({ ...(traffic_sign && { traffic_sign }), ...osm_tags });
  find(".readings").append(...readings.map((each) => element("li", {}, each)));
  find(".rule").textContent = rule === predictions[0].name ? "" : rule;
  find(".incomplete").hidden = !recognized || complete !== false;
  find(".tags").append(...tags.map(([key, value]) => element("li", {}, `${key}=${value}`)));
  find(".osm").hidden = tags.length === 0;
  node.hidden = !rule && readings.length === 0;
  return node;
}
