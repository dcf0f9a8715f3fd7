"""The vocabulary of supplementary plates, with one TOML file for each language.

`Language` describes the keys of a file. Letter case, accents, spaces and punctuation do not
matter when a text is looked up. The word lists are model-made.
"""

import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TypeAlias

# For each key of a meaning in the catalogue, the texts that have this meaning.
TextsByMeaning: TypeAlias = dict[str, list[str]]


@dataclass(frozen=True, eq=False)
class Language:
    """What plates say in one language.

    Attributes:
        countries: The ISO 3166 codes of the countries whose plates use the language.
        exceptions: The ways to say "except". A star stands for one of `road_users`, or for a
            symbol of a vehicle.
        road_users: The words that complete an exception, by the meaning of the whole plate.
        phrases: Whole texts of plates. A star stands for a number. The texts under `unclassified`
            have no meaning in the catalogue, and are only quoted.
        captions: The texts that accompany a symbol, by the meaning of the whole plate.
        before_figures: The words that stand before a distance or a weight.
        days: The words for days, by their spelling in OpenStreetMap's `opening_hours`. The keys
            `Mo-Fr` and `Mo-Sa` are working days, which leave out public holidays.
        time_words: The other words of a schedule, by their role: `to` joins the ends of a range,
            `and` joins the items of a list, `except` leaves days out, `hour` is the unit of a
            time, and `filler` adds nothing.
        implied_days: The days for which a time without a day holds, by how it is printed:
            `plain`, `bracketed` or `red`. It is empty where such a time holds every day.
        zone: The words that the panel of a zone sign may show without changing its rule.
        mph_headings: The words above the number of a rectangular speed sign that is in mph.
    """

    countries: list[str]
    exceptions: list[str]
    road_users: TextsByMeaning
    phrases: TextsByMeaning
    before_figures: TextsByMeaning
    days: dict[str, list[str]]
    time_words: dict[str, list[str]]
    zone: list[str]
    mph_headings: list[str] = field(default_factory=list)
    captions: TextsByMeaning = field(default_factory=dict)
    implied_days: dict[str, str] = field(default_factory=dict)


@cache
def languages() -> tuple[Language, ...]:
    """Return every language that has a file."""
    files = sorted(Path(__file__).parent.glob("*.toml"))
    return tuple(Language(**tomllib.loads(file.read_text(encoding="utf-8"))) for file in files)


def languages_of(country: str | None) -> tuple[Language, ...]:
    """Return the languages of a country's plates. The result is empty if none is listed."""
    return tuple(each for each in languages() if country in each.countries)
