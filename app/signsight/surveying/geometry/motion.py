"""Measure how the whole scene moves between two consecutive pictures.

Shi-Tomasi keypoints are tracked with Lucas-Kanade optical flow on small gray thumbnails. The
matches are kept for visual odometry, and are summarized as a shift and a zoom.
"""

import base64
import math
from typing import NamedTuple

import cv2
import numpy as np

from signsight.picture import Picture
from signsight.primitives.arrays import Floats, Pixels, as_pixels
from signsight.surveying.geometry.earth import Doubles

# Optical flow tracks at most this many keypoints between two frames, to bound time and storage.
MAX_MATCHES = 80
# If optical flow matches fewer keypoints than this, the camera's motion between two frames counts
# as unknown.
MIN_MATCHES = 10

# An ordinary (not 360-degree) picture is resized to this many pixels across for optical flow. A
# pixel then still spans only a fraction of a degree.
_FLAT_THUMBNAIL_WIDTH = 480
# A 360-degree picture is resized to this many pixels across for optical flow. A pixel then spans a
# third of a degree.
_PANORAMA_THUMBNAIL_WIDTH = 1024
# The band of an ordinary picture in which keypoints are tracked, as fractions of its height from
# the top. It leaves out the bonnet and the text that a dashcam prints, which never move.
_FLAT_ROW_RANGE = (0.15, 0.7)
# The band of a panorama in which keypoints are tracked, as fractions of its height from the top.
# It leaves out the vehicle's roof, which reaches nearly to the horizon.
_PANORAMA_ROW_RANGE = (0.3, 0.55)
# A Shi-Tomasi corner becomes a keypoint for optical flow only if its score is at least this
# fraction of the strongest corner's.
_MIN_KEYPOINT_QUALITY = 0.01
# The least distance between two keypoints for optical flow, in pixels of the downscaled frame. It
# spreads them over the scene.
_MIN_KEYPOINT_SPACING = 12
# The (width, height) of the window of Lucas-Kanade optical flow, in pixels of the downscaled frame.
_FLOW_WINDOW = (13, 13)
# Lucas-Kanade optical flow halves the image this many times, so that it can find large motions.
_FLOW_PYRAMID_LEVELS = 4
# Optical flow's forward-backward check drops a keypoint that misses its start by this many pixels
# of the downscaled frame, after being tracked to the next frame and back.
_MAX_ROUND_TRIP_ERROR = 0.7
# To detect a stationary camera, a keypoint counts as still if its optical flow is below this many
# pixels of the downscaled frame. Noise and engine vibration cause less.
_MAX_STILL_FLOW = 0.3
# The camera counts as stationary between two frames if at least this share of the keypoints show no
# optical flow. The rest may be on moving traffic.
_MIN_STILL_SHARE = 0.75
# Keypoint coordinates from optical flow are stored as fixed-point int16, with this many steps per
# picture width. An hour of video then takes under 20 MB.
_STEPS_PER_WIDTH = 2**14
# A keypoint's coordinates, in picture widths from the centre, are clipped to plus or minus this
# before they are stored as fixed-point int16, which a larger value would overflow.
_MAX_PACKED_COORDINATE = 1.99


class Motion(NamedTuple):
    """The scene's apparent motion from one frame to the next.

    Attributes:
        right: The horizontal shift of the picture's centre, in picture widths.
        down: The vertical shift of the picture's centre, in picture widths.
        growth: The logarithm of the zoom factor, which rises with forward travel. For a panorama
            it is the parallax at the sides, in radians.
        stands: Whether the camera was stationary.
        packed_matches: The keypoint matches, as `pack_matches` encodes them.
    """

    right: float
    down: float
    growth: float
    stands: bool = False
    packed_matches: str = ""

    @property
    def matches(self) -> Doubles:
        """The keypoint matches, in picture widths from the picture's centre.

        The axes are the keypoint, the frame (earlier, later) and the coordinate (x, y).
        """
        steps = np.frombuffer(base64.b64decode(self.packed_matches), np.int16)
        return steps.reshape(-1, 2, 2) / _STEPS_PER_WIDTH


