// Draws and hit-tests bounding boxes. Boxes and points are in pixels of the uploaded picture, whatever its size
// on the screen.

import { element } from "../dom.js";

// Returns an element that marks a box. It is positioned in percent of `picture`, so it scales with the picture.
export function boxNode(box, picture) {
  const node = element("div", { className: "box" });
  Object.assign(node.style, {
    left: `${(100 * box.x) / picture.width}%`,
    top: `${(100 * box.y) / picture.height}%`,
    width: `${(100 * box.width) / picture.width}%`,
    height: `${(100 * box.height) / picture.height}%`,
  });
  return node;
}

// Returns a box in the form of the API's `box` parameter.
export function boxText({ x, y, width, height }) {
  return [x, y, width, height].join(",");
}

// Returns the box that has two points as opposite corners, in whole pixels and at least 1 x 1.
export function boxBetween(a, b) {
  const span = (from, to) => Math.max(Math.round(Math.abs(to - from)), 1);
  const start = (from, to) => Math.floor(Math.min(from, to));
  return { x: start(a.x, b.x), y: start(a.y, b.y), width: span(a.x, b.x), height: span(a.y, b.y) };
}

// Returns the smallest box that contains the point. Since a distant sign is hard to hit, it falls back to the nearest
// box within `reach` pixels.
export function boxAt(point, boxes, reach) {
  return boxes
    .filter((box) => distance(point, box) <= reach)
    .sort((a, b) => distance(point, a) - distance(point, b) || a.width * a.height - b.width * b.height)[0];
}

// Returns the distance from a point to a box, which is 0 inside the box.
function distance({ x, y }, box) {
  const gap = (at, start, length) => Math.max(start - at, 0, at - start - length);
  return Math.hypot(gap(x, box.x, box.width), gap(y, box.y, box.height));
}
