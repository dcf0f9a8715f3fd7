// The panel with one sign's result. It leads with the drawing and what the driver must do. The sign's name, the
// warnings and the next likeliest classes follow, and the details for developers come last.

import { pickModel, worldwideModel } from "../choice/choice.js";
import { localClasses, showLocalName } from "../classes/known.js";
import { classPicture } from "../classes/picture.js";
import { element, fromTemplate } from "../dom.js";
import { t } from "../language/texts.js";
import { certainty, code, dotted, isDoubtful, percent, shortVerdict, verdict, whatItSays } from "../wording.js";
import { developerDetails } from "./developer.js";
import { explanation } from "./explanation.js";

// For an unrecognized sign, only classes with at least this probability are listed. Lower ones are noise.
const MIN_RUNNER_UP_PROBABILITY = 0.01;

// Returns the panel for a result. `choice` is the model and country that gave it, `request` is the file and query that
// reproduce it, and `crop` is an element that shows the sign.
export function answer(result, choice, request, crop) {
  const node = fromTemplate("answer");
  const find = (selector) => node.querySelector(selector);
  node.classList.add(certainty(result));
  find(".pair").append(result.recognized ? classPicture(choice, result.predictions[0]) : "", crop);
  showInstruction(find, result);
  showName(find, result, choice);
  showWarnings(find, result);
  showContained(find, result, choice);
  showRunnersUp(find, result, choice);
  node.append(result.sign_found ? explanation(request) : "", developerDetails("predict", request, result));
  return node;
}

// Shows what the driver must do, and what was read. The rule comes before the class's general description, because only
// the rule takes in the figure and the supplementary plates.
function showInstruction(find, result) {
  const { recognized, predictions: [first], plates = [], rule } = result;
  const readings = [result, ...plates].map(whatItSays).filter(Boolean);
  find(".rule").textContent = rule === first.name ? "" : (rule ?? "");
  find(".description").textContent = recognized ? (first.description ?? "") : "";
  find(".readings").append(...readings.map((each) => element("li", {}, each)));
}

// Shows the sign's name, code and probability, or why it has no name. Its name in the country's language follows later.
function showName(find, result, choice) {
  const [first] = result.predictions;
  const country = result.country ?? choice.country;
  find(".verdict").textContent = verdict(result);
  if (!result.recognized) {
    find(".reason").textContent = whyUnnamed(result);
    return;
  }
  find(".reason").textContent = dotted(code(first, country), t("{percent} sure", { percent: percent(first.probability) }));
  // The answer is whole without the local name, so a failure to fetch it is not shown.
  localClasses(choice, country).then((local) => showLocalName(find(".local-name"), first, local), () => {});
}

function whyUnnamed({ sign_found, text, contains = [] }) {
  if (contains.length > 0) return "";
  if (!sign_found) return t("Nothing in this box looks like a traffic sign.");
  if (text) return t("SignSight does not know this sign.");
  return t("SignSight does not know this sign, or cannot see it well enough. Check the country, or try a closer photo.");
}

// Shows each reason not to rely on the answer. The server's `hint` says that another model would know the sign.
function showWarnings(find, result) {
  const { recognized, plates = [], contains = [], complete, isOnBoard, hint } = result;
  find(".doubt").hidden = !isDoubtful(result);
  find(".plate-doubt").hidden = !plates.some(isDoubtful);
  find(".incomplete").hidden = !recognized || complete !== false || Boolean(isOnBoard);
  find(".on-board").hidden = !isOnBoard && contains.length === 0;
  find(".other-model").hidden = !hint;
  Object.assign(find(".other-model button"), { hidden: !worldwideModel(), onclick: () => pickModel("") });
}

// Lists the signs that a board shows, with their drawings and descriptions.
function showContained(find, { contains = [] }, choice) {
  find(".contains").hidden = contains.length === 0;
  for (const sign of contains) {
    const named = sign.recognized ? sign.predictions[0] : {};
    const words = element("div", {}, element("b", {}, shortVerdict(sign)), element("p", {}, named.description ?? ""));
    find(".contains ul").append(element("li", {}, classPicture(choice, named), words));
  }
}

// Lists the other predictions: all but the first, or an unrecognized sign's plausible ones.
function showRunnersUp(find, { recognized, sign_found, predictions }, choice) {
  const isPlausible = ({ probability }) => sign_found && probability >= MIN_RUNNER_UP_PROBABILITY;
  const others = recognized ? predictions.slice(1) : predictions.filter(isPlausible);
  find(".runners-up").hidden = others.length === 0;
  find(".runners-up h4").textContent = recognized ? t("Less likely") : t("These come closest");
  find(".bars").append(...others.map((each) => bar(each, choice)));
}

// Returns a row with a class's drawing and name, and a bar as long as its probability.
function bar(prediction, choice) {
  const row = fromTemplate("bar");
  row.prepend(classPicture(choice, prediction));
  row.querySelector(".name").textContent = prediction.name;
  row.querySelector(".percent").textContent = percent(prediction.probability);
  row.querySelector(".fill").style.width = `${100 * prediction.probability}%`;
  return row;
}
