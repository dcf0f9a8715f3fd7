"""Write other numbers into photos of speed-limit signs.

The photo's own number is painted out, and a drawn one is blended in with matching blur and grain.
If unknown numbers appeared only in drawings, the classifier would learn that every real photo of a
red ring shows one of the speeds that it knows.
"""

from typing import NamedTuple

import cv2
import numpy as np

from signsight.primitives.arrays import Floats, Pixels, as_pixels, resize
from signsight.primitives.box import Box
from signsight_train.synthesis import lettering
from signsight_train.synthesis.rng import Rng

# Side, in pixels, to which the photo of a speed-limit sign is resized before augmentation paints
# out its number and writes another.
_WORKING_SIDE = 64
# Lowest height, in pixels, of a speed-limit photo whose number augmentation may replace with
# another. In a smaller photo, the digits merge with the red ring.
_MIN_PHOTO_HEIGHT = 32
# Plausible widths of the white disc inside a speed-limit sign's ring, as fractions of the photo's
# width. Any other width suggests that the segmentation failed.
_INTERIOR_WIDTH_RANGE = (0.36, 0.72)
# The region segmented as the white disc in a speed-limit photo counts as round if its convex hull
# fills a fraction of its bounding box in this range (an ellipse fills pi / 4 = 0.785). Only then
# may augmentation replace the photo's number.
_HULL_FILL_RANGE = (0.68, 0.79)
# Range of width-to-height ratios of the white disc in a speed-limit photo within which the sign
# counts as facing the camera. Only then may augmentation replace the photo's number.
_INTERIOR_ASPECT_RANGE = (0.75, 1.15)


class BlankRing(NamedTuple):
    """The photo of a speed-limit sign, with its number painted out."""

    pixels: Pixels
    field: Box  # The bounding box of the white disc inside the ring, in pixels.
    paper: Floats  # The RGB colour of the white disc.
    blur: float  # The photo's estimated blur, as a Gaussian sigma in pixels.

    @classmethod
    def of(cls, photo: Pixels) -> "BlankRing | None":
        """Paint out the number in a photo. Return None if no round white interior is found."""
        pixels = resize(photo, _WORKING_SIDE, _WORKING_SIDE)
        is_interior = _interior_mask(pixels) if len(photo) >= _MIN_PHOTO_HEIGHT else None
        if is_interior is None:
            return None
        hull = cv2.convexHull(cv2.findNonZero(is_interior))
        field = Box(*cv2.boundingRect(hull))
        is_round = _HULL_FILL_RANGE[0] < cv2.contourArea(hull) / field.area < _HULL_FILL_RANGE[1]
        aspect = field.width / field.height
        is_frontal = _INTERIOR_ASPECT_RANGE[0] < aspect < _INTERIOR_ASPECT_RANGE[1]
        has_plausible_size = (
            _INTERIOR_WIDTH_RANGE[0] < field.width / _WORKING_SIDE < _INTERIOR_WIDTH_RANGE[1]
        )
        if not (is_round and is_frontal and has_plausible_size):
            return None
        paper, blur = np.percentile(pixels[is_interior > 0], 65, axis=0), 0.4 + 16 / len(photo)
        filled = cv2.fillConvexPoly(np.zeros_like(is_interior), hull, (255,))
        inside = cv2.erode(filled, np.ones((3, 3), np.uint8))
        blank = pixels.copy()
        lettering.stamp(
            blank, _blurred(inside, 0.6), Box(0, 0, _WORKING_SIDE, _WORKING_SIDE), paper.tolist()
        )
        return cls(blank, field, paper.astype(np.float32), blur)

    def with_ink(self, ink: Pixels, rng: Rng) -> Pixels:
        """Return the photo with the mask `ink` written into its ring, blurred to match."""
        pixels, mask = self.pixels.copy(), np.zeros((_WORKING_SIDE, _WORKING_SIDE), np.uint8)
        lettering.write(mask, ink, self.field.grown(rng.uniform(0.95, 1.08)))
        color = (self.paper * rng.uniform(0.1, 0.45)).tolist()
        blurred = _blurred(mask, self.blur * rng.uniform(0.7, 1.4))
        lettering.stamp(pixels, blurred, Box(0, 0, _WORKING_SIDE, _WORKING_SIDE), color)
        noise = rng.smooth_noise(rng.randint(16, 48), _WORKING_SIDE, _WORKING_SIDE)
        grain = noise * (0.02 * self.paper.mean())
        return np.asarray((pixels + grain).clip(0, 255), np.uint8)


def _interior_mask(pixels: Pixels) -> Pixels | None:
    """Segment the white disc inside a red ring: the largest bright region near the centre.

    Otsu's threshold is applied to the green channel, in which the red ring is darkest. The result
    is a mask of 0 and 1, or None if nothing near the centre is bright.
    """
    green, margin = np.ascontiguousarray(pixels[..., 1]), _WORKING_SIDE // 5
    level, _ = cv2.threshold(green[margin:-margin, margin:-margin], 0, 1, cv2.THRESH_OTSU)
    _, components = cv2.connectedComponents((green > level).astype(np.uint8), connectivity=4)
    middle = components[margin:-margin, margin:-margin]
    counts = np.bincount(middle[middle > 0])
    return (components == counts.argmax()).astype(np.uint8) if counts.size else None


def _blurred(mask: cv2.typing.MatLike, sigma: float) -> Pixels:
    return as_pixels(cv2.GaussianBlur(mask, (0, 0), sigma))
