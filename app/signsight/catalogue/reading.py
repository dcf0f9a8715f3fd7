"""What a sign says beyond its class."""

from dataclasses import dataclass, replace
from typing import Self


@dataclass(frozen=True, slots=True)
class Reading:
    """A field is None unless it was read, and a reading with no field is false."""

    text: str | None = None  # The words as printed. For a town sign, its name.
    value: float | None = None
    unit: str | None = None
    hours: str | None = None  # In OpenStreetMap's opening_hours syntax.
    variant: str | None = None  # Which of its class's designs the sign has, such as "start_left".
    meaning: str | None = None  # The catalogue's key for what a plate's text says.

    def __bool__(self) -> bool:
        return self.value is not None or any((self.text, self.hours, self.variant, self.meaning))

    def agrees_with(self, other: Self) -> bool:
        """Whether both say the same, however they spell it."""
        return self.gist() == other.gist()

    def gist(self) -> Self:
        """This reading without its spelling."""
        is_spelled_out = self.value is not None or self.hours or not self.text
        return replace(self, text=None if is_spelled_out else letters(self.text or ""))


def letters(text: str) -> str:
    """The text without its letter case, blanks and punctuation."""
    return "".join(filter(str.isalnum, text.casefold()))
