"""Find the lines of text in an image with a DB (differentiable binarization) text detector.

The network marks the core of each line in a probability map. Each marked region is fitted with a
rotated rectangle, which is then grown to the size of the letters.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from signsight.primitives.arrays import Floats, Pixels, as_pixels, resize
from signsight.reading.ocr.recognizer import ocr_input
from signsight.runtime.session import Session

# The OCR's text detector gets each sign resized to this area in pixels, with its aspect ratio kept.
# That resolution is enough to separate six lines of text.
_INPUT_AREA = 96 * 144
# The OCR's text detector needs a width and a height that are multiples of this many pixels.
_SIDE_MULTIPLE = 32
# The text detector's input gets this many pixels of background on each side, since the network
# misses text at an edge.
_PADDING = 8
# A pixel belongs to a text line if the DB text detector's probability map exceeds this value there.
# It is DB's default.
_MIN_TEXT_PROBABILITY = 0.3
# A region of the text detector's binarized output needs this area in pixels to count as a text
# line. A smaller one is a bolt or a speck.
_MIN_CORE_AREA = 24
# The DB text detector marks a shrunken core of each line. Each side of that core is moved out by
# this factor times its area over its perimeter. The value is DB's default.
_UNCLIP_RATIO = 1.5
# A detected text box counts as a word if its ratio of width to height exceeds this. A narrower one
# may be a single digit, a bolt or a corner.
_MIN_WORD_ASPECT = 1.8
# A detected text region with a smaller ratio of width to height than this has no clear slope, so
# its box is not rotated.
_MIN_ASPECT_FOR_TILT = 2


class TextBox(NamedTuple):
    """A rotated rectangle around one line of text, in pixels of the searched image."""

    x: float  # The centre's distance from the left edge.
    y: float  # The centre's distance from the top edge.
    width: float
    height: float
    tilt: float = 0.0  # The baseline's clockwise rotation, in radians.

    @property
    def is_word_shaped(self) -> bool:
        """Whether the box is wide enough for a word, and so is no single digit, bolt or corner."""
        return self.width > _MIN_WORD_ASPECT * self.height

    def corners(self) -> Floats:
        """Return the four corners, clockwise from the top left."""
        cos, sin = math.cos(self.tilt), math.sin(self.tilt)
        offsets = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (self.width, self.height) / 2
        turned = offsets @ np.array([(cos, sin), (-sin, cos)])
        return np.asarray(turned + np.array([self.x, self.y]), np.float32)

    def contains(self, x: float, y: float) -> bool:
        """Tell whether a point lies in the box."""
        return cv2.pointPolygonTest(self.corners(), (float(x), float(y)), measureDist=False) >= 0

    def part(self, start: float, end: float) -> "TextBox":
        """Return the piece between two places along the line, given as fractions of its width."""
        start, end = max(start, 0), min(end, 1)
        shift = self.width * (start + end - 1) / 2
        x, y = self.x + shift * math.cos(self.tilt), self.y + shift * math.sin(self.tilt)
        return self._replace(x=x, y=y, width=self.width * (end - start))

    def grown(self, margin: float) -> "TextBox":
        """Return the box with `margin` times its height added on each side."""
        added = 2 * margin * self.height
        return self._replace(width=self.width + added, height=self.height + added)


class TextDetector:
    """The detection network with its pre- and postprocessing."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def __call__(self, gray: Pixels) -> list[TextBox]:
        """Return the boxes of the lines, row by row and from left to right within a row."""
        scale = math.sqrt(_INPUT_AREA / gray.size)
        small = resize(gray, *(max(round(scale * side), 1) for side in gray.shape[::-1]))
        is_text = self._probabilities(small) > _MIN_TEXT_PROBABILITY
        cores, _ = cv2.findContours(
            is_text.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
        )
        boxes = [_box(core, scale) for core in cores if cv2.contourArea(core) >= _MIN_CORE_AREA]
        return sorted(boxes, key=lambda box: (_row_of(box, boxes), box.x))

    def _probabilities(self, gray: Pixels) -> Floats:
        """Return for each pixel the probability that it lies in the core of a line."""
        height, width = gray.shape
        below, beside = (_PADDING + -(side + 2 * _PADDING) % _SIDE_MULTIPLE for side in gray.shape)
        margins, background = (_PADDING, below, _PADDING, beside), [float(np.median(gray))]
        padded = cv2.copyMakeBorder(gray, *margins, cv2.BORDER_CONSTANT, value=background)
        output: Floats = self._session(ocr_input(as_pixels(padded)))[0, 0]
        return output[_PADDING : _PADDING + height, _PADDING : _PADDING + width]


def _box(core: cv2.typing.MatLike, scale: float) -> TextBox:
    """Expand the shrunken region that the text detector marks to the text line's whole box.

    `scale` is the factor by which the detector's input was resized, and is undone.
    """
    (x, y), (width, height), degrees = cv2.minAreaRect(core)
    quarter_turns = round(degrees / 90)
    if quarter_turns % 2:
        width, height = height, width
    tilt = math.radians(degrees - 90 * quarter_turns)
    if width < _MIN_ASPECT_FOR_TILT * height:
        left, top, width, height = cv2.boundingRect(core)
        x, y, width, height, tilt = (
            left + (width - 1) / 2,
            top + (height - 1) / 2,
            width - 1,
            height - 1,
            0,
        )
    width, height = width + 1, height + 1  # A contour runs through the centres of its pixels.
    added = _UNCLIP_RATIO * width * height / (width + height)
    sizes = x + 0.5, y + 0.5, width + added, height + added
    x, y, width, height = (each / scale for each in sizes)
    return TextBox(x, y, width, height, tilt)


def _row_of(box: TextBox, boxes: list[TextBox]) -> float:
    """Return the smallest y among the boxes that stand side by side with `box`, itself included."""
    return min(each.y for each in boxes if abs(each.y - box.y) < min(each.height, box.height) / 3)
