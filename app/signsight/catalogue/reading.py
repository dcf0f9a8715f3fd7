"""The result of reading a sign or a supplementary plate: what it says beyond its class."""

from dataclasses import dataclass, replace
from typing import Self

# A variant such as "stands_left" gives a parking ban's side of the road, where no arrows show it.
STANDS = "stands"


@dataclass(frozen=True, slots=True)
class Reading:
    """The text, figure and hours on one sign or plate.

    A field is None unless it was read, and a reading with no field is false.
    """

    text: str | None = None  # The words as printed. For a town sign, its name.
    value: float | None = None  # The printed figure, such as 3.8 on a height limit.
    unit: str | None = None  # The figure's unit, such as "m", "t" or "mph".
    hours: str | None = None  # In OpenStreetMap's opening_hours syntax.
    variant: str | None = None  # Which of its class's designs the sign has, such as "start_left".
    meaning: str | None = None  # The catalogue's key for what a plate's text says.

    def __bool__(self) -> bool:
        return self.value is not None or any((self.text, self.hours, self.variant, self.meaning))

    def agrees_with(self, other: Self) -> bool:
        """Return whether two readings say the same, however they spell it.

        A variant that only tells where the sign stands is no part of what the sign says.
        """
        one, two = self.gist(), other.gist()
        if any((each.variant or "").startswith(STANDS) for each in (one, two)):
            return replace(one, variant=None) == replace(two, variant=None)
        return one == two

    def gist(self) -> Self:
        """Return a copy for comparisons, in which the spelling of the text makes no difference.

        The text is dropped if a figure or hours were parsed from it. Other text is normalized.
        """
        is_parsed = self.value is not None or self.hours
        return replace(self, text=letters(self.text) if self.text and not is_parsed else None)


def letters(text: str) -> str:
    """Return only the letters and digits of a text, in lower case."""
    return "".join(filter(str.isalnum, text.casefold()))
