"""See the white arrows that mark the start, the middle or the end of a German parking ban."""

from functools import cache

import cv2
import numpy as np

from signsight.catalogue.reading import Reading
from signsight.primitives.arrays import Floats, Pixels
from signsight.reading.face import find_disc, front_view
from signsight.reading.finding import Finding, Recognize

_SIDE = 64  # Pixels of the whole sign, seen from the front.
_COLUMNS = slice(16, 48)
_UPPER, _LOWER = slice(6, 25), slice(39, 58)
_FAINT = 0.3  # A half with less than this share of the other's whiteness has no arrow.
_CLEAR = 0.6  # With more, it has one.
_LEAST_WHITE = 0.3  # An arrow is lighter than the ground by this share of its own lightness.
_LEAST_MATCH, _LEAST_LEAD = 0.75, 0.08  # Its correlation with a drawn one, and over the reverse.

# By the directions of the upper and the lower arrow. A side is that of the road.
_VARIANTS = {
    ("left", None): "start_right",
    ("right", None): "start_left",
    (None, "right"): "end_right",
    (None, "left"): "end_left",
    ("left", "right"): "middle_right",
    ("right", "left"): "middle_left",
}


def read_arrows(_: Recognize, crop: Pixels) -> Finding:
    """It needs no network."""
    red, green, blue = cv2.split(crop.astype(np.float32) + 8)
    # Red and blue both have less green than white and gray do, or than leaves.
    colour = (1 - green / np.maximum(red, blue)).clip(0, 1)
    corners = find_disc((255 * colour).astype(np.uint8), is_whole_sign=True)
    if corners is None:
        return Finding()
    face = front_view(crop.min(axis=2), corners, _SIDE, _SIDE).astype(np.float32)
    ground = np.median(face[_UPPER.stop : _LOWER.start, _COLUMNS])
    halves = [np.maximum(face[rows, _COLUMNS] - ground, 0) for rows in (_UPPER, _LOWER)]
    whiteness = [float(np.percentile(half, 95)) for half in halves]
    most = max(whiteness)
    if most < _LEAST_WHITE * (most + ground) + 4 or _FAINT * most <= min(whiteness) < _CLEAR * most:
        return Finding()
    upper, lower = (
        _direction(half) if white >= _CLEAR * most else None
        for half, white in zip(halves, whiteness, strict=True)
    )
    return Finding(Reading(variant=_VARIANTS.get((upper, lower))))


def _direction(half: Floats) -> str:
    left, right = (
        max(
            cv2.matchTemplate(half, arrow[:, ::way].copy(), cv2.TM_CCOEFF_NORMED).max()
            for arrow in _arrows()
        )
        for way in (-1, 1)
    )
    if max(left, right) < _LEAST_MATCH or abs(left - right) < _LEAST_LEAD:
        return "unclear"
    return "left" if left > right else "right"


@cache
def _arrows() -> list[Floats]:
    """One that points right, sharp and blurred, level and tilted either way."""
    drawn = []
    for rise in (-12, 0, 12):
        canvas = np.zeros((104, 176), np.float32)
        cv2.arrowedLine(canvas, (24, 52 - rise), (148, 52 + rise), [1], 14, tipLength=0.36)
        small = cv2.resize(canvas, (22, 13), interpolation=cv2.INTER_AREA)
        drawn += [
            np.asarray(cv2.GaussianBlur(small, (0, 0), blur), np.float32) for blur in (0.7, 1.4)
        ]
    return drawn
