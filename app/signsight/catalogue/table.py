"""Look up meanings, national codes and model classes in the catalogue's CSV files.

Each file is read when it is first needed, and then cached. A country is an ISO 3166 code.
A sign system, such as "vienna", has a table of the same form as a country's, but without codes.
"""

import csv
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path

from signsight.catalogue.meaning import MINOR_CATEGORIES, Height, Meaning
from signsight.catalogue.national import NationalSign
from signsight.catalogue.sign_class import GERMANY, SignClass

_MEANINGS = Path(__file__).with_name("meanings.csv")
_COUNTRIES = Path(__file__).with_name("countries")
_SYSTEMS = _COUNTRIES / "systems"
# The `meaning` of a country's row whose drawings show signs that the catalogue does not have.
_NO_MEANING = "none"
# The physical height assumed for signs of a user's own class, with its relative uncertainty. 0.65
# metres, give or take half, covers most signs.
_DEFAULT_HEIGHT = Height(metres=0.65, spread=0.5)


@cache
def meanings() -> Mapping[str, Meaning]:
    """Return all meanings by key, in the order of the class ids. GTSRB's 43 come first."""
    return {row["key"]: Meaning.from_row(row) for row in _rows(_MEANINGS)}


@cache
def countries() -> tuple[str, ...]:
    """Return the countries that have a table of codes, in alphabetical order."""
    return tuple(sorted(file.stem for file in _COUNTRIES.glob("*.csv")))


@cache
def systems() -> tuple[str, ...]:
    """Return the names of the sign systems, which are families of designs that countries share."""
    return tuple(sorted(file.stem for file in _SYSTEMS.glob("*.csv")))


@cache
def signs_of(country: str) -> tuple[NationalSign, ...]:
    """Return a country's or a sign system's signs that have a meaning, or none without a table."""
    return tuple(sign for sign in _listed(country) if sign.meaning != _NO_MEANING)


def other_signs_of(country: str) -> tuple[NationalSign, ...]:
    """Return a country's drawings of signs that have no meaning in the catalogue."""
    return tuple(sign for sign in _listed(country) if sign.meaning == _NO_MEANING)


def classes_of(*chosen: str) -> list[SignClass]:
    """Return the classes of a model for these countries: each meaning that one of them has."""
    codes = _codes_by_meaning(chosen)
    occurring = [each for each in meanings().values() if codes[each.key]]
    return [class_of(each, class_id, codes[each.key]) for class_id, each in enumerate(occurring)]


def world_classes() -> list[SignClass]:
    """Return the classes of a model for every country: each meaning that any table has."""
    listed = {sign.meaning for table in countries() + systems() for sign in signs_of(table)}
    occurring = [each for each in meanings().values() if each.key in listed]
    return [class_of(each, index, _all_codes()[each.key]) for index, each in enumerate(occurring)]


def class_of(meaning: Meaning, class_id: int, codes: dict[str, str]) -> SignClass:
    """Build a model's class for a meaning. `codes` has its code in each country that has it."""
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
    codes = _all_codes()[key]
    return class_of(meanings()[key], list(meanings()).index(key), codes)


def meaning_of(sign: SignClass) -> Meaning | None:
    """Return a class's meaning, or None for a user's own class.

    A class without a key, as in model folders before format 3, is found by its German code or by
    its two names.
    """
    if sign.meaning:
        return meanings().get(sign.meaning)
    return meaning_with(sign.stvo_code) or _by_names().get((sign.name, sign.name_de))


@lru_cache(maxsize=4096)
def meaning_with(code: str | None, country: str = GERMANY) -> Meaning | None:
    """Return the first meaning that has this code in a country, or else a drawing of this name."""
    if not code:
        return None
    by_code = (sign for sign in signs_of(country) if sign.code == code)
    by_drawing = (sign for sign in signs_of(country) if sign.is_drawn_in(code))
    sign = next(by_code, None) or next(by_drawing, None)
    return meanings()[sign.meaning] if sign else None


def meanings_under(code: str, country: str = GERMANY) -> list[Meaning]:
    """Return all that a code may mean: each speed of Belgium's C43, each variant of DE 241."""
    signs = signs_of(country)
    keys = [sign.meaning for sign in signs if sign.code == code]
    if not keys and (drawn := meaning_with(code, country)):
        return [drawn]
    keys = keys or [sign.meaning for sign in signs if sign.code.startswith(f"{code}-")]
    return [meanings()[key] for key in dict.fromkeys(keys)]


def code_of(meaning: Meaning, country: str = GERMANY) -> str | None:
    """Return a meaning's official number in a country, or None if it has none there."""
    return _all_codes()[meaning.key].get(country) or None


def is_plate_code(code: str) -> bool:
    """Return whether a German code is a supplementary plate's, also for one that we do not list.

    Germany gives plates, and only plates, numbers of four digits.
    """
    return len(code) >= 4 and code[:4].isdecimal()


@cache
def is_minor(code_or_category: str) -> bool:
    """Return whether a German code or a category is that of a board, a device or a plate."""
    return (
        code_or_category in MINOR_CATEGORIES
        or is_plate_code(code_or_category)
        or any(each.is_minor for each in meanings_under(code_or_category))
    )


def usual_height(sign: SignClass) -> Height:
    """Return the usual physical height of a class's signs, with a wide guess for unknown ones."""
    meaning = meaning_of(sign)
    return meaning.height if meaning else _DEFAULT_HEIGHT


def _codes_by_meaning(chosen: tuple[str, ...]) -> dict[str, dict[str, str]]:
    """Return, for each meaning's key, its code in each of the chosen countries that has it."""
    codes: dict[str, dict[str, str]] = {key: {} for key in meanings()}
    for country in chosen:
        for sign in signs_of(country):
            codes[sign.meaning].setdefault(country, sign.code)
    return codes


@cache
def _all_codes() -> dict[str, dict[str, str]]:
    return _codes_by_meaning(countries())


@cache
def _by_names() -> dict[tuple[str, str | None], Meaning]:
    return {(each.name, each.name_de): each for each in meanings().values()}


def _listed(country: str) -> list[NationalSign]:
    """Return the signs of all rows in a country's or a sign system's file, meaningful or not."""
    folder = _SYSTEMS if country in systems() else _COUNTRIES
    rows = _rows(folder / f"{country}.csv") if country in countries() + systems() else []
    return [sign for row in rows for sign in NationalSign.from_row(row, meanings())]


def _rows(file: Path) -> list[dict[str, str]]:
    with file.open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines))
