// The dialog that asks the reviewer to choose a class or another sign from a searchable list.

import { onLanguageChange, t } from "../language/choice.js";
import { classSearch } from "../language/names.js";
import { classes } from "../state/survey.js";
import { byId, classOption, element, option, picture } from "../widgets.js";

const [dialog, search, options] = ["picker", "picker-search", "picker-options"].map(byId);
const PLATE_OF_NO_CLASS = {}; // The choice for a supplementary plate that is known only by its words.
const buttons = new Map(); // By choice.
onLanguageChange(() => buttons.clear());

/**
 * Ask a question, and resolve to the chosen item, or to undefined if the reviewer cancels.
 * `find` lists the items that fit the typed words, and `buttonOf` builds the button for one.
 */
export function ask(question, find, buttonOf) {
  return new Promise((resolve) => {
    const answer = (chosen) => {
      dialog.close();
      resolve(chosen);
    };
    search.oninput = () => {
      const found = find(search.value.trim()).map((each) => Object.assign(buttonOf(each), { onclick: () => answer(each) }));
      options.replaceChildren(...(found.length ? found : [element("p", {}, t("Nothing found. Try other words, or a code."))]));
      options.scrollTop = 0;
    };
    byId("picker-question").textContent = question;
    search.value = "";
    search.oninput();
    dialog.oncancel = byId("picker-cancel").onclick = () => answer();
    dialog.showModal();
  });
}

/** Ask for one of a country's classes. `kind` is "sign" or "plate". A `suggested` class leads the list until words are typed. */
export function askForClass(country, kind, suggested) {
  const [known, isPlate] = [(country ?? "") in classes ? (country ?? "") : Object.keys(classes)[0], kind === "plate"];
  const offered = classes[known].filter((choice) => choice.is_plate === isPlate);
  const find = classSearch(offered.sort((a, b) => (b === suggested) - (a === suggested)), known);
  const question = isPlate ? t("Which plate is it?") : t("Which sign is it?");
  return ask(question, (words) => [...find(words), ...(isPlate ? [PLATE_OF_NO_CLASS] : [])], (choice) => classButton(choice, known));
}

/** Return the button for a class. Buttons are cached, or hundreds of images would be decoded for each letter typed. */
function classButton(choice, country) {
  if (choice === PLATE_OF_NO_CLASS) return option(picture(), t("Another plate"), t("Type its words afterwards"));
  if (!buttons.has(choice)) buttons.set(choice, classOption(choice, country));
  return buttons.get(choice);
}

// The arrow keys move between the search field and the options. Enter in the search field takes the first option.
dialog.addEventListener("keydown", (event) => {
  const stops = [search, ...options.querySelectorAll("button")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) stops[stops.indexOf(document.activeElement) + step]?.focus();
  else if (event.key === "Enter" && event.target === search) stops[1]?.click();
  else return;
  event.preventDefault();
});
