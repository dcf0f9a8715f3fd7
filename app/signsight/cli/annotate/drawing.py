"""Draw a bounding box and a label for each sign and supplementary plate on a copy of a picture.

Recognized signs are green, and all others orange. `layout` finds the places for the labels.
"""

import math
import textwrap
import unicodedata
from typing import NamedTuple

import cv2
import numpy as np

from signsight.cli.annotate.layout import LabelPlacer
from signsight.model.results.result import Result
from signsight.picture import Picture
from signsight.primitives.arrays import Pixels
from signsight.primitives.box import Box
from signsight.text.escaping import printable
from signsight.text.wording import what_it_says

# Before boxes and labels are drawn on a picture, its longer side is enlarged to at least this many
# pixels, since a tiny crop has no room for text.
_MIN_COPY_SIDE_PIXELS = 400
# Before boxes and labels are drawn on a picture, its longer side is reduced to at most this many
# pixels, which bounds memory and file size.
_MAX_COPY_SIDE_PIXELS = 4000
# A sign's label on an annotated picture wraps after this many characters, so that a long name does
# not span the picture.
_MAX_LABEL_LINE_CHARS = 46
# The font weight of the labels on an annotated picture, where 400 is regular and 700 is bold.
_FONT_WEIGHT = 500
# The boxes on an annotated picture get one pixel of line thickness for this many pixels of the
# picture's longer side.
_SIDE_PIXELS_PER_STROKE_PIXEL = 600
# The least line thickness, in pixels, of the boxes on an annotated picture. The labels' text scales
# with it, and must stay legible.
_MIN_STROKE_PIXELS = 2
# The font size of the labels on an annotated picture, as a multiple of the boxes' line thickness,
# so that text grows with the picture.
_FONT_SIZE_STROKES = 7
# The line height of the labels on an annotated picture, as a multiple of the boxes' line thickness.
_LINE_HEIGHT_STROKES = 9
# The padding added to a label's width on an annotated picture, as a multiple of the boxes' line
# thickness.
_LABEL_PADDING_STROKES = 3

_GREEN = (10, 125, 51)  # The RGB colour of a recognized sign's box and label.
_ORANGE = (163, 82, 0)  # The RGB colour of an unrecognized sign's box and label.
_WHITE = (255, 255, 255)  # The RGB colour of the labels' text on an annotated picture.


class _Label(NamedTuple):
    """A label's text and its RGB background colour."""

    text: str
    colour: tuple[int, int, int]

    @property
    def lines(self) -> list[str]:
        """The text wrapped into lines, with control characters spelled out."""
        composed = unicodedata.normalize("NFC", printable(self.text))
        return textwrap.wrap(composed, _MAX_LABEL_LINE_CHARS)


def annotated(picture: Picture, signs: list[Result]) -> Pixels:
    """Return an upright RGB copy of the picture with a box and a label for each sign and plate.

    If there is no room for a label, its sign gets a number, and the label goes into a legend below
    the picture.
    """
    longest = max(picture.bounds.width, picture.bounds.height)
    scale = min(max(longest, _MIN_COPY_SIDE_PIXELS), _MAX_COPY_SIDE_PIXELS) / longest
    canvas = _Canvas(picture.resized(scale))
    found = [each for sign in signs for each in sign.with_parts()]
    found.sort(key=lambda sign: (sign.box.y, sign.box.x))
    labels = [_label(sign) for sign in found]
    boxes = [canvas.outline(sign.box.scaled(scale, scale), _label(sign)) for sign in found]
    placer = LabelPlacer(canvas.bounds, boxes, canvas.line_height)
    legend: list[_Label] = []
    for label, box in zip(labels, boxes, strict=True):
        if place := placer.take(canvas.size(label), box):
            canvas.attach(label, place, box)
        else:
            number = label._replace(text=str(len(legend) + 1))
            size = canvas.size(number)
            canvas.attach(number, placer.take(size, box) or Box(box.x, box.y, *size), box)
            legend.append(label._replace(text=f"{number.text}: {label.text}"))
    if legend:
        canvas.list_below(legend)
    return canvas.pixels


