"""The type for the rows of countries/CC.csv, which give a country's codes and drawings."""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Self


@dataclass(frozen=True)
class NationalSign:
    """How one country numbers and draws one meaning."""

    code: str  # Empty for a sign in use that has no official number.
    meaning: str
    drawings: tuple[str, ...]  # Shell patterns for the names of its drawings' files.
    value: str | None = None  # The figure or the name that it shows.
    edits: tuple[str, ...] = ()  # Steps that turn a drawing into this sign, such as "mirror".

    @classmethod
    def from_row(cls, row: Mapping[str, str], keys: Container[str]) -> list[Self]:
        """Build the signs of a row of a country's file: one for each of its `values`, or just one.

        If the row's meaning is not among the catalogue's `keys`, each value is a speed that
        completes it: speed_limit and 30 give speed_limit_30.
        """
        drawings, edits = tuple(row["drawings"].split()), tuple(row.get("edits", "").split())
        if not (values := row.get("values", "").split()):
            return [cls(row["code"], row["meaning"], drawings, None, edits)]
        key = row["meaning"]
        return [
            cls(row["code"], key if key in keys else f"{key}_{value}", drawings, value, edits)
            for value in values
        ]

    def is_drawn_in(self, name: str) -> bool:
        """Return whether the drawing with this file name, less its suffix, shows the sign."""
        return any(fnmatchcase(name, pattern) for pattern in self.drawings)
