"""Find a sign's face, the light area on which its text stands, and rectify it.

A bounding box is often loose, and a sign is seldom seen head-on. So the image is binarized at
several thresholds, and an ellipse, a quadrangle or a triangle is fitted to each central contour.
The best fit gives four corners, from which a perspective warp makes a view from the front.
"""

import math
from collections.abc import Callable, Iterator
from operator import itemgetter
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from signsight.primitives.arrays import Floats, Pixels, as_pixels, resize

# The corners of the square from -1 to 1, clockwise from the top left.
SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)], np.float32)

# A sign's crop is resized to a square of this many pixels before its outline is searched for.
_SEARCH_SIDE = 128
# The binarization thresholds, in the order in which they are tried. Each is a fraction of the way
# from the darkest to the lightest gray level in the middle of the image.
_THRESHOLD_LEVELS = (0.6, 0.75, 0.45, 0.88, 0.25)
# The x and y in pixels of the centre of a sign's resized crop, which its outline must enclose.
_CENTRE = (_SEARCH_SIDE / 2, _SEARCH_SIDE / 2)
# A contour can be the outline of a sign's light inner area only if it encloses more than this
# fraction of the crop.
_MIN_FACE_AREA = 0.04
# A contour can be a sign's outline only if its fit (0 to 1) to an ellipse, quadrangle or triangle
# exceeds this score. One that fits worse has merged with something else.
_MIN_FIT = 0.82
# The search for a sign's outline tries no further binarization threshold once the innermost
# contour's fit (0 to 1) to the expected shape exceeds this score.
_EXCELLENT_FIT = 0.955
# In the search for a sign's outline, a contour's shape score (0 to 1) falls by this much per unit
# of log area. The light inner area then beats the outer rim, which has the same shape.
_AREA_PENALTY = 0.08
_PANEL_HEIGHT = 128  # The height in pixels of a rectified panel.
# A rectangular sign is rectified to at least this ratio of width to height, which widens the
# letters of one that is seen from the side.
_MIN_PANEL_ASPECT = 1.0
_MAX_PANEL_ASPECT = 8.0  # A rectangular sign is rectified to at most this ratio of width to height.

_Contour: TypeAlias = cv2.typing.MatLike
_Fit: TypeAlias = Callable[[_Contour], tuple[float, Floats]]


def find_disc(gray: Pixels) -> Floats | None:
    """Return the corners of the square around a ring's inside, or None if no ellipse fits."""
    return _best_fitting(gray, _fit_ellipse, area_penalty=_AREA_PENALTY)


def find_panel(gray: Pixels) -> Floats | None:
    """Return the corners of the area inside a rectangular sign's border, or None if none fits."""
    # Closing removes letters that split the light area, and eroding closes gaps in a thin border.
    for operation, size in ((cv2.MORPH_ERODE, 1), (cv2.MORPH_CLOSE, 11), (cv2.MORPH_ERODE, 5)):
        filtered = as_pixels(cv2.morphologyEx(gray, operation, np.ones((size, size), np.uint8)))
        if (corners := _best_fitting(filtered, _fit_quadrangle, area_penalty=0.0)) is not None:
            return corners
    return None


def find_triangle(gray: Pixels) -> Floats | None:
    """Return the corners of the box around an upright triangle's inside, or None if none fits."""
    return _best_fitting(gray, _fit_triangle, area_penalty=_AREA_PENALTY)


def front_view(gray: Pixels, corners: Floats, width: int, height: int) -> Pixels:
    """Warp the quadrangle with these corners, clockwise from the top left, to a rectangle."""
    target = (SQUARE + 1) / 2 * np.array([width, height], np.float32)
    matrix = cv2.getPerspectiveTransform(corners - 0.5, target - 0.5)
    flags, border = cv2.INTER_CUBIC, cv2.BORDER_REPLICATE
    return as_pixels(cv2.warpPerspective(gray, matrix, (width, height), None, flags, border))


def panel_view(gray: Pixels, corners: Floats) -> Pixels:
    """Rectify a rectangular sign. One seen from the side is widened to at least a square."""
    width, height = (float(np.linalg.norm(corners[end] - corners[0])) for end in (1, 3))
    aspect = min(max(width / max(height, 1), _MIN_PANEL_ASPECT), _MAX_PANEL_ASPECT)
    return front_view(gray, corners, round(_PANEL_HEIGHT * aspect), _PANEL_HEIGHT)


