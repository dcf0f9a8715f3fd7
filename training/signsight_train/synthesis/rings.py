"""Photographed red rings with another figure in them.

With drawn figures alone, a network learns that whatever is a real photo is a speed that it knows.
"""

from typing import NamedTuple

import cv2
import numpy as np

from signsight.primitives.arrays import Floats, Pixels, as_pixels, resize
from signsight.primitives.box import Box
from signsight_train.synthesis import lettering
from signsight_train.synthesis.rng import Rng

_SIDE = 64
_SMALLEST = 32  # In a smaller photo, the figure runs into the ring.
_FIELD_WIDTHS = (0.36, 0.72)  # In shares of the photo.


class BlankRing(NamedTuple):
    pixels: Pixels
    field: Box  # The ring's inside.
    paper: Floats
    blur: float  # The photo's own, in pixels.

    @classmethod
    def of(cls, photo: Pixels) -> "BlankRing | None":
        """The photo with its figure painted out, if the ring's inside is plain to see."""
        pixels = resize(photo, _SIDE, _SIDE)
        is_paper = _paper_of(pixels) if len(photo) >= _SMALLEST else None
        if is_paper is None:
            return None
        hull = cv2.convexHull(cv2.findNonZero(is_paper))
        field = Box(*cv2.boundingRect(hull))
        is_round = 0.68 < cv2.contourArea(hull) / field.area < 0.79
        is_upright = 0.75 < field.width / field.height < 1.15
        has_its_size = _FIELD_WIDTHS[0] < field.width / _SIDE < _FIELD_WIDTHS[1]
        if not (is_round and is_upright and has_its_size):
            return None
        paper, blur = np.percentile(pixels[is_paper > 0], 65, axis=0), 0.4 + 16 / len(photo)
        filled = cv2.fillConvexPoly(np.zeros_like(is_paper), hull, (255,))
        inside = cv2.erode(filled, np.ones((3, 3), np.uint8))
        blank = pixels.copy()
        lettering.stamp(blank, _blurred(inside, 0.6), Box(0, 0, _SIDE, _SIDE), paper.tolist())
        return cls(blank, field, paper.astype(np.float32), blur)

    def with_ink(self, ink: Pixels, rng: Rng) -> Pixels:
        pixels, mask = self.pixels.copy(), np.zeros((_SIDE, _SIDE), np.uint8)
        lettering.write(mask, ink, self.field.grown(rng.uniform(0.95, 1.08)))
        color = (self.paper * rng.uniform(0.1, 0.45)).tolist()
        blurred = _blurred(mask, self.blur * rng.uniform(0.7, 1.4))
        lettering.stamp(pixels, blurred, Box(0, 0, _SIDE, _SIDE), color)
        grain = rng.smooth_noise(rng.randint(16, 48), _SIDE, _SIDE) * (0.02 * self.paper.mean())
        return np.asarray((pixels + grain).clip(0, 255), np.uint8)


def _paper_of(pixels: Pixels) -> Pixels | None:
    """The largest light patch round the middle. Green is the channel in which red is darkest."""
    green, margin = np.ascontiguousarray(pixels[..., 1]), _SIDE // 5
    level, _ = cv2.threshold(green[margin:-margin, margin:-margin], 0, 1, cv2.THRESH_OTSU)
    _, patches = cv2.connectedComponents((green > level).astype(np.uint8), connectivity=4)
    middle = patches[margin:-margin, margin:-margin]
    counts = np.bincount(middle[middle > 0])
    return (patches == counts.argmax()).astype(np.uint8) if counts.size else None


def _blurred(mask: cv2.typing.MatLike, sigma: float) -> Pixels:
    return as_pixels(cv2.GaussianBlur(mask, (0, 0), sigma))
