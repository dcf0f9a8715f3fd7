"""Find the pictures that the classifier gets most wrong, so that it sees more of their kind."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from signsight.model.networks.preprocess import Preprocessing
from signsight.primitives.arrays import Floats, Pixels
from signsight.runtime.session import run_in_batches

KERAS_BATCH = 256  # Each call of a Keras model has a cost of its own.


@dataclass
class Probe:
    """The network in training, as it is now."""

    network: Callable[[Floats], Floats]
    preprocessing: Preprocessing

    def logits(self, pictures: Sequence[Pixels]) -> Floats:
        views = np.array([self.preprocessing.view(pixels) for pixels in pictures])
        return run_in_batches(
            lambda some: self.network(self.preprocessing.batch(some)), views, KERAS_BATCH
        )

    def margins(self, pictures: Sequence[Pixels], labels: Sequence[int] | int) -> Floats:
        """By how much each picture's label leads the likeliest other output, in logits."""
        logits, rows = self.logits(pictures), np.arange(len(pictures))
        own = logits[rows, labels]
        logits[rows, labels] = -np.inf
        return np.asarray(own - logits.max(axis=1))

    def hardest(
        self, pictures: Sequence[Pixels], labels: Sequence[int] | int, share: float
    ) -> list[int]:
        """The indices of this share of the pictures."""
        order = np.argsort(self.margins(pictures, labels))
        return [*map(int, order[: int(share * len(pictures)) + 1])]
