// One sign's answer: the verdict, the top five, the curl command and the explanation.

import { element, fromTemplate } from "./dom.js";

export function showAnswer(panel, result, command, explain) {
  panel.replaceChildren(fromTemplate("answer"));
  const find = (selector) => panel.querySelector(selector);
  const [first] = result.predictions;
  find(".verdict").textContent = result.recognized ? first.name : "Not one of the known signs";
  find(".verdict").classList.toggle("unknown", !result.recognized);
  find(".reason").textContent = result.recognized
    ? `Class ${first.class_id}, ${percent(first.probability)} sure.`
    : "It may be another sign, no sign at all, or too unclear to tell. These come closest.";
  find(".seen").src = result.model_input;
  find(".bars").append(...result.predictions.map(bar));
  find("code").textContent = command;

  const [button, explanation] = [find(".explain"), find(".explanation")];
  button.addEventListener("click", async () => {
    button.disabled = true;
    const explained = await explain();
    button.disabled = false;
    if (explained) {
      showExplanation(explanation, explained);
      button.hidden = true;
    }
  });
}

function showExplanation(section, { model_input, heatmap, feature_maps }) {
  section.querySelector(".under").src = model_input;
  section.querySelector(".heatmap").src = heatmap;
  const layers = section.querySelector(".layers");
  layers.hidden = feature_maps.length === 0;
  feature_maps.forEach((src, index) => {
    const caption = element("figcaption", {}, `Convolution layer ${index + 1}`);
    layers.append(element("figure", {}, caption, element("img", { src, className: "pixels", alt: "One tile for each filter" })));
  });
  Object.assign(section, { hidden: false, tabIndex: -1 }).focus();
}

function bar({ name, probability }) {
  const row = fromTemplate("bar");
  row.querySelector(".name").textContent = name;
  row.querySelector(".percent").textContent = percent(probability);
  row.querySelector(".fill").style.width = `${100 * probability}%`;
  return row;
}

function percent(probability) {
  if (probability < 0.001) return "< 0.1%";
  return probability > 0.999 ? "> 99.9%" : `${(100 * probability).toFixed(1)}%`;
}
