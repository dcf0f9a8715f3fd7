"""Score pictures with the classifier while it trains, for hard-example mining.

A picture's margin is the logit of its correct class minus the highest other logit. The pictures
with the lowest margins are the hardest, and later batches show more like them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from signsight.model.networks.preprocess import Preprocessing
from signsight.primitives.arrays import Floats, Pixels
from signsight.runtime.session import run_in_batches

# Pictures per call when a Keras model is run for inference. Each call has a fixed overhead, so the
# batches are large.
KERAS_BATCH_SIZE = 256


@dataclass
class CropScorer:
    """A classifier and its preprocessing, for scoring raw RGB crops with its current weights."""

    network: Callable[[Floats], Floats]
    preprocessing: Preprocessing

    def logits(self, pictures: Sequence[Pixels]) -> Floats:
        """Preprocess and classify RGB crops of any size. The result is (pictures, outputs)."""
        views = np.array([self.preprocessing.view(pixels) for pixels in pictures])
        return run_in_batches(
            lambda some: self.network(self.preprocessing.batch(some)), views, KERAS_BATCH_SIZE
        )

    def margins(self, pictures: Sequence[Pixels], labels: Sequence[int] | int) -> Floats:
        """Return, for each picture, the logit of its label minus the highest other logit."""
        logits, rows = self.logits(pictures), np.arange(len(pictures))
        own = logits[rows, labels]
        logits[rows, labels] = -np.inf
        return np.asarray(own - logits.max(axis=1))

    def hardest(
        self, pictures: Sequence[Pixels], labels: Sequence[int] | int, share: float
    ) -> list[int]:
        """Return the indices of the fraction `share` of the pictures with the lowest margins."""
        order = np.argsort(self.margins(pictures, labels))
        return [*map(int, order[: int(share * len(pictures)) + 1])]
