"""Tell a rectified face's print from its background, and fit detected lines to that print."""

from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from signsight.primitives.arrays import Floats, Pixels
from signsight.reading.faces.outline import front_view
from signsight.reading.ocr.detector import TextBox

Mask: TypeAlias = NDArray[np.bool_]

LINE_MARGIN = 0.15  # The usual free space around the letters of a line, in heights of its box.

_BACKGROUND_WINDOW = 0.75  # A dark area narrower than this fraction of the face's height is ink.
_MAX_BLANK_GRADIENT = 0.2  # A step from this fraction of the ink's contrast on is an edge.
_MIN_BACKGROUND_AREA = 0.45  # A smaller fraction of the face is only a piece of its background.
_FRAME_WIDTH = 0.11  # The frame may show this far inside a face, as a fraction of its height.
_MIN_ROW_INK = 0.1  # A row belongs to a line from this fraction of its fullest row's ink on.
_MIN_LETTER_HEIGHT = 0.3  # Ink that fills less of a detected box's height is not used to fit it.
_MIN_LETTER_COLUMN_INK = 0.2  # A column of a line holds a letter from this fraction of ink on.
_MAX_LETTER_GAP = 0.5  # The widest space between two letters of a word, in letter heights.


def is_dark_on_light(face: Pixels) -> bool:
    """Tell the ink's polarity from the skew of the gray levels: ink is rarer than background."""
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
    """Return which pixels lie well inside the sign's frame.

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
