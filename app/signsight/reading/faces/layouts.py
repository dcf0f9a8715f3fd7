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
        """Cut the window out of a sign as a rectified text line for the OCR.

        `face` holds the four corners, in pixels of `gray`, around the light area inside the sign's
        rim.
        """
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

# The OCR windows for a number in the middle of a round sign, such as a speed limit. Coordinates run
# from -1 to 1 across the inside of the ring, and `pixels` is the width of the OCR's input.
MIDDLE = [
    Window(y=0, half_width=0.98, half_height=0.6, pixels=80),
    Window(y=0.02, half_width=0.9, half_height=0.5, pixels=112),
    Window(y=0, half_width=1.08, half_height=0.72, pixels=96),
]
# The OCR windows for a height limit's number, which avoid the arrowheads above and below it.
# Coordinates run from -1 to 1 across the inside of the ring, and `pixels` is the OCR input's width.
_HEIGHT_LIMIT = [
    Window(y=0.03, half_width=0.92, half_height=0.5, pixels=104),
    Window(y=0.03, half_width=0.84, half_height=0.44, pixels=128),
    Window(y=0.03, half_width=1, half_height=0.6, pixels=96),
]
# The OCR windows for a width limit's number, which avoid the arrowheads on either side of it.
# Coordinates run from -1 to 1 across the inside of the ring, and `pixels` is the OCR input's width.
_WIDTH_LIMIT = [
    Window(y=0.02, half_width=0.7, half_height=0.5, pixels=96),
    Window(y=0.02, half_width=0.62, half_height=0.44, pixels=112),
    Window(y=0.02, half_width=0.8, half_height=0.58, pixels=112),
]
# The OCR windows for a number above a round sign's symbol, as on an axle load limit. Coordinates
# run from -1 to 1 across the inside of the ring, and `pixels` is the width of the OCR's input.
_ABOVE_SYMBOL = [
    Window(y=-0.45, half_width=0.6, half_height=0.36, pixels=80),
    Window(y=-0.42, half_width=0.7, half_height=0.42, pixels=96),
    Window(y=-0.3, half_width=0.75, half_height=0.45, pixels=96),
]
# The OCR windows for a number below a round sign's symbol, as on a length limit. Coordinates run
# from -1 to 1 across the inside of the ring, and `pixels` is the width of the OCR's input.
_BELOW_SYMBOL = [
    Window(y=0.52, half_width=0.5, half_height=0.25, pixels=96),
    Window(y=0.48, half_width=0.62, half_height=0.3, pixels=112),
    Window(y=0.5, half_width=0.62, half_height=0.38, pixels=96),
]
# The OCR windows for a percentage printed along the black wedge of a steep descent sign.
# Coordinates run from -1 to 1 across the triangle's inside, `pixels` is the width of the OCR's
# input, and `tilt` is in degrees.
_OVER_WEDGE = [
    Window(y=0, half_width=0.5, half_height=0.25, pixels=96, tilt=35),
    Window(y=0.08, half_width=0.58, half_height=0.3, pixels=96, tilt=35),
    Window(y=0, half_width=0.46, half_height=0.22, pixels=96, tilt=28),
]
# The OCR windows for a percentage printed inside the black wedge of a steep descent sign.
# Coordinates run from -1 to 1 across the triangle's inside, and `pixels` is the OCR input's width.
_IN_WEDGE = [
    Window(x=-0.36, y=0.74, half_width=0.38, half_height=0.22, pixels=88),
    Window(x=-0.3, y=0.72, half_width=0.46, half_height=0.26, pixels=96),
]

# For each kind of number on a sign, the places where countries print it, the commonest first.
_LAYOUTS = {
    Carries.WEIGHT: [_BELOW_SYMBOL, _ABOVE_SYMBOL],
    Carries.AXLE_LOAD: [_ABOVE_SYMBOL],
    Carries.HEIGHT: [_HEIGHT_LIMIT],
    Carries.WIDTH: [_WIDTH_LIMIT],
    Carries.LENGTH: [_BELOW_SYMBOL, _ABOVE_SYMBOL],
    Carries.GAP: [_ABOVE_SYMBOL, _BELOW_SYMBOL],
    Carries.SLOPE: [_OVER_WEDGE, _IN_WEDGE],
}
# The kinds of figure that have a fixed place on their sign.
FIGURED = frozenset(_LAYOUTS)

# The inside of a round sign is rectified to a square of this many pixels, to look for a unit that
# is printed above the decimals of its number.
_DISC_SIDE = 96
# When a round sign's rectified number is split into glyphs, a dark blob needs more than this many
# pixels. A smaller one is dirt.
_MIN_GLYPH_AREA = 25
# A glyph on a round sign is one of the large digits before the decimal comma if it is taller than
# this fraction of the ring's inner diameter.
_MIN_DIGIT_HEIGHT = 0.36

# Small print in a ring counts as ink from this fraction of the contrast of the ring's figure on.
_MIN_SMALL_PRINT_CONTRAST = 0.35
# Ink below a speed limit's figure is read as its unit only up to this width over height. A flatter
# blob is the shadow of the ring.
_MAX_UNIT_ASPECT = 4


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


def line_below_figure(red: Pixels) -> Iterator[Pixels]:
    """Yield OCR lines of the small print below a round sign's figure, such as "mph", if it has any.

    `red` is the red channel of the sign's crop, in which the ring is light.
    """
    rows, columns = (slice(side // 6, -side // 6) for side in red.shape)
    middle = resize(red[rows, columns], _DISC_SIDE, _DISC_SIDE)
    darkest, paper = np.percentile(middle[::3, ::3], (3, 70))
    is_ink = middle < paper - _MIN_SMALL_PRINT_CONTRAST * (paper - darkest)
    *_, stats, centres = cv2.connectedComponentsWithStats(is_ink.view(np.uint8))
    boxes = np.column_stack([stats[:, :2], stats[:, :2] + stats[:, 2:4]]).astype(int)
    is_glyph = (boxes.min(axis=1) > 0) & (boxes.max(axis=1) < _DISC_SIDE)
    is_glyph &= stats[:, cv2.CC_STAT_AREA] > _MIN_GLYPH_AREA / 2
    is_digit = is_glyph & (boxes[:, 1] < _DISC_SIDE / 2) & (boxes[:, 3] > _DISC_SIDE / 2)
    is_below = is_glyph & (centres[:, 1] > boxes[is_digit, 3].max(initial=_DISC_SIDE // 2))
    is_below &= abs(centres[:, 0] - _DISC_SIDE / 2) < _DISC_SIDE / 4
    if not is_below.any():
        return
    left, top, right, bottom = _union(boxes[is_below])
    is_centred = abs(left + right - _DISC_SIDE) < _DISC_SIDE / 6
    if is_centred and 1 < (right - left) / (bottom - top) < _MAX_UNIT_ASPECT:
        for margin in (2, 5):
            part = middle[top - margin : bottom + margin, max(left - margin, 0) : right + margin]
            yield with_even_contrast(resize(part, 2 * LINE_HEIGHT, LINE_HEIGHT))


def _union(boxes: np.ndarray) -> list[int]:
    """Return the left, top, right and bottom of the box around all of these boxes."""
    return [*boxes[:, :2].min(axis=0).tolist(), *boxes[:, 2:].max(axis=0).tolist()]
