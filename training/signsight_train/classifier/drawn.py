"""Made-up pictures of signs for the classifier."""

import math
from collections import Counter

from signsight.catalogue import GERMANY, Kind
from signsight.primitives.arrays import Pixels
from signsight_train.classifier.labels import Labels
from signsight_train.classifier.mining import Probe
from signsight_train.datasets.training_data import TrainingData
from signsight_train.synthesis.designs.plates import WORDINGS
from signsight_train.synthesis.rings import BlankRing
from signsight_train.synthesis.rng import Rng
from signsight_train.synthesis.shots import Shots
from signsight_train.synthesis.sprites import Sprite
from signsight_train.synthesis.stock import Stock

_SPEED_SHARE = 0.15  # A 5, a 6 and an 8 differ in a pixel or two.
_HARD_SHARE, _HARDEST = 0.2, 0.08  # So many pictures show the hardest of the sprites tried.
_MOST_RING_PHOTOS = 6000
_FEW_PHOTOS = 20
_OPEN_SHAPE_NEED = 30  # Most of a cross's crop is background, which is never the same.
_WORDED_NEED = 10  # Days and hours share a folder of photos, so only drawings tell them apart.
_TIGHT_FILLS = (0.9, 1.12)  # People cut a sign out closely, or even into its rim.


class DrawnSigns:
    def __init__(self, data: TrainingData, stock: Stock, shots: Shots) -> None:
        self._stock, self._shots = stock, shots
        limits = data.labels_of_kind(Kind.SPEED_LIMIT)
        self.labels, self._speed_limits = sorted(stock.known), sorted(limits & stock.known.keys())
        photos = [each.pixels for each in data.photos if each.label in limits and stock.rings]
        blanks = map(BlankRing.of, Rng(0).some(photos, _MOST_RING_PHOTOS))
        self._blank_rings = [*filter(None, blanks)]
        self._weighted_labels = _by_need(stock, data)
        self._hard: list[tuple[Sprite, int]] = []

    def mine(self, probe: Probe, count: int, rng: Rng) -> None:
        labels = rng.choices(self.labels, k=count)
        sprites = [rng.choice(self._stock.known[label]) for label in labels]
        pictures = [self._shots.drawn(sprite, rng) for sprite in sprites]
        self._hard = [(sprites[n], labels[n]) for n in probe.hardest(pictures, labels, _HARDEST)]

    def sign(self, common: Labels, rng: Rng) -> tuple[Pixels, Labels]:
        """Some are of the `common` classes, which matter most and may share a mixed folder."""
        label = rng.choice(common)
        if self._hard and rng.chance(_HARD_SHARE):
            sprite, label = rng.choice(self._hard)
            return self._shots.drawn(sprite, rng), (label,)
        if self._speed_limits and rng.chance(_SPEED_SHARE):
            label = rng.choice(self._speed_limits)
        elif rng.chance(0.7) or label not in self._stock.known:
            label = rng.choice(self._weighted_labels)
        return self._shots.drawn(rng.choice(self._stock.known[label]), rng), (label,)

    def ring(self, rng: Rng) -> tuple[Pixels, Labels]:
        """A speed, a weight or a size, whether or not it is one of the classes."""
        ring = rng.choice(self._stock.rings)
        if self._blank_rings and rng.chance(0.5):
            photo = rng.choice(self._blank_rings).with_ink(ring.ink, rng)
            return self._shots.retaken(photo, rng), (ring.label,)
        fill = rng.uniform(*_TIGHT_FILLS) if rng.chance(0.25) else None
        return self._shots.drawn(ring.sprite, rng, fill), (ring.label,)


def _by_need(stock: Stock, data: TrainingData) -> list[int]:
    """Each label once, and more often the more of its looks have no photos to go by."""
    abroad = {(each.label, each.country) for each in data.drawings if each.country != GERMANY}
    countries = Counter(label for label, _ in abroad)
    photos = Counter(each.label for each in data.photos)
    labels = []
    for label, sprites in sorted(stock.known.items()):
        need = 1 + round(math.sqrt(countries[label])) + (photos[label] < _FEW_PHOTOS)
        is_open = sprites[0].is_open and not sprites[0].is_minor
        is_worded = bool(sprites[0].meaning and sprites[0].meaning.key in WORDINGS)
        labels += [label] * (need + _OPEN_SHAPE_NEED * is_open + _WORDED_NEED * is_worded)
    return labels
