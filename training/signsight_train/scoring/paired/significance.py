"""Tell a real difference between two models from chance.

The unit is the photo, because the signs in one photo fail together. The confidence interval is a
paired bootstrap over photos. The test is McNemar's exact one: of the photos on which the models
differ, chance makes either one the worse equally often. Tarone's correction allows for making many
tests at once.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import count

import numpy as np
from scipy import stats

from signsight.primitives.arrays import Floats

CONFIDENCE_LEVEL = 0.95  # The share of samples whose interval holds the true difference.
# Highest probability that chance alone makes any test of one family significant. A comparison has
# two families, the sets and the classes, so it fails by chance at most once in twenty times.
_MAX_FAMILY_ERROR_RATE = 0.025
# Fewest photos that must get worse for a significant result: chance gives five in a row more often
# than `_MAX_FAMILY_ERROR_RATE`.
MIN_SIGNIFICANT_PHOTOS = 6
_RESAMPLE_COUNT = 2000  # Bootstrap samples. They fix an interval's ends to about 2% of its width.
_RESAMPLES_PER_BATCH = 50  # Bootstrap samples that are held in memory at once.


class Difference:
    """One count, such as that of the right answers, for two models on the same items.

    Attributes:
        items: The number of signs or pictures.
        photos: The number of photos that they come from.
        old: The old model's count.
        new: The new model's count.
        loss: By how much the new count is worse. It is negative for an improvement.
        worse: The number of photos on which the new model is worse.
        better: The number of photos on which it is better.
    """

    def __init__(self, counts: Iterable[tuple[str, int, int]], more_is_better: bool) -> None:
        """Take (photo, old count, new count) for each of at least one item."""
        photos, old, new = zip(*counts, strict=True)
        photo_of_item = np.unique(photos, return_inverse=True)[1]
        self._sizes = np.bincount(photo_of_item)
        self._changes = np.bincount(photo_of_item, np.subtract(new, old, dtype=int))
        self.items, self.photos = len(photos), len(self._sizes)
        self.old: int = sum(old)
        self.new: int = sum(new)
        self._loss_sign = -1 if more_is_better else 1
        losses = self._loss_sign * self._changes
        self.loss = int(losses.sum())
        self.worse, self.better = int((losses > 0).sum()), int((losses < 0).sum())

    @property
    def change(self) -> float:
        """The new count less the old one, for each item."""
        return (self.new - self.old) / self.items

    @cached_property
    def interval(self) -> tuple[float, float] | None:
        """The confidence interval of `change`, or None if there is only one photo."""
        if self.photos < 2:
            return None
        low, high = stats.bootstrap(
            (self._changes, self._sizes),
            _ratio_of_sums,
            paired=True,
            n_resamples=_RESAMPLE_COUNT,
            batch=_RESAMPLES_PER_BATCH,
            confidence_level=CONFIDENCE_LEVEL,
            method="percentile",
            rng=0,
        ).confidence_interval
        return float(low), float(high)

    @property
    def is_worse_throughout_interval(self) -> bool:
        """Whether both ends of the confidence interval are losses."""
        return bool(self.interval and all(self._loss_sign * end > 0 for end in self.interval))

    @cached_property
    def p_value(self) -> float:
        """The probability that chance makes at least this many of the changed photos worse."""
        return float(stats.binom.sf(self.worse - 1, self.worse + self.better, 0.5))


def significant_losses(family: Sequence[Difference]) -> set[Difference]:
    """Return those of a family of differences whose loss chance does not explain.

    Bonferroni's correction would divide the error rate by the number of tests, and so hide a ruined
    class among hundreds of unchanged ones. Tarone's counts only the tests in which enough photos
    changed to reach significance, and keeps the same guarantee.
    """
    lowest_possible = [0.5 ** (each.worse + each.better) for each in family]
    max_p_value = next(
        _MAX_FAMILY_ERROR_RATE / tests
        for tests in count(1)
        if sum(p <= _MAX_FAMILY_ERROR_RATE / tests for p in lowest_possible) <= tests
    )
    return {each for each in family if each.loss > 0 and each.p_value <= max_p_value}


def _ratio_of_sums(changes: Floats, sizes: Floats, axis: int) -> Floats:
    return np.asarray(changes.sum(axis) / sizes.sum(axis))
