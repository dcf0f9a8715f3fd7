"""Turn the classifier's photographed crops into training data for the locator.

A crop has a class but no bounding box, so the locator estimates one as a pseudo-label. Crops with a
plausible box are then blended into backgrounds.
"""

from typing import NamedTuple

import cv2
import numpy as np

from signsight.model.networks.locator import Locator, Patch
from signsight.primitives.arrays import Floats, Pixels, as_pixels, resize
from signsight.primitives.box import Box
from signsight_train.datasets.dataset import Sample
from signsight_train.synthesis.rng import Rng

# Side, in pixels, to which a classifier's training crop is resized so that the detector's second
# stage (the refiner) can estimate the sign's bounding box in it as a pseudo-label.
_PATCH_SIDE = 64
# Lowest detection score at which a box is accepted as a crop's pseudo-label. Below it, the network
# has seen nothing, and its box is a guess.
_MIN_REFINER_SCORE = 0.06
# Plausible lengths of a sign's longer side, as fractions of its crop's side. A bounding box that
# the detector estimates for a crop is not used as a pseudo-label if it lies outside this range.
_SIGN_FILL_RANGE = (0.4, 1.08)
# Widest border, in pixels, over which a real sign's crop fades into the background when it is
# pasted into a training image for the detector. The fade hides the seam.
_MAX_FEATHER_WIDTH = 5


class BoxedCrop(NamedTuple):
    """A photographed sign's crop, with an estimated bounding box."""

    pixels: Pixels
    sign: Box  # The bounding box, in fractions of the crop's width and height.
    label: int
    is_alone: bool = False  # Whether the rest of the crop is known to hold no sign.

    def paste(self, canvas: Pixels, frame: Box, rng: Rng) -> Box:
        """Blend the crop into `canvas` at `frame`, and return the sign's box in canvas pixels.

        The crop's edges are feathered, and its brightness is usually matched to the canvas's.
        """
        frame = frame.rounded()
        left, top, right, bottom = frame.corners()
        small = resize(self.pixels, right - left, bottom - top)
        if rng.chance(0.7):
            gain = (canvas.mean() + 20) / (small.mean() + 20)
            small = as_pixels(cv2.convertScaleAbs(small, None, float(np.clip(gain, 0.35, 3))))
        across, down = (_edge_ramp(length) for length in small.shape[1::-1])
        move, size = np.array([[1.0, 0, left], [0, 1, top]]), canvas.shape[1::-1]
        cover = cv2.warpAffine(np.outer(down, across), move, size)
        canvas[:] = cv2.blendLinear(cv2.warpAffine(small, move, size), canvas, cover, 1 - cover)
        return self.sign.scaled(frame.width, frame.height).moved(left, top)


def with_estimated_boxes(crops: list[Sample], locator: Locator) -> list[BoxedCrop]:
    """Estimate each crop's bounding box with the locator, and keep the plausible results."""
    whole = Box(0, 0, 1, 1)
    patches = [Patch(whole, whole, resize(crop.pixels, _PATCH_SIDE, _PATCH_SIDE)) for crop in crops]
    return [
        BoxedCrop(crop.pixels, sign, crop.label)
        for crop, (sign, score) in zip(crops, locator.outlines(patches), strict=True)
        if score > _MIN_REFINER_SCORE
        and _SIGN_FILL_RANGE[0] < max(sign.width, sign.height) < _SIGN_FILL_RANGE[1]
    ]


def _edge_ramp(length: int) -> Floats:
    """Return `length` blending weights, which are low at both ends and rise to 1 inside."""
    from_edge = np.minimum(np.arange(length), np.arange(length)[::-1]) + 1
    return np.asarray(
        np.minimum(from_edge / min(_MAX_FEATHER_WIDTH, length / 14 + 1), 1), np.float32
    )
