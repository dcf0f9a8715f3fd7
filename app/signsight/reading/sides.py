"""Tell which way the symbol in a triangle faces, since Germany numbers the mirror images apart.

The rectified triangle and its mirror image are both matched against the class's drawing.
"""

from functools import lru_cache

import cv2
import numpy as np

from signsight.catalogue.reading import Reading
from signsight.primitives.arrays import Pixels, as_pixels, resize
from signsight.reading.faces.outline import find_triangle, front_view
from signsight.reading.finding import Finding

# A warning triangle is rectified to a square of this many pixels, to tell which way its symbol
# faces.
_FACE_SIDE = 48
# The pixel rows and columns of a rectified warning triangle that hold its symbol, clear of the rim.
# This part of the official drawing is the template that tells which way a sign faces.
_SYMBOL_AREA = slice(14, 45), slice(13, 35)
# A warning triangle and its mirror image are both matched against the official drawing. The
# symbol's direction is reported only if the worse mismatch (1 minus the correlation) is at least
# this many times the better one.
_MIN_MISMATCH_RATIO = 1.35


def read_side(crop: Pixels, drawing: bytes) -> Finding:
    """Return the variant "left" or "right", or nothing if neither is clear.

    `drawing` is a PNG file of the design that faces left.
    """
    face, drawn = _triangle(crop), _drawn_triangle(drawing)
    if face is None or drawn is None:
        return Finding()
    left, right = (
        cv2.matchTemplate(view, drawn[_SYMBOL_AREA], cv2.TM_CCOEFF_NORMED).max()
        for view in (face, cv2.flip(face, 1))
    )
    worse, better = sorted((left, right))
    if 1 - worse < _MIN_MISMATCH_RATIO * (1 - better):
        return Finding()
    return Finding(Reading(variant="left" if left > right else "right"))


@lru_cache(32)
def _drawn_triangle(drawing: bytes) -> Pixels | None:
    """Decode a class's PNG drawing, and return its rectified triangle."""
    rgb = np.asarray(cv2.imdecode(np.frombuffer(drawing, np.uint8), cv2.IMREAD_COLOR_RGB))
    return _triangle(resize(rgb, 4 * _FACE_SIDE, 4 * _FACE_SIDE))


def _triangle(rgb: Pixels) -> Pixels | None:
    """Return the triangle's white field seen from the front, or None if it is not found."""
    red, green, blue = cv2.split(resize(rgb, 2 * _FACE_SIDE, 2 * _FACE_SIDE))
    # Only white is bright in all three channels, so red and blue surroundings both turn dark.
    white = as_pixels(cv2.min(cv2.min(red, green), blue))
    corners = find_triangle(white)
    return None if corners is None else front_view(white, corners, _FACE_SIDE, _FACE_SIDE)
