// Turn a sign with its plates into OpenStreetMap's values, step for step as rule.py does.
// The sign and each plate is {notation, reading}. What was not recognized has no notation.
const ruleOf = (() => {
  const FIELD = /\{(value|unit|hours|text)\}/g;
  const PLACES = { start: "from here", middle: "before and after the sign", end: "up to here" };
  // A plate of no class is known by its words alone.
  const WORDED = {
    name: "with a plate", says: '"{text}"', needs: "text",
    forms: [[".*", '"{text}"']], hours_forms: [],
  };

  const isRead = ({ notation, reading }) => !notation.needs || reading[notation.needs] != null;
  const variantOf = ({ reading }) => (reading.variant ?? "").split("_");
  const keyFor = (template, key, mode) => template.replace("{key}", key).replace("{mode}", mode);

  function fill({ reading }, template) {
    if ([...template.matchAll(FIELD)].some(([, field]) => reading[field] == null)) return null;
    return template.replace(FIELD, (_, field) => `${reading[field]}`.replace(/[\][\"]/g, ""));
  }

  function codesOf(part) {
    const { notation, reading } = part;
    const code = (forms, subject) => forms
      .filter(([pattern]) => new RegExp(`^(?:${pattern})$`).test(subject))
      .map(([, template]) => fill(part, template))
      .find(Boolean);
    const own = code(notation.forms, fill(part, "{value} {unit}") ?? reading.variant ?? "");
    return [own, code(notation.hours_forms, reading.hours ?? "")].filter(Boolean);
  }

  function trafficSign(sign, plates) {
    const own = codesOf(sign), { word, country } = sign.notation;
    if (!country || !(own.length || word)) return null;
    const codes = [...own, ...plates.flatMap(codesOf)];
    return [!own.length && word, codes.length && `${country}:${codes}`].filter(Boolean).join(",");
  }

  function describe(sign, plates) {
    return [sign, ...plates].flatMap((part) => {
      const { name, says } = part.notation;
      const phrase = (isRead(part) ? fill(part, says) : null)
        ?? (part === sign ? name : name[0].toLowerCase() + name.slice(1));
      return [
        isRead(part) ? phrase : `${phrase} (not read)`,
        part.reading.hours?.replaceAll("; PH off", " but not on PH").replaceAll("PH", "holidays"),
        PLACES[variantOf(part)[0]],
      ];
    }).filter(Boolean).join(", ");
  }

  // The result is null if tags cannot tell what the plates say.
  function restrictionsOf(sign, plates) {
    const found = { conditional: [], only: [], exempt: [], purposes: [] };
    if (plates.filter((plate) => plate.reading.hours != null).length > 1) return null;
    for (const plate of plates) {
      const { effect, under = sign.family, purposes_allowed = [] } = plate.notation;
      if (!effect || under !== sign.family) return null;
      const terms = (plate.notation.terms ?? []).map((term) => fill(plate, term));
      if (effect === "exception") {
        found.exempt.push(...terms);
        found.purposes.push(...purposes_allowed);
      }
      const restricts = plate.reading.hours || effect === "condition" || effect === "only";
      if (restricts && (found.exempt.length || found.purposes.length)) return null;
      if (effect === "only") found.only.push(...terms);
      if (effect === "condition") found.conditional.push(...terms);
      if (plate.reading.hours) found.conditional.push(plate.reading.hours);
    }
    return Object.keys(found).every((field) => field in sign || !found[field].length) ? found : null;
  }

  function tagsOf(sign, plates) {
    const { notation } = sign, found = restrictionsOf(notation, plates);
    const [place, side = "right"] = variantOf(sign);
    if (!found || place === "end") return {};
    const { conditional, only, exempt, purposes } = found;
    const joined = conditional.join(" AND ");
    const condition = /^[a-z]+$/.test(joined) ? joined : `(${joined})`;
    const tags = joined || only.length ? {} : { ...notation.also };
    for (const [template, setting] of Object.entries(notation.sets ?? {})) {
      const key = template.replace("{side}", side);
      const inValue = purposes.length && notation.purposes === "value";
      const value = inValue ? purposes.join(";") : fill(sign, setting);
      const lifted = inValue ? [] : purposes.map((each) => `${notation.exempt[1]} @ ${each}`);
      for (const name of only.length ? only.map((mode) => keyFor(notation.only, key, mode)) : [key]) {
        if (!joined) tags[name] = value;
        const cases = joined ? [`${value} @ ${condition}`, ...lifted] : lifted;
        if (cases.length) tags[`${name}:conditional`] = cases.join("; ");
      }
      for (const mode of exempt) tags[keyFor(notation.exempt[0], key, mode)] = notation.exempt[1];
    }
    return tags;
  }

  return ({ notation, reading }, givenPlates) => {
    const sign = { notation: (reading?.unit === "mph" && notation?.in_mph) || notation, reading: reading ?? {} };
    const plates = givenPlates.map((plate) => plate.notation
      ? { notation: plate.notation, reading: plate.reading ?? {} }
      : { notation: WORDED, reading: { text: plate.reading?.text } });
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
