"""Photographed signs for the locator. A crop has no box, so the locator proposes its own."""

from typing import NamedTuple

import cv2
import numpy as np

from signsight.model.networks.locator import Locator, Patch
from signsight.primitives.arrays import Floats, Pixels, as_pixels, resize
from signsight.primitives.box import Box
from signsight_train.datasets.dataset import Sample
from signsight_train.synthesis.rng import Rng

_SIDE = 64
_MIN_SCORE = 0.06  # Below this the network has seen nothing, and its box is a guess.
_FILL = (0.4, 1.08)  # What a crop's sign can measure along its longer side.
_FADE = 5  # Pixels over which a crop blends into its new background.


class BoxedCrop(NamedTuple):
    pixels: Pixels
    sign: Box  # In shares of the crop.
    label: int
    is_alone: bool = False  # Whether the rest of the crop is known to hold no sign.

    def paste(self, canvas: Pixels, frame: Box, rng: Rng) -> Box:
        """Blend the crop into `frame`, in about the canvas's light. Gives the sign's box there."""
        frame = frame.rounded()
        left, top, right, bottom = frame.corners()
        small = resize(self.pixels, right - left, bottom - top)
        if rng.chance(0.7):
            gain = (canvas.mean() + 20) / (small.mean() + 20)
            small = as_pixels(cv2.convertScaleAbs(small, None, float(np.clip(gain, 0.35, 3))))
        across, down = (_fade(length) for length in small.shape[1::-1])
        move, size = np.array([[1.0, 0, left], [0, 1, top]]), canvas.shape[1::-1]
        cover = cv2.warpAffine(np.outer(down, across), move, size)
        canvas[:] = cv2.blendLinear(cv2.warpAffine(small, move, size), canvas, cover, 1 - cover)
        return self.sign.scaled(frame.width, frame.height).moved(left, top)


def boxed(crops: list[Sample], locator: Locator) -> list[BoxedCrop]:
    """Those crops in whose middle the locator sees, however faintly, a sign of a likely size."""
    whole = Box(0, 0, 1, 1)
    patches = [Patch(whole, whole, resize(crop.pixels, _SIDE, _SIDE)) for crop in crops]
    return [
        BoxedCrop(crop.pixels, sign, crop.label)
        for crop, (sign, score) in zip(crops, locator.outlines(patches), strict=True)
        if score > _MIN_SCORE and _FILL[0] < max(sign.width, sign.height) < _FILL[1]
    ]


def _fade(length: int) -> Floats:
    from_edge = np.minimum(np.arange(length), np.arange(length)[::-1]) + 1
    return np.asarray(np.minimum(from_edge / min(_FADE, length / 14 + 1), 1), np.float32)
