// One sign in a photo, shown in three places: as a box on the photo, a row in the list, and a panel with its result.

import { bringIntoSight, element, failure, fromTemplate } from "../dom.js";
import { t } from "../language/texts.js";
import { certainty, code, shortVerdict } from "../wording.js";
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
  #file;
  #picture; // The upload's width and height.
  #image;

  constructor(outline, photo, image) {
    this.outline = outline;
    this.box = boxNode(outline, photo.answer.preview);
    this.#file = photo.file;
    this.#picture = photo.answer.preview;
    this.#image = image;
  }

  set chosen(isChosen) {
    this.box.classList.toggle("chosen", isChosen);
    this.row.ariaPressed = isChosen;
  }

  // Fills the sign's box, row and panel with a result, which `choice` gave.
  show(result, choice) {
    const request = { file: this.#file, query: { ...choice.query, box: boxText(this.outline) } };
    const national = result.recognized ? code(result.predictions[0], result.country ?? choice.country) : "";
    this.#label(shortVerdict(result), result.isOnBoard ? t("Shown on the board") : national);
    this.row.querySelector(".crop").replaceWith(this.#crop(result.box));
    this.box.dataset.certainty = this.row.dataset.certainty = certainty(result);
    this.panel.replaceChildren(answer(result, choice, request, this.#crop(result.box)));
  }

  // Shows the state of one of the user's own boxes, now and whenever it changes. That fills only this sign's own
  // elements, so a slow reply never replaces a sign that was selected later.
  follow(ownBox) {
    this.box.classList.add("own");
    ownBox.onChange = () => {
      const { answer, error } = ownBox;
      if (answer) {
        this.show(answer.result, answer.choice);
      } else {
        this.#label(error ? t("Not read") : t("Looking…"));
        this.panel.replaceChildren(error ? "" : element("p", { className: "hint", role: "status" }, t("Looking…")));
      }
      if (error) bringIntoSight(this.panel.insertBefore(failure(error, () => ownBox.ask()), this.panel.firstChild));
    };
    ownBox.onChange();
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
    context.drawImage(this.#image, -x - width / 2, -y - height / 2, this.#picture.width, this.#picture.height);
    return canvas;
  }
}
