// One uploaded photo: its request to /detect, the results, and its tile in the overview.

import { element, failure, fromTemplate } from "../dom.js";
import { Scene } from "../scene/scene.js";
import { callModel, currentChoice } from "../server/choice.js";
import { NO_SIGN, dotted, shortVerdict } from "../wording.js";

// A photo's state goes from "waiting" through "reading" to "read" or "failed". Each change calls `onChange`.
export class Photo {
  tile = fromTemplate("tile");
  state; // "waiting", "reading", "read" or "failed"
  summary; // A few words for the tile, which give the state, the first sign or the error.
  signs; // The results to show. The list is empty unless the state is "read".
  choice; // The model and country that gave the last answer.
  preview; // The server's small copy of the photo, with the upload's width and height.
  table; // The columns and this photo's rows of the results CSV.
  truncated; // Whether the photo was too crowded to search in full.
  #lastSigns; // The signs of the last answer, which are shown again if a new request is cancelled.
  #request; // The AbortController of the latest request.
  #view;
  #onChange;

  constructor(file, name, onChange) {
    Object.assign(this, { file, name });
    this.#onChange = onChange;
    this.wait();
  }

  get isPending() {
    return this.state === "waiting" || this.state === "reading";
  }

  // The element that shows this photo in full. It is built on first use, since most photos of a large batch are never
  // opened.
  get view() {
    return (this.#view ??= this.#buildView());
  }

  // Puts the photo back in the queue to be read, and aborts any request for it.
  wait() {
    this.#request?.abort();
    this.#setState("waiting", "Waiting…");
  }

  // Stops reading the photo, and goes back to its last answer if it had one.
  cancel() {
    this.#request?.abort();
    if (this.#lastSigns) this.#showLastSigns();
    else this.#setState("failed", "Cancelled.");
  }

  // Sends the photo to /detect with the current model and country, and shows the answer or the error.
  async read() {
    const { signal } = (this.#request = new AbortController());
    this.#setState("reading", "Looking…");
    try {
      const choice = await currentChoice();
      const query = { ...choice.query, preview: true, table: true };
      const { signs, preview, table, truncated } = await callModel("detect", { file: this.file, query, signal });
      signal.throwIfAborted();
      Object.assign(this, { choice, preview, table, truncated });
      this.tile.querySelector("img").src = preview.url;
      this.#lastSigns = signs;
      this.#showLastSigns();
    } catch (error) {
      if (!signal.aborted) this.#setState("failed", error.message);
    }
  }

  #showLastSigns() {
    this.#setState("read", this.#lastSigns.length ? shortVerdict(this.#lastSigns[0]) : NO_SIGN, this.#lastSigns);
  }

  // Changes the state, updates the tile, and discards the full view so that it is built again.
  #setState(state, summary, signs = []) {
    Object.assign(this, { state, summary, signs });
    this.#view = undefined;
    this.tile.dataset.state = state;
    this.tile.title = `${this.name}: ${summary}`;
    this.tile.querySelector(".name").textContent = summary;
    this.tile.querySelector(".hint").textContent = dotted(signs.length > 1 && `+${signs.length - 1}`, this.name);
    this.#onChange();
  }

  #buildView() {
    if (this.state === "read") return new Scene(this).node;
    if (this.state === "failed") return failure(this.summary, () => this.wait());
    return element("p", { className: "hint pending" }, this.summary);
  }
}
