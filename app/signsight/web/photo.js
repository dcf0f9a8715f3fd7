// One file on its way from waiting to read or failed, and its tile in the overview.

import { call } from "./api.js";
import { element, failure, fromTemplate } from "./dom.js";
import { chosenModel } from "./models.js";
import { Scene } from "./scene.js";
import { NO_SIGN, dotted, shortVerdict } from "./wording.js";

export class Photo {
  tile = fromTemplate("tile");
  state; // "waiting", "reading", "read" or "failed"
  summary; // The state, the result or the error in a few words.
  signs;
  model;
  preview;
  #reading;
  #view;
  #onChange;

  constructor(file, onChange) {
    this.file = file;
    this.#onChange = onChange;
    this.wait();
  }

  get isPending() {
    return this.state === "waiting" || this.state === "reading";
  }

  // Built when first asked for: most photos of a large batch are never opened.
  get view() {
    return (this.#view ??= this.#buildView());
  }

  wait() {
    this.#reading?.abort();
    this.#enter("waiting", "Waiting…");
  }

  cancel() {
    this.#reading?.abort();
    this.#enter("failed", "Cancelled.");
  }

  async read() {
    const { signal } = (this.#reading = new AbortController());
    this.#enter("reading", "Looking…");
    try {
      const model = await chosenModel();
      const query = { model: model.name, preview: true };
      const { signs, preview } = await call("detect", { file: this.file, query, signal });
      signal.throwIfAborted();
      Object.assign(this, { model, preview });
      this.tile.querySelector("img").src = preview.url;
      this.#enter("read", signs.length ? shortVerdict(signs[0]) : NO_SIGN, signs);
    } catch (error) {
      if (!signal.aborted) this.#enter("failed", error.message);
    }
  }

  #enter(state, summary, signs = []) {
    Object.assign(this, { state, summary, signs });
    this.#view = undefined;
    this.tile.dataset.state = state;
    this.tile.title = `${this.file.name}: ${summary}`;
    this.tile.querySelector(".name").textContent = summary;
    this.tile.querySelector(".hint").textContent = dotted(signs.length > 1 && `+${signs.length - 1}`, this.file.name);
    this.#onChange();
  }

  #buildView() {
    if (this.state === "read") return new Scene(this).node;
    if (this.state === "failed") return failure(this.summary, () => this.wait());
    return element("p", { className: "hint pending" }, this.summary);
  }
}
