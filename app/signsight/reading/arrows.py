"""Read the white arrows that mark the start, the middle or the end of a German parking ban.

The upper and the lower half of the rectified sign are each matched against templates of an arrow.
"""

from functools import cache

import cv2
import numpy as np

from signsight.catalogue.reading import Reading
from signsight.primitives.arrays import Floats, Pixels
from signsight.reading.faces.outline import find_disc, front_view
from signsight.reading.finding import Finding

# A parking ban is rectified to a square of this many pixels before its arrows are matched.
_FACE_SIDE = 64
# The pixel columns of a rectified parking ban in which its arrows are looked for.
_ARROW_COLUMNS = slice(16, 48)
# The pixel rows of a rectified parking ban in which its upper arrow is looked for.
_UPPER_ROWS = slice(6, 25)
# The pixel rows of a rectified parking ban in which its lower arrow is looked for.
_LOWER_ROWS = slice(39, 58)
# The upper or lower half of a parking ban has no white arrow if its brightness above the background
# is less than this fraction of the other half's.
_MAX_EMPTY_RATIO = 0.3
# The upper or lower half of a parking ban has a white arrow if its brightness above the background
# is at least this fraction of the brighter half's.
_MIN_ARROW_RATIO = 0.6
# A parking ban's white arrow must exceed the background by this fraction of its own brightness, or
# the sign counts as having no legible arrow.
_MIN_ARROW_CONTRAST = 0.3
# A parking ban's arrow gets a direction only if its normalized cross-correlation with an arrow
# template reaches this value.
_MIN_CORRELATION = 0.75
# A parking ban's arrow gets a direction only if its normalized cross-correlation with that
# direction's template exceeds the opposite direction's by this much.
_MIN_CORRELATION_LEAD = 0.08

# The variant for each direction of the upper and the lower arrow. It says where the ban stands
# (start, middle or end), and on which side of the road.
_VARIANTS = {
    ("left", None): "start_right",
    ("right", None): "start_left",
    (None, "right"): "end_right",
    (None, "left"): "end_left",
    ("left", "right"): "middle_right",
    ("right", "left"): "middle_left",
}


def read_arrows(crop: Pixels) -> Finding:
    """Return the variant that a parking ban's arrows show, or nothing if they are not clear."""
    red, green, blue = cv2.split(crop.astype(np.float32) + 8)
    # The sign's red and blue have less green than white, gray or foliage, which outlines the sign.
    colour = (1 - green / np.maximum(red, blue)).clip(0, 1)
    corners = find_disc((255 * colour).astype(np.uint8), is_whole_sign=True)
    if corners is None:
        return Finding()
    face = front_view(crop.min(axis=2), corners, _FACE_SIDE, _FACE_SIDE).astype(np.float32)
    background = np.median(face[_UPPER_ROWS.stop : _LOWER_ROWS.start, _ARROW_COLUMNS])
    halves = [
        np.maximum(face[rows, _ARROW_COLUMNS] - background, 0)
        for rows in (_UPPER_ROWS, _LOWER_ROWS)
    ]
    whiteness = [float(np.percentile(half, 95)) for half in halves]
    most = max(whiteness)
    if (
        most < _MIN_ARROW_CONTRAST * (most + background) + 4
        or _MAX_EMPTY_RATIO * most <= min(whiteness) < _MIN_ARROW_RATIO * most
    ):
        return Finding()
    upper, lower = (
        _direction(half) if white >= _MIN_ARROW_RATIO * most else None
        for half, white in zip(halves, whiteness, strict=True)
    )
    return Finding(Reading(variant=_VARIANTS.get((upper, lower))))


def _direction(half: Floats) -> str:
    """Return "left", "right" or "unclear" for the arrow in one half of the sign."""
    left, right = (
        max(
            cv2.matchTemplate(half, arrow[:, ::way].copy(), cv2.TM_CCOEFF_NORMED).max()
            for arrow in _templates()
        )
        for way in (-1, 1)
    )
    if max(left, right) < _MIN_CORRELATION or abs(left - right) < _MIN_CORRELATION_LEAD:
        return "unclear"
    return "left" if left > right else "right"


@cache
def _templates() -> list[Floats]:
    """Return images of an arrow that points right: sharp and blurred, level and tilted."""
    drawn = []
    for rise in (-12, 0, 12):
        canvas = np.zeros((104, 176), np.float32)
        cv2.arrowedLine(canvas, (24, 52 - rise), (148, 52 + rise), [1], 14, tipLength=0.36)
        small = cv2.resize(canvas, (22, 13), interpolation=cv2.INTER_AREA)
        drawn += [
            np.asarray(cv2.GaussianBlur(small, (0, 0), blur), np.float32) for blur in (0.7, 1.4)
        ]
    return drawn
