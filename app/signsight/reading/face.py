"""Find the light ground on which a sign's text stands, and view it from the front.

A box is often loose or takes in a neighbouring plate, and a sign is seldom seen head-on.
"""

import math
from collections.abc import Callable, Iterator
from operator import itemgetter
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from signsight.primitives.arrays import Floats, Pixels, as_pixels, resize

SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)], np.float32)

_SIDE = 128  # The search runs on a square of so many pixels.
_LEVELS = (0.6, 0.75, 0.45, 0.88, 0.25)  # Between the darkest and the lightest of the middle.
_MIDDLE = (_SIDE / 2, _SIDE / 2)
_SMALLEST = 0.04  # The share of the picture that a face covers at the least.
_LEAST_FIT = 0.82  # An outline that fits its shape worse has run into something else.
_EXCELLENT_FIT = 0.955  # No other threshold would give a better face.
_INNER_BONUS = 0.08  # Enough to prefer a face to the sign's rim.
_PANEL_HEIGHT = 128  # Pixels.
_NARROWEST, _WIDEST = 1.0, 8.0  # A panel's width over its height.

_Outline: TypeAlias = cv2.typing.MatLike
_Fit: TypeAlias = Callable[[_Outline], tuple[float, Floats]]


def find_disc(gray: Pixels, is_whole_sign: bool = False) -> Floats | None:
    """The corners of the square around the inside of a ring, clockwise from the top left."""
    return _best(gray, _fit_ellipse, inner_bonus=0.0 if is_whole_sign else _INNER_BONUS)


def find_panel(gray: Pixels) -> Floats | None:
    """The corners of the inside of a plate's frame, clockwise from the top left."""
    # Closing wipes out letters that cut a face into pieces, and eroding mends a thin frame.
    for mending, size in ((cv2.MORPH_ERODE, 1), (cv2.MORPH_CLOSE, 11), (cv2.MORPH_ERODE, 5)):
        mended = as_pixels(cv2.morphologyEx(gray, mending, np.ones((size, size), np.uint8)))
        if (corners := _best(mended, _fit_quadrangle, inner_bonus=0.0)) is not None:
            return corners
    return None


def cut_sides(gray: Pixels, corners: Floats) -> tuple[bool, bool]:
    """Whether the picture ends within the panel, on the left and on the right."""
    left, right = corners[[0, 3], 0].mean(), corners[[1, 2], 0].mean()
    edge = 2 * gray.shape[1] / _SIDE
    return bool(left < edge), bool(right > gray.shape[1] - edge)


def find_triangle(gray: Pixels) -> Floats | None:
    """The corners of the box around the inside of a triangle that points up."""
    return _best(gray, _fit_triangle, inner_bonus=_INNER_BONUS)


def front_view(gray: Pixels, corners: Floats, width: int, height: int) -> Pixels:
    target = (SQUARE + 1) / 2 * np.array([width, height], np.float32)
    matrix = cv2.getPerspectiveTransform(corners - 0.5, target - 0.5)
    flags, border = cv2.INTER_CUBIC, cv2.BORDER_REPLICATE
    return as_pixels(cv2.warpPerspective(gray, matrix, (width, height), None, flags, border))


def panel_view(gray: Pixels, corners: Floats) -> Pixels:
    """A panel's front view, no narrower than a panel is when it is seen head-on."""
    width, height = (float(np.linalg.norm(corners[end] - corners[0])) for end in (1, 3))
    aspect = min(max(width / max(height, 1), _NARROWEST), _WIDEST)
    return front_view(gray, corners, round(_PANEL_HEIGHT * aspect), _PANEL_HEIGHT)


