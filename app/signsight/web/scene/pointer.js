// Turns mouse, pen and touch input on a picture into taps and dragged boxes. A mouse always draws. A finger or
// pen scrolls the page, and draws only while the picture's element has the class "drawing".

import { boxBetween, boxNode } from "./boxes.js";

// A movement of fewer screen pixels than this counts as a tap, because a tapping finger slips a little.
const MIN_DRAG_PIXELS = 10;
// A tap selects a box up to this many screen pixels away, because small boxes are hard to hit.
const TAP_REACH_PIXELS = 16;

// Watches the element `frame`, which shows `picture`. A tap calls onTap(point, reach), and a drag calls onDrag(box).
// All coordinates and the reach are in pixels of the picture.
export function watchPointer(frame, picture, { onTap, onDrag }) {
  let start, draggedBox;

  // Returns a pointer event's position in pixels of the picture, clamped to its edges.
  function pointOf({ clientX, clientY }) {
    const { left, top, width, height } = frame.getBoundingClientRect();
    const along = (share, side) => Math.min(Math.max(share, 0), 1) * side;
    return { x: along((clientX - left) / width, picture.width), y: along((clientY - top) / height, picture.height) };
  }

  function toPicturePixels(length) {
    return (length * picture.width) / frame.clientWidth;
  }

  function finish() {
    draggedBox?.remove();
    start = draggedBox = undefined;
  }

  frame.onpointerdown = (event) => {
    finish(); // A second finger starts a pinch, which cancels the drag.
    if (!event.isPrimary || event.button !== 0) return;
    start = pointOf(event);
    frame.setPointerCapture(event.pointerId);
  };
  frame.onpointermove = (event) => {
    if (!start) return;
    const box = boxBetween(start, pointOf(event));
    if (!draggedBox && Math.hypot(box.width, box.height) < toPicturePixels(MIN_DRAG_PIXELS)) return;
    if (event.pointerType !== "mouse" && !frame.classList.contains("drawing")) return finish();
    draggedBox?.remove();
    draggedBox = frame.appendChild(boxNode(box, picture));
    draggedBox.classList.add("own");
  };
  frame.onpointerup = (event) => {
    if (draggedBox) onDrag(boxBetween(start, pointOf(event)));
    else if (start) onTap(start, toPicturePixels(TAP_REACH_PIXELS));
    finish();
  };
  frame.onpointercancel = finish;
}
