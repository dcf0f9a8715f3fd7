"""Gather all that is needed to write OpenStreetMap's values for one class in one country.

The result, a Notation, merges the class's code, the law in law/ and the country's units. It is
plain JSON, so that rule.py and rule.js can work from the same data.
"""

import re
from functools import lru_cache
from typing import Literal, Required, TypedDict, cast

from signsight.catalogue.meaning import Carries, Meaning
from signsight.catalogue.osm.law import Entry, entry_of, law_of
from signsight.catalogue.sign_class import GERMANY, SignClass
from signsight.catalogue.table import countries, meaning_of
from signsight.catalogue.territories import KMH, MPH, conventions_of
from signsight.catalogue.units import doubtful_units, with_speed

# By what a plate carries, the field of its Reading without which the plate counts as unread.
_NEEDED_FIELD = {Carries.HOURS: "hours", Carries.DURATION: "text"}


class Notation(TypedDict, total=False):
    """How one class is worded, coded and tagged in one country.

    Its texts are templates, in which {value}, {unit}, {hours} and {text} stand for a Reading's
    fields, and {figure} for the value with its unit. A "mode" is OpenStreetMap's key for a kind of
    vehicle, such as `hgv`.
    """

    name: Required[str]
    says: str  # The rule in plain English. Without it, the name is the rule.
    needs: Required[Literal["value", "hours", "text"] | None]  # The field that must have been read.
    units: Required[list[str]]  # The units that its figure may have.
    doubtful_units: list[str]  # A figure in one of these units counts as unread in this country.
    country: Required[str | None]

    # Pairs of a regular expression and a code. The code is that of the first pair whose expression
    # matches the figure or the variant, and whose fields were all read.
    forms: Required[list[list[str]]]
    # Pairs of a regular expression and a code, like `forms`, but matched against a plate's hours.
    hours_forms: Required[list[list[str]]]
    word: str  # What mappers write where no form matches, such as city_limit.

    # Only a main sign has these fields.
    speed: str  # The {figure} of a speed sign that prints no unit, such as "30 km/h".
    in_mph: "Notation"  # The notation that holds instead if a speed sign prints "mph".
    text_plate: str  # The code of a plate below it that is known by its words alone.
    side: str | None  # The side of the road that {side} stands for, unless the variant tells it.
    times_imply_days: bool  # Whether bare times below it cannot be written as a condition.
    family: str  # The group of signs whose tags plates change in the same way.
    sets: dict[str, str]  # The tags that plates can restrict.
    also: dict[str, str]  # The tags that are added unless a plate restricts the others.
    spares: list[str]  # The modes that `sets` would ban, but the law does not.
    conditional: bool  # Whether its tags can take a condition.
    only: str  # The key of a tag that holds for only one mode.
    exempt: list[str]  # The key and the value of the tag that exempts a mode.
    purposes: Literal["value", "condition"]  # Where an excepted purpose, such as delivery, goes.

    # Only a plate has these fields. A plate with no `effect` leaves its sign without tags.
    effect: Literal["remark", "condition", "only", "exception"]
    terms: list[str]  # The conditions that the plate sets, or the transport modes that it names.
    purposes_allowed: list[str]  # The purposes for which it lifts the sign.
    under: str  # The only family of signs on which it has its effect.


def notation_of(sign: SignClass, country: str | None) -> Notation:
    """Return the notation of a class in a country. It is cached, so do not change it."""
    local_name = sign.name_de if country == GERMANY else None
    return _notation(meaning_of(sign), sign.name, local_name, sign.code_in(country), country)


def has_sides(sign: SignClass, country: str | None) -> bool:
    """Return whether the class's code in a country depends on the way that its symbol faces."""
    return any(pattern == "left" for pattern, _ in notation_of(sign, country)["forms"])


def mappers_code(meaning: Meaning, code: str | None, country: str | None) -> str | None:
    """Return a meaning's official `code` as mappers spell it, such as B06 for the Dutch B6."""
    if template := entry_of(meaning, country).get("code"):
        return str(template).replace("{speed}", str(meaning.speed_kmh))
    if code and law_of(country).pads_numbers:
        return re.sub(r"^([A-Z])(\d)(?!\d)", r"\g<1>0\2", code)
    return code


