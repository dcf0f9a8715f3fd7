"""A copy of a picture with a box round each sign, and a label beside it."""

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

_SMALLEST_COPY, _LARGEST_COPY = 400, 4000  # The longer side. A tiny crop leaves no room for text.
_GREEN, _ORANGE, _WHITE = (10, 125, 51), (163, 82, 0), (255, 255, 255)
_LETTERS_IN_A_LINE = 46
_FONT_WEIGHT = 500


class _Label(NamedTuple):
    text: str
    colour: tuple[int, int, int]

    @property
    def lines(self) -> list[str]:
        composed = unicodedata.normalize("NFC", printable(self.text))
        return textwrap.wrap(composed, _LETTERS_IN_A_LINE)


def annotated(picture: Picture, signs: list[Result]) -> Pixels:
    """Upright. Where a label finds no room, the sign gets a number, and the label goes below."""
    longest = max(picture.bounds.width, picture.bounds.height)
    scale = min(max(longest, _SMALLEST_COPY), _LARGEST_COPY) / longest
    canvas = _Canvas(picture.resized(scale))
    found = [each for sign in signs for each in (sign, *sign.plates)]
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
    says = f" ({words})" if (words := what_it_says(sign.to_dict())) else ""
    if sign.recognized:
        return _Label(f"{sign.predictions[0].name}{says} {sign.confidence:.0%}", _GREEN)
    return _Label(f"not recognized{says}" if sign.sign_found else "no sign found", _ORANGE)


class _Canvas:
    """Lines and letters grow with the picture."""

    def __init__(self, pixels: Pixels) -> None:
        self.pixels = pixels
        self.bounds = Box(0, 0, pixels.shape[1], pixels.shape[0])
        self._stroke = max(round(max(pixels.shape) / 600), 2)
        self._font_size, self.line_height = 7 * self._stroke, 9 * self._stroke
        # Pillow's own font has no umlauts.
        self._font = cv2.FontFace("sans"), self._font_size, _FONT_WEIGHT

    def size(self, label: _Label) -> tuple[int, int]:
        widths = [cv2.getTextSize((0, 0), line, (0, 0), *self._font)[2] for line in label.lines]
        return max(widths) + 3 * self._stroke, len(widths) * self.line_height + self._stroke

    def outline(self, sign: Box, label: _Label) -> Box:
        """Draw round the sign, so that a small one stays visible. Gives the box with its line."""
        lines = 2 * self._stroke
        box = Box.around(*sign.centre, sign.width + lines, sign.height + lines)
        left, top, right, bottom = box.intersection(self.bounds).corners()
        for inset in range(self._stroke):
            start, end = (left + inset, top + inset), (right - inset - 1, bottom - inset - 1)
            cv2.rectangle(self.pixels, start, end, label.colour)
        return Box(left, top, right - left, bottom - top)

    def attach(self, label: _Label, place: Box, sign: Box) -> None:
        """Write the label, with a line to its sign."""
        start = _nearest_point(place, sign.centre)
        cv2.line(self.pixels, start, _nearest_point(sign, start), label.colour, self._stroke)
        self._write(label, place)

    def list_below(self, labels: list[_Label]) -> None:
        """Make the picture longer, and write the labels there in columns."""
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
        left, top, right, bottom = place.corners()
        self.pixels[top:bottom, left:right] = label.colour
        for index, line in enumerate(label.lines):
            baseline = left + self._stroke, top + index * self.line_height + self._font_size
            cv2.putText(self.pixels, line, baseline, _WHITE, *self._font)


def _nearest_point(box: Box, to: tuple[float, float]) -> tuple[int, int]:
    x, y = to
    return round(min(max(x, box.x), box.right)), round(min(max(y, box.y), box.bottom))
