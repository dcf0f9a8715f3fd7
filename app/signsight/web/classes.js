// The searchable list of what the model knows.

import { call } from "./api.js";
import { element } from "./dom.js";

const list = document.getElementById("class-list");
const search = document.getElementById("search");
const message = document.getElementById("class-message");

export async function showClasses() {
  try {
    const [{ classes }, model] = await Promise.all([call("classes"), call("model")]);
    list.replaceChildren(...classes.map(entry));
    document.getElementById("class-count").textContent = `(${classes.length})`;
    document.getElementById("model").textContent = `Model ${model.name} ${model.version}, on ${model.provider.toUpperCase()}.`;
    search.addEventListener("input", filter);
  } catch (error) {
    message.textContent = error.message;
  }
}

function entry({ class_id, name, name_de, stvo_code, category }) {
  const details = [name_de, stvo_code && `StVO ${stvo_code}`, category].filter(Boolean).join(" · ");
  return element("li", {}, element("b", {}, `${class_id} `), element("span", {}, `${name} `), element("span", { className: "hint" }, details));
}

function filter() {
  const words = plain(search.value).split(/\s+/);
  for (const item of list.children) item.hidden = !words.every((word) => plain(item.textContent).includes(word));
  message.textContent = list.querySelector("li:not([hidden])") ? "" : "No known sign matches.";
}

function plain(text) {
  return text.normalize("NFD").replace(/\p{Mark}/gu, "").toLowerCase().replaceAll("ß", "ss");
}
