// One uploaded photo: its request to /detect, the results, the user's own boxes, and its tile in the overview.

import { callModel, currentChoice } from "../choice/choice.js";
import { element, failure, fromTemplate } from "../dom.js";
import { t } from "../language/texts.js";
import { Scene } from "../scene/scene.js";
import { dotted, shortVerdict } from "../wording.js";
import { OwnBox } from "./own-box.js";

// A photo's state goes from "waiting" through "reading" to "read" or "failed". Each change calls `onChange`.
// Once a photo has an answer, it keeps that one until the next arrives, whatever its state.
export class Photo {
  tile = fromTemplate("tile");
  state; // "waiting", "reading", "read" or "failed"
  error; // Why the state is "failed".
  answer; // The last reply of /detect (`signs`, `preview`, `table` and `truncated`), with the `choice` that gave it.
  ownBoxes = []; // The boxes that the user has drawn or typed, the oldest first.
  chosenBox; // The selected sign's box as text, so that the next answer's view selects that sign again.
  #knownCountry;
  #request; // The AbortController of the latest request.
  #scene;
  #view;

  // `knownCountry` is the code of the country whose signs the picture shows, if the page knows it.
  constructor(file, name, knownCountry, onChange) {
    Object.assign(this, { file, name, onChange });
    this.#knownCountry = knownCountry;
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

  // Resolves to the country, model and language with which to ask about this photo now.
  currentChoice() {
    return currentChoice(this.#knownCountry);
  }

  // Puts the photo back in the queue to be read, and aborts any request for it.
  wait() {
    this.#request?.abort();
    this.#setState("waiting");
  }

  // Stops reading the photo. Its last answer stands if it has one.
  cancel() {
    this.#request?.abort();
    if (this.answer) this.#setState("read");
    else this.#setState("failed", t("Cancelled."));
  }

  // Sends the photo to /detect and its own boxes to /predict, and shows the answers or the error.
  async read() {
    const { signal } = (this.#request = new AbortController());
    this.#setState("reading");
    try {
      const choice = await this.currentChoice();
      const query = { ...choice.query, preview: true, table: true };
      const reply = await callModel("detect", { file: this.file, query, signal });
      for (const box of [...this.ownBoxes]) if (!signal.aborted) await box.ask();
      signal.throwIfAborted();
      [this.answer, this.#scene] = [{ ...reply, choice }, undefined];
      this.tile.querySelector("img").src = reply.preview.url;
      this.#setState("read");
    } catch (error) {
      if (!signal.aborted) this.#setState("failed", error.message);
    }
  }

  // Adds a box of the user's, asks the server what is in it, and returns its OwnBox.
  addBox(outline) {
    const box = new OwnBox(outline, this);
    this.ownBoxes.push(box);
    box.ask();
    return box;
  }

  removeBox(box) {
    this.ownBoxes = this.ownBoxes.filter((each) => each !== box);
    this.onChange();
  }

  // A few words for the tile, which give the error, the first sign or the state.
  get #summary() {
    if (this.error) return this.error;
    if (!this.answer) return this.state === "waiting" ? t("Waiting…") : t("Looking…");
    return this.answer.signs.length ? shortVerdict(this.answer.signs[0]) : t("No sign found");
  }

  // Changes the state, updates the tile, and discards the full view so that it is built again.
  #setState(state, error) {
    Object.assign(this, { state, error });
    const signCount = this.answer?.signs.length;
    this.#view = undefined;
    this.tile.dataset.state = state;
    this.tile.title = dotted(this.name, this.#summary);
    this.tile.querySelector(".name").textContent = this.#summary;
    this.tile.querySelector(".hint").textContent = dotted(signCount > 1 && `+${signCount - 1}`, this.name);
    this.onChange();
  }

  #buildView() {
    const problem = this.error ? failure(this.error, () => this.wait()) : "";
    if (!this.answer) return problem || element("p", { className: "hint pending" }, this.#summary);
    this.#scene ??= new Scene(this);
    return element("div", { className: this.state === "read" ? "" : "outdated" }, problem, this.#scene.node);
  }
}
