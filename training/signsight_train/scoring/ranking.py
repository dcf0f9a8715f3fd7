"""Decide which of several accuracies is the best, and which differences are only noise.

Each accuracy is compared with the highest one by a two-sample z-test.
"""

import math
from typing import NamedTuple

# `compare` calls a recipe worse than the best one if its validation accuracy is lower by more than
# this many standard errors, which is significant at the 5% level.
_MIN_SIGNIFICANT_Z_SCORE = 1.96


class Estimate(NamedTuple):
    """A measured accuracy, with the number of pictures on which it was measured."""

    accuracy: float
    pictures: int
    spread: float | None  # The accuracy's standard deviation over seeds, or None for one run.

    @property
    def variance(self) -> float:
        """The accuracy's variance: the binomial one or that over seeds, whichever is larger."""
        # Laplace smoothing adds one hit and one miss, so that 100% on a few pictures does not get
        # zero variance.
        hit_rate = (self.accuracy * self.pictures + 1) / (self.pictures + 2)
        return max(hit_rate * (1 - hit_rate) / (self.pictures + 2), (self.spread or 0) ** 2)


def verdicts(estimates: list[Estimate]) -> list[str]:
    """Label each estimate "worse" if it is significantly below the highest accuracy.

    The highest is "best" if all others are worse. Otherwise the leaders "cannot be told apart".
    """
    best = max(estimates, key=lambda each: each.accuracy)
    is_worse = [
        best.accuracy - each.accuracy
        > _MIN_SIGNIFICANT_Z_SCORE * math.sqrt(best.variance + each.variance)
        for each in estimates
    ]
    leading = "best" if is_worse.count(False) == 1 else "cannot be told apart"
    return ["worse" if worse else leading for worse in is_worse]
