// One sign in a photo, shown in three places: as a box on the photo, a row in the list, and a panel with its result.

import { bringIntoSight, element, failure, fromTemplate } from "../dom.js";
import { callModel } from "../server/choice.js";
import { code, shortVerdict } from "../wording.js";
import { answer } from "./answer.js";
import { boxNode, boxText } from "./boxes.js";

// The width and height, in pixels, of the canvas that holds a sign's thumbnail.
const CROP_SIDE_PIXELS = 128;
// A thumbnail covers this multiple of the box's longer side, so that the sign has a margin around it.
const CROP_CONTEXT_FACTOR = 1.15;

// Holds one sign's elements: `box`, `row` and `panel`. `outline` is its bounding box in pixels of the upload, and
// `image` is the loaded preview from which thumbnails are cut.
export class Sign {
  row = fromTemplate("sign");
  panel = element("div");
  #photo;
  #image;
  #request;

  constructor(outline, photo, image) {
    this.outline = outline;
    this.box = boxNode(outline, photo.preview);
    this.#photo = photo;
    this.#image = image;
    this.#request = { file: photo.file, query: { ...photo.choice.query, box: boxText(outline) } };
  }

  set chosen(isChosen) {
    this.box.classList.toggle("chosen", isChosen);
    this.row.ariaPressed = isChosen;
  }

  // Fills the sign's box, row and panel with a result.
  show(result) {
    this.#label(shortVerdict(result), result.recognized ? code(result.predictions[0], this.#photo.choice) : "");
    this.row.querySelector(".crop").replaceWith(this.#crop(result.box));
    this.box.classList.toggle("unknown", !result.recognized);
    this.panel.replaceChildren(answer(result, this.#photo.choice, this.#request, this.#crop(result.box)));
  }

  // Sends the sign's box to /predict, and shows the result or the error. The reply fills only this sign's own elements,
  // so a slow reply never replaces a sign that was selected later.
  async ask() {
    this.#label("Looking…");
    this.panel.replaceChildren(element("p", { className: "hint", role: "status" }, "Looking…"));
    try {
      this.show(await callModel("predict", this.#request));
    } catch (error) {
      this.#label("Not read");
      this.panel.replaceChildren(failure(error.message, () => this.ask()));
      bringIntoSight(this.panel);
    }
  }

  // Sets the sign's name in its row and in the tooltips, with an optional second line.
  #label(name, details = "") {
    this.row.querySelector(".name").textContent = this.row.title = this.box.title = name;
    this.row.querySelector(".hint").textContent = details;
  }

  // Returns a square canvas with the part of the photo around a box.
  #crop({ x, y, width, height }) {
    const canvas = element("canvas", { className: "crop", width: CROP_SIDE_PIXELS, height: CROP_SIDE_PIXELS });
    const context = canvas.getContext("2d");
    const zoom = CROP_SIDE_PIXELS / (CROP_CONTEXT_FACTOR * Math.max(width, height));
    context.setTransform(zoom, 0, 0, zoom, CROP_SIDE_PIXELS / 2, CROP_SIDE_PIXELS / 2);
    context.imageSmoothingQuality = "high";
    context.drawImage(this.#image, -x - width / 2, -y - height / 2, this.#photo.preview.width, this.#photo.preview.height);
    return canvas;
  }
}
