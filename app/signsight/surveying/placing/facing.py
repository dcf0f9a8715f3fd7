"""Estimate which way a sign faces, from the foreshortening of its bounding boxes.

A face looks narrower by the cosine of the viewing angle, and that angle changes as the sign is
passed. A grid of directions is scored by how well each explains the observed aspect ratios, times
a prior that most signs face the traffic.
"""

import math

import numpy as np

from signsight.surveying.geometry.earth import Doubles
from signsight.surveying.placing.triangulation import Track
from signsight.surveying.tracking.camera import Camera

# The candidate directions of a sign's face, every 3 degrees from the camera's direction of travel.
_CANDIDATES = np.radians(np.arange(0, 360, 3))
# The peaks of the prior, from the direction of travel: signs face along this road or a side street.
_PRIOR_PEAKS = np.radians([0, 90, 180, 270])
# The prior probability of facing along the road, right, back along the road and left. The
# remainder is spread evenly over all directions.
_PRIOR_PEAK_SHARES = np.array([0.4, 0.06, 0.4, 0.06])
_PRIOR_PEAK_WIDTH = math.radians(10)  # The standard deviation of each peak of the direction prior.
_KNOWN_ASPECT_ERROR = 0.08  # The relative standard deviation of an aspect ratio in the catalogue.
_UNKNOWN_ASPECT_ERROR = 0.7  # The relative error of a guessed aspect ratio, as for a board.
_ASPECT_ERROR_FACTOR = 1.5  # A box's aspect ratio is this many times as noisy as its height.
_MIN_VIEW_COSINE = 0.15  # The cosine of the most oblique angle from which a sign is recognized.
# The boxes of one sign have correlated errors, so its views count as at most this many.
_MAX_EFFECTIVE_VIEWS = 8
_DIRECTION_TOLERANCE = math.radians(25)  # A direction within this angle of the truth is right.
_MIN_DIRECTION_PROBABILITY = 0.7  # A direction is reported only if it is this likely to be right.


def facing_of(track: Track, camera: Camera, aspect: float | None) -> float | None:
    """Return the direction in which a sign faces, in radians from north, or None if unsure.

    Args:
        track: The sign's observations with their camera poses.
        camera: The calibrated camera.
        aspect: The width of the sign's face divided by its height, if the catalogue gives it.
    """
    azimuths, _, heights, widths = camera.angular_boxes(track.boxes)
    headings = track.poses.headings
    directions = np.angle((track.view_weights * heights**2) @ np.exp(1j * headings)) + _CANDIDATES
    cosines = -np.cos(directions[:, None] - headings - azimuths)  # A row per direction.
    residuals = np.log(widths / heights / (aspect or 1) / cosines.clip(_MIN_VIEW_COSINE))
    view_weights = track.view_weights * min(_MAX_EFFECTIVE_VIEWS / track.view_weights.sum(), 1)
    weights = view_weights / (_ASPECT_ERROR_FACTOR * track.size_errors) ** 2
    # A residual common to all views is an error of the assumed aspect ratio, so it is marginalized.
    aspect_precision = (_KNOWN_ASPECT_ERROR if aspect else _UNKNOWN_ASPECT_ERROR) ** -2
    costs = residuals**2 @ weights - (residuals @ weights) ** 2 / (weights.sum() + aspect_precision)
    shows_face = cosines[:, track.best] > _MIN_VIEW_COSINE
    posterior = _prior() * np.exp((costs.min() - costs) / 2) * shows_face
    is_near = np.cos(_CANDIDATES[:, None] - _CANDIDATES) > math.cos(_DIRECTION_TOLERANCE)
    peak = posterior * is_near[(is_near @ posterior).argmax()]
    if peak.sum() <= _MIN_DIRECTION_PROBABILITY * posterior.sum():
        return None
    return float(np.angle(peak @ np.exp(1j * directions)))


def _prior() -> Doubles:
    """Return each candidate direction's prior probability: von Mises peaks on a uniform floor."""
    peaks = np.exp((np.cos(_CANDIDATES[:, None] - _PRIOR_PEAKS) - 1) / _PRIOR_PEAK_WIDTH**2)
    peaked = peaks / peaks.sum(axis=0) @ _PRIOR_PEAK_SHARES
    return np.asarray(peaked + (1 - _PRIOR_PEAK_SHARES.sum()) / len(_CANDIDATES))
