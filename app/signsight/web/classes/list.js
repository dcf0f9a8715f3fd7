// The searchable list of the sign classes that are known for the chosen country, grouped by category.

import { currentChoice } from "../choice/choice.js";
import { byId, element, failure, fromTemplate } from "../dom.js";
import { plural, t } from "../language/texts.js";
import { searchIn } from "../search.js";
import { code, dotted } from "../wording.js";
import { knownClasses, localClasses, showLocalName } from "./known.js";
import { classPicture } from "./picture.js";

const [list, search] = [byId("class-list"), byId("search")];
let loading;

// Fetches and lists the classes of the current choice. A newer call cancels an older one.
export async function showClasses() {
  loading?.abort();
  const { signal } = (loading = new AbortController());
  try {
    const choice = await currentChoice();
    const [classes, local] = await Promise.all([knownClasses(choice), localClasses(choice, choice.country)]);
    signal.throwIfAborted();
    const { name, version, provider } = choice.model;
    byId("class-count").textContent = `(${classes.length})`;
    byId("about").textContent = t("Model {name} {version}, on {provider}.", { name, version, provider: provider.toUpperCase() });
    showList(classes.map((sign) => withLocalWords(sign, local)), choice, local);
  } catch (error) {
    if (!signal.aborted) list.replaceChildren(failure(error.message, showClasses));
  }
}

// Returns a class with its name and keywords in the country's own language added, so that the search finds those too.
function withLocalWords(sign, local) {
  const { name, keywords = [] } = local.classes.get(sign.class_id) ?? {};
  return { ...sign, local_name: name, keywords: [...(sign.keywords ?? []), ...keywords] };
}

// Returns the heading of each category, in the order in which the list shows them.
function categoryTitles() {
  return new Map([
    ["danger", t("Danger")],
    ["priority", t("Priority")],
    ["prohibitory", t("Limits and bans")],
    ["mandatory", t("Mandatory")],
    ["parking", t("Stopping and parking")],
    ["end of restriction", t("End of a restriction")],
    ["information", t("Information")],
    ["board", t("Direction boards")],
    ["device", t("Markers and barriers")],
    ["plate", t("Supplementary plates")],
  ]);
}

// Lists the classes, and filters them as the user types in the search box. Unknown categories come last.
function showList(classes, choice, local) {
  const titles = categoryTitles();
  const position = ({ category }) => (titles.has(category) ? [...titles.keys()].indexOf(category) : titles.size);
  const rows = new Map(classes.map((sign) => [sign, row(sign, choice, local)]));
  const find = searchIn(classes.sort((a, b) => position(a) - position(b)));
  search.oninput = () => {
    const found = find(search.value);
    const groups = [...Map.groupBy(found, ({ category }) => titles.get(category) ?? category)];
    list.replaceChildren(...groups.map(([title, signs]) => group(title, signs.map((sign) => rows.get(sign)))));
    byId("class-message").textContent = search.value && plural("{count} sign found", "{count} signs found", found.length);
  };
  search.oninput();
}

// Returns the section of the list for one category.
function group(title, rows) {
  return element("section", {}, title ? element("h3", {}, title) : "", element("ul", {}, ...rows));
}

// Returns the list item for one class, with its drawing, names, description and code.
function row(sign, choice, local) {
  const node = fromTemplate("class");
  node.prepend(classPicture(choice, sign));
  node.querySelector(".name").textContent = sign.name;
  showLocalName(node.querySelector(".local-name"), sign, local);
  node.querySelector(".description").textContent = sign.description ?? "";
  node.querySelector(".code").textContent = dotted(code(sign, choice.country), t("class {id}", { id: `${sign.class_id}` }));
  return node;
}