def _best_fitting(gray: Pixels, fit: _Fit, area_penalty: float) -> Floats | None:
    """Return the corners of the contour that `fit` scores highest, in pixels of `gray`.

    A sign's white rim has the same shape as its face, so `area_penalty` favours the inner one.
    """
    fitting = []
    for mask in _light_areas(resize(gray, _SEARCH_SIDE, _SEARCH_SIDE)):
        fits = [(*fit(contour), cv2.contourArea(contour)) for contour in _central_contours(mask)]
        fitting += [
            (score - area_penalty * math.log(area), corners)
            for score, corners, area in fits
            if score > _MIN_FIT
        ]
        if fits and min(fits, key=itemgetter(2))[0] > _EXCELLENT_FIT:
            break
    if not fitting:
        return None
    _, best = max(fitting, key=itemgetter(0))
    return np.asarray((best + 0.5) * gray.shape[::-1] / _SEARCH_SIDE, np.float32)


def _light_areas(square: Pixels) -> Iterator[NDArray[np.bool_]]:
    """Yield binary masks of the light areas at several thresholds, the most promising first."""
    middle = square[
        _SEARCH_SIDE // 4 : -_SEARCH_SIDE // 4 : 2, _SEARCH_SIDE // 4 : -_SEARCH_SIDE // 4 : 2
    ]
    dark, light = np.percentile(middle, (3, 90))
    yield from (square > int(dark + level * (light - dark)) for level in _THRESHOLD_LEVELS)
    # Against lighter surroundings, such as the sky, the sign's inside is a band of gray levels.
    paper = np.percentile(middle, 65)
    yield from (abs(square - paper) < share * (paper - dark) for share in (0.3, 0.5))
    # An adaptive threshold copes with shadows and faint frames.
    local_contrast = square.astype(np.int16) - cv2.blur(square, (_SEARCH_SIDE // 8 + 1,) * 2)
    yield from (local_contrast > -int(share * (light - dark)) for share in (0, 0.04, 0.12))


def _central_contours(mask: NDArray[np.bool_]) -> Iterator[_Contour]:
    """Yield the contours that enclose the image's centre and touch at most two of its edges."""
    contours, tree = cv2.findContours(mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for index, contour in enumerate(contours):
        if cv2.contourArea(contour) > _MIN_FACE_AREA * _SEARCH_SIDE**2 and tree[0, index, 3] < 0:
            x, y, width, height = cv2.boundingRect(contour)
            cut = (x == 0) + (y == 0) + (x + width == _SEARCH_SIDE) + (y + height == _SEARCH_SIDE)
            depth = cv2.pointPolygonTest(cv2.convexHull(contour), _CENTRE, measureDist=True)
            if cut <= 2 and depth > 3:
                yield contour


def _fit_ellipse(contour: _Contour) -> tuple[float, Floats]:
    """Return how elliptical a contour is, from 0 to 1, and its enclosing quadrilateral."""
    hull = cv2.convexHull(contour)
    moments = cv2.moments(hull)
    area = moments["m00"]
    centre = np.array([moments["m10"], moments["m01"]]) / area
    spread = np.array([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]])
    # Of all maps from a circle to the ellipse, Cholesky's keeps upright lines upright.
    axes = 2 * np.linalg.cholesky(spread / area)
    radii = np.linalg.norm(np.linalg.solve(axes, (hull[:, 0] - centre).T), axis=0)
    score = 1 - 2 * radii.std() - 0.15 * (1 - cv2.contourArea(contour) / area)
    return score, centre + SQUARE @ axes.T


def _fit_quadrangle(contour: _Contour) -> tuple[float, Floats]:
    """Return how well a parallelogram fits a contour, from 0 to 1, and the fitted corners."""
    hull = cv2.convexHull(contour)
    if len(hull) < 4:
        return 0.0, SQUARE
    corners = cv2.approxPolyN(hull, 4).reshape(4, 2).astype(np.float32)
    offsets = corners - corners.mean(axis=0)
    offsets /= np.abs(offsets).max(axis=0)
    corners = corners[np.argsort(np.arctan2(offsets[:, 1], offsets[:, 0]))]
    area = cv2.contourArea(corners)
    skew = np.linalg.norm(corners[0] - corners[1] + corners[2] - corners[3]) / np.sqrt(area)
    return _fill_score(contour, hull, area) - 0.3 * max(float(skew) - 0.1, 0), corners


def _fit_triangle(contour: _Contour) -> tuple[float, Floats]:
    """Return how triangular a contour is, from 0 to 1, and its enclosing quadrilateral."""
    hull = cv2.convexHull(contour)
    area, found = cv2.minEnclosingTriangle(hull.astype(np.float32))
    apex, *base = sorted(found.reshape(3, 2), key=itemgetter(1))
    left, right = sorted(base, key=itemgetter(0))
    half = (right - left) / 2
    return _fill_score(contour, hull, area), np.array([apex - half, apex + half, right, left])


def _fill_score(contour: _Contour, hull: _Contour, area: float) -> float:
    """Return the fraction of a fitted shape's `area` that the contour fills.

    The convex hull counts for more, since letters that touch the frame cut notches into a contour.
    """
    return (0.6 * cv2.contourArea(hull) + 0.4 * cv2.contourArea(contour)) / area
