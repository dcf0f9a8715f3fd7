"""See which way the figure in a triangle faces. Germany numbers the two mirror images apart."""

from functools import lru_cache

import cv2
import numpy as np

from signsight.catalogue.reading import Reading
from signsight.primitives.arrays import Pixels, as_pixels, resize
from signsight.reading.face import find_triangle, front_view
from signsight.reading.finding import Finding, Recognize

_SIDE = 48  # Pixels of the triangle, seen from the front.
_FIGURE = slice(14, 45), slice(13, 35)  # Clear of the rim, and with room to shift.
_LEAST_MATCH = 0.7  # Its correlation with the drawn figure.
_LEAST_LEAD = 1.35  # What the reverse leaves unexplained, against what the figure does.


def read_side(_: Recognize, crop: Pixels, drawing: bytes) -> Finding:
    """`drawing` is a PNG file of the design that faces left. It needs no network."""
    face, drawn = _triangle(crop), _drawn_triangle(drawing)
    if face is None or drawn is None:
        return Finding()
    left, right = (
        cv2.matchTemplate(view, drawn[_FIGURE], cv2.TM_CCOEFF_NORMED).max()
        for view in (face, cv2.flip(face, 1))
    )
    worse, better = sorted((left, right))
    if better < _LEAST_MATCH or 1 - worse < _LEAST_LEAD * (1 - better):
        return Finding()
    return Finding(Reading(variant="left" if left > right else "right"))


@lru_cache(32)
def _drawn_triangle(drawing: bytes) -> Pixels | None:
    rgb = np.asarray(cv2.imdecode(np.frombuffer(drawing, np.uint8), cv2.IMREAD_COLOR_RGB))
    return _triangle(resize(rgb, 4 * _SIDE, 4 * _SIDE))


def _triangle(rgb: Pixels) -> Pixels | None:
    """The white field from the front. Red and blue are both dark in their weakest channel."""
    red, green, blue = cv2.split(resize(rgb, 2 * _SIDE, 2 * _SIDE))
    white = as_pixels(cv2.min(cv2.min(red, green), blue))
    corners = find_triangle(white)
    return None if corners is None else front_view(white, corners, _SIDE, _SIDE)
