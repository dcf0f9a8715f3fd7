"""Parse the `traffic_sign` tags of an OpenStreetMap node into signs with their plates.

A value is split into items at commas and semicolons, and lookup.py tells what each item means.
Whatever may be a supplementary plate is attached to the sign before it, understood or not, so that
no sign looks unconditional for want of a plate.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from signsight.catalogue.meaning import Carries, Meaning
from signsight.catalogue.osm.law import everywhere, law_of
from signsight.catalogue.osm.lookup import by_code, by_word, figure_in, reading_in
from signsight.catalogue.osm.rule import ReadSign
from signsight.catalogue.reading import Reading
from signsight.catalogue.sign_class import GERMANY, SignClass
from signsight.catalogue.table import meaning_of

# The keys under which a node may list its signs.
_KEYS = ("traffic_sign", "traffic_sign:forward", "traffic_sign:backward", "traffic_sign:both")
# One item of a value: a quoted text, or all up to the next separator. A comma or a semicolon does
# not separate within brackets, and neither does the decimal comma of a code such as 265-3,8.
_ITEM = re.compile(
    r'\s*(?:[A-Za-z]{2}:\s*)?"[^"]*"|(?:\[[^]]*]|(?<=\d-\d),(?=\d\d?(?![\d.-]))|[^,;"])+'
)
# The three parts of an item such as FR:B14[50]: its country, its code and the detail in brackets.
_ITEM_PARTS = re.compile(r'(?:([A-Za-z]{2}):\s*)?(".*"|[^[]*?)\s*(?:\[(.*)])?', re.DOTALL)
# These values of the key `highway` stand for a sign on a node that has no `traffic_sign`.
_HIGHWAY_SIGNS = {"stop", "give_way"}
# OpenStreetMap allows no tag value of more characters. A longer one is reported as not understood.
_MAX_VALUE_LENGTH = 255


class Assembly(NamedTuple):
    """A mapped sign with its plates."""

    sign: ReadSign
    plates: list[ReadSign]  # A plate that is not understood has no class.
    country: str | None
    alternatives: tuple[SignClass, ...] = ()  # What else the value may mean, as DE:241 does.


class Parsed(NamedTuple):
    """The signs in an OpenStreetMap node's `traffic_sign` tag, and the parts not understood."""

    signs: list[Assembly]
    unknown: list[str]  # The items that were not understood, as they were written.


class _Item(NamedTuple):
    """One code, word or quoted text of a `traffic_sign` value."""

    written: str
    country: str | None  # From its own prefix, or else from the last item that had one.
    code: str
    detail: str | None  # The text in its brackets.
    starts_group: bool  # Whether a semicolon precedes it. A comma joins related signs.


def parse_tags(tags: Mapping[str, str]) -> Parsed:
    """Return the signs that a node's tags list. A code with no country is taken for German."""
    parsed = Parsed([], [])
    values = [tags[key] for key in _KEYS if tags.get(key)]
    for value in values or {tags.get("highway", "")} & _HIGHWAY_SIGNS:
        if len(value) > _MAX_VALUE_LENGTH:
            parsed.unknown.append(value[:_MAX_VALUE_LENGTH])
        else:
            _parse_value(value, tags, parsed)
    return parsed


def _parse_value(value: str, tags: Mapping[str, str], parsed: Parsed) -> None:
    """Add the signs and the unknown items of one `traffic_sign` value to `parsed`."""
    above: Assembly | None = None  # The sign to which a plate would belong.
    for item in _items(value):
        worded = by_word(item.code.lower(), item.detail, tags)
        country = item.country if worded else item.country or GERMANY
        signs = worded or by_code(item.code, item.detail, country or GERMANY)
        if not signs:
            parsed.unknown.append(item.written)
            if above and (plate := _unknown_plate(item)):
                above.plates.append(plate)
            else:
                above = None
            continue
        first, *others = _of_speed(signs, tags.get("maxspeed"))
        extra_plates = [] if worded else _plates_in_detail(item.detail, first.reading)
        is_plate = _meaning(first).is_plate
        if is_plate and above:
            above.plates.extend([first, *extra_plates])
            continue
        alternatives = tuple(each.sign_class for each in others if each.sign_class)
        parsed.signs.append(Assembly(_with_tags(first, tags), extra_plates, country, alternatives))
        above = None if is_plate else parsed.signs[-1]


def _items(value: str) -> Iterator[_Item]:
    """Split a `traffic_sign` value into its items."""
    country = None
    for found in _ITEM.finditer(value):
        if not (written := found[0].strip()):
            continue
        parts = _ITEM_PARTS.fullmatch(written)
        prefix, code, detail = parts.groups() if parts else (None, written, None)
        country = prefix.upper() if prefix else country
        if detail is None and re.fullmatch(r"[\d.]+:\d+", code):  # 274.1:30 stands for 274.1[30].
            code, detail = code.split(":")
        yield _Item(written, country, code, detail, value[: found.start()].endswith(";"))


def _unknown_plate(item: _Item) -> ReadSign | None:
    """Return the plate that an item of no known meaning stands for, or None if it is no plate.

    Quoted words, and those in the brackets of the country's text plate, are kept as its text.
    """
    law = law_of(item.country or GERMANY)
    if item.detail and law.text_plate == f"{item.code}[{{text}}]":
        return ReadSign(None, Reading(item.detail))
    if item.code.startswith('"'):
        return ReadSign(None, Reading(item.code.strip('"') or None))
    if law.plate_codes and re.match(law.plate_codes, item.code):
        return ReadSign(None)
    if " " in item.code:
        return ReadSign(None, Reading(item.code))
    return None if item.starts_group else ReadSign(None)


def _plates_in_detail(detail: str | None, reading: Reading) -> list[ReadSign]:
    """Return a worded plate for text that a mapper put into the brackets of the sign itself.

    There is none if the detail is a figure, or if it went into the sign's own `reading`.
    """
    if not detail or figure_in(detail)[0] is not None or replace(reading, variant=None):
        return []
    return [ReadSign(None, Reading(detail))]


def _of_speed(signs: list[ReadSign], speed: str | None) -> list[ReadSign]:
    """Let the node's maxspeed choose among the speeds that a bare code may mean."""
    return [sign for sign in signs if str(_meaning(sign).speed_kmh) == speed] or signs


def _with_tags(sign: ReadSign, tags: Mapping[str, str]) -> ReadSign:
    """Add to a sign what mappers put in a tag of its own: a town's name, or a limit's figure."""
    meaning = _meaning(sign)
    if sign.reading:
        return sign
    if meaning.carries in (Carries.TOWN, Carries.TOWN_EXIT, Carries.PLACE):
        return sign._replace(reading=Reading(tags.get("name")))
    words = (word for word, key in everywhere()["words"].items() if key == meaning.key)
    return sign._replace(reading=reading_in(tags.get(next(words, "")), meaning))


def _meaning(sign: ReadSign) -> Meaning:
    """Return the meaning of a sign that lookup.py found, which always has one."""
    meaning = sign.sign_class and meaning_of(sign.sign_class)
    assert meaning
    return meaning
