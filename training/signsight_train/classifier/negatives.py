"""Negatives for the classifier: training pictures whose label is "none of these".

They show signs outside the model's classes, objects that resemble signs, the locator's false
positives, and plain backgrounds. Hard-negative mining before each epoch favours the pictures that
the network is closest to taking for a class.
"""

from collections.abc import Callable
from itertools import compress

from signsight.catalogue import Kind
from signsight.model.stages.crop import MARGIN
from signsight.primitives.arrays import Pixels
from signsight.primitives.box import Box
from signsight_train.classifier.labels import mirror_labels
from signsight_train.classifier.mining import CropScorer
from signsight_train.datasets.dataset import UNKNOWN
from signsight_train.datasets.training_data import TrainingData
from signsight_train.synthesis.backgrounds import Backgrounds, procedural_image
from signsight_train.synthesis.panels import is_speed_zone, with_photographed_disc
from signsight_train.synthesis.rng import Rng
from signsight_train.synthesis.shots import CropRenderer
from signsight_train.synthesis.sprites import Sprite
from signsight_train.synthesis.stock import Stock

# An unlabelled crop is no longer used as a negative for the classifier if some class leads the
# reject output ("none of these") by this many logits (odds of 20 to 1). Such a crop is probably a
# sign that the user forgot to label.
_MISSING_LABEL_LOGIT_MARGIN = 3.0
# Lowest height, in pixels, of a sign's photo whose mirror image (which is no valid sign) serves as
# a negative for the classifier. In a smaller photo, a mirrored 30 could as well be a blurred 80.
_MIN_MIRRORED_PHOTO_HEIGHT = 40
# Range of a speed-zone sign's size, as a fraction of the crop's side, when it is rendered as a
# negative for the classifier. The range exceeds 1 because the detector's box often covers less than
# the whole panel.
_ZONE_FILL_RANGE = (0.7, 1.12)
# Fraction of the scored sign-free pictures, those that the classifier is closest to taking for a
# sign, that hard-negative mining keeps for the next epoch.
_HARD_BACKGROUND_FRACTION = 0.05
# Fraction of the scored synthetic negatives (signs outside the classes, and sign-like objects) that
# hard-negative mining keeps for the next epoch: those that the classifier is closest to accepting.
_HARD_SPRITE_FRACTION = 0.08
# Synthetic signs outside the model's classes get a higher sampling weight among the classifier's
# negatives if there are more than this many of them for each known class, as in a model with few
# classes.
_MIN_UNKNOWN_SPRITES_PER_CLASS = 40


