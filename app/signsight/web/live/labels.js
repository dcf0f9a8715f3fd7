// Draws the detected signs over the live video as bounding boxes, with labels where there is room.
// A list below the video names all recognized signs, except those that a board only shows.

import { byId, element } from "../dom.js";
import { boxNode } from "../scene/boxes.js";
import { partsOf } from "../scene/parts.js";
import { certainty, shortVerdict } from "../wording.js";

// Replaces the boxes and labels with those of `signs` and their plates. `picture` has the frame's width and height.
export function showLabels(signs, picture) {
  const all = signs.flatMap(partsOf);
  const known = all.filter(({ recognized, isOnBoard }) => recognized && !isOnBoard);
  byId("labels").replaceChildren(...all.map((sign) => labelledBox(sign, picture)));
  byId("in-view").replaceChildren(...known.map((sign) => element("li", {}, shortVerdict(sign))));
  removeOverlapping(byId("labels").querySelectorAll(".label"));
}

// Returns a sign's box, with a label on the side towards the picture's middle. Above or below the box, the label would
// hide the next sign on the pole.
function labelledBox(sign, picture) {
  const box = boxNode(sign.box, picture);
  const side = sign.box.x < picture.width / 2 ? "after" : "before";
  box.dataset.certainty = certainty(sign);
  box.append(element("span", { className: `label ${side}` }, shortVerdict(sign)));
  return box;
}

// Removes each label that overlaps an earlier one. The most prominent signs come first, so they keep their labels.
function removeOverlapping(labels) {
  const taken = [];
  for (const label of labels) {
    const place = label.getBoundingClientRect();
    if (taken.some((other) => overlap(place, other))) label.remove();
    else taken.push(place);
  }
}

function overlap(a, b) {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}
