// Parse days and hours as people type them, such as "Mo-Fr 7-17h", "du lundi au vendredi de 8h à 18h30" or
// "Mon-Sat 8am-6.30pm", into OpenStreetMap's opening_hours syntax. The names of the days come from the browser.
// The text is split into tokens, which are read as ranges of days and of times. An unknown word is an error.

import { language as pageLanguage, languageOf, t } from "../language/choice.js";
import { either } from "../language/wording.js";
import { folded, normalized, TypingError } from "./typed.js";

// The days of the week as OpenStreetMap's opening_hours syntax writes them.
const OSM_DAYS = ["Mo", "Tu", "We", "Th", "Fr", "Sa", "Su"];
const OSM_HOLIDAYS = ["PH", "SH"]; // Public holidays and school holidays.
// The languages whose names for the days are understood.
const LANGUAGES = ["en", "de", "fr", "nl", "it", "es", "pt", "pl", "da", "fi", "sv", "nb", "cs"];
// Further names of the days from Monday on, without their accents. Some are a single letter, so they count only in
// the language of the page or of the sign's country. Spanish M is left out, since it is Monday in English.
const INFORMAL_DAY_NAMES = {
  es: ["l", "", "x", "j", "v", "s", "d"],
  pl: ["pn poniedzialku poniedzialki", "wtorku wtorki", "srody srode", "czwartku czwartki", "piatku piatki", "sb soboty sobote", "nd ndz niedzieli niedziele"],
};
// Phrases of several words, without their accents, each with the one word that replaces it.
const PHRASES = [[/-feiras?/g, ""], [/\btot en met\b/g, "t/m"], [/\bw godz(inach)?\b/g, "godz"]];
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
// Matches one of OSM_DAYS as a whole word.
const OSM_DAY = new RegExp(`\\b(?:${OSM_DAYS.join("|")})\\b`, "g");

const dayNames = new Map(); // By language: for each day from Monday on, its long and its short name.

/**
 * Parse typed days and hours into opening_hours syntax, or return null for an empty text. Where an abbreviation names
 * different days in different languages, those of the page and of `country` decide, if they agree. Anything else
 * throws a TypingError.
 */
export function parseHours(typed, country) {
  const text = PHRASES.reduce((result, [phrase, word]) => result.replace(phrase, word), folded(normalized(typed)));
  if (!text) return null;
  const tokens = [...text.matchAll(TOKEN)];
  const preferred = [pageLanguage, languageOf(country)];
  const readings = new Map();
  const errors = [];
  for (const language of LANGUAGES) {
    try {
      readings.set(language, hoursIn(tokens, (word) => dayNamed(word, language, preferred.includes(language))));
    } catch (error) {
      if (!(error instanceof TypingError)) throw error;
      errors.push(error);
    }
  }
  if (readings.size === 0) throw errors.reduce((best, error) => (progressOf(error) > progressOf(best) ? error : best));
  const readingsIn = (languages) => [...new Set(languages.map((each) => readings.get(each)).filter(Boolean))];
  const likeliest = [preferred, ["en"], LANGUAGES].map(readingsIn).find((found) => found.length > 0);
  if (likeliest.length === 1) return likeliest[0];
  const meanings = either(likeliest.map((hours) => `“${withDayNames(hours, "long")}”`));
  throw new TypingError(t("{text} can mean {meanings}. Type one of those.", { text: typed.trim(), meanings }));
}

/** Write opening_hours with the days abbreviated in the page's language, so that `parseHours` can read them back. */
export const withLocalDays = (hours) => (pageLanguage === "en" ? hours : hours && withDayNames(hours, "short"));

/** Replace the days in opening_hours by their "long" or "short" names in the page's language. */
function withDayNames(hours, width) {
  const names = weekdays(pageLanguage, width);
  return hours.replace(OSM_DAY, (day) => names[OSM_DAYS.indexOf(day)].replace(".", ""));
}

/** List a language's "long" or "short" names of the days from Monday on. */
function weekdays(language, width) {
  const format = new Intl.DateTimeFormat(language, { weekday: width, timeZone: "UTC" });
  return OSM_DAYS.map((_, day) => format.format(Date.UTC(2024, 0, 1 + day))); // 2024 began on a Monday.
}

/** Return the advice that ends an error message about typed hours. */
const example = () => t("Type days and hours such as Mo-Fr 7:00-17:00, Sa 8-12.");

