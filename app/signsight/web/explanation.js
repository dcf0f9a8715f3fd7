// What decided an answer, fetched on request and told for a newcomer.

import { call } from "./api.js";
import { bringIntoSight, element, failure, fromTemplate } from "./dom.js";

export function explanation(question) {
  const button = element("button", { onclick: explain }, "Explain this answer");
  const node = element("div", { className: "explanation", tabIndex: -1 }, button);

  async function explain() {
    node.replaceChildren(element("p", { className: "hint", role: "status" }, "Working it out…"));
    node.focus({ preventScroll: true }); // The button that had the focus is gone.
    node.replaceChildren(await call("explain", question).then(figures, (error) => failure(error.message, explain)));
    if (document.activeElement === node) bringIntoSight(node);
  }

  return node;
}

function figures(explained) {
  const node = fromTemplate("explained");
  for (const image of node.querySelectorAll(".seen")) image.src = explained.model_input;
  node.querySelector(".heatmap").src = explained.heatmap;
  node.querySelector(".meaning").textContent = meaning(explained);
  node.querySelector(".layers").hidden = explained.feature_maps.length === 0;
  node.querySelector(".layers").append(...explained.feature_maps.map(layer));
  return node;
}

function meaning({ explained_class_id, recognized, predictions: [first] }) {
  if (explained_class_id === null) return "The bright parts told the model that this is none of the signs that it knows.";
  if (recognized) return `The bright parts did most to make it “${first.name}”. Cover them, and the model is less sure.`;
  return `The bright parts speak for “${first.name}”, but not clearly enough to name it.`;
}

function layer(src, index, { length }) {
  const finds = ["edges and patches", "corners, curves and strokes", "whole parts of signs"];
  const depth = index === 0 ? 0 : index < length - 1 ? 1 : 2;
  const caption = element("figcaption", {}, `Step ${index + 1} of ${length} looks for ${finds[depth]}.`);
  return element("figure", {}, caption, element("img", { src, className: "pixels", alt: "One tile for each pattern" }));
}