class Thumbnail(NamedTuple):
    """A small gray copy of the band of a picture that shows the scenery, for optical flow."""

    pixels: Pixels
    centre: tuple[float, float]  # The full picture's centre, as (x, y) in thumbnail pixels.
    is_panorama: bool

    @classmethod
    def of(cls, picture: Picture) -> "Thumbnail":
        """Shrink a picture, crop it to the band of scenery and convert it to gray."""
        if picture.is_panorama:
            width, rows = _PANORAMA_THUMBNAIL_WIDTH, _PANORAMA_ROW_RANGE
        else:
            width, rows = _FLAT_THUMBNAIL_WIDTH, _FLAT_ROW_RANGE
        rgb = picture.resized(width / picture.bounds.width)
        top, bottom = math.floor(rows[0] * len(rgb)), math.ceil(rows[1] * len(rgb))
        gray = as_pixels(cv2.cvtColor(rgb[top:bottom], cv2.COLOR_RGB2GRAY))
        return cls(gray, ((width - 1) / 2, (len(rgb) - 1) / 2 - top), picture.is_panorama)


def motion_between(before: Thumbnail, after: Thumbnail) -> Motion | None:
    """Measure the scene's motion between two frames by optical flow.

    Returns:
        The motion, or None if the frames differ in size or too few keypoints match, as at night.
    """
    if before.pixels.shape != after.pixels.shape:
        return None
    keypoints = cv2.goodFeaturesToTrack(
        before.pixels, MAX_MATCHES, _MIN_KEYPOINT_QUALITY, _MIN_KEYPOINT_SPACING
    )
    if keypoints is None:
        return None
    pixels = _track_keypoints(keypoints.astype(np.float32), before.pixels, after.pixels)
    if len(pixels) < MIN_MATCHES:
        return None
    is_still = np.linalg.norm(pixels[:, 1] - pixels[:, 0], axis=1) < _MAX_STILL_FLOW
    matches = (pixels - before.centre) / before.pixels.shape[1]
    shift = _panorama_shift(matches) if before.is_panorama else _flat_shift(matches)
    stands = bool(is_still.sum() >= _MIN_STILL_SHARE * len(keypoints))
    return shift and Motion(*shift, stands, pack_matches(matches))


def pack_matches(matches: Doubles) -> str:
    """Encode keypoint matches compactly for storage, as fixed-point int16 values in base64."""
    clipped = matches.clip(-_MAX_PACKED_COORDINATE, _MAX_PACKED_COORDINATE)
    steps = np.round(clipped * _STEPS_PER_WIDTH).astype(np.int16)
    return base64.b64encode(steps.tobytes()).decode()


def _track_keypoints(keypoints: Floats, before: Pixels, after: Pixels) -> Doubles:
    """Track keypoints by optical flow, and keep those that pass a forward-backward check.

    Returns:
        Each kept keypoint's (x, y) in both pictures, in pixels, with shape (keypoints, 2, 2).
    """
    there, found, _ = cv2.calcOpticalFlowPyrLK(
        before,
        after,
        keypoints,
        keypoints.copy(),
        winSize=_FLOW_WINDOW,
        maxLevel=_FLOW_PYRAMID_LEVELS,
    )
    back, returned, _ = cv2.calcOpticalFlowPyrLK(
        after, before, there, keypoints.copy(), winSize=_FLOW_WINDOW, maxLevel=_FLOW_PYRAMID_LEVELS
    )
    errors = abs(back - keypoints).max(axis=2)
    is_reliable = np.logical_and(found, returned) & (errors < _MAX_ROUND_TRIP_ERROR)
    return np.asarray(np.concatenate([keypoints, there], axis=1)[is_reliable.ravel()], float)


def _flat_shift(matches: Doubles) -> tuple[float, float, float] | None:
    """Fit a similarity transform robustly, and return its shift (right, down) and log zoom."""
    starts, ends = (matches * _FLAT_THUMBNAIL_WIDTH).astype(np.float32).swapaxes(0, 1).copy()
    matrix, _ = cv2.estimateAffinePartial2D(starts, ends, method=cv2.LMEDS)
    if matrix is None or matrix[0, 0] <= 0:
        return None
    right, down = (matrix[:, 2] / _FLAT_THUMBNAIL_WIDTH).tolist()
    return right, down, math.log(matrix[0, 0])


def _panorama_shift(matches: Doubles) -> tuple[float, float, float]:
    """Return a panorama's shift (right, down) and the amplitude of its parallax in radians.

    A turn shifts all keypoints equally, while travel shifts them by a sinusoid of their azimuth.
    A least-squares fit separates the two.
    """
    azimuths, shifts = matches[:, 0, 0] * math.tau, matches[:, 1] - matches[:, 0]
    terms = np.column_stack([np.ones(len(matches)), np.sin(azimuths), np.cos(azimuths)])
    right, *parallax = np.linalg.lstsq(terms, shifts[:, 0])[0].tolist()
    return right, float(np.median(shifts[:, 1])), math.hypot(*parallax) * math.tau
