// The editors for the selected sign's face and for each of its supplementary plates: a button for the class,
// and fields for what is written there. Throughout, the sign has the index 0 and its plates follow from 1.

import { askForClass } from "../dialogs/picker.js";
import { language, t } from "../language/choice.js";
import { figure } from "../language/wording.js";
import { parseFigure } from "../parsing/figures.js";
import { parseHours, withLocalDays } from "../parsing/hours.js";
import { correct, editPlate } from "../state/actions.js";
import { faceOf, withClass, withFigure } from "../state/attributes.js";
import { review } from "../state/review.js";
import { choiceOf } from "../state/survey.js";
import { byId, classOption, element, fromTemplate, option, picture } from "../widgets.js";
import { editable, hasDraft, settleDrafts, showValue } from "./drafts.js";

// Among the patterns that choose a sign's code, those made of plain words name a variant, such as start_left.
const VARIANT_NAME = /^[a-z_]+$/;

let builtLayout;
let builtLanguage;

/** Show a sign's editors. They are rebuilt only for other classes or another language, so that typing keeps its focus. */
export function showFaces(sign) {
  const [box, faces] = [byId("faces"), [sign, ...sign.plates]];
  const layout = JSON.stringify([sign.id, faces.map((face) => [face.name, face.unit === "mph"])]);
  const inputs = () => [...box.querySelectorAll("input")];
  let drafts = [];
  if (layout !== builtLayout || language !== builtLanguage) {
    if (layout === builtLayout) drafts = inputs().map((field) => (hasDraft(field) ? field.value : null));
    [builtLayout, builtLanguage] = [layout, language];
    const focused = [...box.children].findIndex((editor) => editor.contains(document.activeElement));
    box.replaceChildren(...faces.map((face, index) => editorOf(sign, face, index)));
    if (focused >= 0) (box.children[focused] ?? box.lastChild).querySelector("button").focus();
  }
  faces.forEach((face, index) => {
    const editor = box.children[index];
    const shown = { value: figure(face.value), hours: withLocalDays(face.hours), text: face.text };
    for (const field of editor.querySelectorAll("input")) showValue(field, shown[field.name]);
    editor.querySelector("[name=variant]").value = face.variant ?? "";
    if (face.unit) editor.querySelector("[name=unit]").value = face.unit;
  });
  inputs().forEach((field, index) => drafts[index] != null && (field.value = drafts[index]));
}

/** Build the editor for the face at `index` of a sign. */
function editorOf({ id, country }, face, index) {
  const editor = fromTemplate("face");
  const field = (name) => editor.querySelector(`[name=${name}]`);
  const currentFace = () => [review.signs.get(id), ...review.signs.get(id).plates][index];
  const replace = (now) => (index === 0 ? correct(id, { face: faceOf(now) }) : editPlate(id, index - 1, now));
  const change = (fields) => replace({ ...currentFace(), ...fields });

  const classButton = face.name ? classOption(face, country) : option(picture(), t("Plate of no known class"), "");
  classButton.onclick = async () => {
    const choice = await askForClass(country, index ? "plate" : "sign");
    if (choice) replace(withClass(currentFace(), choice, country));
  };
  classButton.title = index ? t("Change this plate") : `${t("Change the class")} (C)`;
  editor.prepend(classButton);
  editor.ariaLabel = index ? t("Plate {number}", { number: index }) : t("Sign");
  Object.assign(editor.querySelector(".remove"), { hidden: !index, onclick: () => editPlate(id, index - 1) });

  const units = offerFields(field, face, choiceOf(face, country));
  editable(field("value"), (text) => replace(withFigure(currentFace(), parseFigure(text, units, field("unit").value), country)));
  // The printed words no longer hold once the hours are corrected.
  editable(field("hours"), (text) => change({ hours: parseHours(text, country), text: null }));
  editable(field("text"), (text) => change({ text: text.replace(/\s+/g, " ").trim() || null }));
  field("variant").onchange = ({ target }) => change({ variant: target.value || null });
  field("unit").onchange = ({ target: { value: unit } }) => {
    if (settleDrafts() && currentFace().value != null && currentFace().unit !== unit) change({ unit, text: null });
  };
  return editor;
}

/** Show only the fields that a face's class can have, fill their menus, and return the units of its figure. */
function offerFields(field, face, choice) {
  const { units: classUnits = [], needs, forms = [] } = choice?.notation ?? {};
  const units = [...new Set([...classUnits, face.unit].filter(Boolean))];
  const variants = forms.map(([pattern]) => pattern).filter((pattern) => VARIANT_NAME.test(pattern));
  const isWorded = choice ? choice.carries && !units.length && !variants.length && needs !== "hours" : !face.name;
  const offered = {
    value: units.length,
    hours: needs === "hours" || face.hours,
    text: isWorded || (face.text && !units.length && !face.hours),
    variant: variants.length,
  };
  for (const [name, isOffered] of Object.entries(offered)) field(name).closest("label").hidden = !isOffered;
  field("unit").append(...units.map((unit) => element("option", {}, unit)));
  field("variant").append(...variants.map((value) => element("option", { value }, variantLabel(value))));
  return units;
}

/** Word a variant: the side that a symbol faces, or the part of a parking ban and the side of the road. */
function variantLabel(variant) {
  const [first, side] = variant.split("_");
  const part = { left: t("left"), right: t("right"), start: t("start"), middle: t("middle"), end: t("end") }[first] ?? first;
  return { left: t("{part}, on the left", { part }), right: t("{part}, on the right", { part }) }[side] ?? part;
}
