"""Understand the signs of an OpenStreetMap node, in the spellings that mappers use."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, lru_cache
from typing import NamedTuple

from signsight.catalogue.meaning import Carries, Kind, Meaning
from signsight.catalogue.osm.notation import facts, notation_of
from signsight.catalogue.osm.rule import ReadSign
from signsight.catalogue.reading import Reading, letters
from signsight.catalogue.sign_class import GERMANY, SignClass
from signsight.catalogue.table import (
    classes_of,
    countries,
    is_plate_code,
    meaning_of,
    meanings,
    meanings_under,
    signs_of,
)

_KEYS = ("traffic_sign", "traffic_sign:forward", "traffic_sign:backward", "traffic_sign:both")
# Brackets and quotes may hold separators, and so may an official number such as 265-3,8.
_ITEM = re.compile(r'(?:\[[^]]*]|"[^"]*"|(?<=\d-\d),(?=\d\d?(?![\d.-]))|[^,;])+')
_PARTS = re.compile(r"(?:([A-Za-z]{2}):\s*)?([^[]*?)\s*(?:\[(.*)])?", re.DOTALL)
_FIGURE = re.compile(r"(\d+(?:[.,]\d+)?)\s*(km/h|km|m|t|%)?")
_HIGHWAY_SIGNS = {"stop", "give_way"}
_LONGEST_VALUE = 255  # OpenStreetMap allows no more characters.


class Assembly(NamedTuple):
    """A sign with its plates."""

    sign: ReadSign
    plates: list[ReadSign]  # One that is not understood has no class.
    country: str | None
    alternatives: tuple[SignClass, ...] = ()  # What else the value may mean, as DE:241 does.


class Parsed(NamedTuple):
    signs: list[Assembly]
    unknown: list[str]  # The items that were not understood, as they were written.


def parse_tags(tags: Mapping[str, str]) -> Parsed:
    """A code with no country before it is taken for German."""
    parsed = Parsed([], [])
    values = [tags[key] for key in _KEYS if tags.get(key)]
    for value in values or {tags.get("highway", "")} & _HIGHWAY_SIGNS:
        if len(value) > _LONGEST_VALUE:
            parsed.unknown.append(value[:_LONGEST_VALUE])
        else:
            _parse_value(value, tags, parsed)
    return parsed


def _parse_value(value: str, tags: Mapping[str, str], parsed: Parsed) -> None:
    country: str | None = None
    above: Assembly | None = None
    for item in filter(None, map(str.strip, _ITEM.findall(value))):
        parts = _PARTS.fullmatch(item)
        prefix, code, detail = parts.groups() if parts else (None, item, None)
        country = prefix.upper() if prefix else country
        if detail is None and re.fullmatch(r"[\d.]+:\d+", code):
            code, detail = code.split(":")
        worded = _by_word(code.lower(), detail, tags)
        signs = worded or _by_code(code, detail, country or GERMANY)
        signs = _of_speed(signs, tags.get("maxspeed"))
        if not signs:
            parsed.unknown.append(item)
        is_text = item.startswith('"') or " " in code
        if _is_plate(signs[0]) if signs else is_text or is_plate_code(code):
            if above:
                text = code.strip('"') if is_text else None
                above.plates.append(signs[0] if signs else ReadSign(None, Reading(text)))
            elif signs:
                parsed.signs.append(Assembly(signs[0], [], country or GERMANY))
        elif signs:
            others = tuple(sign.sign_class for sign in signs[1:] if sign.sign_class)
            where = country if worded else country or GERMANY
            above = Assembly(_named(signs[0], tags), [], where, others)
            parsed.signs.append(above)
        else:
            above = None


def _of_speed(signs: list[ReadSign], speed: str | None) -> list[ReadSign]:
    """Let the node's maxspeed choose among the speeds that a bare code may mean."""
    chosen = [sign for sign in signs if sign.sign_class and str(sign.sign_class.speed_kmh) == speed]
    return chosen or signs


def _is_plate(sign: ReadSign) -> bool:
    meaning = meaning_of(sign.sign_class) if sign.sign_class else None
    return meaning is not None and meaning.is_plate


def _named(sign: ReadSign, tags: Mapping[str, str]) -> ReadSign:
    """Add what mappers put in a tag of its own: a town's name, or a limit's figure."""
    meaning = meaning_of(sign.sign_class) if sign.sign_class else None
    if sign.reading or meaning is None:
        return sign
    if meaning.carries in (Carries.TOWN, Carries.TOWN_EXIT, Carries.PLACE):
        return sign._replace(reading=Reading(tags.get("name")))
    keys = [word for word, key in facts()["words"].items() if key == meaning.key]
    return sign._replace(reading=_reading(meaning, tags.get(keys[0]) if keys else None))


