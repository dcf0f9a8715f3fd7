"""The pool of synthetic sprites that a training run samples from.

Rendering a variant of a sign costs more than training on it. So all variants are rendered once, at
the start of a run, and only their placement and augmentation change from batch to batch.
"""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from signsight.catalogue import Meaning, meanings
from signsight.primitives.arrays import Pixels
from signsight_train.console import progress
from signsight_train.datasets.classes import ClassList
from signsight_train.datasets.dataset import UNKNOWN
from signsight_train.datasets.drawings import Drawing
from signsight_train.datasets.training_data import TrainingData
from signsight_train.synthesis import decoys
from signsight_train.synthesis.designs.design import Design
from signsight_train.synthesis.designs.figures import Figures
from signsight_train.synthesis.designs.opposites import Opposites
from signsight_train.synthesis.designs.paint import as_led_display, on_yellow, repainted, taped_over
from signsight_train.synthesis.designs.places import works_notice
from signsight_train.synthesis.designs.plates import LETTERED
from signsight_train.synthesis.rng import Rng
from signsight_train.synthesis.sprites import Sprite

# Number of synthetic sign cut-outs, rendered at the start of a training run, that the model's
# classes may divide among them before some classes get extra ones. This many take about 950 MB.
_KNOWN_SPRITE_BUDGET = 46_000
# Size of a training run's pool of synthetic red-ring signs with a random speed, weight or size, as
# a multiple of the number of synthetic variants that are rendered for each class.
_RINGS_PER_VARIANT = 50
# Size of a training run's pool of synthetic signs that look alike but mean the opposite (such as a
# speed limit and its end), as a multiple of the number of synthetic variants that are rendered for
# each class.
_OPPOSITES_PER_VARIANT = 60
# Size of a training run's pool of synthetic hard negatives (sign-like objects such as lamps and
# wheels), as a multiple of the number of synthetic variants that are rendered for each class.
_DECOYS_PER_VARIANT = 25
# Probability that a synthetic training variant of a sign is rendered as an LED display, for the
# signs that motorway displays show.
_LED_DISPLAY_PROBABILITY = 0.5


class Ring(NamedTuple):
    """A synthetic sign with a speed, a weight or a size in a red ring, and its class label."""

    sprite: Sprite
    ink: Pixels  # A mask of the number alone, for writing it into photographed rings.
    label: int


