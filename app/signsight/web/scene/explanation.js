// The button "Explain this answer", and what it fetches from /explain: the network's input, an occlusion heatmap and
// the feature maps, with captions for readers who are new to neural networks.

import { callModel } from "../choice/choice.js";
import { bringIntoSight, element, failure, fromTemplate } from "../dom.js";
import { t } from "../language/texts.js";

// Returns an element with a button that replaces itself with the explanation for `request`, a file and its query.
export function explanation(request) {
  const button = element("button", { onclick: explain }, t("Explain this answer"));
  const node = element("div", { className: "explanation", tabIndex: -1 }, button);

  async function explain() {
    node.replaceChildren(element("p", { className: "hint", role: "status" }, t("Working it out…")));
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
function finding({ explained_class_id, recognized, predictions: [{ name }] }) {
  if (explained_class_id === null) return t("The bright parts told the model that this is none of the signs that it knows.");
  if (!recognized) return t("The bright parts speak for “{name}”, but not clearly enough to name it.", { name });
  return t("The bright parts did most to make it “{name}”. Cover them, and the model is less sure.", { name });
}

// Returns the figure with one convolution layer's feature maps. The arguments are those that Array.map passes.
function layer(src, index, { length }) {
  const image = element("img", { src, className: "pixels", alt: t("One tile for each pattern") });
  return element("figure", {}, element("figcaption", {}, layerCaption(index + 1, length)), image);
}

// Says to which patterns a convolution layer typically responds, given that it is number `step` of `steps`.
function layerCaption(step, steps) {
  if (step === 1) return t("Step {step} of {steps} looks for edges and patches.", { step, steps });
  if (step < steps) return t("Step {step} of {steps} looks for corners, curves and strokes.", { step, steps });
  return t("Step {step} of {steps} looks for whole parts of signs.", { step, steps });
}
