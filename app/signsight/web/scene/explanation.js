// The button "Explain this answer", and what it fetches from /explain: the network's input, an occlusion heatmap and
// the feature maps, with captions for readers who are new to neural networks.

import { bringIntoSight, element, failure, fromTemplate } from "../dom.js";
import { callModel } from "../server/choice.js";

// Returns an element with a button that replaces itself with the explanation for `request`, a file and its query.
export function explanation(request) {
  const button = element("button", { onclick: explain }, "Explain this answer");
  const node = element("div", { className: "explanation", tabIndex: -1 }, button);

  async function explain() {
    node.replaceChildren(element("p", { className: "hint", role: "status" }, "Working it out…"));
    // The button that had the keyboard focus has just been removed, so its container takes the focus.
    node.focus({ preventScroll: true });
    node.replaceChildren(await callModel("explain", request).then(figures, (error) => failure(error.message, explain)));
    if (document.activeElement === node) bringIntoSight(node);
  }

  return node;
}

// Returns the pictures and captions for a reply of /explain.
function figures(explained) {
  const node = fromTemplate("explained");
  for (const image of node.querySelectorAll(".seen")) image.src = explained.model_input;
  node.querySelector(".heatmap").src = explained.heatmap;
  node.querySelector(".finding").textContent = finding(explained);
  node.querySelector(".layers").hidden = explained.feature_maps.length === 0;
  node.querySelector(".layers").append(...explained.feature_maps.map(layer));
  return node;
}

// Returns the sentence that tells what the heatmap's bright parts mean.
function finding({ explained_class_id, recognized, predictions: [first] }) {
  if (explained_class_id === null) return "The bright parts told the model: this is none of the signs that it knows.";
  if (!recognized) return `The bright parts speak for “${first.name}”, but not clearly enough to name it.`;
  return `The bright parts did most to make it “${first.name}”. Cover them, and the model is less sure.`;
}

// Returns the figure with one convolution layer's feature maps. The arguments are those that Array.map passes.
function layer(src, index, { length }) {
  const caption = element("figcaption", {}, `Step ${index + 1} of ${length} looks for ${patternsAt(index, length)}.`);
  return element("figure", {}, caption, element("img", { src, className: "pixels", alt: "One tile for each pattern" }));
}

// Names the patterns to which a convolution layer typically responds, given its index among `length` layers.
function patternsAt(index, length) {
  if (index === 0) return "edges and patches";
  return index < length - 1 ? "corners, curves and strokes" : "whole parts of signs";
}
