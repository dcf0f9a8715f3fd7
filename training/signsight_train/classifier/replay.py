"""Prevent catastrophic forgetting when classes are added to a model without its training data.

The parent model's folder holds a picture of each class, and each country's own drawings. Augmented
copies of these pictures are mixed into the training batches.
"""

from collections.abc import Collection
from itertools import cycle, islice

import numpy as np
from scipy.special import softmax

from signsight.primitives.arrays import Pixels
from signsight_train.classifier.mining import CropScorer
from signsight_train.datasets.dataset import Sample
from signsight_train.datasets.training_data import TrainingData
from signsight_train.synthesis.rng import Rng
from signsight_train.synthesis.shots import CropRenderer
from signsight_train.synthesis.sprites import Sprite

# When classes are added to a trained model, this many augmented pictures of its old classes are
# classified before each epoch, to find and oversample the old classes that are being confused with
# new ones.
_CONFUSION_SAMPLE_COUNT = 1500


class Replay:
    """Makes training samples of a parent model's classes, from its pictures of them."""

    def __init__(self, data: TrainingData, shots: CropRenderer) -> None:
        self._pictures, self._shots = data.parent_pictures, shots
        self._labels = self._confusable = [*self._pictures]
        self._designs: dict[int, list[Sprite]] = {}
        for label, rgba in data.parent_designs:
            self._designs.setdefault(label, []).append(Sprite.of(rgba))

    def sample(self, rng: Rng) -> Sample:
        """Make a sample of an inherited class, half the time favouring those taken for new ones."""
        label = rng.choice(rng.choice((self._labels, self._confusable)))
        return Sample(self._picture_of(label, rng), label, "")

    def of_each_class(self, count: int, rng: Rng) -> list[Sample]:
        """Make `count` augmented samples, cycling through the inherited classes."""
        return [
            Sample(self._picture_of(label, rng), label, "", name=f"made-up picture {number}")
            for number, label in enumerate(islice(cycle(self._labels), count), 1)
        ]

    def mine_confusable_classes(
        self, probe: CropScorer, new_labels: Collection[int], rng: Rng
    ) -> None:
        """Weight the old classes by how much probability the network moves to the new classes.

        `new_labels` are the classes that are being learned from photos. Later calls of `sample` use
        the weights.
        """
        samples = self.of_each_class(_CONFUSION_SAMPLE_COUNT, rng)
        labels = [each.label for each in samples]
        probabilities = softmax(probe.logits([each.pixels for each in samples]), axis=1)
        probabilities[np.arange(len(labels)), labels] = 0
        lost = probabilities[:, sorted(new_labels)].sum(axis=1)
        self._confusable = rng.choices(labels, (lost**2 + 1e-6).tolist(), k=_CONFUSION_SAMPLE_COUNT)

    def _picture_of(self, label: int, rng: Rng) -> Pixels:
        """Return an augmented crop of an inherited class, from a drawing or else its mean photo."""
        if designs := self._designs.get(label):
            return self._shots.drawn(rng.choice(designs), rng)
        return self._shots.augmented(self._pictures[label], rng)
