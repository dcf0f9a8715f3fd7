"""Load what signs lay down in each country, and how that country's mappers write them.

everywhere.toml has what holds in every country. A file such as FR.toml adds that country's law.
A meaning that has tags in neither file has none, so an unknown law is never taken for German.
"""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from signsight.catalogue.meaning import Meaning

Entry: TypeAlias = dict[str, Any]  # Some fields of a Notation, and perhaps a `code`.

_FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class NationalLaw:
    """The content of one country's file. A country without a file has the defaults."""

    kinds: Mapping[str, Entry] = field(default_factory=dict)  # By the name of a Kind.
    meanings: Mapping[str, Entry] = field(default_factory=dict)  # By the key of a meaning.

    # These fields tell how mappers write a code.
    speed_is_in_code: bool = False  # Whether a speed is written 274-30 rather than B14[30].
    pads_numbers: bool = False  # Whether B6 is written B06.
    text_plate: str = '"{text}"'  # The code of a worded plate that has no number of its own.
    hours: list[list[str]] = field(default_factory=list)  # Notation's `hours_forms`.

    # These fields tell what else a mapper's code may look like.
    plate_codes: str | None = None  # A regular expression for the start of any plate's code.
    figure_after_hyphen: bool = False  # Whether 265-3,8 stands for 265[3.8].
    old_speeds: Mapping[str, str] = field(default_factory=dict)  # Speeds by former sub-number.
    printed_days: Mapping[str, str] = field(default_factory=dict)  # Templates of hours, by code.
    aliases: Mapping[str, str] = field(default_factory=dict)  # Today's code, by another spelling.


@cache
def everywhere() -> dict[str, Any]:
    """Return the tables of everywhere.toml: families, kinds, meanings and words."""
    return _read(_FOLDER / "everywhere.toml")


@cache
def law_of(country: str | None) -> NationalLaw:
    """Return a country's own law, which is empty for None and for a country without a file."""
    files = (file for file in _FOLDER.glob("??.toml") if file.stem == country)
    return next((NationalLaw(**_read(file)) for file in files), NationalLaw())


def entry_of(meaning: Meaning, country: str | None) -> Entry:
    """Merge the entries that apply to a meaning in a country into a new dictionary.

    A country's entry overrides the shared one, a meaning's overrides its kind's, and all of them
    override the defaults of their family.
    """
    shared, national = everywhere(), law_of(country)
    entry: Entry = {
        **shared["kinds"].get(meaning.kind, {}),
        **shared["meanings"].get(meaning.key, {}),
        **national.kinds.get(meaning.kind or "", {}),
        **national.meanings.get(meaning.key, {}),
    }
    return {**shared["families"].get(entry.get("family"), {}), **entry}


def _read(file: Path) -> dict[str, Any]:
    return tomllib.loads(file.read_text(encoding="utf-8"))
