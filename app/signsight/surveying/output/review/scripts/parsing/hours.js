// Parse days and hours as people type them, such as "Mo-Fr 7-17h", "du lundi au vendredi de 8h à 18h30" or
// "Mon-Sat 8am-6.30pm", into OpenStreetMap's opening_hours syntax. The names of the days come from the browser.
// The text is split into tokens, which are read as ranges of days and of times. An unknown word is an error.

import { normalized, TypingError } from "./typed.js";

// The days of the week as OpenStreetMap's opening_hours syntax writes them.
const OSM_DAYS = ["Mo", "Tu", "We", "Th", "Fr", "Sa", "Su"];
const OSM_HOLIDAYS = ["PH", "SH"]; // Public holidays and school holidays.
// The languages whose names for the days are understood.
const LANGUAGES = ["en", "de", "fr", "nl", "it", "es", "pt", "pl", "da", "fi", "sv", "nb", "cs"];
// Words that stand for a dash between two days or two times, without their accents.
const RANGE_WORDS = ["to", "until", "till", "bis", "a", "au", "tot", "t/m", "al", "alle", "hasta", "as", "ate", "do", "til"];
// Words that stand for a comma in a list, without their accents.
const LIST_WORDS = ["and", "und", "u", "et", "en", "e", "y", "i", "og", "och", "ja"];
// Words for "from" and "o'clock", which add nothing to a range, without their accents.
const FILLER_WORDS = [
  "from", "von", "de", "du", "van", "dal", "dalle", "desde", "las", "das", "od", "fra", "fran",
  "h", "hrs", "uhr", "heures", "uur", "ore", "horas", "godz", "kl", "klo",
];
const MIN_DAY_NAME_LETTERS = 2; // A day's name may be cut down to this many letters, as in "Mo".
// A token is a time such as 7, 7:30, 7.30, 7h30, 0730 or 7pm, or else a word or a single other character.
const TOKEN = /(?<hour>\d{1,2})(?:[:.hu]?(?<minute>\d\d))?(?!\d)(?: ?(?<half>[ap])\.?m\b\.?|(?<clock> ?(?:h|u|uhr|uur)\b))?|t\/m|\p{Letter}+|[^\s.:]/gu;
// This advice ends each error message about typed hours.
const EXAMPLE = "Type days and hours such as Mo-Fr 7:00-17:00, Sa 8-12.";

const dayNames = new Map(); // By language: for each day from Monday on, its long and its short name.

/**
 * Parse typed days and hours into opening_hours syntax, or return null for an empty text. Where an abbreviation
 * names different days in different languages, the language of `country` decides. Anything else throws a TypingError.
 */
export function parseHours(typed, country) {
  const text = folded(normalized(typed)).replaceAll("-feira", "");
  if (!text) return null;
  const tokens = [...text.matchAll(TOKEN)];
  const readings = new Map();
  const errors = [];
  for (const language of LANGUAGES) {
    try {
      readings.set(language, hoursIn(tokens, language));
    } catch (error) {
      if (!(error instanceof TypingError)) throw error;
      errors.push(error);
    }
  }
  const distinct = [...new Set(readings.values())];
  if (distinct.length === 0) throw errors.reduce((best, error) => (progressOf(error) > progressOf(best) ? error : best));
  const localLanguage = /^[A-Z]{2}$/.test(country) && new Intl.Locale(`und-${country}`).maximize().language;
  const chosen = distinct.length === 1 ? distinct[0] : (readings.get(localLanguage) ?? readings.get("en"));
  if (!chosen) throw new TypingError(`This can mean ${distinct.join(" or ")}. Type one of those.`);
  return chosen;
}

/** Return how many tokens were understood before an error. The language that got furthest gives the best message. */
const progressOf = (error) => error.cause ?? Infinity;

/** Convert a text to lower case, and strip its accents. */
const folded = (text) => text.toLowerCase().normalize("NFD").replace(/\p{Mark}/gu, "");

/** Read the tokens with one language's names for the days, and return the hours in opening_hours syntax. */
function hoursIn(tokens, language) {
  const items = tokens.flatMap((token, index) => itemOf(token, index, tokens, language));
  const groups = [[]]; // Semicolons separate the groups.
  while (items.length > 0) {
    const item = items.shift();
    if (item.mark === ";") groups.push([]);
    else if (item.mark === "-") throw new TypingError(`A range needs a start and an end. ${EXAMPLE}`);
    else if (item.mark !== ",") groups.at(-1).push(rangeFrom(item, items));
  }
  const written = groups.filter((ranges) => ranges.length > 0).map(rulesOf).join("; ");
  if (!written) throw new TypingError(EXAMPLE);
  return written;
}

/** Classify a token as a {time}, a {day}, a {mark} of punctuation or {off}. A filler word gives an empty list. */
function itemOf(token, index, tokens, language) {
  const [word] = token;
  if (token.groups.hour) return { time: token.groups };
  if ("-,;".includes(word)) return { mark: word };
  if (word === "off") return { off: true };
  if (OSM_HOLIDAYS.includes(word.toUpperCase())) return { day: word.toUpperCase() };
  // "do" is Thursday in German and Dutch, and "to" in Danish. Between two times, both can only be a dash.
  const isBetweenTimes = tokens[index - 1]?.groups.hour && tokens[index + 1]?.groups.hour;
  const endsRange = tokens[index - 2]?.[0] === "-" || RANGE_WORDS.includes(tokens[index - 2]?.[0]);
  const day = isBetweenTimes && !endsRange ? undefined : dayNamed(word, language);
  if (day) return { day };
  if (RANGE_WORDS.includes(word)) return { mark: "-" };
  if (LIST_WORDS.includes(word) || "&+/".includes(word)) return { mark: "," };
  if (FILLER_WORDS.includes(word)) return [];
  throw new TypingError(`“${word}” is not understood. ${EXAMPLE}`, { cause: index });
}

