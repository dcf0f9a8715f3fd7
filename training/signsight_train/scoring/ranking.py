"""Say which of several accuracies is the best, if the evidence allows it."""

import math
from typing import NamedTuple

_STANDARD_ERRORS = 1.96  # Chance alone makes a larger gap once in twenty times.


class Estimate(NamedTuple):
    accuracy: float
    pictures: int
    spread: float | None  # The standard deviation over runs with other seeds.

    @property
    def variance(self) -> float:
        """From the choice of pictures or from the seed, whichever is more."""
        # One more hit and one more miss, or 100% of a handful would count as certain.
        hit_rate = (self.accuracy * self.pictures + 1) / (self.pictures + 2)
        return max(hit_rate * (1 - hit_rate) / (self.pictures + 2), (self.spread or 0) ** 2)


def verdicts(estimates: list[Estimate]) -> list[str]:
    best = max(estimates, key=lambda each: each.accuracy)
    is_worse = [
        best.accuracy - each.accuracy > _STANDARD_ERRORS * math.sqrt(best.variance + each.variance)
        for each in estimates
    ]
    leading = "best" if is_worse.count(False) == 1 else "cannot be told apart"
    return ["worse" if worse else leading for worse in is_worse]
