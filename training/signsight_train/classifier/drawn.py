"""Sample synthetic crops of signs for the classifier.

The crops are rendered from variants of the official drawings. Sampling favours speed limits,
classes that have few photos, and the variants that the network currently finds hardest.
"""

import math
from collections import Counter

from signsight.catalogue import GERMANY, Kind
from signsight.primitives.arrays import Pixels
from signsight_train.classifier.labels import Labels
from signsight_train.classifier.mining import CropScorer
from signsight_train.datasets.training_data import TrainingData
from signsight_train.synthesis.designs.plates import LETTERED
from signsight_train.synthesis.rings import BlankRing
from signsight_train.synthesis.rng import Rng
from signsight_train.synthesis.shots import CropRenderer
from signsight_train.synthesis.sprites import Sprite
from signsight_train.synthesis.stock import Stock

# Probability that a synthetic training crop for the classifier is forced to show a speed limit.
# Speed limits need extra samples, because a 5, a 6 and an 8 differ by only a pixel or two.
_SPEED_LIMIT_PROBABILITY = 0.15
# When the classifier's sampler is asked for a synthetic red-ring sign with a random number, this is
# the probability that it draws a look-alike of another meaning instead, such as a minimum speed.
_OPPOSITE_PROBABILITY = 0.5
# Probability that a synthetic training crop reuses one of the drawn signs that the classifier got
# most wrong in the last round of hard-example mining.
_HARD_SPRITE_PROBABILITY = 0.2
# Fraction of the scored synthetic signs, those that the classifier does worst on, that hard-example
# mining keeps for oversampling in the next epoch.
_HARD_SPRITE_FRACTION = 0.08
# Most speed-limit photos whose number is painted out, so that random numbers can be written into
# them as training crops for the classifier. The limit bounds time and memory.
_MAX_RING_PHOTOS = 6000
# A class with fewer real training photos than this counts as rare, and is chosen more often when
# synthetic crops are made for the classifier.
_MIN_PHOTOS_FOR_COMMON_CLASS = 20
# Extra weight, on a base of 1, with which a class of see-through signs (such as a level crossing's
# cross) is chosen for the classifier's synthetic crops. Most of such a crop is background, which
# differs every time.
_OPEN_SHAPE_EXTRA_WEIGHT = 30
# Extra weight, on a base of 1, with which a class of signs with varying text is chosen for the
# classifier's synthetic crops. It takes many texts to learn what such signs have in common.
_LETTERED_EXTRA_WEIGHT = 10
# Range of a sign's size, as a fraction of the crop's side, in the classifier's tightly cropped
# synthetic crops. The range exceeds 1 because users sometimes crop into the sign's rim.
_TIGHT_FILL_RANGE = (0.9, 1.12)


class DrawnSigns:
    """Samples labelled synthetic crops of the classes that have a drawing."""

    def __init__(self, data: TrainingData, stock: Stock, shots: CropRenderer) -> None:
        self._stock, self._shots = stock, shots
        limits = data.labels_of_kind(Kind.SPEED_LIMIT)
        self.labels, self._speed_limits = sorted(stock.known), sorted(limits & stock.known.keys())
        photos = [each.pixels for each in data.photos if each.label in limits and stock.rings]
        blanks = map(BlankRing.of, Rng(0).sample_up_to(photos, _MAX_RING_PHOTOS))
        self._blank_rings = [*filter(None, blanks)]
        self._weighted_labels = _labels_repeated_by_weight(stock, data)
        self._hard: list[tuple[Sprite, int]] = []

    def mine(self, probe: CropScorer, count: int, rng: Rng) -> None:
        """Classify `count` random synthetic signs, and keep the hardest ones for oversampling."""
        labels = rng.choices(self.labels, k=count)
        sprites = [rng.choice(self._stock.known[label]) for label in labels]
        pictures = [self._shots.drawn(sprite, rng) for sprite in sprites]
        self._hard = [
            (sprites[n], labels[n]) for n in probe.hardest(pictures, labels, _HARD_SPRITE_FRACTION)
        ]

    def sign(self, photo_labels: Labels, rng: Rng) -> tuple[Pixels, Labels]:
        """Render one synthetic sign, and return its crop and its label.

        `photo_labels` are the labels of the photo that this sign replaces. They are sometimes
        reused, because frequently photographed classes matter most, and because a drawing can
        separate the classes that a photo's label lumps together.
        """
        label = rng.choice(photo_labels)
        if self._hard and rng.chance(_HARD_SPRITE_PROBABILITY):
            sprite, label = rng.choice(self._hard)
            return self._shots.drawn(sprite, rng), (label,)
        if self._speed_limits and rng.chance(_SPEED_LIMIT_PROBABILITY):
            label = rng.choice(self._speed_limits)
        elif rng.chance(0.7) or label not in self._stock.known:
            label = rng.choice(self._weighted_labels)
        return self._shots.drawn(rng.choice(self._stock.known[label]), rng), (label,)

    def ring(self, rng: Rng) -> tuple[Pixels, Labels]:
        """Render a red ring with a random number, or a look-alike, and return its crop and label.

        The ring is drawn or photographed. A look-alike has the opposite meaning, as a minimum speed
        does. The label is UNKNOWN if the sign is none of the classes.
        """
        fill = rng.uniform(*_TIGHT_FILL_RANGE) if rng.chance(0.25) else None
        if rng.chance(_OPPOSITE_PROBABILITY):
            sprite, label = rng.choice(self._stock.opposites)
            return self._shots.drawn(sprite, rng, fill), (label,)
        ring = rng.choice(self._stock.rings)
        if self._blank_rings and rng.chance(0.5):
            photo = rng.choice(self._blank_rings).with_ink(ring.ink, rng)
            return self._shots.augmented(photo, rng), (ring.label,)
        return self._shots.drawn(ring.sprite, rng, fill), (ring.label,)


def _labels_repeated_by_weight(stock: Stock, data: TrainingData) -> list[int]:
    """List each drawn class's label once for each unit of its sampling weight.

    A class weighs more if other countries have their own designs of it, if it has few photos, if
    its shape is see-through, or if its text varies.
    """
    abroad = {(each.label, each.country) for each in data.drawings if each.country != GERMANY}
    countries = Counter(label for label, _ in abroad)
    photos = Counter(each.label for each in data.photos)
    labels = []
    for label, sprites in sorted(stock.known.items()):
        is_rare = photos[label] < _MIN_PHOTOS_FOR_COMMON_CLASS
        is_open = sprites[0].is_open and not sprites[0].is_minor
        is_worded = bool(sprites[0].meaning and sprites[0].meaning.key in LETTERED)
        weight = 1 + round(math.sqrt(countries[label])) + is_rare
        weight += _OPEN_SHAPE_EXTRA_WEIGHT * is_open + _LETTERED_EXTRA_WEIGHT * is_worded
        labels += [label] * weight
    return labels