/** Return OpenStreetMap's name for the one day that a word names or abbreviates in a language, or undefined. */
function dayNamed(word, language) {
  if (!dayNames.has(language)) {
    const formats = ["long", "short"].map((weekday) => new Intl.DateTimeFormat(language, { weekday, timeZone: "UTC" }));
    const namesOf = (day) => formats.map((format) => folded(format.format(Date.UTC(2024, 0, 1 + day)))); // 2024 began on a Monday.
    dayNames.set(language, OSM_DAYS.map((_, day) => namesOf(day)));
  }
  const fits = (name) => name.startsWith(word) || `${name}s` === word;
  const days = OSM_DAYS.filter((_, day) => dayNames.get(language)[day].some(fits));
  return word.length >= MIN_DAY_NAME_LETTERS && days.length === 1 ? days[0] : undefined;
}

/** Read the range that starts with `first`, taking its dash and its end from `rest`. The result has `days` or `times`. */
function rangeFrom(first, rest) {
  if (first.off) return { times: "off" };
  // In "Mo-Fr - 7-17" and "Sa - 8-12", a dash after the days only separates them from the times.
  const skipSeparator = () => rest[0]?.mark === "-" && rest[1]?.time && rest.shift();
  if (first.day) skipSeparator();
  const last = rest[0]?.mark === "-" ? rest.splice(0, 2)[1] : first.day && first;
  if (first.time && last?.time) return { times: timeRange(first.time, last.time) };
  const [from, to] = [first.day, last?.day].map((day) => OSM_DAYS.indexOf(day));
  if (last === first) return { days: first.day, covered: [first.day] };
  if (from < 0 || to < 0) throw new TypingError(`A range needs a start and an end. ${EXAMPLE}`);
  skipSeparator();
  const covered = [...OSM_DAYS, ...OSM_DAYS].slice(from, to < from ? to + 8 : to + 1);
  return { days: `${first.day}-${last.day}`, covered };
}

/** Write two time tokens as HH:MM-HH:MM. A start with no am or pm before an end that has one is the last such time before it. */
function timeRange(start, end) {
  const to = minutesOf(end);
  let from = minutesOf(start);
  if (end.half && !start.half && start.hour <= 12) {
    const [morning, afternoon] = ["a", "p"].map((half) => minutesOf({ ...start, half }));
    from = morning < to && to <= afternoon ? morning : afternoon;
  }
  // "9-5" is rather an English working day than twenty hours, so the reviewer has to say which.
  const is24HourClock = [start, end].some(({ hour, half, clock }) => half || clock || hour > 12 || hour.startsWith("0"));
  if (to < from && !is24HourClock) throw new TypingError("The end is before the start. Use the 24-hour clock, as in 9-17 or 09:00-05:00.");
  if (to === from) throw new TypingError("The start and the end are the same time.");
  const written = (minutes) => [Math.floor(minutes / 60), minutes % 60].map((part) => `${part}`.padStart(2, "0")).join(":");
  return `${written(from % (24 * 60))}-${written(to || 24 * 60)}`;
}

/** Convert a time token to minutes after midnight. `half` is "a" for am and "p" for pm. */
function minutesOf({ hour, minute = "00", half }) {
  const minutes = (half ? (hour % 12) + (half === "p" ? 12 : 0) : Number(hour)) * 60 + Number(minute);
  if (minute >= 60 || minutes > 24 * 60 || (half && hour > 12)) throw new TypingError(`${hour}:${minute} is no time of day.`);
  return minutes;
}

/**
 * Write a run of day ranges and time ranges as opening_hours rules. Days go with the times that follow
 * them, or with those before them if the run starts with a time and ends with a day.
 */
function rulesOf(ranges) {
  const leading = ranges[0].times && ranges.at(-1).days ? "times" : "days";
  const rules = [];
  ranges.forEach((range, index) => {
    if (index === 0 || (range[leading] && !ranges[index - 1][leading])) rules.push([]);
    rules.at(-1).push(range);
  });
  const covered = new Set();
  return rules.map((rule, index) => {
    const [days, times] = ["days", "times"].map((kind) => rule.map((range) => range[kind]).filter(Boolean));
    if (times.includes("off") && (times.length > 1 || days.length === 0)) throw new TypingError("Put “off” after days alone, as in PH off.");
    const own = days.length > 0 ? rule.flatMap((range) => range.covered ?? []) : OSM_DAYS;
    // After a semicolon, a rule replaces the earlier hours of its days. After a comma, it adds to them.
    const separator = own.some((day) => covered.has(day)) && !times.includes("off") ? ", " : "; ";
    for (const day of own) covered.add(day);
    return (index > 0 ? separator : "") + [days, times].map((list) => list.join(",")).filter(Boolean).join(" ");
  }).join("");
}
