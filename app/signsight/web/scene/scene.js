// The view of a photo with its results: the bounding boxes, the list of signs, and the selected sign's panel.
// The user can also draw or type boxes, which the photo keeps and sends to /predict.

import { element, fromTemplate } from "../dom.js";
import { crowded } from "../wording.js";
import { boxAt, boxText } from "./boxes.js";
import { developerDetails } from "./developer.js";
import { partsOf } from "./parts.js";
import { watchPointer } from "./pointer.js";
import { Sign } from "./sign.js";

// Builds the view of a photo's last answer. `node` is its element.
export class Scene {
  node = fromTemplate("scene");
  #photo;
  #found = []; // The signs and plates that the detector found.
  #own = new Map(); // The OwnBox of each sign that the user has marked, the oldest first.
  #chosen;

  constructor(photo) {
    this.#photo = photo;
    const { preview: { url, width, height }, truncated, signs, choice } = photo.answer;
    Object.assign(this.#find(".crowded"), { hidden: !truncated, textContent: crowded() });
    this.#find(".no-country").hidden = choice.model.countries.length < 2 || signs.every(({ country }) => country);
    this.#find("[name=x]").max = width - 1;
    this.#find("[name=y]").max = height - 1;
    this.#find(".photo").style.setProperty("--aspect", width / height);
    Object.assign(this.#find(".photo img"), { src: url, onload: () => this.#start() });
  }

  get #signs() {
    return [...this.#own.keys(), ...this.#found];
  }

  // Adds the signs and the input handlers, once the preview image has loaded.
  #start() {
    for (const result of this.#photo.answer.signs) {
      this.#find(".signs").append(element("li", {}, ...partsOf(result).map((each) => this.#addFound(each).row)));
    }
    for (const box of this.#photo.ownBoxes) this.#addOwn(box);
    watchPointer(this.#find(".photo"), this.#photo.answer.preview, {
      onTap: (point, reach) => this.#chooseAt(point, reach),
      onDrag: (outline) => this.#askAbout(outline),
    });
    this.#find(".draw").onclick = () => this.#allowFingerToDraw(this.#find(".draw").ariaPressed !== "true");
    this.#find(".typed-box").onsubmit = (event) => {
      event.preventDefault();
      const fields = [...new FormData(event.target)].map(([name, value]) => [name, Number(value)]);
      this.#askAbout(Object.fromEntries(fields));
    };
    this.#find(".remove").onclick = () => this.#removeOwn();
    this.#choose(this.#signs.find(({ outline }) => boxText(outline) === this.#photo.chosenBox));
  }

  // Creates the Sign for a bounding box, and draws that box on the photo.
  #add(outline) {
    const sign = new Sign(outline, this.#photo, this.#find(".photo img"));
    sign.row.onclick = () => this.#choose(sign);
    this.#find(".photo").append(sign.box);
    return sign;
  }

  // Adds a sign or plate that the detector found, with its result.
  #addFound(result) {
    const sign = this.#add(result.box);
    sign.show(result, this.#photo.answer.choice);
    this.#found.push(sign);
    return sign;
  }

  // Adds the sign in one of the user's own boxes, and keeps it up to date with that box's answer.
  #addOwn(box) {
    const sign = this.#add(box.outline);
    sign.follow(box);
    this.#find(".signs").prepend(element("li", { className: "own" }, sign.row));
    this.#own.set(sign, box);
    return sign;
  }

  // Adds a box that the user gave, and selects it while the server looks at it.
  #askAbout(outline) {
    this.#allowFingerToDraw(false);
    this.#choose(this.#addOwn(this.#photo.addBox(outline)));
  }

  // Removes the user's own box that is selected, or else the newest one.
  #removeOwn() {
    const sign = this.#own.has(this.#chosen) ? this.#chosen : [...this.#own.keys()].at(-1);
    this.#photo.removeBox(this.#own.get(sign));
    this.#own.delete(sign);
    sign.box.remove();
    sign.row.parentNode.remove();
    this.#choose(sign === this.#chosen ? undefined : this.#chosen);
  }

  // A finger on the photo scrolls the page, unless the user has asked to draw the next box with it.
  #allowFingerToDraw(isAllowed) {
    this.#find(".draw").ariaPressed = isAllowed;
    this.#find(".photo").classList.toggle("drawing", isAllowed);
  }

  // Selects the sign at a tapped point, if there is one within `reach` pixels.
  #chooseAt(point, reach) {
    const outline = boxAt(point, this.#signs.map((sign) => sign.outline), reach);
    if (outline) this.#choose(this.#signs.find((sign) => sign.outline === outline));
  }

  // Highlights a sign and shows its panel. The default is the most prominent sign. If there is none at all, the panel
  // says so.
  #choose(sign = this.#found[0] ?? this.#signs[0]) {
    this.#chosen = sign;
    for (const each of this.#signs) each.chosen = each === sign;
    this.#find(".remove").hidden = this.#own.size === 0;
    this.#find(".signs").hidden = this.#signs.length < 2;
    this.#find(".panel").replaceChildren(sign?.panel ?? this.#noSign());
    if (!sign) return;
    this.#photo.chosenBox = boxText(sign.outline);
    for (const [name, value] of Object.entries(sign.outline)) this.#find(`[name=${name}]`).value = value;
    centreInList(sign.row);
  }

  // Returns the panel for a photo in which no sign was found.
  #noSign() {
    const node = fromTemplate("no-sign");
    node.append(developerDetails("detect", { file: this.#photo.file, query: this.#photo.answer.choice.query }));
    return node;
  }

  #find(selector) {
    return this.node.querySelector(selector);
  }
}

// Scrolls the list of signs to centre a row. scrollIntoView would also scroll the page, and so move the photo from
// under the pointer.
function centreInList(row) {
  const list = row.closest(".signs");
  list.scrollTo(
    row.offsetLeft - (list.clientWidth - row.offsetWidth) / 2,
    row.offsetTop - (list.clientHeight - row.offsetHeight) / 2,
  );
}
