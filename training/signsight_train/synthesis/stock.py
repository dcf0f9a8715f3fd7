"""A stock of made-up signs. Drawing one afresh costs more than training on it."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from signsight.primitives.arrays import Pixels
from signsight_train.console import progress
from signsight_train.datasets.classes import ClassList
from signsight_train.datasets.dataset import UNKNOWN
from signsight_train.datasets.training_data import TrainingData
from signsight_train.synthesis import decoys
from signsight_train.synthesis.designs.design import Design
from signsight_train.synthesis.designs.figures import Figures
from signsight_train.synthesis.designs.paint import lit_up, on_yellow, repainted, taped_over
from signsight_train.synthesis.rng import Rng
from signsight_train.synthesis.sprites import Sprite

_MOST_KNOWN = 24_000  # About 500 MB.
_FIGURES_PER_VARIANT, _DECOYS_PER_VARIANT = 50, 25
_LIT_SHARE = 0.5  # Of the variants of a design that matrix displays show.


class Ring(NamedTuple):
    """A red ring with a speed, a weight or a size in it."""

    sprite: Sprite
    ink: Pixels  # The figure alone, to write into photographed rings.
    label: int


class Stock:
    def __init__(self, data: TrainingData, variants: int, seed: int | str) -> None:
        """`variants` is how many each known class gets."""
        self._rng = Rng(seed)
        designs = [*map(Design.of, data.drawings)]
        by_label: dict[int, list[Design]] = defaultdict(list)
        for design in designs:
            by_label[design.drawing.label].append(design)
        others = by_label.pop(UNKNOWN, [])
        variants = min(variants, _MOST_KNOWN // max(len(by_label), 1))
        main = [design for design in designs if not design.drawing.is_minor]
        self.known = {
            label: self._variants(alike, round(variants * _known_weight(alike)))
            for label, alike in progress(by_label.items(), "Varying the drawings")
        }
        self.other = [
            sprite
            for design in others
            for sprite in self._variants([design], max(round(variants * _other_weight(design)), 1))
        ]
        self.rings = self._rings(main, data, _FIGURES_PER_VARIANT * variants)
        for ring in self.rings[: len(self.rings) // 2]:
            if ring.label == UNKNOWN:
                self.other.append(ring.sprite)
            elif ring.label in self.known:
                self.known[ring.label].append(ring.sprite)
        self.other += self._invented(main, max(len(self.other) // 6, 6 * variants))
        self.decoys = self._decoys(main, _DECOYS_PER_VARIANT * variants)

    def _variants(self, designs: list[Design], count: int) -> list[Sprite]:
        rng = self._rng
        return [
            Sprite.of(lit_up(design.variant(rng), rng), design.drawing, is_lit=True)
            if design.is_on_displays and rng.chance(_LIT_SHARE)
            else Sprite.of(design.variant(rng), design.drawing)
            for design in rng.choices(designs, k=count)
        ]

    def _rings(self, designs: list[Design], data: TrainingData, count: int) -> list[Ring]:
        rng, classes = self._rng, ClassList(data.classes)
        frames = [each for each in designs if each.is_speed_limit and each.field is not None]
        figures, rings = Figures(frames), []
        drawn = {each.meaning: each.label for each in data.drawings if each.meaning}
        for _ in range(count if frames else 0):
            (ink, meaning), frame = figures.any(rng), rng.choice(frames)
            rgba = repainted(frame.with_ink(ink), rng)
            is_lit = rng.chance(0.25 if not meaning or meaning.speed_kmh else 0.02)
            if is_lit or rng.chance(0.05):
                rgba = (lit_up if is_lit else on_yellow)(rgba, rng)
            label = drawn.get(meaning, classes.find_meaning(meaning)) if meaning else None
            sprite = Sprite.of(rgba, frame.drawing._replace(meaning=meaning), is_lit)
            rings.append(Ring(sprite, ink, UNKNOWN if label is None else label))
        return rings

    def _invented(self, designs: list[Design], count: int) -> list[Sprite]:
        """Signs that no catalogue has, and signs that have been taken out of force."""
        rng, frames = self._rng, [design for design in designs if design.field is not None]
        limits = [design for design in frames if design.is_speed_limit]
        if not limits:
            return []
        makers: dict[Callable[[], Pixels], float] = {
            lambda: rng.choice(frames).with_unknown_symbol(rng): 0.42,
            lambda: taped_over(rng.choice(rng.choice((limits, frames))).variant(rng), rng): 0.5,
            lambda: decoys.yellow_diamond(rng): 0.08,
        }
        return [Sprite.of(make()) for make in rng.choices([*makers], [*makers.values()], k=count)]

    def _decoys(self, designs: list[Design], count: int) -> list[Sprite]:
        makers: dict[Callable[[Rng], Pixels], float] = {
            decoys.traffic_light: 3,
            decoys.glowing_lamp: 7,
            lambda rng: decoys.sign_back(rng.choice(designs).rgba, rng): 3,
            decoys.speed_sticker: 2,
            decoys.number_plate: 1.5,
            decoys.wheel: 1,
            decoys.clock: 1,
            decoys.window: 1.5,
            decoys.advertisement: 2,
            decoys.manhole_cover: 1,
        }
        chosen = self._rng.choices([*makers], [*makers.values()], k=count if designs else 0)
        return [
            Sprite.of(make(self._rng), is_lit=make is decoys.glowing_lamp).as_decoy()
            for make in chosen
        ]


def _shows_speed(design: Design) -> bool:
    """Such signs differ by one digit, so they need more practice."""
    return bool(design.drawing.meaning and design.drawing.meaning.speed_kmh)


def _known_weight(designs: list[Design]) -> float:
    """A class with many designs gets more variants, so that each design has some."""
    return max(3 if _shows_speed(designs[0]) else 1, math.sqrt(len(designs) / 2))


def _other_weight(design: Design) -> float:
    """The variants of a design that is none of the classes, for each one of a known class."""
    return 0.8 if _shows_speed(design) else 0.02 if design.drawing.is_minor else 0.12
