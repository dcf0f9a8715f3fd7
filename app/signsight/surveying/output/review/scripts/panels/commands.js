// What the buttons and the keys do to the selected sign. Some commands first ask for a place or a class.

import { ask, askForClass } from "../dialogs/picker.js";
import { hasPlace, metresBetween, shifted, wholeDegrees } from "../earth.js";
import { t } from "../language/choice.js";
import { dotted, signNumber, title } from "../language/wording.js";
import { askForPlace, hasMap } from "../map/map.js";
import * as actions from "../state/actions.js";
import { withClass } from "../state/attributes.js";
import { isOpen, listed, neighbourInList } from "../state/listing.js";
import { review, select } from "../state/review.js";
import { option, say, thumbnailOf } from "../widgets.js";

const MAX_MERGE_METRES = 100; // A sign that was seen only from afar can be misplaced by this much.
const MAX_MERGE_OPTIONS = 30; // The dialog for merging offers no more than this many nearest signs.

/** Confirm a sign, and select the next one in the list. */
export const confirmAndGoOn = (sign) => decideAndGoOn(actions.confirm, sign);

/** Reject a sign, and select the next one in the list. */
export const rejectAndGoOn = (sign) => decideAndGoOn(actions.reject, sign);

/** Mark a sign as temporary, or remove that mark. */
export const toggleTemporary = (sign) => actions.correct(sign.id, { temporary: !sign.temporary });

/** Move the selection by this many rows of the list. It stays at either end. */
export function step(rows) {
  select((neighbourInList(rows) ?? review.selected ?? listed()[0])?.id);
}

/** Ask for a class, and give it to the sign. */
export async function changeClass(sign) {
  const choice = await askForClass(sign.country, "sign");
  if (choice) actions.correct(sign.id, { face: withClass(sign, choice, sign.country) });
}

/** Ask for a supplementary plate's class, and hang that plate below the sign's others. */
export async function addPlate(sign) {
  const choice = await askForClass(sign.country, "plate");
  if (choice) actions.editPlate(sign.id, sign.plates.length, withClass({}, choice, sign.country));
}

/** Ask for a place on the map, and move the sign there. */
export async function move(sign) {
  const place = hasMap && (await askForPlace(() => t("Where does No. {id} stand?", { id: `${sign.id}` })));
  if (place && review.signs.has(sign.id)) actions.correct(sign.id, { place });
}

/** Move the sign by so many metres to the east and to the north. */
export function nudge(sign, east, north) {
  if (hasPlace(sign)) actions.correct(sign.id, { place: shifted(sign, east, north) });
}

/** Turn the sign clockwise by so many degrees. */
export function turn(sign, degrees) {
  actions.correct(sign.id, { direction: wholeDegrees((sign.direction ?? 0) + degrees) });
}

/** Ask for a place, if there is a map, and for a class, and add that sign. */
export async function addSign() {
  const place = hasMap ? await askForPlace(() => t("Where does the new sign stand?")) : {};
  const choice = place && (await askForClass(actions.countryAt(place), "sign"));
  if (choice) actions.add(choice, place);
}

/**
 * Ask which other sign this one duplicates, and merge it into that one. The nearest signs are offered.
 * For a sign with no place, those with the nearest ids are, since ids follow the order of the drive.
 */
export async function merge(sign) {
  const idsApart = (other) => Math.abs(other.id - sign.id);
  const byDriveOrder = () => actions.neighbours(sign, Infinity).sort((a, b) => idsApart(a) - idsApart(b));
  const others = (hasPlace(sign) ? actions.neighbours(sign, MAX_MERGE_METRES) : byDriveOrder()).slice(0, MAX_MERGE_OPTIONS);
  if (others.length === 0) return say(t("No other sign stands within {metres} m of No. {id}.", { metres: MAX_MERGE_METRES, id: `${sign.id}` }));
  const distance = (other) => hasPlace(sign) && t("{metres} m away", { metres: Math.round(metresBetween(sign, other)) });
  const kept = await ask(
    t("No. {id} is the same sign as…", { id: `${sign.id}` }),
    (words) => others.filter((other) => `${other.id} ${title(other)} ${other.code ?? ""}`.toLowerCase().includes(words.toLowerCase())),
    (other) => option(thumbnailOf(other), title(other), dotted(signNumber(other.id), distance(other))),
  );
  if (kept) actions.merge(sign.id, kept.id);
}

/** Apply `decide` to the sign and select the next one in the list, or say that the list has ended. */
function decideAndGoOn(decide, sign) {
  const next = neighbourInList(1);
  decide(sign.id, next?.id);
  if (!next) say(listed().some(isOpen) ? t("That was the last. Some above are still open.") : t("All listed signs are reviewed."));
}
