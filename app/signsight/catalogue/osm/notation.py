"""Gather what OpenStreetMap needs to know of one class in one country."""

import tomllib
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal, Required, TypedDict, cast

from signsight.catalogue.meaning import Carries, Meaning
from signsight.catalogue.sign_class import GERMANY, SignClass
from signsight.catalogue.table import meaning_of

_NEEDS = {Carries.HOURS: "hours", Carries.DURATION: "text"}


class Notation(TypedDict, total=False):
    """Plain JSON. In its texts, {value}, {unit}, {hours} and {text} stand for what was read."""

    name: Required[str]
    says: Required[str]  # The rule in plain language.
    needs: Required[Literal["value", "hours", "text"] | None]  # Without it, it is incomplete.
    units: Required[list[str]]
    country: Required[str | None]

    # Pairs of a pattern and a code. The first pattern to match the figure or the variant counts.
    forms: Required[list[list[str]]]
    hours_forms: Required[list[list[str]]]  # The same for the hours that a plate shows.
    word: str  # What mappers write where no form matches, such as city_limit.

    # These are a sign's.
    in_mph: "Notation"  # What holds instead if a speed sign prints "mph".
    family: str
    sets: dict[str, str]  # The tags that plates can restrict.
    also: dict[str, str]  # The tags that are added unless a plate restricts the others.
    conditional: bool  # Whether its tags can take a condition.
    only: str  # The key for one kind of vehicle.
    exempt: list[str]  # The key and the value for a kind of vehicle that is excepted.
    purposes: Literal["value", "condition"]  # Where an excepted purpose is written.

    # These are a plate's.
    effect: Literal["remark", "condition", "only", "exception"]
    terms: list[str]  # Its conditions, or its kinds of vehicle.
    purposes_allowed: list[str]
    under: str  # The only family of signs on which it has that effect.


@cache
def facts() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("notations.toml").read_text(encoding="utf-8"))


def notation_of(sign: SignClass, country: str | None) -> Notation:
    """The result is shared between calls, so do not change it."""
    local_name = sign.name_de if country == GERMANY else None
    return _notation(meaning_of(sign), sign.name, local_name, sign.code_in(country), country)


def has_sides(sign: SignClass, country: str | None) -> bool:
    """Whether that country has one code for the design that faces left, and one for its mirror."""
    return any(pattern == "left" for pattern, _ in notation_of(sign, country)["forms"])


@lru_cache(maxsize=8192)
def _notation(
    meaning: Meaning | None,
    name: str,
    local_name: str | None,
    code: str | None,
    country: str | None,
    prints_mph: bool = False,
) -> Notation:
    national = facts()["countries"].get(country, {})
    carries = meaning.carries if meaning else None
    units = list(carries.units) if carries else []
    is_plate = meaning is not None and meaning.is_plate
    notation: dict[str, Any] = {
        "name": name,
        "says": name[:1].lower() + name[1:] if is_plate else name,
        "needs": "value" if units else _NEEDS.get(carries or Carries.WORDS),
        "units": units,
        "country": country,
        "hours_forms": national.get("hours", []) if is_plate else [],
    }
    speed = meaning.speed_kmh if meaning else None
    if code and speed and not national.get("speed_is_in_code"):
        code = f"{code}[{speed}]"
    entry = _entry(meaning, national) if meaning else {}
    notation["forms"] = _usual_forms(code, notation) if code and "word" not in entry else []
    if is_plate and country and not code:  # Mappers quote a plate that has no number.
        quoted = "{text}", "{value} {unit}", "{hours}", local_name or name
        notation["forms"] = [[".*", f'"{each}"'] for each in quoted]
    fields = {"speed": str(speed), "speed_unit": "km/h", "osm_speed": str(speed)}
    if prints_mph:
        fields = {"speed": "{value}", "speed_unit": "mph", "osm_speed": "{value} mph"}
        entry.pop("also", None)
        notation |= {"needs": "value", "says": name.replace(f"{speed} km/h", "{value} mph")}
    elif speed:
        notation["in_mph"] = _notation(meaning, name, None, None, country, prints_mph=True)
    notation |= _filled(entry, fields, country)
    return cast(Notation, notation)


def _entry(meaning: Meaning, national: dict[str, Any]) -> dict[str, Any]:
    entry: dict[str, Any] = (
        facts()["kinds"].get(meaning.kind, {})
        | facts()["meanings"].get(meaning.key, {})
        | national.get("meanings", {}).get(meaning.key, {})
    )
    return {**facts()["families"].get(entry.get("family"), {}), **entry}


def _usual_forms(code: str, notation: dict[str, Any]) -> list[list[str]]:
    match notation["needs"]:
        case "value":
            return [[".+ km", f"{code}[{{value}} km]"], [".+", f"{code}[{{value}}]"], ["", code]]
        case "text":
            return [[".*", f"{code}[{{text}}]"], [".*", code]]
        case "hours" if notation["hours_forms"]:
            return []
        case "hours":
            return [[".*", f"{code}[{{hours}}]"], [".*", code]]
    return [[".*", code]]


def _filled(entry: Any, fields: dict[str, str], country: str | None) -> Any:
    """Put in what the class and the country fix. A tag that needs an unknown country goes."""
    if isinstance(entry, str):
        for field, value in fields.items():
            entry = entry.replace(f"{{{field}}}", value)
        return entry.replace("{country}", country or "")
    if isinstance(entry, dict):
        return {
            key: _filled(value, fields, country)
            for key, value in entry.items()
            if country or not (isinstance(value, str) and "{country}" in value)
        }
    return entry