def _by_word(word: str, detail: str | None, tags: Mapping[str, str]) -> list[ReadSign]:
    """All that a word such as `maxspeed` may mean, beside the tag of the same name."""
    match word, detail or tags.get(word):
        case "maxspeed", "implicit" | "none":
            keys = ["end_of_all_limits", *_of_kind(Kind.SPEED_LIMIT_END)]
        case "maxspeed", None:
            keys = _of_kind(Kind.SPEED_LIMIT)
        case "maxspeed", str(speed):
            is_zone = "zone:maxspeed" in tags or "zone" in tags.get("source:maxspeed", "")
            keys = [f"speed_{'zone' if is_zone else 'limit'}_{_figure(speed)[0] or 0:g}"]
        case "city_limit", "begin":
            keys = _of_kind(Kind.TOWN_ENTRANCE)
        case "city_limit", "end":
            keys = _of_kind(Kind.TOWN_EXIT)
        case "city_limit", _:
            keys = _of_kind(Kind.TOWN_ENTRANCE) + _of_kind(Kind.TOWN_EXIT)
        case "overtaking", "yes":
            keys = ["end_of_no_passing"]
        case "hazard", _:
            keys = [key for key, each in meanings().items() if each.category == "danger"]
        case _:
            keys = [facts()["words"].get(word)]
    known = [key for key in keys if key in _classes()]
    return [ReadSign(_classes()[key], _reading(meanings()[key], detail)) for key in known]


def _of_kind(kind: Kind) -> list[str]:
    return [key for key, each in meanings().items() if each.kind == kind]


@lru_cache(maxsize=4096)
def _by_code(code: str, detail: str | None, country: str) -> list[ReadSign]:
    """All that the code may mean, the likeliest first."""
    base, _, sub_number = code.rpartition("-")
    if form := _forms(country).get(letters(code) if code[:1] == '"' or " " in code else code):
        return [_read_form(*form, detail)]
    old_speeds = facts()["countries"].get(country, {}).get("old_speeds", {})
    is_listed = any(sign.code == code for sign in signs_of(country))
    by_base = meanings_under(base, country) if base and not is_listed else []
    found = _narrowed(by_base, sub_number, is_whole_code=False)
    found = found or _narrowed(by_base, old_speeds.get(sub_number), is_whole_code=False)
    if found:
        detail = sub_number
    else:
        found = _narrowed(meanings_under(code, country), detail, is_whole_code=True)
    return [ReadSign(_classes()[each.key], _reading(each, detail)) for each in found]


def _narrowed(candidates: list[Meaning], figure: str | None, is_whole_code: bool) -> list[Meaning]:
    """Keep those of the given speed. A sub-number counts only as a speed or a figure."""
    speed = _figure(figure or "")[0]
    if speed is not None and any(each.speed_kmh for each in candidates):
        kinds = {each.kind for each in candidates}
        alike = (each for each in meanings().values() if each.kind in kinds)
        return [each for each in alike if each.speed_kmh == speed and each.key in _classes()]
    has_figure = [each for each in candidates if each.carries and each.carries.units]
    return candidates if is_whole_code else [each for each in has_figure if not each.is_plate]


def _read_form(sign: SignClass, pattern: str, detail: str | None) -> ReadSign:
    """A form's pattern tells what its code implies: 1053-37 is 12 t, and 1001-31 is in km."""
    meaning = meanings()[sign.meaning or ""]
    implied = pattern.replace("\\", "")
    if meaning.carries == Carries.HOURS:
        return ReadSign(sign, _reading(meaning, detail or (None if "+" in implied else implied)))
    if meaning.carries and meaning.carries.units:
        reading = _reading(meaning, detail or implied)
        unit = _figure(detail or "")[1] or implied.rpartition(" ")[2]
        return ReadSign(sign, replace(reading, unit=unit) if reading and unit else reading)
    return ReadSign(sign, Reading(variant=implied if implied.isidentifier() else None))


def _reading(meaning: Meaning, detail: str | None) -> Reading:
    if not detail or meaning.carries is None:
        return Reading()
    if meaning.carries == Carries.HOURS:
        return Reading(hours=re.sub(r"\b(\d:\d\d)", r"0\1", re.sub(r";\s*", "; ", detail)))
    if units := meaning.carries.units:
        value, unit = _figure(detail)
        fits = value is not None and unit in (None, *units)
        return Reading(value=value, unit=unit or units[0]) if fits else Reading()
    return Reading(detail)


def _figure(text: str) -> tuple[float | None, str | None]:
    found = _FIGURE.fullmatch(text.strip())
    return (float(found[1].replace(",", ".")), found[2]) if found else (None, None)


@cache
def _classes() -> dict[str, SignClass]:
    return {sign.meaning or "": sign for sign in classes_of(*countries())}


@cache
def _forms(country: str) -> dict[str, tuple[SignClass, str]]:
    """The codes that only notations.toml knows, each with its class and its pattern."""
    national = facts()["countries"].get(country, {})
    found: dict[str, tuple[SignClass, str]] = {}
    listed = [(key, entry.get("forms", [])) for key, entry in national.get("meanings", {}).items()]
    for pattern, code in national.get("hours", []):
        key = "plate_at_certain_hours" if pattern.startswith("[0-9") else "plate_on_certain_days"
        listed.append((key, [[pattern, code]]))
    for key, sign in _classes().items():
        if sign.codes.get(country, "") == "":
            listed.append((key, notation_of(sign, country)["forms"]))
    for key, forms in listed:
        for pattern, template in forms:
            code = template.partition("[")[0]
            if "{" in code:
                continue
            if code.startswith('"'):
                found.setdefault(letters(code), (_classes()[key], pattern))
            elif pattern not in ("", ".*"):
                found.setdefault(code, (_classes()[key], pattern))
    return found
