"""Which supplementary plates show a symbol, and what a word for "except" makes of that symbol."""

import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple


class Symbols(NamedTuple):
    """The contents of symbols.toml, whose comments describe the two fields."""

    alone: list[str]
    exceptions: dict[str, str]


@cache
def symbols() -> Symbols:
    """Return which plates show a symbol alone, and which are "except" with a symbol."""
    file = Path(__file__).with_name("symbols.toml")
    return Symbols(**tomllib.loads(file.read_text(encoding="utf-8")))
