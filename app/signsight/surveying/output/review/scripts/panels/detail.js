// All about the selected sign, and the buttons that decide on it.

import { compassPoint, hasPlace, placeOf, wholeDegrees } from "../earth.js";
import { hasMap } from "../map/map.js";
import { atRoadworks, correct } from "../state/actions.js";
import { ruleFor } from "../state/attributes.js";
import { onChange, review } from "../state/review.js";
import { badgesOf, byId } from "../widgets.js";
import { count, dotted, title } from "../wording.js";
import * as commands from "./commands.js";
import { showFaces } from "./faces.js";
import { showPanel } from "./list.js";
import { showViews } from "./views.js";

const TYPED_PLACE = /^\s*(-?\d+(?:\.\d+)?)[\s,;]+(-?\d+(?:\.\d+)?)\s*$/;

function show() {
  const sign = review.selected;
  byId("sign").hidden = !sign;
  byId("no-sign").hidden = Boolean(sign);
  if (!sign) return;
  const isMissing = sign.change === "missing";
  const isRenamed = sign.surveyed && title(sign.surveyed) !== title(sign);
  fill({
    title: title(sign),
    facts: facts(sign),
    reason: sign.reason && `Check: ${sign.reason}${isMissing ? ". Look at the moment below." : ""}`,
    was: dotted(sign.was && `Before: ${sign.was}`, isRenamed && `Surveyed as: ${title(sign.surveyed)}`),
    rule: sign.plates.length > 0 && ruleFor(sign).description,
    "traffic-sign": sign.traffic_sign && `traffic_sign=${sign.traffic_sign}`,
    "osm-tags": Object.entries(sign.osm_tags ?? {}).map((tag) => tag.join("=")).join("\n"),
    incomplete: !sign.complete && "Something is not read yet, so there are no tags for the road.",
    facing: sign.direction != null && compassPoint(sign.direction),
    proposal: !sign.temporary && atRoadworks()(sign) && "Proposed: it is on a pole with a roadworks sign.",
    "confirm-label": isMissing ? "Still there" : "Right, next",
    "reject-label": isMissing ? "Gone" : "Reject",
  });
  byId("badges").replaceChildren(...badgesOf(sign));
  byId("place").value = hasPlace(sign) ? `${sign.latitude}, ${sign.longitude}` : "";
  byId("place").setCustomValidity("");
  byId("direction").value = sign.direction ?? "";
  byId("temporary").checked = sign.temporary;
  showViews(sign);
  showFaces(sign);
}

function fill(texts) {
  for (const [id, text] of Object.entries(texts)) byId(id).textContent = text || "";
}

function facts({ id, confidence, views, uncertainty_m, osm_id }) {
  const sure = confidence != null && `${Math.round(confidence * 100)}% sure`;
  const error = uncertainty_m && `±${uncertainty_m}\u00a0m`;
  return dotted(`No. ${id}`, sure, views && count(views, "view"), error, osm_id && "in OpenStreetMap");
}

byId("place").onchange = ({ target }) => {
  const [, lat, lng] = (TYPED_PLACE.exec(target.value) ?? []).map(Number);
  const isPlace = Math.abs(lat) <= 90 && Math.abs(lng) <= 180;
  target.setCustomValidity(isPlace ? "" : "Give latitude and longitude in degrees, such as 51.0502, 10.2503.");
  if (target.reportValidity()) correct(review.selected.id, placeOf({ lat, lng }));
};
byId("direction").onchange = ({ target }) => {
  if (target.reportValidity()) correct(review.selected.id, { direction: target.value ? wholeDegrees(target.value) : null });
};
const BUTTONS = {
  confirm: commands.confirmAndGoOn,
  reject: commands.rejectAndGoOn,
  temporary: commands.toggleTemporary,
  "add-plate": commands.addPlate,
  move: commands.move,
  merge: commands.merge,
  previous: () => commands.step(-1),
  next: () => commands.step(1),
  back: () => showPanel("list"),
};
for (const [id, command] of Object.entries(BUTTONS)) byId(id).onclick = () => command(review.selected);
byId("move").hidden = !hasMap;

let shownId;
onChange(() => {
  show();
  if (review.selected?.id === shownId) return;
  // The page opens on the list, and a sign that the reader chose anywhere brings its details up.
  const isChosen = shownId !== undefined && review.selected && !document.activeElement.closest("#list");
  if (isChosen) showPanel("detail");
  byId("about").scrollTop = 0;
  shownId = review.selected?.id;
});
