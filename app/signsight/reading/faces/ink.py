"""Tell a rectified face's print from its background, and fit detected lines to that print."""

from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from signsight.primitives.arrays import Floats, Pixels
from signsight.reading.faces.outline import front_view
from signsight.reading.ocr.detector import TextBox

Mask: TypeAlias = NDArray[np.bool_]

# The usual free space on each side of a text line's letters, as a fraction of the height of its
# box.
LINE_MARGIN = 0.15

# The kernel of the morphological closing that estimates a rectified sign's background, as a
# fraction of the sign's shorter side. A narrower dark area counts as print.
_BACKGROUND_WINDOW = 0.75
# A pixel can belong to a sign's blank background only if its morphological gradient is below this
# fraction of the contrast between print and background.
_MAX_BLANK_GRADIENT = 0.2
# If the convex hull of a sign's blank background covers less than this fraction of the rectified
# image, it is only a piece of the background, and the whole image is used instead.
_MIN_BACKGROUND_AREA = 0.45
# A rectified sign's background is eroded by this fraction of the sign's shorter side, so that the
# painted border is not taken for print.
_FRAME_WIDTH = 0.11
# When a text box is fitted to its letters, a pixel row belongs to the line if it has more than this
# fraction of the print in the line's fullest row.
_MIN_ROW_INK = 0.1
# A detected text box is shrunk to its printed rows only if they fill this fraction of its height.
# Otherwise it is shrunk by a fixed margin.
_MIN_LETTER_HEIGHT = 0.3
# When a text box is extended over adjoining letters, a pixel column holds a letter if more than
# this fraction of its pixels is print.
_MIN_LETTER_COLUMN_INK = 0.2
# A text box is extended to adjoining letters across gaps of up to this many letter heights.
_MAX_LETTER_GAP = 0.5


def is_dark_on_light(face: Pixels) -> bool:
    """Tell whether a sign's print is darker than its background, from the gray levels' skew.

    Print covers fewer pixels than background does, so it forms the tail of the distribution.
    """
    rim = len(face) // 7
    inner = face[rim:-rim:2, rim:-rim:2].astype(np.float32)
    local_contrast = inner - cv2.blur(inner, (len(inner) // 2,) * 2)
    return bool((local_contrast**3).mean() < 0)


def darkness_of(gray: Pixels) -> Floats:
    """Return how much darker each pixel is than the background around it.

    The background gets about 0, and the face's darkest print about 1.
    """
    side = min(gray.shape)
    kernel = np.ones((round(_BACKGROUND_WINDOW * side) | 1,) * 2, np.uint8)
    background = cv2.morphologyEx(gray, cv2.MORPH_CLOSE, kernel)
    darkness = 1 - gray / np.maximum(background, 1, dtype=np.float32)
    inner = darkness[side // 6 : -side // 6 : 2, side // 6 : -side // 6 : 2]
    paper, darkest = np.percentile(inner, (30, 98))
    return np.asarray((darkness - paper) / max(darkest - paper, 0.01), np.float32)


def interior_of(gray: Pixels) -> Mask:
    """Return which pixels lie well inside the sign's painted border.

    The sign's background is the largest light area without edges in the middle of the face. Its
    convex hull leaves out the frame, and the surroundings that a loose bounding box takes in.
    """
    middle = tuple(slice(side // 4, -side // 4) for side in gray.shape)
    darkest, paper = np.percentile(gray[middle], (2, 80))
    smoothed = cv2.GaussianBlur(gray, (0, 0), 1)
    gradient = cv2.morphologyEx(smoothed, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    is_blank = (gradient < _MAX_BLANK_GRADIENT * (paper - darkest)) & (gray > (darkest + paper) / 2)
    _, labels = cv2.connectedComponents(is_blank.view(np.uint8), connectivity=4)
    areas = np.bincount(labels[middle].ravel().astype(np.intp), minlength=2)
    background = cv2.findNonZero((labels == 1 + areas[1:].argmax()).view(np.uint8))
    hull = np.zeros_like(gray)
    if background is not None:
        cv2.fillConvexPoly(hull, cv2.convexHull(background), [1])
    if hull.mean() < _MIN_BACKGROUND_AREA:
        hull[:] = 1
    window = np.ones((2 * round(_FRAME_WIDTH * min(gray.shape)) + 1,) * 2, np.uint8)
    return np.asarray(cv2.erode(hull, window, borderType=cv2.BORDER_CONSTANT, borderValue=[0]) > 0)


def fitted_in_height(line: TextBox, ink: Mask) -> TextBox:
    """Shrink a detected box to the height of its letters, which the detector overshoots."""
    width, height = max(round(line.width), 1), max(round(line.height), 4)
    rows = front_view(ink.view(np.uint8), line.corners(), width, height).mean(axis=1)
    fullest = height // 4 + int(rows[height // 4 : height - height // 4].argmax())
    top, bottom = _run_around(fullest, rows > _MIN_ROW_INK * rows[fullest])
    if bottom - top < _MIN_LETTER_HEIGHT * height:
        return line.grown(-LINE_MARGIN)
    narrowed = max(line.width - (height - (bottom - top)) / 2, 1)
    return line._replace(
        y=line.y + (top + bottom - height) / 2, width=narrowed, height=bottom - top
    )


def widened(line: TextBox, ink: Mask) -> TextBox:
    """Extend a line over the letters that adjoin it, which the detector drops in a blur."""
    middle = ink.shape[1]
    row = line._replace(width=2 * middle)
    band = front_view(ink.view(np.uint8), row.corners(), 2 * middle, max(round(line.height), 1))
    is_inked = band.mean(axis=0, keepdims=True) > _MIN_LETTER_COLUMN_INK
    is_inked[:, max(round(middle - line.width / 2), 0) : round(middle + line.width / 2) + 1] = True
    gap = np.ones((1, round(_MAX_LETTER_GAP * line.height) | 1), np.uint8)
    is_in_word = cv2.morphologyEx(is_inked.view(np.uint8), cv2.MORPH_CLOSE, gap)[0] > 0
    left, right = _run_around(middle, is_in_word)
    return row.part(left / row.width, right / row.width)


def _run_around(index: int, flags: Mask) -> tuple[int, int]:
    """Return the start and the end of the run of true flags that holds `index`."""
    gaps = np.flatnonzero(~flags)
    start, end = gaps[gaps < index].max(initial=-1) + 1, gaps[gaps > index].min(initial=len(flags))
    return int(start), int(end)
