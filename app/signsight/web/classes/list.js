// The searchable list of the sign classes that the chosen model knows, grouped by category.

import { byId, element, failure, fromTemplate } from "../dom.js";
import { searchIn } from "../search.js";
import { callModel, currentChoice } from "../server/choice.js";
import { code, count, dotted, germanName } from "../wording.js";
import { classPicture } from "./picture.js";

// The heading of each category, in the order in which the list shows them.
const CATEGORY_TITLES = new Map([
  ["danger", "Danger"],
  ["priority", "Priority"],
  ["prohibitory", "Limits and bans"],
  ["mandatory", "Mandatory"],
  ["parking", "Stopping and parking"],
  ["end of restriction", "End of a restriction"],
  ["information", "Information"],
  ["board", "Direction boards"],
  ["device", "Markers and barriers"],
  ["plate", "Supplementary plates"],
]);

const [list, search] = [byId("class-list"), byId("search")];
let loading;

// Fetches and lists the classes of the chosen model and country. A newer call cancels an older one.
export async function showClasses() {
  loading?.abort();
  const { signal } = (loading = new AbortController());
  try {
    const choice = await currentChoice();
    const { model, query } = choice;
    const { classes } = await callModel("classes", { query, signal });
    byId("class-count").textContent = `(${classes.length})`;
    byId("about").textContent = `Model ${model.name} ${model.version}, on ${model.provider.toUpperCase()}.`;
    showList(classes.sort((a, b) => categoryOrder(a) - categoryOrder(b)), choice);
  } catch (error) {
    if (!signal.aborted) list.replaceChildren(failure(error.message, showClasses));
  }
}

// Lists the classes, and filters them as the user types in the search box.
function showList(classes, choice) {
  const rows = new Map(classes.map((sign) => [sign, row(sign, choice)]));
  const find = searchIn(classes);
  search.oninput = () => {
    const found = find(search.value);
    const groups = [...Map.groupBy(found, ({ category }) => category)];
    list.replaceChildren(...groups.map(([category, signs]) => group(category, signs.map((sign) => rows.get(sign)))));
    byId("class-message").textContent = search.value && `${count(found.length, "sign")} found`;
  };
  search.oninput();
}

// Returns the position of a class's category in the list. Unknown categories come last.
function categoryOrder({ category }) {
  return CATEGORY_TITLES.has(category) ? [...CATEGORY_TITLES.keys()].indexOf(category) : CATEGORY_TITLES.size;
}

// Returns the section of the list for one category.
function group(category, rows) {
  const title = category ? element("h3", {}, CATEGORY_TITLES.get(category) ?? category) : "";
  return element("section", {}, title, element("ul", {}, ...rows));
}

// Returns the list item for one class, with its picture, names and code.
function row(sign, choice) {
  const node = fromTemplate("class");
  node.prepend(classPicture(choice, sign));
  node.querySelector(".name").textContent = sign.name;
  node.querySelector(".german").textContent = germanName(sign, choice);
  node.querySelector(".code").textContent = dotted(sign.code && code(sign, choice), `class ${sign.class_id}`);
  return node;
}
