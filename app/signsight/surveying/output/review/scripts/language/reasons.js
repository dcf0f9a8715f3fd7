// Word the reasons that the survey gives: why a sign needs a review, and why a stretch has its speed limit or none.
// The former are fixed English phrases, joined by "; ". The latter are codes.

import { t } from "./choice.js";
import { translatedLabel } from "./names.js";

// Matches the one reason that has a variable part: the label of what stands in a reviewed sign's place.
const NOW_SEEN_AS = /^now seen as (.+)/s;
// Matches a conditional value in OpenStreetMap's syntax. The groups are the value and its terms, without their brackets.
const CONDITIONAL = /^(.*?) @ \(?(.*?)\)?$/s;

/** Write a sign's reasons for review in the page's language. A reason that the page does not know stays as it is. */
export function reasonsOf({ reason, country }) {
  const phrases = new Map(Object.entries(fixedReasons()));
  const translated = (each) => {
    const label = NOW_SEEN_AS.exec(each)?.[1];
    return label ? t("now seen as {label}", { label: translatedLabel(label, country) }) : (phrases.get(each) ?? each);
  };
  return reason?.split("; ").map(translated).join("; ");
}

const fixedReasons = () => ({
  "unsure class": t("unsure class"),
  "figure not read": t("figure not read"),
  "plate not read": t("plate not read"),
  "single view": t("single view"),
  "poor place": t("poor place"),
  "at the camera's place": t("at the camera's place"),
  "no GPS at that time": t("no GPS at that time"),
  "nothing confirms the camera's clock": t("nothing confirms the camera's clock"),
  "the video does not match the GPS track": t("the video does not match the GPS track"),
  "in the lane, so perhaps on a vehicle": t("in the lane, so perhaps on a vehicle"),
  "on a panel": t("on a panel"),
  "unusual size": t("unusual size"),
  "near the ground": t("near the ground"),
  "it does not seem to stand still": t("it does not seem to stand still"),
  "not seen this time": t("not seen this time"),
  "a plate was not seen this time": t("a plate was not seen this time"),
  "a further plate was seen": t("a further plate was seen"),
});

/** Say what a stretch's speed limit follows from, or why it is not known. */
export function basisOf({ basis }) {
  return {
    sign: t("Set by a sign"),
    zone: t("Set by a zone"),
    town: t("The usual limit in a town"),
    rural: t("The usual limit outside towns"),
    motorway: t("The usual limit on a motorway"),
    motor_road: t("The usual limit on a road for motor vehicles"),
    vehicle: t("The highest speed that this vehicle may go"),
    no_sign_yet: t("Before the first sign"),
    no_default: t("A limit has ended, and no usual one is known"),
    unknown_law: t("The usual limits of this country are not known"),
    turn: t("After a turn into another road"),
    junction: t("After a junction"),
    gap: t("There is a gap in the recording"),
    no_gps: t("There is no GPS position"),
    unclear_sign: t("After a speed sign that was not fully read"),
    lapsed: t("The last sign lies too far back"),
    border: t("After a border"),
  }[basis];
}

/** Word a conditional limit such as "80 @ (wet AND trailer)". Hours and a plate's words stay as they are. */
export function conditionInWords(conditional) {
  const [, limit, terms] = CONDITIONAL.exec(conditional) ?? [];
  return terms ? [limit, ...terms.split(" AND ").map(termInWords)].join(", ") : conditional;
}

function termInWords(term) {
  const tonnes = /^maxweightrating>([\d.]+)$/.exec(term)?.[1];
  if (tonnes) return t("over {tonnes} t", { tonnes: Number(tonnes) });
  const known = {
    wet: t("on a wet road"),
    snow: t("in snow"),
    fog: t("in fog"),
    rain_or_snow: t("in rain or snow"),
    trailer: t("with a trailer"),
    caravan: t("with a caravan"),
    motorhome: t("for motorhomes"),
    hazmat: t("with dangerous goods"),
    coach: t("for coaches"),
    rural: t("outside towns"),
    single_carriageway: t("on a single carriageway"),
    dual_carriageway: t("on a dual carriageway"),
  };
  return Object.hasOwn(known, term) ? known[term] : term;
}
