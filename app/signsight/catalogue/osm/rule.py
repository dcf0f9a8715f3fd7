"""Turn a sign and its supplementary plates into OpenStreetMap's values and a sentence.

Each sign or plate is paired with its Notation, whose templates are filled from its Reading. The
plates' effects then restrict the sign's tags. rule.js does the same, step for step, in a page.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from signsight.catalogue.osm.notation import Notation, notation_of
from signsight.catalogue.osm.phrases import Phrases, phrases_in, spelled
from signsight.catalogue.reading import Reading
from signsight.catalogue.sign_class import SignClass
from signsight.catalogue.table import class_with, meaning_of
from signsight.catalogue.territories import MPH
from signsight.catalogue.wording import name_of

FIGURE_NOT_READ = "figure not read"
PLATE_NOT_READ = "plate not read"

# A placeholder in a notation's template, which stands for that field of a Reading.
_FIELD = re.compile(r"\{(value|unit|hours|text)\}")
# Where a parking ban holds, by the part of the banned stretch that its arrows mark.
EXTENTS = {"start": "from here", "middle": "before and after the sign", "end": "up to here"}


class ReadSign(NamedTuple):
    """A sign or a plate, with what was read on it."""

    sign_class: SignClass | None  # None if it was not recognized.
    reading: Reading = Reading()


class Rule(NamedTuple):
    """What a sign with its plates lays down. docs/reference/rules.md describes the fields."""

    reasons: tuple[str, ...]  # Why it is not complete.
    traffic_sign: str | None
    osm_tags: dict[str, str] | None
    description: str | None

    @property
    def complete(self) -> bool:
        """Whether the sign's figure and all of its plates were read."""
        return not self.reasons


def rule_of(
    sign: ReadSign, plates: Sequence[ReadSign], country: str | None, lang: str | None = None
) -> Rule:
    """Return the rule that a sign and its plates set.

    Args:
        sign: The main sign. If it has no class, the rule has no values.
        plates: The supplementary plates below it, from the top down.
        country: An ISO 3166 code. Without one there is no `traffic_sign`, and there are tags only
            for meanings that are the same everywhere.
        lang: The language of the description, which is then worded for a driver. Without one, it is
            in a terser English.

    Raises:
        InputError: If the language is none of ours.
    """
    notation = notation_of(sign.sign_class, country) if sign.sign_class else None
    below = [_plate(plate, notation, country) for plate in plates]
    plate_reasons = () if all(plate.is_read for plate in below) else (PLATE_NOT_READ,)
    if notation is None or sign.sign_class is None:
        return Rule(plate_reasons, None, None, None)
    if sign.reading.unit == MPH:
        notation = notation.get("in_mph", notation)
    main = _Part(notation, sign.reading)
    reasons = plate_reasons if main.is_read else (FIGURE_NOT_READ, *plate_reasons)
    tags = None if reasons else _tags(main, below)
    name = name_of(sign.sign_class, lang, country) if lang else notation["name"]
    description = _description(main, name, below, phrases_in(lang))
    return Rule(reasons, _traffic_sign(main, below), tags or None, description)


def class_of_plate(plate: ReadSign) -> SignClass | None:
    """Return a plate's class. The meaning of its text, if known, overrules the classifier."""
    key, classified = plate.reading.meaning, plate.sign_class
    if key is None or (classified and (meaning := meaning_of(classified)) and meaning.key == key):
        return classified
    return class_with(key) or classified


class _Part(NamedTuple):
    """A sign or a plate, as its class's OpenStreetMap templates and the text that fills them."""

    notation: Notation
    reading: Reading

    @property
    def is_read(self) -> bool:
        """Whether the figure, hours or text that this class needs was read, if it needs any."""
        needs = self.notation["needs"]
        if self.reading.unit in self.notation.get("doubtful_units", ()):
            return False
        return needs is None or getattr(self.reading, needs) is not None

    def said(self, phrases: Phrases) -> str | None:
        """Return the part's own phrase, or None if it has none or a field of it was not read."""
        notation, reading = self.notation, self.reading
        says, figure = notation.get("says"), notation.get("speed")
        if says is None or not self.is_read:
            return None
        if figure is None and reading.value is not None:
            figure = phrases.figure(reading.value, reading.unit or "".join(notation["units"][:1]))
        text = None if reading.text is None else phrases.printed(reading.text)
        return phrases.say(says, figure=figure, text=text)

    def fill(self, template: str) -> str | None:
        """Put the reading's fields into a template, or return None if one of them was not read."""
        if any(getattr(self.reading, field) is None for field in _FIELD.findall(template)):
            return None
        return _FIELD.sub(lambda field: spelled(getattr(self.reading, field[1])), template)

    def codes(self) -> list[str]:
        """Return the codes for `traffic_sign`: the part's own, and then that of its hours."""
        reading, notation = self.reading, self.notation
        own = self._code(notation["forms"], self.fill("{value} {unit}") or reading.variant or "")
        hours = self._code(notation["hours_forms"], reading.hours or "")
        return [code for code in (own, hours) if code]

    def _code(self, forms: list[list[str]], subject: str) -> str | None:
        """Return the first code whose pattern matches `subject` and whose fields were all read."""
        codes = (self.fill(code) for pattern, code in forms if re.fullmatch(pattern, subject))
        return next(filter(None, codes), None)


