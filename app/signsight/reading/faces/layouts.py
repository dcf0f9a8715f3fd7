"""Where round and triangular signs have their figures.

These places are fixed by the sign's design, so no text detector is needed. Each place has a few
slightly different windows, whose OCR results are averaged.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np

from signsight.catalogue import Carries, Meaning
from signsight.primitives.arrays import Floats, Pixels, resize
from signsight.reading.faces.face import with_even_contrast
from signsight.reading.faces.outline import SQUARE, front_view
from signsight.reading.ocr.recognizer import LINE_HEIGHT


class Window(NamedTuple):
    """A rectangle on a sign's face, in coordinates that run from -1 to 1 across the face."""

    y: float  # The vertical position of the window's centre.
    half_width: float
    half_height: float
    pixels: int  # The width in pixels to which the window is resized for the OCR.
    x: float = 0.0
    tilt: float = 0.0  # The window's clockwise rotation, in degrees.

    def strip(self, gray: Pixels, face: Floats) -> Pixels:
        """Cut the window out as a line for the OCR. `face` has the face's corners in `gray`."""
        cos, sin = math.cos(math.radians(self.tilt)), math.sin(math.radians(self.tilt))
        own = SQUARE * (self.half_width, self.half_height) @ np.array([(cos, sin), (-sin, cos)])
        axes = np.array([face[1] - face[0], face[3] - face[0]]) / 2
        corners = face.mean(axis=0) + (own + np.array([self.x, self.y])) @ axes
        view = front_view(gray, corners.astype(np.float32), self.pixels, LINE_HEIGHT)
        return with_even_contrast(view)

    def mirrored(self) -> "Window":
        """Return the window for the sign's mirror image."""
        return self._replace(x=-self.x, tilt=-self.tilt)


Layout: TypeAlias = list[Window]  # The windows on one figure. The first is usually enough.

# Each layout is named for the place of the figure, or for the limit whose arrowheads it avoids.
MIDDLE = [Window(0, 0.98, 0.6, 80), Window(0.02, 0.9, 0.5, 112), Window(0, 1.08, 0.72, 96)]
_HEIGHT = [Window(0.03, 0.92, 0.5, 104), Window(0.03, 0.84, 0.44, 128), Window(0.03, 1, 0.6, 96)]
_WIDTH = [Window(0.02, 0.7, 0.5, 96), Window(0.02, 0.62, 0.44, 112), Window(0.02, 0.8, 0.58, 112)]
_ABOVE = [Window(-0.45, 0.6, 0.36, 80), Window(-0.42, 0.7, 0.42, 96), Window(-0.3, 0.75, 0.45, 96)]
_BELOW = [Window(0.52, 0.5, 0.25, 96), Window(0.48, 0.62, 0.3, 112), Window(0.5, 0.62, 0.38, 96)]
_OVER_WEDGE = [
    Window(0, 0.5, 0.25, 96, tilt=35),
    Window(0.08, 0.58, 0.3, 96, tilt=35),
    Window(0, 0.46, 0.22, 96, tilt=28),
]
_IN_WEDGE = [Window(0.74, 0.38, 0.22, 88, x=-0.36), Window(0.72, 0.46, 0.26, 96, x=-0.3)]

_LAYOUTS = {
    Carries.WEIGHT: [_BELOW, _ABOVE],  # The weight stands below or above a vehicle's symbol.
    Carries.AXLE_LOAD: [_ABOVE],
    Carries.HEIGHT: [_HEIGHT],
    Carries.WIDTH: [_WIDTH],
    Carries.LENGTH: [_BELOW, _ABOVE],
    Carries.GAP: [_ABOVE, _BELOW],
    Carries.SLOPE: [_OVER_WEDGE, _IN_WEDGE],
}
# The kinds of figure that have a fixed place on their sign.
FIGURED = frozenset(_LAYOUTS)

_DISC_SIDE = 96  # The side in pixels of the rectified disc in which stacked glyphs are looked for.
_MIN_GLYPH_AREA = 25  # An ink blob of fewer pixels in that disc is dirt.
_MIN_DIGIT_HEIGHT = 0.36  # A digit before the decimal comma has this fraction of the disc's height.


def layouts_of(meaning: Meaning) -> list[Layout]:
    """Return the places where a sign has its figure in different countries, the commonest first."""
    if meaning.key == "weight_limit" or meaning.carries is None:
        return [MIDDLE]
    layouts = _LAYOUTS[meaning.carries]
    if meaning.key == "steep_ascent":
        return [[window.mirrored() for window in layout] for layout in layouts]
    return layouts


def unstacked(gray: Pixels, face: Floats) -> Iterator[Pixels]:
    """Yield OCR lines for a figure whose unit is printed above its decimals, as in Belgium.

    The three parts are cut out and set side by side, as in "3 m 50". Other figures yield nothing.
    """
    disc = front_view(gray, face, _DISC_SIDE, _DISC_SIDE)
    inside = (
        cv2.circle(np.zeros_like(disc), (_DISC_SIDE // 2,) * 2, round(0.44 * _DISC_SIDE), [1], -1)
        > 0
    )
    threshold, _ = cv2.threshold(disc[inside], 0, 1, cv2.THRESH_OTSU)
    threshold += 0.3 * (np.median(disc[inside]) - threshold)  # Small glyphs are fainter.
    *_, stats, _ = cv2.connectedComponentsWithStats(((disc <= threshold) & inside).view(np.uint8))
    boxes = stats[1:][stats[1:, cv2.CC_STAT_AREA] > _MIN_GLYPH_AREA, :4].astype(int)
    boxes[:, 2:] += boxes[:, :2]  # The columns are now left, top, right and bottom.
    is_tall = boxes[:, 3] - boxes[:, 1] > _MIN_DIGIT_HEIGHT * _DISC_SIDE
    if not is_tall.any():
        return
    whole = left, top, right, bottom = _union(boxes[is_tall])
    middles = (boxes[:, :2] + boxes[:, 2:]) / 2
    is_after = (right < middles[:, 0]) & (middles[:, 0] < 0.82 * _DISC_SIDE)
    is_after &= abs(middles[:, 1] - (top + bottom) / 2) < 0.5 * (bottom - top)
    is_upper = middles[:, 1] < (top + bottom) / 2
    if not ((is_after & is_upper).any() and (is_after & ~is_upper).any()):
        return
    unit, decimals = _union(boxes[is_after & is_upper]), _union(boxes[is_after & ~is_upper])
    if unit[3] > decimals[1] or min(unit[2], decimals[2]) <= max(unit[0], decimals[0]):
        return
    for stretch in (1.0, 1.3):
        parts = []
        for left, top, right, bottom in (whole, unit, decimals):
            part = disc[max(top - 3, 0) : bottom + 3, max(left - 2, 0) : right + 2]
            parts.append(
                resize(part, round(stretch * LINE_HEIGHT * part.shape[1] / len(part)), LINE_HEIGHT)
            )
        yield with_even_contrast(np.hstack(parts))


def _union(boxes: np.ndarray) -> list[int]:
    """Return the left, top, right and bottom of the box around all of these boxes."""
    return [*boxes[:, :2].min(axis=0).tolist(), *boxes[:, 2:].max(axis=0).tolist()]
