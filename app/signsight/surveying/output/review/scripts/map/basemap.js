// The dialog that puts a background from the internet under the signs: a street map, or the reviewer's own
// tile or WMS address. Nothing is requested before a click on the button that names the server.

import { byId, element, say } from "../widgets.js";
import { map } from "./map.js";

// The backgrounds on offer. The last has no address, and takes the one that the reviewer types.
const PROVIDERS = [
  {
    name: "Street map of Europe",
    operator: "Germany's Federal Agency for Cartography and Geodesy (BKG)",
    address: "https://sgx.geodatenzentrum.de/wmts_topplus_open/tile/1.0.0/web/default/WEBMERCATOR/{z}/{y}/{x}.png",
    attribution: `TopPlusOpen © BKG ${new Date().getFullYear()}, dl-de/by-2-0`,
    maxNativeZoom: 18,
  },
  {
    name: "OpenStreetMap",
    operator: "The OpenStreetMap Foundation",
    address: "https://tile.openstreetmap.org/{z}/{x}/{y}.png",
    attribution: '© <a href="https://www.openstreetmap.org/copyright" target="_blank">OpenStreetMap</a> contributors',
    maxNativeZoom: 19,
  },
  { name: "Your own tile or WMS address, such as aerial pictures", operator: "Its operator", maxNativeZoom: 19 },
];
// The placeholders that Leaflet fills in a tile address. It throws an error on any other.
const TILE_PLACEHOLDERS = ["{z}", "{x}", "{y}", "{-y}", "{s}", "{r}"];
// The WMS parameters that Leaflet sets for each tile, so that those of a pasted address are dropped.
const PER_TILE_WMS_PARAMETERS = ["request", "bbox", "width", "height", "crs", "srs"];

const [dialog, ownAddress, loadButton] = ["basemap", "basemap-address", "basemap-load"].map(byId);
let chosen = PROVIDERS[0];
let layer;

const address = () => chosen.address ?? ownAddress.value.trim();
const isTileAddress = () => ["{z}", "{x}", "y}"].every((part) => address().includes(part));
const host = () => URL.parse(address().replace("{s}", "a"))?.host;

/** Say why the chosen address cannot be used, or return undefined if it can. */
function addressProblem() {
  const isUsable = /^https?:/i.test(address()) && host() && (isTileAddress() || /[?&]layers=./i.test(address()));
  if (!isUsable) return "Give an address with {z}, {x} and {y} in it, or that of a WMS with LAYERS=.";
  const isFilled = (placeholder) =>
    isTileAddress() ? TILE_PLACEHOLDERS.includes(placeholder) : !JSON.stringify(wmsRequest()).includes(placeholder);
  const unknown = address().match(/\{[^{}]*\}/g)?.find((placeholder) => !isFilled(placeholder));
  return unknown && `Replace ${unknown} in the address with its value, such as your own key.`;
}

/** Update the dialog for the chosen address: which server will be asked, or what is wrong with the address. */
function describeChoice() {
  const problem = addressProblem();
  ownAddress.hidden = Boolean(chosen.address);
  loadButton.disabled = Boolean(problem);
  loadButton.textContent = problem ? "Load" : `Load from ${host()}`;
  byId("basemap-who").textContent =
    problem ?? `${chosen.operator} will see your IP address and which places you look at. Your signs and pictures are not sent.`;
}

/** Split the chosen WMS address into its endpoint and the parameters that are the same for every tile. */
function wmsRequest() {
  const given = [...new URL(address()).searchParams].map(([key, value]) => [key.toLowerCase(), value]);
  const parameters = Object.fromEntries(given.filter(([key]) => !PER_TILE_WMS_PARAMETERS.includes(key)));
  return { endpoint: address().split("?")[0], parameters };
}

function chosenLayer() {
  const maxZoom = map.getMaxZoom();
  if (isTileAddress()) return L.tileLayer(address(), { attribution: chosen.attribution, maxNativeZoom: chosen.maxNativeZoom, maxZoom });
  const { endpoint, parameters } = wmsRequest();
  return L.tileLayer.wms(endpoint, { ...parameters, maxZoom });
}

loadButton.onclick = () => {
  const failure = `${host()} did not send the map. Check the connection, or choose another background.`;
  layer?.remove();
  layer = chosenLayer().once("tileerror", () => say(failure)).addTo(map);
};
byId("basemap-none").onclick = () => layer?.remove();
byId("basemap-open").onclick = () => dialog.showModal();
byId("basemap-providers").append(
  ...PROVIDERS.map((provider) => {
    const onchange = () => {
      chosen = provider;
      describeChoice();
    };
    const radio = element("input", { type: "radio", name: "provider", checked: provider === chosen, onchange });
    return element("label", {}, radio, provider.name);
  }),
);
ownAddress.oninput = describeChoice;
describeChoice();
