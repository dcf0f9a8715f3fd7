// Lists what a survey found along a drive: the stretches with their speed limits, and each sign once.

import { knownClasses } from "../classes/known.js";
import { classPicture } from "../classes/picture.js";
import { byId, element, fromTemplate } from "../dom.js";
import { basisOf, conditionInWords } from "../language/limits.js";
import { language, plural, t } from "../language/texts.js";
import { code, dotted, withReading } from "../wording.js";

// Shows a `survey` in the page's language. `choice` is the model and language that gave it, and `names` its clips.
export function showFindings({ survey: { features, limits, notes }, choice, names }) {
  const start = limits[0]?.start;
  const signs = features.map(({ properties }) => properties).sort((a, b) => secondsOf(a, start) - secondsOf(b, start));
  byId("drive-result").hidden = false;
  byId("drive-count").textContent = dotted(names, plural("{count} sign", "{count} signs", signs.length));
  byId("drive-no-limits").hidden = limits.length > 0;
  byId("drive-limits").replaceChildren(...limits.map((stretch) => stretchRow(stretch, start)));
  byId("drive-signs").replaceChildren(...signs.map((sign) => signRow(sign, start, choice)));
  byId("drive-notes").replaceChildren(...notes.map((note) => element("li", {}, note)));
  byId("drive-notes").parentNode.hidden = notes.length === 0;
}

// Returns the list item for a stretch: when it was driven, its limit, the reason for that, and its conditions.
function stretchRow(stretch, start) {
  const { maxspeed, unit, conditions } = stretch;
  const row = fromTemplate("drive-row");
  const span = [stretch.start, stretch.end].map((time) => clock(secondsBetween(start, time))).join("–");
  row.prepend(element("span", { className: maxspeed === null ? "limit unknown" : "limit", ariaHidden: true }, maxspeed ?? "?"));
  row.querySelector(".name").textContent = maxspeed === null ? t("Not known") : `${maxspeed} ${unit}`;
  row.querySelector(".extras").textContent = conditions.map(conditionInWords).join("; ");
  row.querySelector(".hint").textContent = dotted(span, basisOf(stretch));
  return row;
}

// Returns the list item for a sign. Its drawing follows once the country's classes have loaded, as do the names in the
// page's language if that has changed since the survey.
function signRow(sign, start, choice) {
  const row = fromTemplate("drive-row");
  const showNames = (nameOf) => {
    row.querySelector(".name").textContent = withReading(nameOf(sign) ?? t("Unknown sign"), sign);
    const plates = (sign.plates ?? []).map((plate) => withReading(nameOf(plate) ?? t("Unknown sign"), plate));
    row.querySelector(".extras").textContent = plates.join("; ");
  };
  showNames(({ name }) => name);
  const doubt = sign.needs_review && t("needs a check");
  row.querySelector(".hint").textContent = dotted(clock(secondsOf(sign, start)), code(sign, sign.country), doubt);
  row.classList.toggle("doubtful", Boolean(doubt));
  const query = { model: choice.model.name, ...(sign.country && { country: sign.country }), lang: language };
  knownClasses({ model: choice.model, query }).then((classes) => {
    const classOf = ({ class_id }) => classes.find((each) => each.class_id === class_id) ?? {};
    row.prepend(classPicture(choice, classOf(sign)));
    // A sign that was read in mph keeps its name, since its class may be named in km/h.
    if (query.lang !== choice.query.lang) showNames((face) => (face.unit !== "mph" && classOf(face).name) || face.name);
  }, () => {}); // The row is whole without a drawing, so a failure to fetch it is not shown.
  return row;
}

// Returns the seconds from the drive's `start` to a sign's best view. A video with no date has no start.
function secondsOf({ time, video_seconds }, start) {
  return start ? secondsBetween(start, time) : (video_seconds ?? 0);
}

function secondsBetween(from, to) {
  return (Date.parse(to) - Date.parse(from)) / 1000;
}

// Writes seconds as a video player does, such as "2:05".
function clock(seconds) {
  const whole = Math.round(seconds);
  return `${Math.floor(whole / 60)}:${`${whole % 60}`.padStart(2, "0")}`;
}
