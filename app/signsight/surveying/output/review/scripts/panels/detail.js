// The panel that shows the selected sign, with the fields for its place and the buttons that decide on it.

import { hasPlace } from "../earth.js";
import { onLanguageChange, plural, t } from "../language/choice.js";
import { ruleInWords, translatedLabel } from "../language/names.js";
import { reasonsOf } from "../language/reasons.js";
import { compassPoint, dotted, figure, percent, signNumber, title } from "../language/wording.js";
import { hasMap, metresFromDrive } from "../map/map.js";
import { parseDirection, parsePlace } from "../parsing/places.js";
import { TypingError } from "../parsing/typed.js";
import { atRoadworks, correct } from "../state/actions.js";
import { onChange, review } from "../state/review.js";
import { badgesOf, byId, say } from "../widgets.js";
import * as commands from "./commands.js";
import { discardDrafts, editable, recordDrafts, showValue } from "./drafts.js";
import { showFaces } from "./faces.js";
import { showPanel } from "./list.js";
import { showViews } from "./views.js";

const MAX_METRES_FROM_DRIVE = 1000; // A typed place further than this from the route and all signs is likely a slip.

function showSelected() {
  const sign = review.selected;
  byId("sign").hidden = !sign;
  byId("no-sign").hidden = Boolean(sign);
  if (!sign) return;
  const isMissing = sign.change === "missing";
  const surveyedTitle = title(sign.surveyed ?? sign, sign.country);
  const reasons = reasonsOf(sign);
  const confirmLabel = isMissing ? t("Still there") : t("Right, next");
  setTexts({
    title: title(sign),
    facts: factsOf(sign),
    reason: reasons && (isMissing ? t("Check: {reasons}. Look at the moment below.", { reasons }) : t("Check: {reasons}", { reasons })),
    was: dotted(
      sign.was && t("Before: {label}", { label: translatedLabel(sign.was, sign.country) }),
      surveyedTitle !== title(sign) && t("Surveyed as: {label}", { label: surveyedTitle }),
    ),
    "stays-rejected": sign.review === "rejected" && t("Only “{button}” brings this sign back.", { button: confirmLabel }),
    rule: sign.plates.length > 0 && ruleInWords(sign),
    "traffic-sign": sign.traffic_sign && `traffic_sign=${sign.traffic_sign}`,
    "osm-tags": Object.entries(sign.osm_tags ?? {}).map((tag) => tag.join("=")).join("\n"),
    incomplete: !sign.complete && t("Something is not read or not understood, so there are no tags for the road."),
    facing: sign.direction == null ? t("Direction") : t("Faces {direction}", { direction: compassPoint(sign.direction) }),
    proposal: !sign.temporary && atRoadworks()(sign) && t("Proposed: it is on a pole with a roadworks sign."),
    "confirm-label": confirmLabel,
    "reject-label": isMissing ? t("Gone") : t("Reject"),
  });
  byId("badges").replaceChildren(...badgesOf(sign));
  showValue(byId("place"), hasPlace(sign) ? `${sign.latitude}, ${sign.longitude}` : "");
  showValue(byId("direction"), sign.direction);
  byId("temporary").checked = sign.temporary;
  showViews(sign);
  showFaces(sign);
}

/** Set the text of each element that `texts` names by its id. A false value empties the element. */
function setTexts(texts) {
  for (const [id, text] of Object.entries(texts)) byId(id).textContent = text || "";
}

/** Write the line under a sign's title: its number, confidence, count of views and uncertainty. */
function factsOf({ id, confidence, views, uncertainty_m, osm_id }) {
  const sure = confidence != null && t("{percent} sure", { percent: percent(confidence) });
  const uncertainty = uncertainty_m && `±${figure(uncertainty_m)}\u00a0m`;
  return dotted(signNumber(id), sure, views && plural("{count} view", "{count} views", views), uncertainty, osm_id && t("in OpenStreetMap"));
}

/** Move the selected sign to typed coordinates. Swapped ones are refused, and other distant ones are pointed out. */
function recordPlace(text) {
  const place = parsePlace(text);
  const metres = metresFromDrive(place);
  const isFar = hasMap && metres > MAX_METRES_FROM_DRIVE;
  const swapped = { latitude: place.longitude, longitude: place.latitude };
  if (isFar && metresFromDrive(swapped) <= MAX_METRES_FROM_DRIVE) {
    throw new TypingError(t("Latitude and longitude seem to be swapped: {place} is on the drive.", { place: `${swapped.latitude}, ${swapped.longitude}` }));
  }
  correct(review.selected.id, { place });
  const facts = { id: `${review.selected.id}`, km: Math.round(metres / 1000) };
  if (isFar) say(t("No. {id} is now {km} km from the drive. If that is a slip, press Undo.", facts));
}

editable(byId("place"), recordPlace);
editable(byId("direction"), (text) => correct(review.selected.id, { direction: parseDirection(text) }));

// The command for each button, by its element's id. A command gets the selected sign.
const BUTTON_COMMANDS = {
  temporary: commands.toggleTemporary,
  "add-plate": commands.addPlate,
  move: commands.move,
  merge: commands.merge,
  previous: () => commands.step(-1),
  next: () => commands.step(1),
  back: () => showPanel("list"),
};
for (const [id, command] of Object.entries(BUTTON_COMMANDS)) byId(id).onclick = () => command(review.selected);

// The second click of a double click, or a key that is held down, would decide on the next sign unseen.
for (const [id, command] of [["confirm", commands.confirmAndGoOn], ["reject", commands.rejectAndGoOn]]) {
  byId(id).onclick = ({ detail: clickCount }) => void (clickCount > 1 || command(review.selected));
  byId(id).onkeydown = (event) => void (event.repeat && event.key === "Enter" && event.preventDefault());
}
byId("move").hidden = !hasMap;

let shownId;
onChange(() => {
  const isAnotherSign = review.selected?.id !== shownId;
  if (isAnotherSign) discardDrafts();
  showSelected();
  if (!isAnotherSign) return;
  // On a phone the page opens on the list. A sign that is then chosen outside the list brings up its details.
  const isChosen = shownId !== undefined && review.selected && !document.activeElement.closest("#list");
  if (isChosen) showPanel("detail");
  byId("about").scrollTop = 0;
  shownId = review.selected?.id;
});
// This runs after the redraw. A refused text is then explained in the new language, or understood in it.
onLanguageChange(recordDrafts);
