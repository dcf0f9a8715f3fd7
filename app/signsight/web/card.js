// One uploaded picture, from waiting to its answers.

import { showAnswer } from "./answer.js";
import { call, curlCommand } from "./api.js";
import { fromTemplate } from "./dom.js";
import { Photo } from "./photo.js";

export class Card {
  node = fromTemplate("result").firstElementChild;
  #file;
  #photo;

  constructor(file) {
    this.#file = file;
    this.#find(".filename").textContent = file.name;
    this.#say("Waiting…");
  }

  async load() {
    const main = await this.#ask("predict", { preview: true });
    const scene = main && (await this.#ask("detect", { preview: true }));
    if (!scene) return;
    this.#photo = new Photo(this.#find(".photo"), scene.preview, (box) => this.#classify(box));
    const first = this.#photo.addBox(main, () => this.#show(main, "predict"));
    for (const sign of scene.signs.filter(({ box }) => overlap(box, main.box) < 0.5)) {
      this.#photo.addBox(sign, () => this.#show(sign, "detect", {}, { box: boxText(sign.box) }));
    }
    this.#find(".typed-box").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#classify(Object.fromEntries(new FormData(event.target)));
    });
    this.#find(".columns").hidden = false;
    first.click();
  }

  async #classify(box) {
    const query = { box: boxText(box) };
    const result = await this.#ask("predict", { ...query, preview: true });
    if (result) this.#photo.addBox(result, () => this.#show(result, "predict", query), { own: true }).click();
  }

  #show(result, route, query = {}, part = query) {
    for (const [name, value] of Object.entries(result.box)) this.#find(`[name=${name}]`).value = value;
    const command = curlCommand(route, { file: this.#file, query });
    showAnswer(this.#find(".answer"), result, command, () => this.#ask("explain", part));
  }

  // The reply, or nothing once the card shows what went wrong.
  async #ask(route, query) {
    this.#say("Looking…");
    try {
      const reply = await call(route, { file: this.#file, query });
      this.#say("");
      return reply;
    } catch (error) {
      this.#say(error.message, true);
    }
  }

  #say(message, isError = false) {
    this.#find(".status").textContent = message;
    this.#find(".status").classList.toggle("error", isError);
  }

  #find(selector) {
    return this.node.querySelector(selector);
  }
}

function boxText({ x, y, width, height }) {
  return [x, y, width, height].join(",");
}

function overlap(a, b) {
  const across = Math.min(a.x + a.width, b.x + b.width) - Math.max(a.x, b.x);
  const down = Math.min(a.y + a.height, b.y + b.height) - Math.max(a.y, b.y);
  return (Math.max(across, 0) * Math.max(down, 0)) / Math.max(a.width * a.height, b.width * b.height);
}
