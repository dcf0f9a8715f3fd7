// The dialog that lists the detections which the survey left out as not recognized. Most are false positives.
// A reviewer who sees a real sign among them chooses its class, and it is added where the survey placed it.

import { inEachLanguage, plural, t } from "../language/choice.js";
import { nameOf } from "../language/names.js";
import { dotted, percent } from "../language/wording.js";
import { addUnrecognized } from "../state/actions.js";
import { review, select } from "../state/review.js";
import { choiceOf, unrecognized, unrecognizedCount } from "../state/survey.js";
import { byId, element } from "../widgets.js";
import { askForClass } from "./picker.js";
import { sourceLink } from "./source.js";

const dialog = byId("unrecognized");

/** Build the card for one detection: its crop, the model's best guess, and a button to add it or to show it once added. */
function cardOf(detection) {
  const addedSign = review.signs.get(review.ids.get(detection.key));
  const button = element("button", { type: "button" }, addedSign ? t("Added as No. {id}", { id: `${addedSign.id}` }) : t("Add…"));
  button.onclick = async () => {
    const choice = !addedSign && (await askForClass(detection.country, "sign", choiceOf(detection, detection.country)));
    if (!addedSign && !choice) return;
    dialog.close();
    if (addedSign) select(addedSign.id);
    else addUnrecognized(choice, detection);
    byId("signs").focus();
  };
  const crop = element("img", { alt: "", loading: "lazy", src: detection.picture });
  const guess = dotted(
    t("Perhaps {name}", { name: nameOf(detection, detection.country) }),
    percent(detection.confidence ?? 0),
    plural("{count} view", "{count} views", detection.views),
  );
  return element("figure", {}, sourceLink(detection.best_views[0], crop), element("figcaption", {}, guess), button);
}

Object.assign(byId("unrecognized-open"), {
  hidden: unrecognized.length === 0,
  onclick: () => {
    byId("unrecognized-cards").replaceChildren(...unrecognized.map(cardOf));
    dialog.showModal();
  },
});
inEachLanguage(() => {
  byId("unrecognized-open").textContent = plural("{count} not recognized", "{count} not recognized", unrecognizedCount);
  byId("unrecognized-cut").textContent =
    unrecognizedCount > unrecognized.length ? t("Only the likeliest {count} are shown.", { count: unrecognized.length }) : "";
});
