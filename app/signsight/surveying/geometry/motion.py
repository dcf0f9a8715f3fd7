"""How the whole scene moves from one picture to the next."""

import base64
import math
from typing import NamedTuple

import cv2
import numpy as np

from signsight.picture import Picture
from signsight.primitives.arrays import Floats, Pixels, as_pixels
from signsight.surveying.geometry.earth import Doubles

MOST_MATCHES = 80
FEWEST_MATCHES = 10

_FLAT_WIDTH, _PANORAMA_WIDTH = 480, 1024  # Of a thumbnail: a pixel is a fraction of a degree.
_FLAT_ROWS = (0.15, 0.7)  # Above and below lie the bonnet and the camera's own lettering.
_PANORAMA_ROWS = (0.3, 0.55)  # The vehicle's roof reaches nearly to the horizon.
_CORNER_SPACING, _WINDOW = 12, (13, 13)  # Pixels.
_ROUND_TRIP = 0.7  # Pixels by which a corner may miss its start when it is followed back.
_STILL = 0.3  # Pixels. Noise and a running engine move a corner less.
_STILL_SHARE = 0.75  # Of the corners. The rest may lie on traffic that passes.
_UNITS_PER_WIDTH = 2**14  # Of a packed match, which keeps an hour's matches within 20 MB.


class Motion(NamedTuple):
    right: float  # Of the picture's middle, in widths of the picture.
    down: float
    growth: float  # As a logarithm. In a panorama, the parallax to either side, in radians.
    stands: bool = False
    packed_matches: str = ""

    @property
    def matches(self) -> Doubles:
        """(corners, before and after, x and y), in widths of the picture from its middle."""
        units = np.frombuffer(base64.b64decode(self.packed_matches), np.int16)
        return units.reshape(-1, 2, 2) / _UNITS_PER_WIDTH


class Thumbnail(NamedTuple):
    """The rows of a picture that show the scenery, small and gray."""

    pixels: Pixels
    middle: tuple[float, float]  # Where the picture's middle lies in it.
    is_panorama: bool

    @classmethod
    def of(cls, picture: Picture) -> "Thumbnail":
        width, rows = (
            (_PANORAMA_WIDTH, _PANORAMA_ROWS) if picture.is_panorama else (_FLAT_WIDTH, _FLAT_ROWS)
        )
        rgb = picture.resized(width / picture.bounds.width)
        top, bottom = math.floor(rows[0] * len(rgb)), math.ceil(rows[1] * len(rgb))
        gray = as_pixels(cv2.cvtColor(rgb[top:bottom], cv2.COLOR_RGB2GRAY))
        return cls(gray, ((width - 1) / 2, (len(rgb) - 1) / 2 - top), picture.is_panorama)


def motion_between(before: Thumbnail, after: Thumbnail) -> Motion | None:
    """None if the pictures have too little in common, as at night."""
    if before.pixels.shape != after.pixels.shape:
        return None
    corners = cv2.goodFeaturesToTrack(before.pixels, MOST_MATCHES, 0.01, _CORNER_SPACING)
    if corners is None:
        return None
    pixels = _followed(corners.astype(np.float32), before.pixels, after.pixels)
    if len(pixels) < FEWEST_MATCHES:
        return None
    still = np.linalg.norm(pixels[:, 1] - pixels[:, 0], axis=1) < _STILL
    matches = (pixels - before.middle) / before.pixels.shape[1]
    shift = _panorama_shift(matches) if before.is_panorama else _flat_shift(matches)
    stands = bool(still.sum() >= _STILL_SHARE * len(corners))
    return shift and Motion(*shift, stands, packed(matches))


def packed(matches: Doubles) -> str:
    units = np.round(matches.clip(-1.99, 1.99) * _UNITS_PER_WIDTH).astype(np.int16)
    return base64.b64encode(units.tobytes()).decode()


def _followed(corners: Floats, before: Pixels, after: Pixels) -> Doubles:
    """The corners that optical flow follows there and back again, in both pictures."""
    there, found, _ = cv2.calcOpticalFlowPyrLK(
        before, after, corners, corners.copy(), winSize=_WINDOW, maxLevel=4
    )
    back, returned, _ = cv2.calcOpticalFlowPyrLK(
        after, before, there, corners.copy(), winSize=_WINDOW, maxLevel=4
    )
    misses = abs(back - corners).max(axis=2)
    is_sound = np.logical_and(found, returned) & (misses < _ROUND_TRIP)
    return np.asarray(np.concatenate([corners, there], axis=1)[is_sound.ravel()], float)


def _flat_shift(matches: Doubles) -> tuple[float, float, float] | None:
    starts, ends = (matches * _FLAT_WIDTH).astype(np.float32).swapaxes(0, 1).copy()
    matrix, _ = cv2.estimateAffinePartial2D(starts, ends, method=cv2.LMEDS)
    if matrix is None or matrix[0, 0] <= 0:
        return None
    right, down = (matrix[:, 2] / _FLAT_WIDTH).tolist()
    return right, down, math.log(matrix[0, 0])


def _panorama_shift(matches: Doubles) -> tuple[float, float, float]:
    """A turn shifts every corner alike. Travel shifts the two sides of the road apart."""
    azimuths, shifts = matches[:, 0, 0] * math.tau, matches[:, 1] - matches[:, 0]
    terms = np.column_stack([np.ones(len(matches)), np.sin(azimuths), np.cos(azimuths)])
    right, *parallax = np.linalg.lstsq(terms, shifts[:, 0])[0].tolist()
    return right, float(np.median(shifts[:, 1])), math.hypot(*parallax) * math.tau
