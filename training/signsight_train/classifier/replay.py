"""Keep a parent model's classes without their data, by replaying its picture of each."""

from collections.abc import Collection
from itertools import cycle, islice

import numpy as np
from scipy.special import softmax

from signsight.primitives.arrays import Pixels
from signsight_train.classifier.mining import Probe
from signsight_train.datasets.dataset import Sample
from signsight_train.synthesis.rng import Rng
from signsight_train.synthesis.shots import Shots
from signsight_train.synthesis.sprites import Sprite

_PROBES = 1500


class Replay:
    def __init__(self, class_pictures: dict[int, Pixels], shots: Shots) -> None:
        self._pictures, self._shots = class_pictures, shots
        self._labels = self._confusable = [*class_pictures]

    def sample(self, rng: Rng) -> Sample:
        """Half of them are of the classes that the new ones could displace."""
        label = rng.choice(rng.choice((self._labels, self._confusable)))
        return Sample(self._picture_of(label, rng), label, "")

    def of_each_class(self, count: int, rng: Rng) -> list[Sample]:
        return [
            Sample(self._picture_of(label, rng), label, "", name=f"made-up picture {number}")
            for number, label in enumerate(islice(cycle(self._labels), count), 1)
        ]

    def mine_confusable_classes(self, probe: Probe, learning: Collection[int], rng: Rng) -> None:
        """Find the old classes that lose most to those which are `learning` from photos."""
        samples = self.of_each_class(_PROBES, rng)
        labels = [each.label for each in samples]
        odds = softmax(probe.logits([each.pixels for each in samples]), axis=1)
        odds[np.arange(len(labels)), labels] = 0
        lost = odds[:, sorted(learning)].sum(axis=1)
        self._confusable = rng.choices(labels, (lost**2 + 1e-6).tolist(), k=_PROBES)

    def _picture_of(self, label: int, rng: Rng) -> Pixels:
        picture = self._pictures[label]
        if picture.shape[2] == 4:  # Only a drawing has an alpha channel.
            return self._shots.drawn(Sprite.of(picture), rng)
        return self._shots.retaken(picture, rng)
