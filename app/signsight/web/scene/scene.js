// The view of a photo with its results: the bounding boxes, the list of signs, and the selected sign's panel.
// The user can also draw or type a box, which is then sent to /predict.

import { element, fromTemplate } from "../dom.js";
import { curlCommand } from "../server/curl.js";
import { CROWDED } from "../wording.js";
import { boxAt } from "./boxes.js";
import { watchPointer } from "./pointer.js";
import { Sign } from "./sign.js";

// Builds the view of a photo that has been read. `node` is its element.
export class Scene {
  node = fromTemplate("scene");
  #photo;
  #found = []; // The signs and plates that the detector found.
  #own; // The sign in the box that the user last drew or typed.
  #chosen;

  constructor(photo) {
    this.#photo = photo;
    const { url, width, height } = photo.preview;
    Object.assign(this.#find(".crowded"), { hidden: !photo.truncated, textContent: CROWDED });
    this.#find("[name=x]").max = width - 1;
    this.#find("[name=y]").max = height - 1;
    this.#find(".photo").style.setProperty("--aspect", width / height);
    Object.assign(this.#find(".photo img"), { src: url, onload: () => this.#start() });
  }

  get #signs() {
    return this.#own ? [this.#own, ...this.#found] : this.#found;
  }

  // Adds the detected signs and the input handlers, once the preview image has loaded.
  #start() {
    for (const result of this.#photo.signs) {
      const rows = [result, ...(result.plates ?? [])].map((each) => this.#addFound(each).row);
      this.#find(".signs").append(element("li", {}, ...rows));
    }
    watchPointer(this.#find(".photo"), this.#photo.preview, {
      onTap: (point, reach) => this.#chooseAt(point, reach),
      onDrag: (box) => this.#askAbout(box),
    });
    this.#find(".typed-box").onsubmit = (event) => {
      event.preventDefault();
      const fields = [...new FormData(event.target)].map(([name, value]) => [name, Number(value)]);
      this.#askAbout(Object.fromEntries(fields));
    };
    this.#find(".remove").onclick = () => {
      this.#removeOwn();
      this.#choose(this.#found.includes(this.#chosen) ? this.#chosen : this.#found[0]);
    };
    this.#choose(this.#found[0]);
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
    sign.show(result);
    this.#found.push(sign);
    return sign;
  }

  // Asks the server what is in a box that the user gave. That box replaces the user's previous one.
  #askAbout(box) {
    this.#removeOwn();
    this.#own = this.#add(box);
    this.#own.box.classList.add("own");
    this.#find(".signs").prepend(element("li", { className: "own" }, this.#own.row));
    this.#choose(this.#own);
    this.#own.ask();
  }

  #removeOwn() {
    for (const node of this.node.querySelectorAll(".own")) node.remove();
    this.#own = undefined;
  }

  // Selects the sign at a tapped point, if there is one within `reach` pixels.
  #chooseAt(point, reach) {
    const outline = boxAt(point, this.#signs.map((sign) => sign.outline), reach);
    if (outline) this.#choose(this.#signs.find((sign) => sign.outline === outline));
  }

  // Highlights a sign and shows its panel. Without a sign, the panel says that none was found.
  #choose(sign) {
    this.#chosen = sign;
    for (const each of this.#signs) each.chosen = each === sign;
    this.#find(".remove").hidden = !this.#own;
    this.#find(".signs").hidden = this.#signs.length < 2;
    this.#find(".panel").replaceChildren(sign?.panel ?? this.#noSign());
    if (!sign) return;
    for (const [name, value] of Object.entries(sign.outline)) this.#find(`[name=${name}]`).value = value;
    centreInList(sign.row);
  }

  // Returns the panel for a photo in which no sign was found.
  #noSign() {
    const { file, choice } = this.#photo;
    const node = fromTemplate("no-sign");
    node.querySelector("code").textContent = curlCommand("detect", { file, query: choice.query });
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
