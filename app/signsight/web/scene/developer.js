// The folded part of a panel for developers: a curl command that gives the same result, the OpenStreetMap tags, and
// the server's hint.

import { element, fromTemplate } from "../dom.js";
import { curlCommand } from "../server/curl.js";

// Returns the element for a `request` to a route, and for its `result` if it found a sign.
export function developerDetails(route, request, { traffic_sign, osm_tags, hint = "" } = {}) {
  const node = fromTemplate("developer");
  const tags = Object.entries({ ...(traffic_sign && { traffic_sign }), ...osm_tags });
  node.querySelector("code").textContent = curlCommand(route, request);
  node.querySelector(".tags").append(...tags.map(([key, value]) => element("li", {}, `${key}=${value}`)));
  node.querySelector(".osm").hidden = tags.length === 0;
  node.querySelector(".server-hint").textContent = hint;
  return node;
}