const incompleteRange = () => new TypingError(`${t("A range needs a start and an end.")} ${example()}`);

/** Return how many tokens were understood before an error. The language that got furthest gives the best message. */
const progressOf = (error) => error.cause ?? Infinity;

/** Return the hours that the tokens give, in opening_hours syntax. `dayOf` gives the day that a word names in one language. */
function hoursIn(tokens, dayOf) {
  const items = tokens.flatMap((token, index) => itemOf(token, index, tokens, dayOf));
  const groups = [[]]; // Semicolons separate the groups.
  while (items.length > 0) {
    const item = items.shift();
    if (item.mark === ";") groups.push([]);
    else if (item.mark === "-") throw incompleteRange();
    else if (item.mark !== ",") groups.at(-1).push(rangeFrom(item, items));
  }
  const written = groups.filter((ranges) => ranges.length > 0).map(rulesOf).join("; ");
  if (!written) throw new TypingError(example());
  return written;
}

/** Classify a token as a {time}, a {day}, a {mark} of punctuation or {off}. A filler word gives an empty list. */
function itemOf(token, index, tokens, dayOf) {
  const [word] = token;
  if (token.groups.hour) return { time: token.groups };
  if ("-,;".includes(word)) return { mark: word };
  if (word === "off") return { off: true };
  if (OSM_HOLIDAYS.includes(word.toUpperCase())) return { day: word.toUpperCase() };
  // "do" is Thursday in German and Dutch, and "to" in Danish. Between two times, both can only be a dash.
  const isBetweenTimes = tokens[index - 1]?.groups.hour && tokens[index + 1]?.groups.hour;
  const endsRange = tokens[index - 2]?.[0] === "-" || RANGE_WORDS.includes(tokens[index - 2]?.[0]);
  const day = isBetweenTimes && !endsRange ? undefined : dayOf(word);
  if (day) return { day };
  if (RANGE_WORDS.includes(word)) return { mark: "-" };
  if (LIST_WORDS.includes(word) || "&+/".includes(word)) return { mark: "," };
  if (FILLER_WORDS.includes(word)) return [];
  throw new TypingError(`${t("“{word}” is not understood.", { word })} ${example()}`, { cause: index });
}

/** Return OpenStreetMap's name for the one day that a word names or abbreviates in a language, or undefined. */
function dayNamed(word, language, acceptsInformal) {
  const informal = OSM_DAYS.find((_, day) => INFORMAL_DAY_NAMES[language]?.[day].split(" ").includes(word));
  if (informal && acceptsInformal) return informal;
  if (!dayNames.has(language)) {
    const [long, short] = ["long", "short"].map((width) => weekdays(language, width).map(folded));
    dayNames.set(language, OSM_DAYS.map((_, day) => [long[day], short[day]]));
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
  if (from < 0 || to < 0) throw incompleteRange();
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
  if (to < from && !is24HourClock) throw new TypingError(t("The end is before the start. Use the 24-hour clock, as in 9-17 or 09:00-05:00."));
  if (to === from) throw new TypingError(t("The start and the end are the same time."));
  const written = (minutes) => [Math.floor(minutes / 60), minutes % 60].map((part) => `${part}`.padStart(2, "0")).join(":");
  return `${written(from % (24 * 60))}-${written(to || 24 * 60)}`;
}

/** Convert a time token to minutes after midnight. `half` is "a" for am and "p" for pm. */
function minutesOf({ hour, minute = "00", half }) {
  const minutes = (half ? (hour % 12) + (half === "p" ? 12 : 0) : Number(hour)) * 60 + Number(minute);
  if (minute >= 60 || minutes > 24 * 60 || (half && hour > 12)) throw new TypingError(t("{time} is no time of day.", { time: `${hour}:${minute}` }));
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
    if (times.includes("off") && (times.length > 1 || days.length === 0)) throw new TypingError(t("Put “off” after days alone, as in PH off."));
    const own = days.length > 0 ? rule.flatMap((range) => range.covered ?? []) : OSM_DAYS;
    // After a semicolon, a rule replaces the earlier hours of its days. After a comma, it adds to them.
    const separator = own.some((day) => covered.has(day)) && !times.includes("off") ? ", " : "; ";
    for (const day of own) covered.add(day);
    return (index > 0 ? separator : "") + [days, times].map((list) => list.join(",")).filter(Boolean).join(" ");
  }).join("");
}
