"""Cut a face, seen from the front, into its lines of text."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np

from signsight.primitives.arrays import Floats, Pixels, as_pixels, resize
from signsight.reading.face import cut_sides, panel_view
from signsight.reading.recognizer import LINE_HEIGHT, STEP

_RIM = 0.035  # The share of a face's shorter side in which its frame may still show.
_INK = 0.3  # From this share of the strongest ink on, a pixel is part of a symbol.
_CORNER = 0.12  # The same for its rounded corners.
_FAINTER, _EMPTIER = 0.55, 0.15  # A row between two lines, as shares of the rows around it.
_ALIKE = 0.4  # The correlation of two halves of one line.
_LEAST_INK, _LITTLE_INK = 0.03, 0.08  # A line's share of the face's ink.
_LOW = 0.56  # As a share of the tallest line's height.
_LOWEST_LINE = 0.075  # As a share of the face's height. Anything lower is a bolt or a rule.
_LEAST_ROOM = 7  # Pixels between a whole line and the end of the picture.
_LONGEST = 400  # Pixels. It bounds the work for a line.
# Each view of a line has its margin and its blur in line heights, and the factor by which it is
# stretched. They differ so that they do not all make the same mistake.
Views: TypeAlias = tuple[tuple[float, float, float], ...]
_VIEWS: Views = ((0.14, 0.03, 1.0), (0.26, 0.0, 1.35), (0.06, 0.05, 1.1))


class Line(NamedTuple):
    face: Pixels
    ink: Floats  # Of the whole face, from 0 to 1.
    left: int
    top: int
    right: int
    bottom: int

    @property
    def height(self) -> int:
        return self.bottom - self.top

    def strips(self, views: Views = _VIEWS) -> Iterator[Pixels]:
        """A few views of it, the cheapest first."""
        for margin, blur, stretch in views:
            pad = round(margin * self.height)
            rows = slice(max(self.top - pad, 0), self.bottom + pad)
            part = self.face[rows, max(self.left - pad // 2, 0) : self.right + pad // 2]
            if blur:
                part = as_pixels(cv2.GaussianBlur(part, (0, 0), blur * self.height))
            width = min(stretch * LINE_HEIGHT * part.shape[1] / part.shape[0], _LONGEST)
            yield with_even_contrast(resize(part, STEP * max(round(width / STEP), 6), LINE_HEIGHT))

    def between_arrows(self) -> "Line":
        """Without the arrow at either end, which the recognizer would take for a 1."""
        columns = self.ink[self.top : self.bottom, self.left : self.right].max(axis=0)
        runs = [run for run in _runs(columns > 0.45 * columns.max()) if run[1] - run[0] > 3] or [
            (0, 0)
        ]
        (_, first), (last, _) = runs[0], runs[-1]
        width = min(first, len(columns) - last)
        width += (self.height + 8) // 12
        if 2 * width + self.height >= len(columns) or width > self.height:
            return self
        left, right = self.left + width, self.right - width
        rows = self.ink[self.top : self.bottom, left:right].max(axis=1)
        top, *_, bottom = (self.top + np.flatnonzero(rows >= 0.45 * rows.max())).tolist() * 2
        return self._replace(left=left, top=top, right=right, bottom=bottom + 1)


def with_even_contrast(strip: Pixels) -> Pixels:
    return as_pixels(cv2.normalize(strip, np.empty_like(strip), 30, 225, cv2.NORM_MINMAX))


def panel_lines(gray: Pixels, corners: Floats, has_known_end: bool = False) -> list[Line]:
    """None at all if a line runs out of the picture, since 1500 m may then look like 500 m.

    A text that `has_known_end`, such as a unit, shows by itself whether that end is there.
    """
    lines = _lines_of(panel_view(gray, corners))
    left_is_cut, right_is_cut = cut_sides(gray, corners)
    cut = left_is_cut, right_is_cut and not has_known_end
    for line in lines:
        room = line.left, line.face.shape[1] - line.right
        if any(is_cut and free < _LEAST_ROOM for is_cut, free in zip(cut, room, strict=True)):
            return []
    return lines


def _lines_of(face: Pixels) -> list[Line]:
    """From top to bottom. Whatever is inked is a line, legible or not, so that none is missed."""
    ink = _without_frame(_ink(face))
    side = round(_CORNER * min(ink.shape))
    inner = ink[:, side:-side]  # What is left of the frame would join the lines at their ends.
    darkest = np.sort(inner, axis=1)[:, -len(ink) // 12 :].mean(axis=1)
    amounts = np.maximum(inner - _INK / 2, 0).sum(axis=1)
    bands = [band for run in _runs(darkest > _INK) for band in _split(darkest, amounts, *run)]
    bands = _with_halves_joined(bands, ink)
    tallest = max((bottom - top for top, bottom in bands), default=0)
    lines = []
    for top, bottom in bands:
        share = amounts[top:bottom].sum() / amounts.sum()
        is_at_edge = min(top, len(ink) - bottom) <= _RIM * len(ink) + 2
        # Dots, bolts and what is left of the frame are low, and have little ink or lie outside.
        is_debris = bottom - top < _LOW * tallest and (share < _LITTLE_INK or is_at_edge)
        if bottom - top >= _LOWEST_LINE * len(ink) and share >= _LEAST_INK and not is_debris:
            columns = ink[top:bottom].mean(axis=0)
            inked = np.flatnonzero(columns > 0.1 * columns.max()).tolist()
            lines.append(Line(face, ink, max(inked[0] - 3, 0), top, inked[-1] + 4, bottom))
    return lines


def _ink(face: Pixels) -> Floats:
    """How much darker each pixel is than the ground around it, whatever the shadows."""
    side = min(face.shape)
    kernel = np.ones((side // 4 | 1,) * 2, np.uint8)
    ground = cv2.blur(cv2.morphologyEx(face, cv2.MORPH_CLOSE, kernel), kernel.shape)
    ink = np.maximum(1 - face / np.maximum(ground, 1, dtype=np.float32), 0)
    inner = ink[side // 8 : -side // 8 : 2, side // 8 : -side // 8 : 2]
    paper, strongest = np.percentile(inner, (30, 99))
    return np.asarray(np.clip((ink - paper) / max(strongest - paper, 0.01), 0, 1), np.float32)


def _without_frame(ink: Floats) -> Floats:
    """Clear the edges and corners, and the rules that run along them or between the lines."""
    height, width = ink.shape
    corner = round(_CORNER * min(height, width))
    level = cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones((1, width // 2), np.uint8))
    upright = cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones((height // 2, 1), np.uint8))
    upright[:, corner:-corner] = 0
    level[corner:-corner][level[corner:-corner] < 0.6] = 0  # Blurred letters run together too.
    frame = cv2.dilate(np.maximum(level, upright), np.ones((3, 3), np.uint8))
    cleared = np.maximum(ink - 1.5 * frame, 0)
    for rows, columns in product((slice(corner), slice(-corner, None)), repeat=2):
        cleared[rows, columns] = 0
    rim = round(_RIM * min(height, width))
    return np.pad(cleared[rim:-rim, rim:-rim], rim).astype(np.float32)


def _split(darkest: Floats, amounts: Floats, start: int, end: int) -> list[tuple[int, int]]:
    """Part lines that touch, at the rows that are much fainter or emptier than those around."""
    for rows, limit in ((darkest, _FAINTER), (amounts, _EMPTIER)):
        band = rows[start:end] + 1e-6
        around = np.minimum(np.maximum.accumulate(band), np.maximum.accumulate(band[::-1])[::-1])
        if (depth := band / around).min() < limit:
            at = start + int(depth.argmin())
            return _split(darkest, amounts, start, at) + _split(darkest, amounts, at, end)
    band = amounts[start:end]
    strong = np.flatnonzero(band >= 0.1 * band.max())
    return [(start + int(strong[0]), start + int(strong[-1]) + 1)]


def _with_halves_joined(bands: list[tuple[int, int]], ink: Floats) -> list[tuple[int, int]]:
    """Blur fades the middle of a line. Unlike two lines, its halves ink the same columns."""
    joined = bands[:1]
    for top, bottom in bands[1:]:
        start, end = joined[-1]
        above, below = ink[start:end].mean(axis=0), ink[top:bottom].mean(axis=0)
        inked = np.flatnonzero(above + below > 0.2 * (above + below).max())
        span = slice(inked[0], inked[-1] + 1)
        above, below = above[span] - above[span].mean(), below[span] - below[span].mean()
        is_alike = above @ below > _ALIKE * np.linalg.norm(above) * np.linalg.norm(below)
        if top - end < 0.15 * (bottom - start) and is_alike:
            joined[-1] = start, bottom
        else:
            joined.append((top, bottom))
    return joined


def _runs(flags: np.ndarray) -> list[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
