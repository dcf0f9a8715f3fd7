// Words the reason for a stretch's speed limit, and its conditions. The survey's review page embeds this module.

import { t } from "./texts.js";

// Matches a conditional value in OpenStreetMap's syntax. The groups are the value and its terms, without their brackets.
const CONDITIONAL = /^(.*?) @ \(?(.*?)\)?$/s;

// Says what a stretch's speed limit follows from, or why it is not known.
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

// Words a conditional limit such as "80 @ (wet AND trailer)". Hours and a plate's words stay as they are.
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
