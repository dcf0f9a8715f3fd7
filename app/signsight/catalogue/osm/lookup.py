"""Look up what one item of a `traffic_sign` value means: a code such as 274-30, or a word.

An item may come with a "detail", which is the text in its brackets. Codes are compared in a
normalized spelling, against an index of the official codes and of those that mappers use.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import NamedTuple

from signsight.catalogue.meaning import Carries, Kind, Meaning
from signsight.catalogue.osm.hours import from_mapper
from signsight.catalogue.osm.law import everywhere, law_of
from signsight.catalogue.osm.notation import mappers_code
from signsight.catalogue.osm.rule import ReadSign
from signsight.catalogue.reading import Reading, letters
from signsight.catalogue.sign_class import GERMANY
from signsight.catalogue.table import class_with, code_of, meanings, meanings_under
from signsight.catalogue.territories import MPH

# A number with a decimal point or comma, and perhaps its unit.
_FIGURE = re.compile(r"(\d+(?:[.,]\d+)?)\s*(km/h|mph|km|m|t|%)?")


class _Candidate(NamedTuple):
    """One meaning that a code may have."""

    meaning: Meaning
    implied: str = ""  # What the code itself tells: "12 t", ".+ km", "Sa,Su" or "start_left".


def by_word(word: str, detail: str | None, tags: Mapping[str, str]) -> list[ReadSign]:
    """Return all that a word such as `maxspeed` may mean, or nothing if it is no such word.

    Without a detail, the node's tag of the same name as the word tells which sign is meant.
    """
    match word, detail or tags.get(word):
        case "maxspeed", "implicit" | "none":
            keys = ["end_of_all_limits", *_keys_of(Kind.SPEED_LIMIT_END)]
        case "maxspeed", None:
            keys = _keys_of(Kind.SPEED_LIMIT)
        case "maxspeed", str(detail):
            is_zone = "zone:maxspeed" in tags or "zone" in tags.get("source:maxspeed", "")
            keys = [f"speed_{'zone' if is_zone else 'limit'}_{figure_in(detail)[0] or 0:g}"]
        case "city_limit", "begin":
            keys = _keys_of(Kind.TOWN_ENTRANCE)
        case "city_limit", "end":
            keys = _keys_of(Kind.TOWN_EXIT)
        case "city_limit", _:
            keys = _keys_of(Kind.TOWN_ENTRANCE) + _keys_of(Kind.TOWN_EXIT)
        case "overtaking", "yes":
            keys = ["end_of_no_passing"]
        case "hazard", _:
            keys = [key for key, each in meanings().items() if each.category == "danger"]
        case _:
            keys = [everywhere()["words"].get(word)]
    known = [meanings()[key] for key in keys if key in meanings()]
    return [ReadSign(class_with(each.key), reading_in(detail, each)) for each in known]


@lru_cache(maxsize=4096)
def by_code(code: str, detail: str | None, country: str) -> list[ReadSign]:
    """Return all that a country's code may mean, the likeliest first. Do not change the list."""
    law, index = law_of(country), _index(country)
    code = law.aliases.get(code, code)
    candidates = index.get(_normalized(code), [])
    base, _, sub_number = code.rpartition("-")
    if not candidates and law.figure_after_hyphen and figure_in(sub_number)[0] is not None:
        of_base = index.get(_normalized(base)) or _under(base, country)
        if numbered := _with_sub_number(of_base, sub_number, country):
            return [_read(each, sub_number, None) for each in numbered]
    # Outside Germany, the files of the drawings are named like B_32a for the code B-32a.
    candidates = candidates or _under(code, country) or _under(re.sub("[-.]", "_", code), country)
    speed = figure_in(detail or "")[0]
    if speed is not None and any(each.meaning.speed_kmh for each in candidates):
        candidates = _with_speed(candidates, speed)
    return [_read(each, detail, law.printed_days.get(code)) for each in candidates]


def reading_in(detail: str | None, meaning: Meaning, printed_days: str | None = None) -> Reading:
    """Parse a mapper's detail as the figure, hours or text that a sign of this meaning carries.

    The reading is empty if the detail is nothing that such a sign shows.
    """
    value, unit = figure_in(detail or "")
    if meaning.speed_kmh and unit == MPH:
        return Reading(value=value, unit=unit)
    if not detail or meaning.carries in (None, Carries.ARROWS):
        return Reading()
    if meaning.carries == Carries.HOURS:
        hours = from_mapper(detail, printed_days)
        return Reading(hours=hours) if hours else Reading(detail)
    if meaning.carries and (units := meaning.carries.units):
        fits = value is not None and unit in (None, *units)
        return Reading(value=value, unit=unit or units[0]) if fits else Reading()
    return Reading(detail)


