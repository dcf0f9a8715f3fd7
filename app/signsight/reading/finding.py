"""The result of reading one sign."""

from typing import NamedTuple

from signsight.catalogue.reading import Reading


class Finding(NamedTuple):
    """What a reader found on a sign, and what that implies for the sign's class.

    Attributes:
        reading: The figure, hours or words. It is empty if nothing could be read.
        meanings: The catalogue keys of the classes that the sign can have, given its text. An
            empty tuple rules out every class. None leaves the classifier's answer as it is.
        confidence: The probability that `meanings` is right.
    """

    reading: Reading = Reading()
    meanings: tuple[str, ...] | None = None
    confidence: float = 0.0
