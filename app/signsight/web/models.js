// The served models, and the switch between them.

import { call } from "./api.js";
import { byId } from "./dom.js";

const PREFERRED = "stvo"; // People's own photos hold more than the 43 signs of gtsrb.

const choice = byId("model");
const served = offerModels();

export async function chosenModel() {
  return (await served).find(({ name }) => name === choice.value);
}

export function onModelChange(listener) {
  choice.addEventListener("change", listener);
}

async function offerModels() {
  const { models, default: usual } = await call("models");
  choice.append(...models.map(({ name, class_count }) => new Option(`${name} · ${class_count} signs`, name)));
  choice.value = models.some(({ name }) => name === PREFERRED) ? PREFERRED : usual;
  choice.closest("label").hidden = models.length === 1;
  return models;
}
