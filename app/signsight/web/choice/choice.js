// The country, model and language with which the page asks the server. This module fills the drop-down lists of
// countries and models, and keeps them consistent: the model follows the country, unless the user picks one.

import { byId } from "../dom.js";
import { language, plural, t } from "../language/texts.js";
import { call } from "../server/api.js";
import { dotted } from "../wording.js";
import { countryName, guessedCountry } from "./countries.js";
import { languageLoaded, onLanguageChange } from "./languages.js";
import { prefer, preferences } from "./preferences.js";

// The HTTP statuses of a request for a model (404) or a country (422) that the server no longer has.
const NOT_SERVED_STATUSES = [404, 422];
// This value of the list of countries sends no country, so that the server takes it from each photo's position.
const FROM_GPS = "";

const [modelList, countryList] = [byId("model"), byId("country")];
const listeners = [];
let models; // The served models, the one that the page likes best first.
let countries; // The entries of /countries.
let guess; // The country to start with, until the user picks one. It may be undefined.
let loading;
let choice;

// Returns the chosen `model`, its `country` if there is one, and the `query` parameters that select them and the
// language. `knownCountry` is where a picture comes from. It replaces the page's guess, but not the user's pick.
export async function currentChoice(knownCountry) {
  if (!choice) await loadOffer();
  return choiceFor(preferences.country ?? (takes(models[0], knownCountry) ? knownCountry : guess));
}

// Returns the choice for files whose own GPS positions are to give the country, whichever one the list shows.
export async function choiceByGps() {
  if (!choice) await loadOffer();
  return choiceFor(FROM_GPS);
}

// Registers a function to be called whenever the chosen country, model or language changes.
export function onChoiceChange(listener) {
  listeners.push(listener);
}

// Calls a route that uses the chosen model. If the server no longer has that model or country, the lists are
// reloaded, and the listeners are told, before the error is thrown.
export async function callModel(route, options) {
  try {
    return await call(route, options);
  } catch (error) {
    if (NOT_SERVED_STATUSES.includes(error.status)) await loadOffer();
    throw error;
  }
}

// Returns the model that knows every country's signs, if the server has one.
export function worldwideModel() {
  return models.find(({ any_country }) => any_country);
}

// Picks the model with this name, or lets the model follow the country if the name is empty.
export function pickModel(name) {
  prefer({ model: name || undefined });
  choose();
}

// Fetches the server's models and countries, and fills the lists. Simultaneous callers share one request.
function loadOffer() {
  return (loading ??= fetchOffer().then(fillLists).finally(() => (loading = undefined)));
}

async function fetchOffer() {
  await languageLoaded;
  const [served, listed] = await Promise.all([call("models"), call("countries")]);
  const isDefault = ({ name }) => name === served.default;
  models = served.models.sort((a, b) => b.any_country - a.any_country || isDefault(b) - isDefault(a));
  countries = listed.countries;
  byId("keeps-nothing").hidden = models[0].capture;
  byId("keeps-crops").hidden = !models[0].capture;
  // A mere guess must not lead away from the best model.
  guess = guessedCountry(countries.map(({ country }) => country).filter((country) => takes(models[0], country)));
}

// Fills the lists of countries and models in the page's language, and hides a list that offers no choice.
function fillLists() {
  const named = countries.map(({ country }) => new Option(countryName(country), country));
  named.sort((a, b) => a.text.localeCompare(b.text, language));
  const gps = models.some((model) => takes(model, FROM_GPS)) ? [new Option(t("From the photo’s GPS"), FROM_GPS)] : [];
  countryList.replaceChildren(...gps, ...named);
  modelList.replaceChildren(new Option(t("Automatic"), ""), ...models.map(modelOption));
  countryList.closest("label").hidden = countryList.length < 2;
  modelList.closest("label").hidden = models.length < 2;
  choose();
}

function modelOption({ name, class_count }) {
  return new Option(dotted(name, plural("{count} sign", "{count} signs", class_count)), name);
}

// Tells whether a model can answer for a country. A model of a single country cannot follow a photo's position.
function takes(model, country) {
  if (country === FROM_GPS) return model.any_country || model.countries.length !== 1;
  const entry = countries.find((each) => each.country === country);
  return Boolean(entry) && (model.any_country || model.countries.includes(country) || entry.model === model.name);
}

function pickedModel() {
  return models.find(({ name }) => name === preferences.model);
}

// Returns the choice that comes closest to the `wanted` country. A model that lacks it answers for its only country,
// or else for none.
function choiceFor(wanted) {
  const model = pickedModel() ?? models.find((each) => takes(each, wanted)) ?? models[0];
  const onlyCountry = takes(model, FROM_GPS) ? undefined : model.countries[0];
  const country = wanted && takes(model, wanted) ? wanted : onlyCountry;
  const query = { model: model.name, ...(country !== onlyCountry && { country }), lang: language };
  return { model, country, query, isModelPicked: model === pickedModel() };
}

// Shows the current choice in the lists, and tells the listeners if it changed.
function choose() {
  const before = choice;
  choice = choiceFor(preferences.country ?? guess);
  countryList.value = choice.country ?? FROM_GPS;
  modelList.value = byId("picked-model").textContent = pickedModel()?.name ?? "";
  if (before && keyOf(before) === keyOf(choice)) return;
  for (const listener of listeners) listener();
}

// Returns a text that differs between two choices whenever their answers may differ.
export function keyOf({ model, query }) {
  return JSON.stringify([model.version, query]);
}

modelList.onchange = () => pickModel(modelList.value);
countryList.onchange = () => {
  const [country, model] = [countryList.value, pickedModel()];
  prefer({ country });
  pickModel(model && takes(model, country) && model.name);
};
onLanguageChange(() => models && fillLists());