def _label(sign: Result) -> _Label:
    """Return a sign's label: its name, what was read on it, and the confidence."""
    says = f" ({words})" if (words := what_it_says(sign.to_dict())) else ""
    if sign.recognized:
        shown = "on a board: " if sign.is_contained else ""
        return _Label(f"{shown}{sign.predictions[0].name}{says} {sign.confidence:.0%}", _GREEN)
    return _Label(f"not recognized{says}" if sign.sign_found else "no sign found", _ORANGE)


class _Canvas:
    """A picture to draw on, with a line thickness and a font size that suit its size."""

    def __init__(self, pixels: Pixels) -> None:
        self.pixels = pixels
        self.bounds = Box(0, 0, pixels.shape[1], pixels.shape[0])
        stroke = round(max(pixels.shape) / _SIDE_PIXELS_PER_STROKE_PIXEL)
        self._stroke = max(stroke, _MIN_STROKE_PIXELS)
        self._font_size = _FONT_SIZE_STROKES * self._stroke
        self.line_height = _LINE_HEIGHT_STROKES * self._stroke
        # OpenCV draws the text, because Pillow's built-in font has no umlauts.
        self._font = cv2.FontFace("sans"), self._font_size, _FONT_WEIGHT

    def size(self, label: _Label) -> tuple[int, int]:
        """Return a label's width and height in pixels, including its padding."""
        widths = [cv2.getTextSize((0, 0), line, (0, 0), *self._font)[2] for line in label.lines]
        width = max(widths) + _LABEL_PADDING_STROKES * self._stroke
        return width, len(widths) * self.line_height + self._stroke

    def outline(self, sign: Box, label: _Label) -> Box:
        """Draw a frame just outside a sign's box, and return the frame's outer box.

        A frame on the box itself would hide a small sign.
        """
        both_sides = 2 * self._stroke
        box = Box.around(*sign.centre, sign.width + both_sides, sign.height + both_sides)
        left, top, right, bottom = box.intersection(self.bounds).corners()
        for inset in range(self._stroke):
            start, end = (left + inset, top + inset), (right - inset - 1, bottom - inset - 1)
            cv2.rectangle(self.pixels, start, end, label.colour)
        return Box(left, top, right - left, bottom - top)

    def attach(self, label: _Label, place: Box, sign: Box) -> None:
        """Draw a label at `place`, with a line from there to its sign."""
        start = _nearest_point(place, sign.centre)
        cv2.line(self.pixels, start, _nearest_point(sign, start), label.colour, self._stroke)
        self._write(label, place)

    def list_below(self, labels: list[_Label]) -> None:
        """Extend the picture downwards with a white legend that lists the labels in columns."""
        sizes = [self.size(label) for label in labels]
        width, height = (max(sides) + self._stroke for sides in zip(*sizes, strict=True))
        rows = math.ceil(len(labels) / max(self.bounds.width // width, 1))
        longer, wider = rows * height + self._stroke, max(width - self.pixels.shape[1], 0)
        self.pixels = np.pad(self.pixels, ((0, longer), (0, wider), (0, 0)), constant_values=255)
        for index, label in enumerate(labels):
            column, row = divmod(index, rows)
            top = self.bounds.bottom + self._stroke + row * height
            self._write(label, Box(column * width, top, *sizes[index]))

    def _write(self, label: _Label, place: Box) -> None:
        """Fill `place` with the label's colour, and draw its text on that."""
        left, top, right, bottom = place.corners()
        self.pixels[top:bottom, left:right] = label.colour
        for index, line in enumerate(label.lines):
            baseline = left + self._stroke, top + index * self.line_height + self._font_size
            cv2.putText(self.pixels, line, baseline, _WHITE, *self._font)


def _nearest_point(box: Box, to: tuple[float, float]) -> tuple[int, int]:
    """Return the pixel of `box` that is nearest to the point `to`."""
    x, y = to
    return round(min(max(x, box.x), box.right)), round(min(max(y, box.y), box.bottom))
