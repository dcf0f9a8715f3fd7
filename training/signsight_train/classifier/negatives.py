"""Training pictures of none of the classes: other signs, look-alikes and plain background."""

from collections.abc import Callable
from itertools import compress

from signsight.catalogue import Kind
from signsight.model.stages.crop import MARGIN
from signsight.primitives.arrays import Pixels
from signsight.primitives.box import Box
from signsight_train.classifier.labels import mirror_labels
from signsight_train.classifier.mining import Probe
from signsight_train.datasets.dataset import UNKNOWN
from signsight_train.datasets.training_data import TrainingData
from signsight_train.synthesis.backgrounds import Backgrounds, generated
from signsight_train.synthesis.panels import is_speed_zone, with_photographed_disc
from signsight_train.synthesis.rng import Rng
from signsight_train.synthesis.shots import Shots
from signsight_train.synthesis.sprites import Sprite
from signsight_train.synthesis.stock import Stock

_PLAINLY_A_CLASS = 3.0  # In logits, ahead of "none of these": twenty times as likely.
_LEGIBLE_IN_A_MIRROR = 40  # In pixels. A smaller mirrored 30 could as well be a blurred 80.
_ZONE_FILLS = (0.7, 1.12)  # The locator often boxes less than the whole panel.
_HARDEST_PICTURES, _HARDEST_SPRITES = 0.05, 0.08  # The shares that mining keeps.


class Negatives:
    def __init__(
        self, data: TrainingData, backgrounds: Backgrounds, stock: Stock, shots: Shots
    ) -> None:
        self._backgrounds, self._stock, self._shots = backgrounds, stock, shots
        limits, mirror = data.labels_of_kind(Kind.SPEED_LIMIT), mirror_labels(data.classes)
        self._false_alarms = [each.pixels for each in data.photos if each.label == UNKNOWN]
        self._discs = [each.pixels for each in data.photos if each.label in limits]
        self._mirrored = [
            each.pixels[:, ::-1]
            for each in data.photos
            if mirror.get(each.label) == UNKNOWN and len(each.pixels) >= _LEGIBLE_IN_A_MIRROR
        ]
        self._unmarked = self._other_signs = [each.pixels for each in data.unmarked]
        self._zones = [*filter(is_speed_zone, stock.other)]
        self._known = [*stock.known.values()]
        self._hard_sprites = stock.other + stock.decoys
        self._look_alikes: list[Pixels] = []
        self._kinds = self._available_kinds()

    @property
    def available_share(self) -> float:
        """Of the recipe's share. The part of a kind that has no source stays unused."""
        return sum(self._kinds.values())

    def sample(self, rng: Rng) -> Pixels:
        return rng.choices([*self._kinds], [*self._kinds.values()])[0](rng)

    def mine(self, probe: Probe, count: int, rng: Rng) -> None:
        """Of `count` pictures, keep those that the network likeliest takes for a class."""
        pictures = [self._no_sign(rng) for _ in range(count)]
        hardest = probe.hardest(pictures, UNKNOWN, _HARDEST_PICTURES)
        self._look_alikes = [pictures[n] for n in hardest]
        if sprites := rng.some(self._stock.other + self._stock.decoys, count // 2):
            pictures = [self._shots.drawn(sprite, rng) for sprite in sprites]
            hardest = probe.hardest(pictures, UNKNOWN, _HARDEST_SPRITES)
            self._hard_sprites = [sprites[n] for n in hardest]

    def drop_unmarked_classes(self, probe: Probe) -> None:
        """What a trained network takes for a class, though told not to, is one that has no box."""
        if self._unmarked:
            is_other = probe.margins(self._unmarked, UNKNOWN) > -_PLAINLY_A_CLASS
            self._other_signs = list(compress(self._unmarked, is_other)) or self._other_signs

    def _available_kinds(self) -> dict[Callable[[Rng], Pixels], float]:
        stock = self._stock
        # The more of the catalogue a model knows, the fewer signs are left to be other ones.
        other_part = 0.3 if len(stock.other) > 40 * len(stock.known) else 0.13
        kinds: list[tuple[Callable[[Rng], Pixels], float, object]] = [
            (lambda rng: self._drawn(stock.other, rng), other_part, stock.other),
            (lambda rng: self._drawn(self._hard_sprites, rng), other_part / 1.5, stock.other),
            (lambda rng: self._drawn(stock.decoys, rng), 0.11, stock.decoys),
            (lambda rng: self._retaken(self._mirrored, rng), 0.03, self._mirrored),
            (lambda rng: self._retaken(self._false_alarms, rng), 0.16, self._false_alarms),
            (lambda rng: self._retaken(self._other_signs, rng), 0.55, self._unmarked),
            (self._zone, 0.06, self._zones and self._discs),
            (self._no_sign, 0.15, True),
            (self._look_alike, 0.2, True),
            (self._too_distant, 0.03, self._known),
        ]
        return {make: part for make, part, source in kinds if source}

    def _drawn(self, sprites: list[Sprite], rng: Rng) -> Pixels:
        return self._shots.drawn(rng.choice(sprites), rng)

    def _retaken(self, photos: list[Pixels], rng: Rng) -> Pixels:
        return self._shots.retaken(rng.choice(photos), rng)

    def _zone(self, rng: Rng) -> Pixels:
        photo, disc = rng.choice(self._discs), Box(0, 0, 1, 1).grown(1 / MARGIN)
        zone = with_photographed_disc(rng.choice(self._zones), photo, disc)
        return self._shots.drawn(zone, rng, rng.uniform(*_ZONE_FILLS))

    def _look_alike(self, rng: Rng) -> Pixels:
        pixels = rng.choice(self._look_alikes) if self._look_alikes else self._no_sign(rng)
        return pixels if rng.chance(0.5) else self._shots.retaken(pixels, rng)

    def _too_distant(self, rng: Rng) -> Pixels:
        """Finding it is the locator's job: here the classifier could only guess."""
        fill = rng.uniform(0.15, 0.7 * self._shots.loosest_fill)
        return self._shots.drawn(rng.choice(rng.choice(self._known)), rng, fill)

    def _no_sign(self, rng: Rng) -> Pixels:
        backgrounds, kind = self._backgrounds, rng.random()
        if kind < 0.25 and self._false_alarms:
            return rng.choice(self._false_alarms)
        if kind < 0.75 and backgrounds.negatives:
            pixels = rng.choice(backgrounds.negatives).pixels
            if rng.chance(0.6):
                return pixels[:, ::-1] if rng.chance(0.5) else pixels
            (height, width), part = pixels.shape[:2], rng.uniform(0.45, 0.9)
            x, y = rng.random() * (1 - part), rng.random() * (1 - part)
            left, top, right, bottom = Box(x, y, part, part).scaled(width, height).corners()
            return pixels[min(top, height - 1) : bottom, min(left, width - 1) : right]
        if kind < 0.88 and backgrounds.streets:
            street = rng.choice(backgrounds.streets)
            if rng.chance(0.2):  # The service also asks about the whole picture.
                return street.overview(rng, self._shots.side)
            if box := street.empty_box(rng, 16):  # Small enough to frame a road marking.
                return street.patch(box, self._shots.side)
        return generated(rng, self._shots.side)