class Negatives:
    """Samples pictures that belong to none of the classes, from a weighted mix of sources."""

    def __init__(
        self, data: TrainingData, backgrounds: Backgrounds, stock: Stock, shots: CropRenderer
    ) -> None:
        self._backgrounds, self._stock, self._shots = backgrounds, stock, shots
        limits, mirror = data.labels_of_kind(Kind.SPEED_LIMIT), mirror_labels(data.classes)
        self._false_alarms = [each.pixels for each in data.photos if each.label == UNKNOWN]
        self._speed_limit_photos = [each.pixels for each in data.photos if each.label in limits]
        self._mirrored = [
            each.pixels[:, ::-1]
            for each in data.photos
            if mirror.get(each.label) == UNKNOWN and len(each.pixels) >= _MIN_MIRRORED_PHOTO_HEIGHT
        ]
        self._unannotated = self._other_signs = [each.pixels for each in data.unannotated]
        self._zones = [*filter(is_speed_zone, stock.other)]
        self._known = [*stock.known.values()]
        self._hard_sprites = stock.other + stock.decoys
        self._hard_negatives: list[Pixels] = []
        self._kinds = self._available_kinds()

    @property
    def available_share(self) -> float:
        """The total weight of the kinds of negative that this run has data for.

        It scales the recipe's share of negatives, so that a missing source makes negatives rarer
        instead of making the other kinds more frequent.
        """
        return sum(self._kinds.values())

    def sample(self, rng: Rng) -> Pixels:
        """Return one negative as an RGB crop, of a kind that is chosen by weight."""
        return rng.choices([*self._kinds], [*self._kinds.values()])[0](rng)

    def mine(self, probe: CropScorer, count: int, rng: Rng) -> None:
        """Score `count` backgrounds and half as many drawn negatives, and keep the hardest."""
        pictures = [self._no_sign(rng) for _ in range(count)]
        hardest = probe.hardest(pictures, UNKNOWN, _HARD_BACKGROUND_FRACTION)
        self._hard_negatives = [pictures[n] for n in hardest]
        if sprites := rng.sample_up_to(self._stock.other + self._stock.decoys, count // 2):
            pictures = [self._shots.drawn(sprite, rng) for sprite in sprites]
            hardest = probe.hardest(pictures, UNKNOWN, _HARD_SPRITE_FRACTION)
            self._hard_sprites = [sprites[n] for n in hardest]

    def drop_unannotated_classes(self, probe: CropScorer) -> None:
        """Stop using as negatives the unlabelled crops in which the network clearly sees a class.

        The network was trained to reject these crops. If it still recognizes one, that crop is
        probably a real sign whose label is missing.
        """
        if self._unannotated:
            is_other = probe.margins(self._unannotated, UNKNOWN) > -_MISSING_LABEL_LOGIT_MARGIN
            self._other_signs = list(compress(self._unannotated, is_other)) or self._other_signs

    def _available_kinds(self) -> dict[Callable[[Rng], Pixels], float]:
        """Map each function that makes a negative to its weight, leaving out those without data."""
        stock = self._stock
        # A model that knows most of the catalogue has few unknown signs left, so they weigh less.
        has_many_others = len(stock.other) > _MIN_UNKNOWN_SPRITES_PER_CLASS * len(stock.known)
        other_weight = 0.3 if has_many_others else 0.13
        # Each row holds a function that makes a negative, its weight, and the data that it needs.
        kinds: list[tuple[Callable[[Rng], Pixels], float, object]] = [
            (lambda rng: self._drawn(stock.other, rng), other_weight, stock.other),
            (lambda rng: self._drawn(self._hard_sprites, rng), other_weight / 1.5, stock.other),
            (lambda rng: self._drawn(stock.decoys, rng), 0.11, stock.decoys),
            (lambda rng: self._augmented(self._mirrored, rng), 0.03, self._mirrored),
            (lambda rng: self._augmented(self._false_alarms, rng), 0.16, self._false_alarms),
            (lambda rng: self._augmented(self._other_signs, rng), 0.55, self._unannotated),
            (self._zone, 0.06, self._zones and self._speed_limit_photos),
            (self._no_sign, 0.15, True),
            (self._hard_negative, 0.2, True),
            (self._too_distant, 0.03, self._known),
        ]
        return {make: weight for make, weight, source in kinds if source}

    def _drawn(self, sprites: list[Sprite], rng: Rng) -> Pixels:
        """Render a synthetic training crop from a random one of the RGBA cut-outs `sprites`."""
        return self._shots.drawn(rng.choice(sprites), rng)

    def _augmented(self, photos: list[Pixels], rng: Rng) -> Pixels:
        """Return an augmented copy of a random one of `photos`."""
        return self._shots.augmented(rng.choice(photos), rng)

    def _zone(self, rng: Rng) -> Pixels:
        """Render a negative: a speed-zone panel with a real speed-limit photo as its disc."""
        photo, disc = rng.choice(self._speed_limit_photos), Box(0, 0, 1, 1).grown(1 / MARGIN)
        zone = with_photographed_disc(rng.choice(self._zones), photo, disc)
        return self._shots.drawn(zone, rng, rng.uniform(*_ZONE_FILL_RANGE))

    def _hard_negative(self, rng: Rng) -> Pixels:
        """Return a mined hard negative, augmented half of the time."""
        pixels = rng.choice(self._hard_negatives) if self._hard_negatives else self._no_sign(rng)
        return pixels if rng.chance(0.5) else self._shots.augmented(pixels, rng)

    def _too_distant(self, rng: Rng) -> Pixels:
        """Render a negative: a known sign so small in its crop that it must be detected first."""
        fill = rng.uniform(0.15, 0.7 * self._shots.loosest_fill)
        return self._shots.drawn(rng.choice(rng.choice(self._known)), rng, fill)

    def _no_sign(self, rng: Rng) -> Pixels:
        """Return a sign-free picture: a false positive, a photo, a street patch or a pattern."""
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
            # Inference also classifies the whole picture, so whole streets are negatives too.
            if rng.chance(0.2):
                return street.overview(rng, self._shots.side)
            # A patch of 16 pixels is small enough to show a single road marking.
            if box := street.empty_box(rng, 16):
                return street.patch(box, self._shots.side)
        return procedural_image(rng, self._shots.side)