def _plate(plate: ReadSign, above: Notation | None, country: str | None) -> _Part:
    """Pair a plate with its OpenStreetMap templates. An unknown plate is only quoted."""
    if sign_class := class_of_plate(plate):
        return _Part(notation_of(sign_class, country), plate.reading)
    notation: Notation = {
        "name": "with a plate",
        "says": '"{text}"',
        "needs": "text",
        "units": [],
        "country": country,
        "forms": [[".*", above.get("text_plate", '"{text}"')]] if above else [],
        "hours_forms": [],
    }
    return _Part(notation, Reading(text=plate.reading.text))


def _traffic_sign(sign: _Part, plates: list[_Part]) -> str | None:
    """Return the value of the tag `traffic_sign`, such as DE:274-30,1010-51 or city_limit."""
    own, word, country = sign.codes(), sign.notation.get("word"), sign.notation["country"]
    if not country or not (own or word):
        return None
    codes = own + [code for plate in plates for code in plate.codes()]
    parts = [word] if word and not own else []
    return ",".join([*parts, f"{country}:{','.join(codes)}"] if codes else parts)


def _description(sign: _Part, sign_name: str, plates: list[_Part], phrases: Phrases) -> str:
    """Return the rule as a sentence, with a phrase for the sign and for each plate.

    A part with no phrase of its own is named instead. `sign_name` is already in the language.
    """
    said = []
    for part in (sign, *plates):
        phrase, name = part.said(phrases), part.notation["name"]
        if phrase is None and part is sign:
            phrase = sign_name
        elif phrase is None:
            is_own_class = "says" not in part.notation
            phrase = name if is_own_class else phrases.translated(name[:1].lower() + name[1:])
        said.append(phrase if part.is_read else phrases.say("{phrase} (not read)", phrase=phrase))
        if hours := part.reading.hours:
            said.append(phrases.hours(hours))
        if extent := EXTENTS.get((part.reading.variant or "").partition("_")[0]):
            said.append(phrases.translated(extent))
    return ", ".join(filter(None, said))


class _Restrictions(NamedTuple):
    """How all of a sign's plates together narrow its rule. A mode is a kind of vehicle."""

    conditions: list[str]  # All of these must hold, such as "wet" and the hours.
    only: list[str]  # The modes to which the sign applies, if not to all.
    exempt: list[str]  # The modes to which it does not apply.
    purposes: list[str]  # The purposes, such as "delivery", for which it does not apply.


def _restrictions(sign: Notation, plates: list[_Part]) -> _Restrictions | None:
    """Gather the effects of a sign's plates, or return None if tags cannot express them."""
    found = _Restrictions([], [], [], [])
    all_hours = [plate.reading.hours for plate in plates if plate.reading.hours]
    has_bare_times = any(hours[0].isdecimal() for hours in all_hours)
    if len(all_hours) > 1 or (has_bare_times and sign.get("times_imply_days")):
        return None
    for plate in plates:
        notation, hours = plate.notation, plate.reading.hours
        effect = notation.get("effect")
        if effect is None or notation.get("under", sign.get("family")) != sign.get("family"):
            return None
        terms = [plate.fill(term) or term for term in notation.get("terms", [])]
        if effect == "exception":
            found.exempt.extend(terms)
            found.purposes.extend(notation.get("purposes_allowed", []))
        restricts = hours or effect in ("condition", "only")
        if restricts and (found.exempt or found.purposes):
            return None  # This plate may restrict the sign, or just the exception above it.
        if effect == "only":
            found.only.extend(terms)
        found.conditions.extend(terms if effect == "condition" else [])
        found.conditions.extend([hours] if hours else [])
    needed = zip(found, ("conditional", "only", "exempt", "purposes"), strict=True)
    return found if all(field in sign for given, field in needed if given) else None


def _tags(sign: _Part, plates: list[_Part]) -> dict[str, str]:
    """Return the road's tags under a fully read sign, or none if they cannot be told."""
    notation = sign.notation
    restrictions = _restrictions(notation, plates)
    extent, _, shown_side = (sign.reading.variant or "").partition("_")
    side, settings = shown_side or notation.get("side"), notation.get("sets", {})
    lacks_side = not side and any("{side}" in template for template in settings)
    if restrictions is None or extent == "end" or lacks_side:
        return {}
    conditions, only, exempt, purposes = restrictions
    if not only:
        exempt += notation.get("spares", [])
    tags = {} if conditions or only else dict(notation.get("also", {}))
    for template, setting in settings.items():
        key, value = template.replace("{side}", side or ""), sign.fill(setting) or setting
        lifted = []  # The conditional values that lift the rule for a purpose.
        if purposes and notation["purposes"] == "value":
            value = ";".join(purposes)
        else:
            lifted = [f"{notation['exempt'][1]} @ {purpose}" for purpose in purposes]
        names = [notation["only"].format(key=key, mode=mode) for mode in only] or [key]
        for name in (name for name in names if name not in exempt):
            if conditions:
                cases = [f"{value} @ {_condition(conditions)}", *lifted]
            else:
                tags[name], cases = value, lifted
            if cases:
                tags[f"{name}:conditional"] = "; ".join(cases)
        for mode in exempt:
            tags[notation["exempt"][0].format(key=key, mode=mode)] = notation["exempt"][1]
    return tags


def _condition(conditions: list[str]) -> str:
    """Join conditions as a conditional tag has them: in parentheses, unless they are one word."""
    joined = " AND ".join(conditions)
    return joined if re.fullmatch("[a-z]+", joined) else f"({joined})"
