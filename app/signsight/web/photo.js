// The picture with its boxes. Boxes are in pixels of the upload, however small it is shown.

import { element } from "./dom.js";

const SHORTEST_DRAG = 8;

export class Photo {
  #frame;
  #boxes;
  #size;

  constructor(frame, preview, onDrag) {
    this.#frame = frame;
    this.#boxes = frame.querySelector(".boxes");
    this.#size = preview;
    frame.querySelector("img").src = preview.url;
    frame.style.setProperty("--aspect", preview.width / preview.height);
    frame.addEventListener("pointerdown", (event) => event.button === 0 && this.#drag(event, onDrag));
  }

  addBox(result, onSelect, { own = false } = {}) {
    if (own) this.#boxes.querySelector("button.own")?.remove();
    const label = result.recognized ? result.predictions[0].name : "Not one of the known signs";
    const button = element("button", { className: "box", title: label, ariaLabel: label, ariaPressed: false });
    button.classList.toggle("unknown", !result.recognized);
    button.classList.toggle("own", own);
    button.addEventListener("click", () => {
      for (const box of this.#boxes.children) box.ariaPressed = box === button;
      onSelect();
    });
    this.#place(button, result.box);
    this.#boxes.append(button);
    return button;
  }

  #drag(start, onDrag) {
    const sketch = element("div", { className: "box own" });
    const listeners = new AbortController();
    const on = (type, handler) => addEventListener(type, handler, { signal: listeners.signal });
    const finish = () => {
      listeners.abort();
      sketch.remove();
    };
    on("pointermove", (event) => {
      if (Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) < SHORTEST_DRAG) return;
      this.#frame.setPointerCapture(event.pointerId); // So that ending on a box is no click on it.
      this.#place(sketch, this.#between(start, event));
      this.#boxes.append(sketch);
    });
    on("pointerup", (event) => {
      const dragged = sketch.isConnected;
      finish();
      if (dragged) onDrag(this.#between(start, event));
    });
    on("pointercancel", finish);
  }

  #between(...events) {
    const shown = this.#frame.getBoundingClientRect();
    const toPixels = (share, side) => Math.round(Math.min(Math.max(share, 0), 1) * side);
    const xs = events.map((event) => toPixels((event.clientX - shown.left) / shown.width, this.#size.width));
    const ys = events.map((event) => toPixels((event.clientY - shown.top) / shown.height, this.#size.height));
    const span = ([a, b]) => Math.max(Math.abs(a - b), 1);
    return { x: Math.min(...xs), y: Math.min(...ys), width: span(xs), height: span(ys) };
  }

  #place(node, box) {
    const { width, height } = this.#size;
    Object.assign(node.style, {
      left: `${(100 * box.x) / width}%`,
      top: `${(100 * box.y) / height}%`,
      width: `${(100 * box.width) / width}%`,
      height: `${(100 * box.height) / height}%`,
    });
  }
}