def figure_in(text: str) -> tuple[float | None, str | None]:
    """Parse a text such as "3,8 m" into its number and unit. What it lacks is None."""
    found = _FIGURE.fullmatch(text.strip())
    return (float(found[1].replace(",", ".")), found[2]) if found else (None, None)


def _keys_of(kind: Kind) -> list[str]:
    return [key for key, each in meanings().items() if each.kind == kind]


def _under(code: str, country: str) -> list[_Candidate]:
    """Return the meanings of this sign code, or else of a drawing so named or of sub-numbers."""
    return [_Candidate(meaning) for meaning in meanings_under(code, country)] if code else []


def _with_sub_number(
    candidates: Sequence[_Candidate], sub_number: str, country: str
) -> list[_Candidate]:
    """Keep the candidates for which the number after a hyphen can be the speed or the figure."""
    if any(each.meaning.speed_kmh for each in candidates):
        speeds = sub_number, law_of(country).old_speeds.get(sub_number, "")
        found = (_with_speed(candidates, figure_in(speed)[0]) for speed in speeds)
        return next(filter(None, found), [])
    signs = (each.meaning for each in candidates if not each.meaning.is_plate)
    return [_Candidate(each) for each in signs if each.carries and each.carries.units]


def _with_speed(candidates: Sequence[_Candidate], speed: float | None) -> list[_Candidate]:
    """Return the meanings of the candidates' kinds, such as speed limits, that show this speed."""
    kinds = {each.meaning.kind for each in candidates}
    alike = (each for each in meanings().values() if each.kind in kinds and each.speed_kmh)
    return [_Candidate(each) for each in alike if each.speed_kmh == speed]


def _read(candidate: _Candidate, detail: str | None, printed_days: str | None) -> ReadSign:
    """Return the sign for a code's meaning, with the figure or hours in the mapper's brackets.

    `detail` is the text in those brackets. The code may imply more: 1053-37 is 12 t, and 1001-31 is
    in km.
    """
    meaning, implied = candidate
    if implied.isidentifier():
        return ReadSign(class_with(meaning.key), Reading(variant=implied))
    is_literal = "+" not in implied
    reading = reading_in(detail or (implied if is_literal else None), meaning, printed_days)
    if implied and reading.value is not None and not figure_in(detail or "")[1]:
        reading = replace(reading, unit=implied.rpartition(" ")[2])
    return ReadSign(class_with(meaning.key), reading)


def _normalized(code: str) -> str:
    """Return a code without the case, blanks, leading zeros and hyphens in which mappers differ.

    A hyphen between two numbers is kept. Quoted words are reduced to their letters.
    """
    if code.startswith('"'):
        return letters(code)
    code = re.sub(r"\s", "", code.casefold()).replace("/", "-")
    return re.sub(r"(?<=[a-z])-?0+(?=\d)|(?<=[a-z])-|-(?=[a-z])", "", code)


@cache
def _index(country: str) -> dict[str, list[_Candidate]]:
    """Return what each normalized code may mean in a country."""
    index: defaultdict[str, dict[Meaning, _Candidate]] = defaultdict(dict)
    for code, candidate in _spellings(country):
        index[_normalized(code)].setdefault(candidate.meaning, candidate)
    return {code: list(candidates.values()) for code, candidates in index.items()}


def _spellings(country: str) -> Iterator[tuple[str, _Candidate]]:
    """Yield each code that we know in a country with its meaning, the most telling ones first."""
    law = law_of(country)
    forms = [(key, *form) for key, entry in law.meanings.items() for form in entry.get("forms", [])]
    for pattern, code in law.hours:
        key = "plate_at_certain_hours" if pattern.startswith("[0-9") else "plate_on_certain_days"
        forms.append((key, pattern, code))
    for key, pattern, template in forms:
        code = template.partition("[")[0]
        if pattern not in ("", ".*"):
            yield code, _Candidate(meanings()[key], pattern.replace("\\", ""))
        elif code.startswith('"') and "{" not in code:
            yield code, _Candidate(meanings()[key])
    for meaning in meanings().values():
        official = code_of(meaning, country)
        for code in filter(None, (official, mappers_code(meaning, official, country))):
            yield code, _Candidate(meaning)
        if meaning.is_plate and not official:
            name = meaning.name_de if country == GERMANY else meaning.name
            yield f'"{name}"', _Candidate(meaning)
