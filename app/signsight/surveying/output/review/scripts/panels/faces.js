// The editors for the selected sign's class and its plates, each with what it says.

import { correct } from "../state/actions.js";
import { withClass } from "../state/attributes.js";
import { review } from "../state/review.js";
import { choiceOf } from "../state/survey.js";
import { byId, drawingOf, element, fromTemplate, option } from "../widgets.js";
import { dotted } from "../wording.js";
import { askForClass } from "./picker.js";

const VARIANT = /^[a-z_]+$/;
const DAY = "(Mo|Tu|We|Th|Fr|Sa|Su|PH|SH)";
const TIME = "([01]\\d|2[0-4]):[0-5]\\d";
const [DAYS, TIMES] = [`${DAY}([,\\-]${DAY})*`, `${TIME}-${TIME}(,${TIME}-${TIME})*`];
const RULE = `(${DAYS}( ${TIMES}| off)?|${TIMES})`;

let built;

// The editors are built anew only when their fields differ, so that typing keeps its focus.
export function showFaces(sign) {
  const [box, faces] = [byId("faces"), [sign, ...sign.plates]];
  const layout = JSON.stringify([sign.id, faces.map((face) => face.name)]);
  if (layout !== built) {
    const focused = [...box.children].findIndex((editor) => editor.contains(document.activeElement));
    box.replaceChildren(...faces.map((face, index) => editorOf(sign, face, index)));
    if (focused >= 0) (box.children[focused] ?? box.lastChild).querySelector("button").focus();
  }
  built = layout;
  faces.forEach((face, index) => {
    for (const field of box.children[index].querySelectorAll("[name]")) {
      field.value = face[field.name] ?? (field.name === "unit" ? field.value : "");
    }
  });
}

// The sign itself has the index 0, and its plates follow.
function editorOf({ id, country }, face, index) {
  const editor = fromTemplate("face");
  const part = (field) => editor.querySelector(`[name=${field}]`);
  const change = (changes) => edit(id, index, changes);
  const name = face.name ?? "Plate of no known class";
  const chooser = option(drawingOf(face, country), name, dotted(face.code, face.name_de), async () => {
    const chosen = await askForClass(country, index ? "plate" : "sign");
    if (chosen) change((now) => withClass(now, chosen, country));
  });
  chooser.title = index ? "Change this plate" : "Change the class (C)";
  editor.prepend(chooser);
  editor.ariaLabel = index ? `Plate ${index}` : "Sign";
  Object.assign(editor.querySelector(".remove"), { hidden: !index, onclick: () => removePlate(id, index) });
  offerFields(part, face, choiceOf(face, country));
  editor.onchange = ({ target }) => target.reportValidity() && change(() => readingFrom(target, part));
  return editor;
}

function offerFields(part, face, choice) {
  const { units = [], needs, forms = [] } = choice?.notation ?? {};
  const variants = forms.map(([pattern]) => pattern).filter((pattern) => VARIANT.test(pattern));
  const isWorded = choice ? choice.carries && !units.length && !variants.length && needs !== "hours" : !face.name;
  const offered = {
    value: units.length,
    hours: needs === "hours" || face.hours,
    text: isWorded || (face.text && !units.length && !face.hours),
    variant: variants.length,
  };
  for (const [name, isOffered] of Object.entries(offered)) part(name).closest("label").hidden = !isOffered;
  part("hours").pattern = `${RULE}(; ?${RULE})*`;
  part("unit").append(...units.map((unit) => element("option", {}, unit)));
  part("variant").append(...variants.map((value) => element("option", { value }, value.replace("_", ", on the "))));
}

// The printed words no longer hold once the figure or the hours are corrected.
function readingFrom(field, part) {
  const typed = field.value.trim() || null;
  if (field.name === "hours") return { hours: typed, text: null };
  if (field.name === "text" || field.name === "variant") return { [field.name]: typed };
  const value = Number(part("value").value.replace(",", ".")) || null;
  return { value, unit: value && part("unit").value, text: null };
}

function edit(id, index, changesTo) {
  const sign = review.signs.get(id);
  if (index === 0) return correct(id, changesTo(sign));
  const plate = sign.plates[index - 1];
  correct(id, { plates: sign.plates.with(index - 1, { ...plate, ...changesTo(plate) }) });
}

function removePlate(id, index) {
  correct(id, { plates: review.signs.get(id).plates.toSpliced(index - 1, 1) });
}