class Stock:
    """All the synthetic sprites of one training run.

    Attributes:
        known: Variants of the drawings of the model's classes, by class label.
        other: Signs that are none of the classes: other official designs, invented signs and
            cancelled ones.
        rings: Red-ring signs with random numbers, whether or not they are among the classes.
        opposites: Signs that differ from others only in what reverses their meaning, such as
            minimum speeds, each with its label.
        decoys: Objects that resemble signs, such as traffic lights and wheels.
    """

    def __init__(self, data: TrainingData, variants: int, seed: int | str) -> None:
        """Render RGBA cut-outs from `data.drawings`. `variants` is the base number per class."""
        self._rng, self._classes = Rng(seed), ClassList(data.classes)
        self._labels = {each.meaning: each.label for each in data.drawings if each.meaning}
        designs = [*map(Design.of, data.drawings)]
        by_label: dict[int, list[Design]] = defaultdict(list)
        for design in designs:
            by_label[design.drawing.label].append(design)
        others = by_label.pop(UNKNOWN, [])
        variants = min(variants, _KNOWN_SPRITE_BUDGET // max(len(by_label), 1))
        main_designs = [design for design in designs if not design.drawing.is_minor]
        self.known = {
            label: self._variants(
                class_designs, round(variants * _known_class_multiplier(class_designs))
            )
            for label, class_designs in progress(by_label.items(), "Varying the drawings")
        }
        self.other = [
            sprite
            for design in others
            for sprite in self._variants(
                [design], max(round(variants * _unknown_design_multiplier(design)), 1)
            )
        ]
        frames = [each for each in designs if each.is_speed_limit and each.field is not None]
        figures = Figures(frames)
        self.rings = self._rings(frames, figures, _RINGS_PER_VARIANT * variants)
        count = _OPPOSITES_PER_VARIANT * variants if frames else 0
        self.opposites = self._opposites(Opposites(figures, designs), count)
        for ring in self.rings[: len(self.rings) // 2]:
            if ring.label == UNKNOWN:
                self.other.append(ring.sprite)
            elif ring.label in self.known:
                self.known[ring.label].append(ring.sprite)
        self.other += self._invented_signs(main_designs, max(len(self.other) // 6, 6 * variants))
        self.decoys = self._decoys(main_designs, _DECOYS_PER_VARIANT * variants)

    def _variants(self, designs: list[Design], count: int) -> list[Sprite]:
        """Render `count` random variants of the designs, some of them as LED displays."""
        rng = self._rng
        return [
            Sprite.of(as_led_display(design.variant(rng), rng), design.drawing, is_lit=True)
            if design.is_on_displays and rng.chance(_LED_DISPLAY_PROBABILITY)
            else Sprite.of(design.variant(rng), design.drawing)
            for design in rng.choices(designs, k=count)
        ]

    def _rings(self, frames: list[Design], figures: Figures, count: int) -> list[Ring]:
        """Render `count` random speeds, weights and sizes into the speed-limit designs `frames`."""
        rng, rings = self._rng, []
        for _ in range(count if frames else 0):
            (ink, meaning), frame = figures.any(rng), rng.choice(frames)
            rgba = repainted(frame.with_ink(ink), rng)
            is_lit = rng.chance(0.25 if not meaning or meaning.speed_kmh else 0.02)
            if is_lit or rng.chance(0.05):
                rgba = (as_led_display if is_lit else on_yellow)(rgba, rng)
            sprite = Sprite.of(rgba, frame.drawing._replace(meaning=meaning), is_lit)
            rings.append(Ring(sprite, ink, self._label_of(meaning)))
        return rings

    def _opposites(self, opposites: Opposites, count: int) -> list[tuple[Sprite, int]]:
        """Render `count` look-alikes with opposite meanings, each with its label or UNKNOWN."""
        sprites = []
        for _ in range(count):
            rgba, key = opposites.any(self._rng)
            # The catalogue has one meaning for all advisory speeds, whose key has no number.
            meaning = meanings().get(key) or meanings().get(key.rstrip("0123456789_"))
            sprite = Sprite.of(rgba)
            drawing = Drawing(sprite.rgba, self._label_of(meaning), key, meaning)
            sprites.append((sprite._replace(drawing=drawing), drawing.label))
        return sprites

    def _label_of(self, meaning: Meaning | None) -> int:
        """Return the label of the class with this meaning, or UNKNOWN if the model has none."""
        label = self._labels.get(meaning, self._classes.find_meaning(meaning)) if meaning else None
        return UNKNOWN if label is None else label

    def _invented_signs(self, designs: list[Design], count: int) -> list[Sprite]:
        """Render `count` negatives: invented or taped-over signs, and notices of no class."""
        # A yield sign means the same whatever is written in it, so it is no frame for a new symbol.
        frames = [each for each in designs if each.field is not None and each.key != "yield"]
        rng = self._rng
        limits = [design for design in frames if design.is_speed_limit]
        if not limits:
            return []
        makers: dict[Callable[[], Pixels], float] = {
            lambda: rng.choice(frames).with_unknown_symbol(rng): 0.42,
            lambda: taped_over(rng.choice(rng.choice((limits, frames))).variant(rng), rng): 0.5,
            # One strip cancels only speed limits here. On other signs it looks like their own bar.
            lambda: taped_over(rng.choice(limits).variant(rng), rng, strips=1): 0.3,
            lambda: decoys.yellow_diamond(rng): 0.08,
            lambda: decoys.red_notice(rng): 0.06,
            lambda: works_notice(rng): 0.04,
        }
        return [Sprite.of(make()) for make in rng.choices([*makers], [*makers.values()], k=count)]

    def _decoys(self, designs: list[Design], count: int) -> list[Sprite]:
        """Render `count` objects that resemble signs, choosing each kind by its relative weight."""
        makers: dict[Callable[[Rng], Pixels], float] = {
            decoys.traffic_light: 3,
            decoys.glowing_lamp: 7,
            lambda rng: decoys.sign_back(rng.choice(designs).rgba, rng): 3,
            decoys.speed_sticker: 2,
            decoys.number_plate: 1.5,
            decoys.wheel: 1,
            decoys.clock: 1,
            decoys.window: 1.5,
            decoys.advertisement: 2.5,
            decoys.painted_words: 2,
            decoys.manhole_cover: 1,
        }
        chosen = self._rng.choices([*makers], [*makers.values()], k=count if designs else 0)
        return [
            Sprite.of(make(self._rng), is_lit=make is decoys.glowing_lamp).as_decoy()
            for make in chosen
        ]


def _shows_speed(design: Design) -> bool:
    """Whether the design shows a speed. Such signs differ by a digit, and need more samples."""
    return bool(design.drawing.meaning and design.drawing.meaning.speed_kmh)


def _known_class_multiplier(designs: list[Design]) -> float:
    """Return the factor on the base number of variants, for the class that has these designs.

    Signs with a speed or a varying text get more variants. So does a class with many designs, so
    that each design has some.
    """
    if designs[0].key in LETTERED:
        return 8
    return max(3 if _shows_speed(designs[0]) else 1, math.sqrt(len(designs) / 2))


def _unknown_design_multiplier(design: Design) -> float:
    """Return the factor on the base number of variants, for a design outside the classes."""
    return 0.8 if _shows_speed(design) else 0.02 if design.drawing.is_minor else 0.12