@lru_cache(maxsize=8192)
def _notation(
    meaning: Meaning | None,
    name: str,
    local_name: str | None,
    code: str | None,
    country: str | None,
) -> Notation:
    """Build a notation from the hashable parts of a class. A user's own class has no meaning."""
    law, conventions = law_of(country), conventions_of(country)
    carries = meaning.carries if meaning else None
    units = list(carries.units) if carries else []
    needs = "value" if units else _NEEDED_FIELD.get(carries or Carries.WORDS)
    notation: Entry = {
        "name": name,
        "needs": needs,
        "units": units,
        "country": country,
        "hours_forms": [],
    }
    if units and (doubtful := doubtful_units(carries, country)):
        notation["doubtful_units"] = doubtful
    entry = entry_of(meaning, country) if meaning else {}
    if meaning and (code or meaning.is_plate):
        code = mappers_code(meaning, code, country)
    has_speed_in_code = law.speed_is_in_code or "{speed}" in entry.pop("code", "")
    if code and meaning and meaning.speed_kmh and not has_speed_in_code:
        code = f"{code}[{meaning.speed_kmh}]"
    notation["forms"] = _usual_forms(code, needs) if code and "word" not in entry else []

    if meaning and meaning.is_plate:
        notation |= {"says": name[:1].lower() + name[1:], "hours_forms": law.hours}
        if needs == "hours" and law.hours:
            notation["forms"] = []
        elif not code:
            # Without a table, we cannot tell that the country has a plate of this name.
            names = [local_name or name] if country in countries() else []
            notation["forms"] = _quoted_forms(law.text_plate, names)
        return cast(Notation, notation | entry)

    notation["text_plate"] = law.text_plate
    if entry.get("conditional"):
        notation |= {
            "side": conventions.driving_side,
            "times_imply_days": conventions.times_imply_days,
        }
    notation |= entry
    if meaning and meaning.speed_kmh:
        printed = _with_speed_filled(notation, "{value}", MPH) | {"needs": "value"}
        printed["name"] = with_speed(name, meaning.speed_kmh, MPH)
        if conventions.speed_unit == KMH:
            printed["forms"] = []  # The country's code would claim km/h.
        notation = _with_speed_filled(notation, meaning.speed_kmh, conventions.speed_unit)
        notation["speed"] = f"{meaning.speed_kmh} {conventions.speed_unit or ''}".strip()
        notation["in_mph"] = printed
    return cast(Notation, notation)


def _usual_forms(code: str, needs: str | None) -> list[list[str]]:
    """Return (pattern, template) pairs that write a sign's code for OpenStreetMap.

    The field that `needs` names, such as the value, follows in brackets if it was read.
    """
    if needs == "value":
        return [[".+ km", f"{code}[{{value}} km]"], [".+", f"{code}[{{value}}]"], ["", code]]
    return [[".*", f"{code}[{{{needs}}}]"], [".*", code]] if needs else [[".*", code]]


def _quoted_forms(text_plate: str, names: list[str]) -> list[list[str]]:
    """Return (pattern, template) pairs that write a plate with no code for OpenStreetMap.

    They quote what was read on the plate, or else the first of `names`.
    """
    contents = "{text}", "{value} {unit}", "{hours}", *names
    return [[".*", text_plate.replace("{text}", content)] for content in contents]


def _with_speed_filled(notation: Entry, speed: int | str, unit: str | None) -> Entry:
    """Return a speed sign's notation with the speed and its unit put into the templates.

    There are no tags if the unit is not known. A zone's further tags, such as
    `zone:maxspeed=DE:30`, need a country and km/h.
    """
    fields = {
        "{speed}": str(speed),
        "{osm_speed}": f"{speed} {MPH}" if unit == MPH else str(speed),
        "{country}": notation["country"] or "",
    }

    def fill(template: str) -> str:
        return re.sub(r"\{\w+}", lambda field: fields.get(field[0], field[0]), template)

    filled: Entry = notation | {"name": with_speed(notation["name"], speed, unit)}
    for tags, holds in (("sets", unit), ("also", unit == KMH and notation["country"])):
        given = filled.pop(tags, {})
        if given and holds:
            filled[tags] = {key: fill(value) for key, value in given.items()}
    return filled
