"""Turn a sign with its plates into OpenStreetMap's values. rule.js does the same in a page."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from signsight.catalogue.osm.notation import Notation, notation_of
from signsight.catalogue.reading import Reading
from signsight.catalogue.sign_class import SignClass
from signsight.catalogue.table import class_with

FIGURE_NOT_READ, PLATE_NOT_READ = "figure not read", "plate not read"

_FIELD = re.compile(r"\{(value|unit|hours|text)\}")
_DELIMITERS = re.compile(r'[]["]')
_PLACES = {"start": "from here", "middle": "before and after the sign", "end": "up to here"}


class ReadSign(NamedTuple):
    """A sign or a plate."""

    sign_class: SignClass | None  # None if it was not recognized.
    reading: Reading = Reading()


def class_of_plate(plate: ReadSign) -> SignClass | None:
    """Return a plate's class. What its text was understood to say overrules the classifier."""
    key, classified = plate.reading.meaning, plate.sign_class
    if key is None or (classified and classified.meaning == key and classified.codes):
        return classified
    return class_with(key) or classified


class Rule(NamedTuple):
    reasons: tuple[str, ...]  # Why it is not complete.
    traffic_sign: str | None
    osm_tags: dict[str, str] | None
    description: str | None

    @property
    def complete(self) -> bool:
        return not self.reasons


class _Part(NamedTuple):
    notation: Notation
    reading: Reading

    @property
    def is_read(self) -> bool:
        needs = self.notation["needs"]
        return needs is None or getattr(self.reading, needs) is not None

    def fill(self, template: str) -> str | None:
        """None if the template asks for something that was not read."""
        if any(getattr(self.reading, field) is None for field in _FIELD.findall(template)):
            return None
        return _FIELD.sub(lambda field: _spelled(getattr(self.reading, field[1])), template)

    def code(self, forms: list[list[str]], subject: str) -> str | None:
        codes = (self.fill(code) for pattern, code in forms if re.fullmatch(pattern, subject))
        return next(filter(None, codes), None)

    def codes(self) -> list[str]:
        reading, notation = self.reading, self.notation
        own = self.code(notation["forms"], self.fill("{value} {unit}") or reading.variant or "")
        hours = self.code(notation["hours_forms"], reading.hours or "")
        return [code for code in (own, hours) if code]


def rule_of(sign: ReadSign, plates: Sequence[ReadSign], country: str | None) -> Rule:
    """`plates` go from top to bottom. Without a country there are no codes."""
    below = [_plate(plate, country) for plate in plates]
    plate_reasons = () if all(plate.is_read for plate in below) else (PLATE_NOT_READ,)
    if sign.sign_class is None:
        return Rule(plate_reasons, None, None, None)
    notation = notation_of(sign.sign_class, country)
    if sign.reading.unit == "mph":
        notation = notation.get("in_mph", notation)
    main = _Part(notation, sign.reading)
    reasons = plate_reasons if main.is_read else (FIGURE_NOT_READ, *plate_reasons)
    tags = None if reasons else _tags(main, below)
    return Rule(reasons, _traffic_sign(main, below), tags or None, _description(main, below))


def _plate(plate: ReadSign, country: str | None) -> _Part:
    if sign_class := class_of_plate(plate):
        return _Part(notation_of(sign_class, country), plate.reading)
    # A plate of no class is known by its words alone.
    notation: Notation = {
        "name": "with a plate",
        "says": '"{text}"',
        "needs": "text",
        "units": [],
        "country": country,
        "forms": [[".*", '"{text}"']],
        "hours_forms": [],
    }
    return _Part(notation, Reading(text=plate.reading.text))


def _traffic_sign(sign: _Part, plates: list[_Part]) -> str | None:
    own, word, country = sign.codes(), sign.notation.get("word"), sign.notation["country"]
    if not country or not (own or word):
        return None
    codes = own + [code for plate in plates for code in plate.codes()]
    parts = [word] if word and not own else []
    return ",".join([*parts, f"{country}:{','.join(codes)}"] if codes else parts)


def _description(sign: _Part, plates: list[_Part]) -> str:
    phrases = []
    for part in (sign, *plates):
        name = part.notation["name"]
        phrase = part.fill(part.notation["says"]) if part.is_read else None
        if phrase is None:
            phrase = name if part is sign else name[:1].lower() + name[1:]
        phrases.append(phrase if part.is_read else f"{phrase} (not read)")
        if hours := part.reading.hours:
            phrases.append(hours.replace("; PH off", " but not on PH").replace("PH", "holidays"))
        phrases.append(_PLACES.get((part.reading.variant or "").partition("_")[0], ""))
    return ", ".join(filter(None, phrases))


class _Restrictions(NamedTuple):
    conditions: list[str]
    only: list[str]  # The kinds of vehicle to which the sign applies, if not to all.
    exempt: list[str]
    purposes: list[str]  # Those for which one may ignore it.


def _restrictions(sign: Notation, plates: list[_Part]) -> _Restrictions | None:
    """None if tags cannot tell what the plates say."""
    found = _Restrictions([], [], [], [])
    if sum(plate.reading.hours is not None for plate in plates) > 1:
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
            return None  # It may restrict the sign, or just the exception above it.
        if effect == "only":
            found.only.extend(terms)
        found.conditions.extend(terms if effect == "condition" else [])
        found.conditions.extend([hours] if hours else [])
    needed = zip(found, ("conditional", "only", "exempt", "purposes"), strict=True)
    return found if all(field in sign for given, field in needed if given) else None


def _tags(sign: _Part, plates: list[_Part]) -> dict[str, str]:
    notation = sign.notation
    restrictions = _restrictions(notation, plates)
    place, _, side = (sign.reading.variant or "").partition("_")
    if restrictions is None or place == "end":
        return {}
    conditions, only, exempt, purposes = restrictions
    tags = {} if conditions or only else dict(notation.get("also", {}))
    for template, setting in notation.get("sets", {}).items():
        key, value = template.replace("{side}", side or "right"), sign.fill(setting) or setting
        lifted = []
        if purposes and notation["purposes"] == "value":
            value = ";".join(purposes)
        else:
            lifted = [f"{notation['exempt'][1]} @ {purpose}" for purpose in purposes]
        for name in [notation["only"].format(key=key, mode=mode) for mode in only] or [key]:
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
    joined = " AND ".join(conditions)
    return joined if re.fullmatch("[a-z]+", joined) else f"({joined})"


def _spelled(read: str | float) -> str:
    """Brackets and quotes go, since they would end the value in which the text stands."""
    return _DELIMITERS.sub("", read) if isinstance(read, str) else f"{read:g}"
