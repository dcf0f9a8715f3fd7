// Parse the figure of a sign as people type it: 3.8, "3,8 m", "3m80", "7,5 Tonnen" or "1 200 m".

import { t } from "../language/choice.js";
import { either, figure } from "../language/wording.js";
import { decimal, normalized, TypingError } from "./typed.js";

// For each unit that a sign can have, a pattern for its symbols and names in the usual European languages.
const UNIT_SPELLINGS = {
  km: /^(km|[ck]h?il[oó]m[eèé]t\p{Letter}*|quil[oóô]metros?)$/u,
  m: /^(m|m[eè]t\p{Letter}+)$/u,
  t: /^(t|to|ton\p{Letter}*)$/u,
  "%": /^(%|p(er|ro|our|or) ?[cz]i?ent\p{Letter}*)$/u,
  "km/h": /^(km\/?[htu]|kph)$/,
};
// Matches a number, perhaps with its thousands set apart, and the unit that may follow it.
const FIGURE = /^(?<number>\d{1,3}(?:[ ']\d{3})+|\d*[.,]?\d+) ?(?<unit>[^\d]*?)\.?$/;
const UNIT_AS_DECIMAL_MARK = /^(\d+) ?(m|t) ?(\d{1,2})$/; // French signs print 3m80 and 3t5.
const AMBIGUOUS_THOUSANDS = /^[1-9]\d{0,2}[.,]\d{3}$/; // 1.200 is 1200 in Germany and 1.2 in Britain.
const MAX_FIGURE = 99_999; // No sign prints more than five digits.

/**
 * Parse a typed figure into {value, unit}, with nulls for an empty text. `units` are those that the sign
 * can have, and `chosenUnit` applies if the text names none. Anything else throws a TypingError.
 */
export function parseFigure(typed, units, chosenUnit) {
  const text = normalized(typed).toLowerCase().replace(UNIT_AS_DECIMAL_MARK, "$1.$3 $2");
  if (!text) return { value: null, unit: null };
  const parts = FIGURE.exec(text)?.groups;
  if (!parts) throw new TypingError(t("Give one number, such as 3.8 or 3,8 {unit}.", { unit: units[0] }));
  if (AMBIGUOUS_THOUSANDS.test(parts.number)) {
    const [whole, small] = [parts.number.replace(/\D/, ""), decimal(parts.number)];
    throw new TypingError(t("{text} can mean {meanings}. Type one of those.", { text: parts.number, meanings: either([whole, figure(small)]) }));
  }
  const unit = parts.unit ? units.find((each) => each === parts.unit || UNIT_SPELLINGS[each]?.test(parts.unit)) : chosenUnit;
  if (!unit) throw new TypingError(t("This sign's figure is in {units}, not in “{typed}”.", { units: either(units), typed: parts.unit }));
  const value = decimal(parts.number.replace(/[ ']/g, ""));
  if (!(value > 0 && value <= MAX_FIGURE)) throw new TypingError(t("The figure must be above 0 and at most {most}.", { most: figure(MAX_FIGURE) }));
  return { value, unit };
}
