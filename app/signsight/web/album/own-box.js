// A box that the user has drawn or typed on a photo, with the server's answer for it. It belongs to the photo and not
// to the view, so it outlasts a change of country, model or language, and is saved with the photo's results.

import { callModel } from "../choice/choice.js";
import { boxText } from "../scene/boxes.js";

export class OwnBox {
  outline; // The bounding box, in pixels of the upload.
  answer; // The last `result`, with its `table` for the CSV and the `choice` that gave it.
  error; // Why the last request failed, if it did.
  onChange; // The view sets this function, which is called when `answer` or `error` changes.
  #photo;
  #request; // The AbortController of the latest request.

  constructor(outline, photo) {
    this.outline = outline;
    this.#photo = photo;
  }

  // Sends the box to /predict with the current choice. The last answer stays until a new one comes.
  async ask() {
    this.#request?.abort();
    const { signal } = (this.#request = new AbortController());
    this.#update({ error: undefined });
    try {
      const choice = await this.#photo.currentChoice();
      const query = { ...choice.query, box: boxText(this.outline), table: true };
      const { table, ...result } = await callModel("predict", { file: this.#photo.file, query, signal });
      signal.throwIfAborted();
      this.#update({ answer: { result, table, choice } });
    } catch (error) {
      if (!signal.aborted) this.#update({ error: error.message });
    }
  }

  #update(changes) {
    Object.assign(this, changes);
    this.onChange?.();
    this.#photo.onChange();
  }
}
