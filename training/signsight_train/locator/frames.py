"""A training frame for the locator, and the ways in which the service shows it a sign."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from signsight.model.folder import LOCATOR, REFINER
from signsight.primitives.arrays import Pixels
from signsight.primitives.box import Box
from signsight_train.locator.targets import LARGEST, SMALLEST
from signsight_train.synthesis.rng import Rng

_OVERHANG = 2  # In pixels. The box of a cut-off sign is to reach the edge for certain.


@dataclass
class Frame:
    pixels: Pixels
    signs: list[Box] = field(default_factory=list)
    unchecked: list[Box] = field(default_factory=list)  # These may hold signs that have no box.

    def cut_to(self, box: Box) -> "Frame":
        """As the service shows a picture that ends at `box`: with its edges repeated."""
        side = len(self.pixels)
        left, top, right, bottom = box.intersection(Box(0, 0, side, side)).corners()
        rows, columns = np.arange(side).clip(top, bottom - 1), np.arange(side).clip(left, right - 1)
        reach = Box.around(*box.centre, box.width + 2 * _OVERHANG, box.height + 2 * _OVERHANG)
        signs = [each.intersection(reach) for each in self.signs if each.share_inside(box) > 0.5]
        return Frame(self.pixels[rows][:, columns], signs, self.unchecked)

    def mirrored(self) -> "Frame":
        side = self.pixels.shape[1]
        signs, unchecked = (
            [box._replace(x=side - box.right) for box in boxes]
            for boxes in (self.signs, self.unchecked)
        )
        return Frame(self.pixels[:, ::-1], signs, unchecked)


class Framing(NamedTuple):
    side: int
    sizes: tuple[float, float]  # Of a sign, in pixels.
    is_patch: bool = False  # Whether the refiner sees it: perhaps enlarged, and its edges repeated.
    is_centred: bool = False

    def off_centre(self) -> "Framing":
        return self._replace(is_centred=False)

    def pole_count(self, rng: Rng) -> int:
        return rng.choice((1, 1, 1, 2) if self.side < SEARCH.side else (1, 2, 3, 4))

    def size(self, rng: Rng, at_most: float = math.inf) -> float:
        smallest, largest = (min(each, max(at_most, SMALLEST)) for each in self.sizes)
        return rng.log_uniform(smallest, largest)

    def somewhere(self, width: float, height: float, rng: Rng) -> Box:
        """A box of this size, which the frame may cut off a little."""
        x, y = (
            rng.spread(6 if self.is_centred else abs(self.side - each) / 2 + 0.1 * each)
            for each in (width, height)
        )
        return Box.around(self.side / 2 + x, self.side / 2 + y, width, height)

    def place(self, elongation: float, rng: Rng) -> Box:
        """A box for a drawn sign, whose width is `elongation` times its size."""
        size = self.size(rng)
        if self == SEARCH and rng.chance(0.07):  # The parts of a larger sign are no signs.
            size = rng.uniform(1.4, 2.4) * LARGEST
        return self.somewhere(size * elongation, size / elongation, rng)


SEARCH = Framing(96, (SMALLEST, 1.05 * LARGEST))  # A part of a picture, at any scale.
FILLED = Framing(64, (28, 68))  # A picture that is itself a crop, at the coarsest scale.
ROUGH = Framing(64, (15, 58), is_patch=True)  # Round a proposal, which may be far off.
PATCH = Framing(64, (22, 42), is_patch=True, is_centred=True)  # Round an outline, to score it.

# For each network its kinds of batch, and in each kind the framings, which have one side.
BATCHES: dict[str, list[tuple[Framing, ...]]] = {
    LOCATOR: [(SEARCH,), (SEARCH,), (SEARCH,), (SEARCH,), (FILLED,)],
    REFINER: [(PATCH, PATCH, ROUGH)],
}


def batch_size(side: int) -> int:
    """Small frames come twice as many, which takes the same time."""
    return 32 if side >= SEARCH.side else 64
