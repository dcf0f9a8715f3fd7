// The user's choice of model and country. This module fills the two drop-down lists from the server's models,
// keeps them consistent with each other, and remembers the choice in localStorage.

import { byId } from "../dom.js";
import { call } from "./api.js";

// The page starts with this model, because people's own photos hold more signs than the 43 that gtsrb knows.
const PREFERRED_MODEL = "stvo";
const STORAGE_KEY = "signsight-choice";
// The HTTP statuses of a request for a model (404) or a country (422) that the server no longer has.
const NOT_SERVED_STATUSES = [404, 422];
const COUNTRY_NAMES = new Intl.DisplayNames("en", { type: "region" });

const [modelList, countryList] = [byId("model"), byId("country")];
const listeners = [];
// The model's name and the country that the user last picked. The server may offer neither.
let preference = {};
let served;
let loading;
let choice;

try {
  preference = { ...JSON.parse(localStorage.getItem(STORAGE_KEY)) };
} catch {} // If the browser blocks storage, the page starts with the default choice.

// Returns the chosen `model`, its `country` if there is one, and the `query` parameters that select them.
export async function currentChoice() {
  if (!choice) await loadModels();
  return choice;
}

// Registers a function to be called whenever the chosen model or country changes.
export function onChoiceChange(listener) {
  listeners.push(listener);
}

// Calls a route that uses the chosen model. If the server no longer has that model or country, the list of models is
// reloaded, and the listeners are told, before the error is thrown.
export async function callModel(route, options) {
  try {
    return await call(route, options);
  } catch (error) {
    if (NOT_SERVED_STATUSES.includes(error.status)) await loadModels();
    throw error;
  }
}

// Fetches the server's models and fills the lists. Simultaneous callers share one request.
function loadModels() {
  return (loading ??= call("models").then(fillLists).finally(() => (loading = undefined)));
}

// Fills the drop-down lists of models and countries from the reply of /models, and hides a list with no choice.
function fillLists(listing) {
  served = listing;
  const { models } = served;
  const countries = [...new Set(models.flatMap((model) => model.countries))].map(countryOption);
  countries.sort((a, b) => a.text.localeCompare(b.text));
  modelList.replaceChildren(...models.map(({ name, class_count }) => new Option(`${name} · ${class_count} signs`, name)));
  countryList.replaceChildren(...(models.some((model) => fits(model, "")) ? [new Option("Any country", "")] : []), ...countries);
  for (const list of [modelList, countryList]) list.closest("label").hidden = list.length < 2;
  choose();
}

function countryOption(code) {
  return new Option(/^[A-Z]{2}$/.test(code) ? COUNTRY_NAMES.of(code) : code, code);
}

// Tells whether a model can answer for a country. An empty `country` means any country, which a model of a single
// country cannot serve.
function fits({ countries }, country) {
  return country ? countries.includes(country) : countries.length !== 1;
}

// Returns the served models in order of preference: the user's pick, the page's default, the server's, then the rest.
function byPreference() {
  const named = [preference.model, PREFERRED_MODEL, served.default].map((name) => served.models.find((model) => model.name === name));
  return [...named.filter(Boolean), ...served.models];
}

// Selects the most preferred model and a country that it knows, and tells the listeners if the choice changed.
function choose() {
  const [model] = byPreference();
  const hasSeveralCountries = model.countries.length > 1;
  const country = hasSeveralCountries ? model.countries.find((each) => each === preference.country) : model.countries[0];
  const before = choice;
  choice = { model, country, query: { model: model.name, ...(hasSeveralCountries && country && { country }) } };
  [modelList.value, countryList.value] = [model.name, country ?? ""];
  if (before && isSameChoice(before, choice)) return;
  for (const listener of listeners) listener();
}

function isSameChoice(a, b) {
  return a.model.name === b.model.name && a.model.version === b.model.version && a.country === b.country;
}

// Stores what the user picked in a list, and applies it.
function pick(changes) {
  preference = { ...preference, ...changes };
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify(preference));
  } catch {}
  choose();
}

modelList.onchange = () => pick({ model: modelList.value });
countryList.onchange = () => {
  const country = countryList.value;
  pick({ country, model: byPreference().find((model) => fits(model, country)).name });
};
