"""Look facts up. Each file is read when it is first needed."""

import csv
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path

from signsight.catalogue.meaning import MINOR_CATEGORIES, Height, Meaning
from signsight.catalogue.national import NationalSign
from signsight.catalogue.sign_class import GERMANY, SignClass

_MEANINGS = Path(__file__).with_name("meanings.csv")
_COUNTRIES = Path(__file__).with_name("countries")
_NO_MEANING = "none"
_ANY_HEIGHT = Height(0.65, 0.5)


@cache
def meanings() -> Mapping[str, Meaning]:
    """By key, in the order of the class ids: GTSRB's 43, Germany's others, then the rest."""
    return {row["key"]: Meaning.from_row(row) for row in _rows(_MEANINGS)}


@cache
def countries() -> tuple[str, ...]:
    return tuple(sorted(file.stem for file in _COUNTRIES.glob("*.csv")))


@cache
def signs_of(country: str) -> tuple[NationalSign, ...]:
    """Nothing for a country that the table lacks."""
    return tuple(sign for sign in _listed(country) if sign.meaning != _NO_MEANING)


def other_signs_of(country: str) -> tuple[NationalSign, ...]:
    """The country's drawings of signs that have no meaning in the table."""
    return tuple(sign for sign in _listed(country) if sign.meaning == _NO_MEANING)


def classes_of(*chosen: str) -> list[SignClass]:
    """The classes of a model for these countries."""
    codes: dict[str, dict[str, str]] = {key: {} for key in meanings()}
    for country in chosen:
        for sign in signs_of(country):
            codes[sign.meaning].setdefault(country, sign.code)
    occurring = [each for each in meanings().values() if codes[each.key]]
    return [class_of(each, class_id, codes[each.key]) for class_id, each in enumerate(occurring)]


def class_of(meaning: Meaning, class_id: int, codes: dict[str, str]) -> SignClass:
    return SignClass(
        class_id=class_id,
        name=meaning.name,
        name_de=meaning.name_de,
        stvo_code=codes.get(GERMANY) or None,
        category=meaning.category,
        speed_kmh=meaning.speed_kmh,
        keywords=list(meaning.keywords) or None,
        meaning=meaning.key,
        codes=codes,
    )


@cache
def class_with(key: str) -> SignClass | None:
    """Return a class for a meaning's key, with every country's code, or None for an unknown key.

    The class belongs to no model. Its `class_id` is the meaning's row in meanings.csv.
    """
    if key not in meanings():
        return None
    codes = {
        country: sign.code
        for country in countries()
        for sign in signs_of(country)
        if sign.meaning == key
    }
    return class_of(meanings()[key], list(meanings()).index(key), codes)


def meaning_of(sign: SignClass) -> Meaning | None:
    """None for a user's own class. Model folders before format 3 give no key."""
    if sign.meaning:
        return meanings().get(sign.meaning)
    return meaning_with(sign.stvo_code) or _by_names().get((sign.name, sign.name_de))


@lru_cache(maxsize=4096)
def meaning_with(code: str | None, country: str = GERMANY) -> Meaning | None:
    """The first meaning that has this code, or else a drawing of this name."""
    if not code:
        return None
    by_code = (sign for sign in signs_of(country) if sign.code == code)
    by_drawing = (sign for sign in signs_of(country) if sign.is_drawn_in(code))
    sign = next(by_code, None) or next(by_drawing, None)
    return meanings()[sign.meaning] if sign else None


def meanings_under(code: str, country: str = GERMANY) -> list[Meaning]:
    """All that a code may mean: each speed of Belgium's C43, each variant of Germany's 241."""
    signs = signs_of(country)
    keys = [sign.meaning for sign in signs if sign.code == code]
    if not keys and (drawn := meaning_with(code, country)):
        return [drawn]
    keys = keys or [sign.meaning for sign in signs if sign.code.startswith(f"{code}-")]
    return [meanings()[key] for key in dict.fromkeys(keys)]


def code_of(meaning: Meaning, country: str = GERMANY) -> str | None:
    return (
        next((sign.code for sign in signs_of(country) if sign.meaning == meaning.key), "") or None
    )


def is_plate_code(code: str) -> bool:
    """Germany numbers its plates from 1000, and most of them have no meaning in the table."""
    return len(code) >= 4 and code[:4].isdecimal()


@cache
def is_minor(code_or_category: str) -> bool:
    """Whether this German code, or this category, is that of a board, a device or a plate."""
    return (
        code_or_category in MINOR_CATEGORIES
        or is_plate_code(code_or_category)
        or any(each.is_minor for each in meanings_under(code_or_category))
    )


def usual_height(sign: SignClass) -> Height:
    meaning = meaning_of(sign)
    return meaning.height if meaning else _ANY_HEIGHT


@cache
def _by_names() -> dict[tuple[str, str | None], Meaning]:
    return {(each.name, each.name_de): each for each in meanings().values()}


def _listed(country: str) -> list[NationalSign]:
    rows = _rows(_COUNTRIES / f"{country}.csv") if country in countries() else []
    return [sign for row in rows for sign in NationalSign.from_row(row, meanings())]


def _rows(file: Path) -> list[dict[str, str]]:
    with file.open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines))
