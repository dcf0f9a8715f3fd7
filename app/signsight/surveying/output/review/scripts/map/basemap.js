// The dialog that puts a background from the internet under the signs: a street map, or the reviewer's own
// tile or WMS address. Nothing is requested before a click on the button that names the server.

import { inEachLanguage, t } from "../language/choice.js";
import { byId, element, say } from "../widgets.js";
import { map } from "./map.js";

// The backgrounds on offer, with functions that give their texts. The last has no address, and takes the one that the reviewer types.
const PROVIDERS = [
  {
    name: () => t("Street map of Europe"),
    operator: () => t("Germany's Federal Agency for Cartography and Geodesy (BKG)"),
    address: "https://sgx.geodatenzentrum.de/wmts_topplus_open/tile/1.0.0/web/default/WEBMERCATOR/{z}/{y}/{x}.png",
    attribution: () => `TopPlusOpen © BKG ${new Date().getFullYear()}, dl-de/by-2-0`,
    maxNativeZoom: 18,
  },
  {
    name: () => "OpenStreetMap",
    operator: () => t("The OpenStreetMap Foundation"),
    address: "https://tile.openstreetmap.org/{z}/{x}/{y}.png",
    attribution: () => t("© {link} contributors", { link: '<a href="https://www.openstreetmap.org/copyright" target="_blank">OpenStreetMap</a>' }),
    maxNativeZoom: 19,
  },
  { name: () => t("Your own tile or WMS address, such as aerial pictures"), operator: () => t("Its operator"), maxNativeZoom: 19 },
];
// The placeholders that Leaflet fills in a tile address. It throws an error on any other.
const TILE_PLACEHOLDERS = ["{z}", "{x}", "{y}", "{-y}", "{s}", "{r}"];
// The WMS parameters that Leaflet sets for each tile, so that those of a pasted address are dropped.
const PER_TILE_WMS_PARAMETERS = ["request", "bbox", "width", "height", "crs", "srs"];

const [dialog, ownAddress, loadButton] = ["basemap", "basemap-address", "basemap-load"].map(byId);
let chosen = PROVIDERS[0];
let layer;
let credit = {}; // The attribution on the map: its `text`, and the function that has worded it.

const address = () => chosen.address ?? ownAddress.value.trim();
const isTileAddress = () => ["{z}", "{x}", "y}"].every((part) => address().includes(part));
const host = () => URL.parse(address().replace("{s}", "a"))?.host;

/** Say why the chosen address cannot be used, or return undefined if it can. */
function addressProblem() {
  const isUsable = /^https?:/i.test(address()) && host() && (isTileAddress() || /[?&]layers=./i.test(address()));
  if (!isUsable) return t("Give an address with {z}, {x} and {y} in it, or that of a WMS with LAYERS=.");
  const isFilled = (placeholder) =>
    isTileAddress() ? TILE_PLACEHOLDERS.includes(placeholder) : !JSON.stringify(wmsRequest()).includes(placeholder);
  const unknown = address().match(/\{[^{}]*\}/g)?.find((placeholder) => !isFilled(placeholder));
  return unknown && t("Replace {placeholder} in the address with its value, such as your own key.", { placeholder: unknown });
}

/** Update the dialog for the chosen address: which server will be asked, or what is wrong with the address. */
function describeChoice() {
  const problem = addressProblem();
  ownAddress.hidden = Boolean(chosen.address);
  loadButton.disabled = Boolean(problem);
  loadButton.textContent = problem ? t("Load") : t("Load from {host}", { host: host() });
  byId("basemap-who").textContent =
    problem ?? t("{operator} will see your IP address and which places you look at. Your signs and pictures are not sent.", { operator: chosen.operator() });
}

/** Split the chosen WMS address into its endpoint and the parameters that are the same for every tile. */
function wmsRequest() {
  const given = [...new URL(address()).searchParams].map(([key, value]) => [key.toLowerCase(), value]);
  const parameters = Object.fromEntries(given.filter(([key]) => !PER_TILE_WMS_PARAMETERS.includes(key)));
  return { endpoint: address().split("?")[0], parameters };
}

function chosenLayer() {
  const maxZoom = map.getMaxZoom();
  if (isTileAddress()) return L.tileLayer(address(), { maxNativeZoom: chosen.maxNativeZoom, maxZoom });
  const { endpoint, parameters } = wmsRequest();
  return L.tileLayer.wms(endpoint, { ...parameters, maxZoom });
}

/** Credit the background with the text that `word` returns, in place of the last one. With no function, nobody is credited. */
function showAttribution(word) {
  map.attributionControl.removeAttribution(credit.text);
  credit = { word, text: word?.() };
  map.attributionControl.addAttribution(credit.text);
}

loadButton.onclick = () => {
  const server = { host: host() };
  const sayFailure = () => say(t("{host} did not send the map. Check the connection, or choose another background.", server));
  layer?.remove();
  layer = chosenLayer().once("tileerror", sayFailure).addTo(map);
  showAttribution(chosen.attribution);
};
byId("basemap-none").onclick = () => {
  layer?.remove();
  showAttribution(undefined);
};
byId("basemap-open").onclick = () => dialog.showModal();
Object.assign(ownAddress, { placeholder: "https://example.org/{z}/{x}/{y}.png", oninput: describeChoice });
inEachLanguage(() => {
  const labels = PROVIDERS.map((provider) => {
    const onchange = () => {
      chosen = provider;
      describeChoice();
    };
    const radio = element("input", { type: "radio", name: "provider", checked: provider === chosen, onchange });
    return element("label", {}, radio, provider.name());
  });
  byId("basemap-providers").replaceChildren(...labels);
  describeChoice();
  showAttribution(credit.word);
});
