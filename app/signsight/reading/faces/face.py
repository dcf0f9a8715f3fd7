"""The rectified face of a rectangular sign, split into its lines of text and the rest of its ink.

The text detector finds the lines. Ink that no line covers is kept, so that a reader can tell
whether it has accounted for everything that is printed.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from signsight.primitives.arrays import Pixels, as_pixels, resize
from signsight.primitives.box import Box
from signsight.reading.faces.ink import (
    LINE_MARGIN,
    Mask,
    darkness_of,
    fitted_in_height,
    interior_of,
    widened,
)
from signsight.reading.faces.outline import front_view
from signsight.reading.ocr.detector import TextBox
from signsight.reading.ocr.engine import Ocr
from signsight.reading.ocr.recognizer import LINE_HEIGHT, PIXELS_PER_STEP

# A text line is squeezed to at most this width in pixels, to bound the OCR recognizer's work.
_MAX_STRIP_WIDTH = 400
# A narrow text line is stretched until the OCR recognizer gives it this many CTC time steps.
_MIN_STRIP_STEPS = 6
# A pixel of a rectified sign counts as print if its darkness exceeds this value, on a scale from 0
# for the background to 1 for the darkest print.
_MIN_INK = 0.45
_TEXT_REACH = 0.35  # Accents and descenders reach this many letter heights beyond a line's box.
# When the arrows beside a plate's figure are located, a pixel column belongs to a glyph if more
# than this fraction of its pixels is print.
_MIN_COLUMN_INK = 0.04
# When the arrows beside a plate's figure are cut away, a glyph must be wider than this many pixels
# of the rectified plate. As many pixels are also cut away next to each arrow.
_GLYPH_GAP = 4
# A blob of print can be part of a plate's symbol only if more than this fraction of its area lies
# well inside the plate's border. Any other blob is the border itself.
_MIN_INNER_SHARE = 0.6
# In the search for a plate's symbol, a blob of print that covers less than this fraction of the
# rectified plate is ignored as a speck.
_MIN_BLOB_AREA = 0.0015
# Print outside the text lines counts as a symbol if it covers this fraction of the rectified plate
# in total. Less is taken for dirt.
_MIN_SYMBOL_AREA = 0.012


class View(NamedTuple):
    """One way to pad, blur and stretch a text line for the OCR. Each makes different mistakes."""

    margin: float  # The space added on each side of the line, as a fraction of its height.
    blur: float  # The sigma of a Gaussian blur, as a fraction of the line's height.
    stretch: float  # The factor by which the line is widened.


# The test-time augmentations of a text line for the OCR, in the order in which they are tried.
# Margin and blur sigma are fractions of the line's height, and stretch multiplies its width.
DEFAULT_VIEWS = (
    View(margin=0.2, blur=0.03, stretch=1.0),
    View(margin=0.32, blur=0.0, stretch=1.35),
    View(margin=0.1, blur=0.05, stretch=1.1),
)


class Face(NamedTuple):
    """A sign's face, seen from the front.

    Attributes:
        rgb: The face in colour.
        gray: The same pixels in gray, with the ink darker than the background.
        ink: Which pixels are printed.
        interior: Which pixels lie well inside the frame.
        lines: The text detector's boxes, in reading order. A symbol may get one too.
    """

    rgb: Pixels
    gray: Pixels
    ink: Mask
    interior: Mask
    lines: list[TextBox]

    @classmethod
    def of(cls, rgb: Pixels, gray: Pixels, ocr: Ocr) -> "Face":
        """Find the printed pixels and the text lines of a sign that is already rectified."""
        face = cls(rgb, gray, darkness_of(gray) > _MIN_INK, interior_of(gray), [])
        for detected in ocr.detect(gray):
            line = widened(fitted_in_height(detected, face.ink), face.ink & face.interior)
            if not any(each.contains(line.x, line.y) for each in face.lines):
                face.lines.append(line)
        return face

    def strips(self, line: TextBox, views: Sequence[View] = DEFAULT_VIEWS) -> Iterator[Pixels]:
        """Yield the text line as an OCR input, once for each padding, blur and stretch given."""
        for margin, blur, stretch in views:
            box = line.grown(margin)
            part = front_view(self.gray, box.corners(), round(box.width), round(box.height))
            if blur:
                part = as_pixels(cv2.GaussianBlur(part, (0, 0), blur * line.height))
            width = min(stretch * LINE_HEIGHT * box.width / box.height, _MAX_STRIP_WIDTH)
            steps = max(round(width / PIXELS_PER_STEP), _MIN_STRIP_STEPS)
            yield with_even_contrast(resize(part, PIXELS_PER_STEP * steps, LINE_HEIGHT))

    def between_arrows(self, line: TextBox) -> TextBox:
        """Return the line without the arrow at either end, which the OCR would take for a 1."""
        printed = self.ink & self.interior
        is_inked = printed.mean(axis=0) > _MIN_COLUMN_INK
        edges = np.flatnonzero(np.diff(is_inked, prepend=False, append=False))
        glyphs = [run for run in edges.reshape(-1, 2).tolist() if run[1] - run[0] > _GLYPH_GAP]
        if len(glyphs) < 3:
            return line
        arrow = min(end - start for start, end in (glyphs[0], glyphs[-1])) + _GLYPH_GAP
        left, right = glyphs[0][0] + arrow, glyphs[-1][1] - arrow
        if left >= right:
            return line
        rows = np.flatnonzero(printed[:, left:right].any(axis=1))
        top, height = int(rows[0]), int(rows[-1] + 1 - rows[0])
        width = max(right - left - 2 * LINE_MARGIN * height, height / 2)
        return TextBox((left + right) / 2, top + height / 2, width, height)

    def cut_out(self, box: Box) -> Pixels:
        """Return the gray pixels in and just around a box."""
        left, top, right, bottom = box.grown(1.05).corners()
        return self.gray[max(top, 0) : bottom, max(left, 0) : right]

    def is_at_edge(self, line: TextBox) -> bool:
        """Tell whether a text box is centred on the sign's border, where bolts pass for text."""
        row, column = np.clip([line.y, line.x], 0, np.subtract(self.gray.shape, 1)).astype(int)
        return not self.interior[row, column]

    def is_red(self, line: TextBox) -> bool:
        """Tell whether a line is printed in red, which is dark in green but not in red."""
        is_inside = self.mask_of([line])
        paper, ink = (self.rgb[is_inside & each] for each in (~self.ink, self.ink))
        if not (len(paper) and len(ink)):
            return False
        red_lost, green_lost, _ = np.median(paper, axis=0) - np.median(ink, axis=0)
        return bool(red_lost < green_lost / 2)

    def mask_of(self, lines: Sequence[TextBox]) -> Mask:
        """Return which pixels lie in one of these boxes."""
        mask = np.zeros_like(self.gray)
        for line in lines:
            cv2.fillConvexPoly(mask, line.corners().round().astype(np.int32), [1])
        return mask > 0

    def symbol_beside(self, text: Sequence[TextBox]) -> Box | None:
        """Return the box around all print that is neither in `text` nor the border, if any."""
        stray = self.ink & ~self.mask_of([line.grown(_TEXT_REACH) for line in text])
        _, labels, stats, _ = cv2.connectedComponentsWithStats(stray.view(np.uint8))
        blob_of = labels.astype(np.intp)
        inner_areas = np.bincount(blob_of[self.interior], minlength=len(stats))
        # The sign's border, and all beyond it, is a blob that hardly reaches into the interior.
        is_symbol = inner_areas > _MIN_INNER_SHARE * stats[:, cv2.CC_STAT_AREA]
        is_symbol &= inner_areas > _MIN_BLOB_AREA * stray.size
        is_symbol[0] = False  # Label 0 is everything that is not ink.
        if inner_areas[is_symbol].sum() < _MIN_SYMBOL_AREA * stray.size:
            return None
        return Box(*cv2.boundingRect(is_symbol[blob_of].view(np.uint8)))


def with_even_contrast(gray: Pixels) -> Pixels:
    """Stretch the gray levels to one fixed range, short of pure black and white."""
    return as_pixels(cv2.normalize(gray, np.empty_like(gray), 30, 225, cv2.NORM_MINMAX))
