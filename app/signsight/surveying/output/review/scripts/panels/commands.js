// What the buttons and the keys do to the selected sign. Some first ask for a place or a class.

import { hasPlace, metresBetween, shifted, wholeDegrees } from "../earth.js";
import { askForPlace, hasMap } from "../map/map.js";
import * as actions from "../state/actions.js";
import { withClass } from "../state/attributes.js";
import { isOpen, listed, neighbourInList } from "../state/listing.js";
import { review, select } from "../state/review.js";
import { option, say, thumbnailOf } from "../widgets.js";
import { dotted, title } from "../wording.js";
import { ask, askForClass } from "./picker.js";

const MERGE_REACH = 100; // Metres by which a sign that was seen only from afar can be misplaced.
const MOST_OFFERED = 30;

export const confirmAndGoOn = (sign) => goOnAfter(actions.confirm, sign);
export const rejectAndGoOn = (sign) => goOnAfter(actions.reject, sign);
export const toggleTemporary = (sign) => actions.correct(sign.id, { temporary: !sign.temporary });

export function step(by) {
  select((neighbourInList(by) ?? review.selected ?? listed()[0])?.id);
}

export async function changeClass(sign) {
  const choice = await askForClass(sign.country, "sign");
  if (choice) actions.correct(sign.id, withClass(sign, choice, sign.country));
}

export async function addPlate(sign) {
  const choice = await askForClass(sign.country, "plate");
  if (choice) actions.correct(sign.id, { plates: [...sign.plates, withClass({}, choice, sign.country)] });
}

export async function move(sign) {
  const place = hasMap && (await askForPlace(`Where does No. ${sign.id} stand?`));
  if (place) actions.correct(sign.id, place);
}

export function nudge(sign, east, north) {
  if (hasPlace(sign)) actions.correct(sign.id, shifted(sign, east, north));
}

export function turn(sign, by) {
  actions.correct(sign.id, { direction: wholeDegrees((sign.direction ?? 0) + by) });
}

export async function addSign() {
  const place = hasMap ? await askForPlace("Where does the new sign stand?") : {};
  const choice = place && (await askForClass(actions.countryAt(place), "sign"));
  if (choice) actions.add(choice, place);
}

// With no places to go by, a double is one of the signs that were seen about then.
export async function merge(sign) {
  const apart = (other) => Math.abs(other.id - sign.id);
  const byTime = () => actions.neighbours(sign, Infinity).sort((a, b) => apart(a) - apart(b));
  const others = (hasPlace(sign) ? actions.neighbours(sign, MERGE_REACH) : byTime()).slice(0, MOST_OFFERED);
  if (others.length === 0) return say(`No other sign stands within ${MERGE_REACH} m of No. ${sign.id}.`);
  const away = (other) => hasPlace(sign) && `${Math.round(metresBetween(sign, other))} m away`;
  const kept = await ask(
    `No. ${sign.id} is the same sign as…`,
    (words) => others.filter((other) => `${other.id} ${title(other)}`.toLowerCase().includes(words.toLowerCase())),
    (other) => option(thumbnailOf(other), title(other), dotted(`No. ${other.id}`, away(other))),
  );
  if (kept) actions.merge(sign, kept);
}

function goOnAfter(decide, sign) {
  const next = neighbourInList(1);
  decide(sign.id, next?.id);
  if (!next) say(listed().some(isOpen) ? "That was the last. Some above are still open." : "All listed signs are reviewed.");
}
