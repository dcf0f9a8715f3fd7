// The panel with one sign's result: its name, what was read on it, the next likeliest classes, and a curl command
// that gives the same result.

import { classPicture } from "../classes/picture.js";
import { fromTemplate } from "../dom.js";
import { curlCommand } from "../server/curl.js";
import { code, dotted, germanName, percent, verdict } from "../wording.js";
import { explanation } from "./explanation.js";
import { meaning } from "./meaning.js";

// For an unrecognized sign, only classes with at least this probability are listed. Lower ones are noise.
const MIN_RUNNER_UP_PROBABILITY = 0.01;

// Returns the panel for a result. `choice` is the model and country that gave it, `request` is the file and query that
// reproduce it, and `crop` is an element that shows the sign.
export function answer(result, choice, request, crop) {
  const node = fromTemplate("answer");
  const find = (selector) => node.querySelector(selector);
  const [first] = result.predictions;
  const others = runnersUp(result);
  node.classList.toggle("unknown", !result.recognized);
  find(".pair").append(crop, result.recognized ? classPicture(choice, first) : "");
  find(".verdict").textContent = verdict(result);
  find(".german").textContent = result.recognized ? germanName(first, choice) : "";
  find(".reason").textContent = subtitle(result, choice);
  find(".headline").after(meaning(result));
  find(".runners-up").hidden = others.length === 0;
  find(".runners-up h4").textContent = result.recognized ? "Runners-up" : "These come closest";
  find(".bars").append(...others.map((each) => bar(each, choice)));
  find("code").textContent = curlCommand("predict", request);
  if (result.sign_found) node.append(explanation(request));
  return node;
}

// Returns the predictions to list below the headline: all but the first, or an unrecognized sign's plausible ones.
function runnersUp({ recognized, sign_found, predictions }) {
  if (recognized) return predictions.slice(1);
  return predictions.filter(({ probability }) => sign_found && probability >= MIN_RUNNER_UP_PROBABILITY);
}

// Returns the line below the headline: a recognized sign's code and confidence, or else why it has no name.
function subtitle({ recognized, sign_found, predictions: [first], text }, choice) {
  if (recognized) return dotted(code(first, choice), `${percent(first.probability)} sure`);
  if (!sign_found) return "Nothing in this box looks like a traffic sign.";
  if (text) return "The model has no class for it.";
  const signs = choice.query.country ? `signs of ${choice.country}` : `${choice.model.class_count} signs`;
  return `It is none of the ${signs} that ${choice.model.name} knows, or too unclear to tell.`;
}

// Returns a row with a class's picture and name, and a bar as long as its probability.
function bar(prediction, choice) {
  const row = fromTemplate("bar");
  row.prepend(classPicture(choice, prediction));
  row.querySelector(".name").textContent = prediction.name;
  row.querySelector(".percent").textContent = percent(prediction.probability);
  row.querySelector(".fill").style.width = `${100 * prediction.probability}%`;
  return row;
}
