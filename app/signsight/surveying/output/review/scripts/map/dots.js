// A coloured dot on the map for each listed sign. All dots share one canvas, so thousands stay fast.

import { hasPlace, latLng } from "../earth.js";
import { stateOf } from "../language/wording.js";
import { listed, onListChange } from "../state/listing.js";
import { select } from "../state/review.js";
import { colour, isAsking, map } from "./map.js";

// The states that a sign can have. The style sheet gives each a colour.
const STATES = ["open", "doubtful", "confirmed", "corrected", "rejected"];
const colours = Object.fromEntries(STATES.map((name) => [name, colour(name)]));
const dots = new Map(); // By sign object. An edit replaces that object, and so the dot.

onListChange(() => {
  const signs = new Set(listed().filter(hasPlace));
  for (const [sign, dot] of dots) {
    if (signs.has(sign)) continue;
    dots.delete(sign);
    dot.remove();
  }
  // Dots are added in reverse order, so that the doubtful signs at the start of the list lie on top.
  for (const sign of [...signs].reverse()) {
    if (!dots.has(sign)) dots.set(sign, dotOf(sign).addTo(map));
  }
});

/** Build a sign's dot. A click selects the sign, unless the map is waiting for a place. */
function dotOf(sign) {
  const style = { radius: 5, weight: 1, color: "white", fillColor: colours[stateOf(sign)], fillOpacity: 1 };
  return L.circleMarker(latLng(sign), style).on("click", () => isAsking() || select(sign.id));
}
