// One sign's answer: the verdict, the runners-up, and the same call with curl.

import { classPicture } from "./class-picture.js";
import { curlCommand } from "./curl.js";
import { fromTemplate } from "./dom.js";
import { explanation } from "./explanation.js";
import { code, dotted, percent, verdict } from "./wording.js";

const WORTH_NAMING = 0.01; // For an unknown sign, a class below this is noise and no near miss.

// `question` is the file and query that give this very result.
export function answer(result, model, question, crop) {
  const node = fromTemplate("answer");
  const find = (selector) => node.querySelector(selector);
  const [first] = result.predictions;
  const others = runnersUp(result);
  node.classList.toggle("unknown", !result.recognized);
  find(".pair").append(crop, result.recognized ? classPicture(model, first) : "");
  find(".verdict").textContent = verdict(result);
  find(".german").textContent = result.recognized ? first.name_de : "";
  find(".reason").textContent = reason(result, model);
  find(".runners-up").hidden = others.length === 0;
  find(".runners-up h4").textContent = result.recognized ? "Runners-up" : "These come closest";
  find(".bars").append(...others.map((each) => bar(each, model)));
  find("code").textContent = curlCommand("predict", question);
  if (result.sign_found) node.append(explanation(question));
  return node;
}

function runnersUp({ recognized, sign_found, predictions }) {
  if (recognized) return predictions.slice(1);
  return predictions.filter(({ probability }) => sign_found && probability >= WORTH_NAMING);
}

function reason({ recognized, sign_found, predictions: [first] }, model) {
  if (recognized) return dotted(code(first), `${percent(first.probability)} sure`);
  if (!sign_found) return "Nothing in this box looks like a traffic sign.";
  return `It is none of the ${model.class_count} signs of ${model.name}, or too unclear to tell.`;
}

function bar(prediction, model) {
  const row = fromTemplate("bar");
  row.prepend(classPicture(model, prediction));
  row.querySelector(".name").textContent = prediction.name;
  row.querySelector(".percent").textContent = percent(prediction.probability);
  row.querySelector(".fill").style.width = `${100 * prediction.probability}%`;
  return row;
}