def _best(gray: Pixels, fit: _Fit, inner_bonus: float) -> Floats | None:
    """A sign's white rim fits as well as its face, so the smaller outline gets a bonus."""
    fitting = []
    for mask in _light_areas(resize(gray, _SIDE, _SIDE)):
        fits = [(*fit(outline), cv2.contourArea(outline)) for outline in _outlines(mask)]
        fitting += [
            (score - inner_bonus * math.log(area), corners)
            for score, corners, area in fits
            if score > _LEAST_FIT
        ]
        if fits and min(fits, key=itemgetter(2))[0] > _EXCELLENT_FIT:
            break
    if not fitting:
        return None
    _, best = max(fitting, key=itemgetter(0))
    return np.asarray((best + 0.5) * gray.shape[::-1] / _SIDE, np.float32)


def _light_areas(square: Pixels) -> Iterator[NDArray[np.bool_]]:
    """Masks of what is light, at several thresholds, the likeliest first."""
    middle = square[_SIDE // 4 : -_SIDE // 4 : 2, _SIDE // 4 : -_SIDE // 4 : 2]
    dark, light = np.percentile(middle, (3, 90))
    yield from (square > int(dark + level * (light - dark)) for level in _LEVELS)
    # A threshold that follows the surroundings copes with shadows and faint frames.
    relief = square.astype(np.int16) - cv2.blur(square, (_SIDE // 8 + 1,) * 2)
    yield from (relief > -int(share * (light - dark)) for share in (0, 0.04, 0.12))


def _outlines(mask: NDArray[np.bool_]) -> Iterator[_Outline]:
    """The outlines around the middle of the picture that do not just follow its edges."""
    outlines, tree = cv2.findContours(mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for index, outline in enumerate(outlines):
        if cv2.contourArea(outline) > _SMALLEST * _SIDE**2 and tree[0, index, 3] < 0:
            x, y, width, height = cv2.boundingRect(outline)
            cut = (x == 0) + (y == 0) + (x + width == _SIDE) + (y + height == _SIDE)
            depth = cv2.pointPolygonTest(cv2.convexHull(outline), _MIDDLE, measureDist=True)
            if cut <= 2 and depth > 3:
                yield outline


def _fit_ellipse(outline: _Outline) -> tuple[float, Floats]:
    hull = cv2.convexHull(outline)
    moments = cv2.moments(hull)
    area = moments["m00"]
    centre = np.array([moments["m10"], moments["m01"]]) / area
    spread = np.array([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]])
    # Of all maps from a circle to the ellipse, Cholesky's keeps upright lines upright.
    axes = 2 * np.linalg.cholesky(spread / area)
    radii = np.linalg.norm(np.linalg.solve(axes, (hull[:, 0] - centre).T), axis=0)
    score = 1 - 2 * radii.std() - 0.15 * (1 - cv2.contourArea(outline) / area)
    return score, centre + SQUARE @ axes.T


def _fit_quadrangle(outline: _Outline) -> tuple[float, Floats]:
    hull = cv2.convexHull(outline)
    if len(hull) < 4:
        return 0.0, SQUARE
    corners = cv2.approxPolyN(hull, 4).reshape(4, 2).astype(np.float32)
    offsets = corners - corners.mean(axis=0)
    offsets /= np.abs(offsets).max(axis=0)
    corners = corners[np.argsort(np.arctan2(offsets[:, 1], offsets[:, 0]))]
    area = cv2.contourArea(corners)
    skew = np.linalg.norm(corners[0] - corners[1] + corners[2] - corners[3]) / np.sqrt(area)
    return _filling(outline, hull, area) - 0.3 * max(float(skew) - 0.1, 0), corners


def _fit_triangle(outline: _Outline) -> tuple[float, Floats]:
    hull = cv2.convexHull(outline)
    area, found = cv2.minEnclosingTriangle(hull.astype(np.float32))
    apex, *base = sorted(found.reshape(3, 2), key=itemgetter(1))
    left, right = sorted(base, key=itemgetter(0))
    half = (right - left) / 2
    return _filling(outline, hull, area), np.array([apex - half, apex + half, right, left])


def _filling(outline: _Outline, hull: _Outline, area: float) -> float:
    """How well it fills a shape. Letters that touch the frame notch it, which matters less."""
    return (0.6 * cv2.contourArea(hull) + 0.4 * cv2.contourArea(outline)) / area
