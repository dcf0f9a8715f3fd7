"""A stock of made-up signs. Drawing one afresh costs more than training on it."""

from collections import defaultdict
from collections.abc import Callable

from signsight.arrays import Pixels
from signsight_train.console import progress
from signsight_train.datasets.dataset import UNKNOWN
from signsight_train.datasets.drawings import Drawing
from signsight_train.signs import is_minor, sign_with
from signsight_train.synthesis import decoys
from signsight_train.synthesis.designs import Design, cancelled, lit_up, yellow_diamond
from signsight_train.synthesis.rng import Rng
from signsight_train.synthesis.sprites import Sprite

_MOST_KNOWN = 24_000  # About 500 MB.
_UNLISTED_SPEEDS = (3, 4, 6, 7, 8, 12, 15, 15, 25, 25, 25, 35, 35, 45, 55, 65, 75, 85, 95, 140, 160)
_LIT_SHARE = 0.33  # Of the variants of a design that matrix displays show.


class Stock:
    def __init__(self, drawings: list[Drawing], variants: int, seed: int | str) -> None:
        """`variants` is how many each known class gets."""
        self._rng = Rng(seed)
        by_label: dict[int, list[Design]] = defaultdict(list)
        for drawing in drawings:
            by_label[drawing.label].append(Design.of(drawing))
        others = by_label.pop(UNKNOWN, [])
        known = [design for designs in by_label.values() for design in designs]
        variants = min(variants, _MOST_KNOWN // max(len(by_label), 1))
        self.known = {
            label: self._variants(designs, variants * (3 if _shows_speed(designs[0]) else 1))
            for label, designs in progress(by_label.items(), "Varying the drawings")
        }
        self.other = [
            sprite
            for design in others
            for sprite in self._variants([design], max(round(variants * _weight(design)), 1))
        ]
        self.other += self._invented(known + others, max(len(self.other) // 4, 8 * variants))
        self.decoys = self._decoys(known + others, 10 * variants)

    def _variants(self, designs: list[Design], count: int) -> list[Sprite]:
        rng = self._rng
        return [
            Sprite.of(lit_up(design.variant(rng), rng), design.code, is_lit=True)
            if design.is_on_displays and rng.chance(_LIT_SHARE)
            else Sprite.of(design.variant(rng), design.code)
            for design in rng.choices(designs, k=count)
        ]

    def _invented(self, designs: list[Design], count: int) -> list[Sprite]:
        """Signs that no catalogue has, and signs that have been taken out of force."""
        rng, main = self._rng, [design for design in designs if not is_minor(design.code)]
        frames = [design for design in main if design.field is not None]
        limits = [design for design in frames if design.code.startswith("274-")]
        if not limits:
            return []
        makers: dict[Callable[[], Pixels], float] = {
            lambda: rng.choice(frames).invention(rng): 0.3,
            lambda: rng.choice(limits).with_speed(rng.choice(_UNLISTED_SPEEDS), rng): 0.4,
            lambda: cancelled(rng.choice(rng.choice((limits, frames))).variant(rng), rng): 0.24,
            lambda: yellow_diamond(rng): 0.06,
        }
        return [Sprite.of(make()) for make in rng.choices([*makers], [*makers.values()], k=count)]

    def _decoys(self, designs: list[Design], count: int) -> list[Sprite]:
        rng, main = self._rng, [design for design in designs if not is_minor(design.code)]
        makers: tuple[Callable[[], Pixels], ...] = (
            lambda: decoys.traffic_light(rng),
            lambda: decoys.sign_back(rng.choice(main).rgba, rng),
            lambda: decoys.speed_sticker(rng),
        )
        return (
            [Sprite.of(make()) for make in rng.choices(makers, (4, 3, 3), k=count)] if main else []
        )


def _shows_speed(design: Design) -> bool:
    """Such signs differ by one digit, so they need more practice."""
    sign = sign_with(design.code)
    return bool(sign and sign.sign_class.speed_kmh)


def _weight(design: Design) -> float:
    """The variants of a design that is none of the classes, for each one of a known class."""
    return 0.8 if _shows_speed(design) else 0.02 if is_minor(design.code) else 0.12
