"""What a reader hands back."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from signsight.catalogue.reading import Reading
from signsight.primitives.arrays import Pixels
from signsight.reading.ctc import Guesses

Recognize: TypeAlias = Callable[[Pixels], Guesses]


class Finding(NamedTuple):
    reading: Reading = Reading()
    # The keys of all that the sign can be, given its text. None if the text does not tell.
    meanings: tuple[str, ...] | None = None
    confidence: float = 0.0  # That it is one of those.
