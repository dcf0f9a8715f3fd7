// Turn a sign and its supplementary plates into OpenStreetMap's values, step for step as rule.py
// does. Call ruleOf(sign, plates), where the sign and each plate is a "part": {notation, reading}.
// notation.py describes a notation. A plate's is that of its meaning, whether the classifier or its
// text gave that meaning. A part of no known meaning has none.
// For a description in a language, call ruleOf(sign, plates, phrasebook) with phrases.py's
// phrasebook, and give the sign's part the `name` of its class in that language.
const ruleOf = (() => {
  // A placeholder in a notation's template, which stands for that field of a reading.
  const FIELD = /\{(value|unit|hours|text)\}/g;
  // Where a parking ban holds, by the part of the banned stretch that its arrows mark.
  const EXTENTS = { start: "from here", middle: "before and after the sign", end: "up to here" };
  // The abbreviations of opening_hours, and the words that a driver knows.
  const DAY_WORDS = {
    Mo: "Monday", Tu: "Tuesday", We: "Wednesday", Th: "Thursday", Fr: "Friday", Sa: "Saturday",
    Su: "Sunday", PH: "holidays", SH: "school holidays",
  };
  // The days of opening_hours as they are said of a sign, and so the messages that translate them.
  const RECURRING_DAYS = {
    Mo: "Mondays", Tu: "Tuesdays", We: "Wednesdays", Th: "Thursdays", Fr: "Fridays",
    Sa: "Saturdays", Su: "Sundays", PH: "public holidays", SH: "school holidays",
  };
  // These patterns match the days and the times of opening_hours, and one of its rules.
  const WEEKDAY = "(?:Mo|Tu|We|Th|Fr|Sa|Su)", DAY_OR_RANGE = `(?:${WEEKDAY}(?:-${WEEKDAY})?|PH|SH)`;
  const SPAN = String.raw`\d\d:\d\d-\d\d:\d\d`, TIMES = `${SPAN}(?:,${SPAN})*`;
  const HOURS_RULE = new RegExp(`^(?:${DAY_OR_RANGE}(?:,${DAY_OR_RANGE})*(?: (?:${TIMES}|off))?|${TIMES})$`);

  const isRead = ({ notation, reading }) => !notation.doubtful_units?.includes(reading.unit)
    && (!notation.needs || reading[notation.needs] != null);
  const variantOf = ({ reading }) => (reading.variant ?? "").split("_");
  const keyFor = (template, key, mode) => template.replace("{key}", key).replace("{mode}", mode);

  // Return the notation of a plate of no known meaning, which is quoted and has no effect on tags.
  function quotedNotation(signNotation) {
    const forms = [[".*", signNotation?.text_plate ?? '"{text}"']];
    return { name: "with a plate", says: '"{text}"', needs: "text", forms, hours_forms: [] };
  }

  // Remove brackets and quotes, since they would end the value in which the text stands.
  const spelled = (read) => `${read}`.replace(/[\]["]/g, "");

  // Put a reading's fields into a template, or return null if one of them was not read.
  function fill({ reading }, template) {
    if ([...template.matchAll(FIELD)].some(([, field]) => reading[field] == null)) return null;
    return template.replace(FIELD, (_, field) => spelled(reading[field]));
  }

  // Return a part's codes for the tag traffic_sign: its own, and then that of its hours.
  function codesOf(part) {
    const { notation, reading } = part;
    const code = (forms, subject) => forms
      .filter(([pattern]) => new RegExp(`^(?:${pattern})$`).test(subject))
      .map(([, template]) => fill(part, template))
      .find(Boolean);
    const own = code(notation.forms, fill(part, "{value} {unit}") ?? reading.variant ?? "");
    return [own, code(notation.hours_forms, reading.hours ?? "")].filter(Boolean);
  }

  // Return the value of the tag traffic_sign, such as DE:274-30,1010-51 or city_limit.
  function trafficSign(sign, plates) {
    const own = codesOf(sign), { word, country } = sign.notation;
    if (!country || !(own.length || word)) return null;
    const codes = [...own, ...plates.flatMap(codesOf)];
    return [!own.length && word, codes.length && `${country}:${codes}`].filter(Boolean).join(",");
  }

  // Word opening_hours for a driver: "Mo-Sa; PH off" is "Monday to Saturday but not on holidays".
  // Days that are off are left unsaid if another rule gives them hours of their own.
  function hoursInWords(hours) {
    const rules = hours.split("; ");
    const valid = rules.filter((rule) => !rule.endsWith(" off")).join("; ");
    const daysOff = rules.filter((rule) => rule.endsWith(" off")).map((rule) => rule.replace(/ off$/, ""));
    const excepted = daysOff.filter((days) => !valid.includes(days)).join(" or ");
    return (excepted ? `${valid || "every day"} but not on ${excepted}` : valid)
      .replace(/([a-z])-(?=[A-Z])/g, "$1 to ")
      .replace(/,(?=[^,; ]+(?:[; ]|$))/g, " and ") // The last comma of a list.
      .replace(/,(?! )/g, ", ")
      .replace(/\b[A-Z][A-Za-z]\b/g, (day) => DAY_WORDS[day] ?? day);
  }

  // Translate a message and fill its placeholders, or return null if one of them has no value.
  function say(phrases, message, fields) {
    const placeholder = /\{(\w+)\}/g, template = phrases.translated(message);
    if ([...template.matchAll(placeholder)].some(([, field]) => fields[field] == null)) return null;
    return template.replace(placeholder, (_, field) => fields[field]);
  }

  // The terse English of a rule for which no language was asked, as phrases.py's Phrases.
  const TERSE_PHRASES = {
    translated: (message) => message,
    printed: spelled,
    figure: (value, unit) => (unit === "%" ? `${value}%` : `${value} ${unit}`),
    hours: hoursInWords,
  };

  // Return the words for a driver in a phrasebook's language, as phrases.py's _DriversPhrases.
  function driversPhrases({ locale, messages, units }) {
    const translated = (message) => (Object.hasOwn(messages, message) ? messages[message] : message);
    const listed = (items) => new Intl.ListFormat(locale).format(items);

    function dayInRange(day) {
      const date = Date.UTC(2024, 0, 1 + Object.keys(DAY_WORDS).indexOf(day)); // 1 January was a Monday.
      return messages[`day in a range\u0004${day}`]
        ?? new Intl.DateTimeFormat(locale, { weekday: "long", timeZone: "UTC" }).format(date);
    }

    function daysInWords(days) {
      return listed(days.map((each) => each.split("-")).map(([first, last]) => (last
        ? say(phrases, "{first} to {last}", { first: dayInRange(first), last: dayInRange(last) })
        : translated(RECURRING_DAYS[first]))));
    }

    function ruleInWords({ days, spans }) {
      const times = spans.map((span) => span.split("-"))
        .map(([start, end]) => say(phrases, "from {start} to {end}", { start, end }));
      return [daysInWords(days), listed(times)].filter(Boolean).join(" ");
    }

    function hours(text) {
      if (!text.split("; ").every((rule) => HOURS_RULE.test(rule))) return say(phrases, '"{text}"', { text });
      const rules = text.split("; ").map((rule) => ({
        days: rule.match(new RegExp(DAY_OR_RANGE, "g")) ?? [],
        spans: rule.match(new RegExp(SPAN, "g")) ?? [],
        isOff: rule.endsWith(" off"),
      }));
      const valid = listed(rules.filter((rule) => !rule.isOff).map(ruleInWords));
      const excepted = rules.flatMap((rule, at) => rule.days.filter((day) => rule.isOff
        && !rules.slice(at + 1).some((later) => later.days.includes(day))));
      if (!excepted.length) return valid;
      const fields = { times: valid || translated("every day"), days: daysInWords(excepted) };
      return say(phrases, "{times}, except {days}", fields);
    }

    function figure(value, unit) {
      const number = new Intl.NumberFormat(locale, { useGrouping: false }).format(value);
      return (units[unit] ?? `{value} ${unit}`).replace("{value}", number);
    }

    const phrases = { translated, printed: (text) => text, figure, hours };
    return phrases;
  }

  // Return a part's own phrase, or null if it has none or a field of it was not read.
  function phraseOf(part, phrases) {
    const { notation, reading: { value, unit, text } } = part;
    if (notation.says == null || !isRead(part)) return null;
    const figure = notation.speed ?? (value == null ? null : phrases.figure(value, unit ?? notation.units?.[0]));
    return say(phrases, notation.says, { figure, text: text == null ? null : phrases.printed(text) });
  }

  // Return the rule as a sentence, with a phrase for the sign and for each plate.
  // A part with no phrase of its own is named instead. `signName` is already in the language.
  function describe(sign, signName, plates, phrases) {
    const plateName = ({ name, says }) => (says == null ? name : phrases.translated(name[0].toLowerCase() + name.slice(1)));
    return [sign, ...plates].flatMap((part) => {
      const phrase = phraseOf(part, phrases) ?? (part === sign ? signName : plateName(part.notation));
      const extent = EXTENTS[variantOf(part)[0]];
      return [
        isRead(part) ? phrase : say(phrases, "{phrase} (not read)", { phrase }),
        part.reading.hours && phrases.hours(part.reading.hours),
        extent && phrases.translated(extent),
      ];
    }).filter(Boolean).join(", ");
  }

  // Gather the effects of the plates below the sign with this notation: the conditions, the only
  // kinds of vehicle, and the exempt vehicles and purposes. Return null if tags cannot express them.
  function restrictionsOf(sign, plates) {
    const found = { conditional: [], only: [], exempt: [], purposes: [] };
    const allHours = plates.map((plate) => plate.reading.hours).filter(Boolean);
    const hasBareTimes = allHours.some((hours) => /^\d/.test(hours));
    if (allHours.length > 1 || (hasBareTimes && sign.times_imply_days)) return null;
    for (const plate of plates) {
      const { effect, under = sign.family, purposes_allowed = [] } = plate.notation;
      if (!effect || under !== sign.family) return null;
      const terms = (plate.notation.terms ?? []).map((term) => fill(plate, term));
      if (effect === "exception") {
        found.exempt.push(...terms);
        found.purposes.push(...purposes_allowed);
      }
      // A restriction below an exception may restrict the sign, or just that exception.
      const restricts = plate.reading.hours || effect === "condition" || effect === "only";
      if (restricts && (found.exempt.length || found.purposes.length)) return null;
      if (effect === "only") found.only.push(...terms);
      if (effect === "condition") found.conditional.push(...terms);
      if (plate.reading.hours) found.conditional.push(plate.reading.hours);
    }
    return Object.keys(found).every((field) => field in sign || !found[field].length) ? found : null;
  }

  // Return the road's tags under a fully read sign, or none if they cannot be told.
  function tagsOf(sign, plates) {
    const { notation } = sign, found = restrictionsOf(notation, plates);
    const [extent, side = notation.side] = variantOf(sign);
    const settings = Object.entries(notation.sets ?? {});
    const lacksSide = !side && settings.some(([template]) => template.includes("{side}"));
    if (!found || extent === "end" || lacksSide) return {};
    const { conditional, only, exempt, purposes } = found;
    if (!only.length) exempt.push(...notation.spares ?? []);
    const joined = conditional.join(" AND ");
    const condition = /^[a-z]+$/.test(joined) ? joined : `(${joined})`;
    const tags = joined || only.length ? {} : { ...notation.also };
    for (const [template, setting] of settings) {
      const key = template.replace("{side}", side);
      const inValue = purposes.length && notation.purposes === "value";
      const value = inValue ? purposes.join(";") : fill(sign, setting);
      const lifted = inValue ? [] : purposes.map((each) => `${notation.exempt[1]} @ ${each}`);
      const names = only.length ? only.map((mode) => keyFor(notation.only, key, mode)) : [key];
      for (const name of names.filter((each) => !exempt.includes(each))) {
        if (!joined) tags[name] = value;
        const cases = joined ? [`${value} @ ${condition}`, ...lifted] : lifted;
        if (cases.length) tags[`${name}:conditional`] = cases.join("; ");
      }
      for (const mode of exempt) tags[keyFor(notation.exempt[0], key, mode)] = notation.exempt[1];
    }
    return tags;
  }

  return ({ notation, reading, name }, givenPlates, phrasebook) => {
    const phrases = phrasebook ? driversPhrases(phrasebook) : TERSE_PHRASES;
    const inMph = reading?.unit === "mph" && notation?.in_mph;
    const sign = { notation: inMph || notation, reading: reading ?? {} };
    const plates = givenPlates.map((plate) => plate.notation
      ? { notation: plate.notation, reading: plate.reading ?? {} }
      : { notation: quotedNotation(notation), reading: { text: plate.reading?.text } });
    const reasons = [
      notation && !isRead(sign) && "figure not read",
      !plates.every(isRead) && "plate not read",
    ].filter(Boolean);
    const tags = notation && !reasons.length ? tagsOf(sign, plates) : {};
    return {
      complete: !reasons.length,
      reasons,
      traffic_sign: notation ? trafficSign(sign, plates) : null,
      osm_tags: Object.keys(tags).length ? tags : null,
      description: notation ? describe(sign, name ?? sign.notation.name, plates, phrases) : null,
    };
  };
})();
