// Turn a sign and its supplementary plates into OpenStreetMap's values, step for step as rule.py
// does. Call ruleOf(sign, plates), where the sign and each plate is a "part": {notation, reading}.
// notation.py describes a notation. A plate's is that of its meaning, whether the classifier or its
// text gave that meaning. A part of no known meaning has none.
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

  const isRead = ({ notation, reading }) => !notation.needs || reading[notation.needs] != null;
  const variantOf = ({ reading }) => (reading.variant ?? "").split("_");
  const keyFor = (template, key, mode) => template.replace("{key}", key).replace("{mode}", mode);

  // Return the notation of a plate of no known meaning, which is quoted and has no effect on tags.
  function quotedNotation(signNotation) {
    const forms = [[".*", signNotation?.text_plate ?? '"{text}"']];
    return { name: "with a plate", says: '"{text}"', needs: "text", forms, hours_forms: [] };
  }

  // Put a reading's fields into a template, or return null if one of them was not read.
  // Brackets and quotes are removed, since they would end the value in which the text stands.
  function fill({ reading }, template) {
    if ([...template.matchAll(FIELD)].some(([, field]) => reading[field] == null)) return null;
    return template.replace(FIELD, (_, field) => `${reading[field]}`.replace(/[\][\"]/g, ""));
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

  // Return the rule in plain English, with a phrase for the sign and for each plate.
  function describe(sign, plates) {
    return [sign, ...plates].flatMap((part) => {
      const { name, says } = part.notation;
      const phrase = (isRead(part) ? fill(part, says) : null)
        ?? (part === sign ? name : name[0].toLowerCase() + name.slice(1));
      return [
        isRead(part) ? phrase : `${phrase} (not read)`,
        part.reading.hours && hoursInWords(part.reading.hours),
        EXTENTS[variantOf(part)[0]],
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

  return ({ notation, reading }, givenPlates) => {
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
      description: notation ? describe(sign, plates) : null,
    };
  };
})();
