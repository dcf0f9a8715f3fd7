"""Estimate which way a sign faces, from the foreshortening of its bounding boxes.

A face looks narrower by the cosine of the viewing angle, and that angle changes as the sign is
passed. A grid of directions is scored by how well each explains the observed aspect ratios, times
a prior that most signs face the traffic.
"""

import math
from typing import NamedTuple

import numpy as np

from signsight.catalogue import Meaning, systems_of
from signsight.surveying.geometry.earth import Doubles
from signsight.surveying.placing.triangulation import Track
from signsight.surveying.tracking.camera import Camera

# The directions that are scored when estimating which way a sign faces: one every 3 degrees, in
# radians clockwise from the camera's direction of travel.
_CANDIDATES = np.radians(np.arange(0, 360, 3))
# The prior on which way a sign faces peaks at these angles, in radians clockwise from the camera's
# direction of travel, since signs face along the road or along a side street.
_PRIOR_PEAKS = np.radians([0, 90, 180, 270])
# The prior probabilities that a sign's face points in the camera's direction of travel, to the
# right, back towards the camera, and to the left. The remainder is spread over all directions.
_PRIOR_PEAK_SHARES = np.array([0.4, 0.06, 0.4, 0.06])
# The prior on which way a sign faces has peaks along and across the road. This is each peak's
# standard deviation, in radians.
_PRIOR_PEAK_WIDTH = math.radians(10)
# The relative standard deviation of a sign's true width over height around the catalogue's value.
# It is used when the direction in which the sign faces is estimated from foreshortening.
_KNOWN_ASPECT_ERROR = 0.08
# The relative standard deviation of a sign's true width over height around 1, if the catalogue
# gives no value. It is used when the direction of its face is estimated from foreshortening.
_UNKNOWN_ASPECT_ERROR = 0.7
# The usual width over height of a sign that is a disc, a diamond or an upright rectangle, and of a
# zone's panel, which is square in some countries and upright in others.
_COMPACT_ASPECT = 0.9
# The relative standard deviation of such a sign's true width over height around that value.
_COMPACT_ASPECT_ERROR = 0.15
# The catalogue's width over height holds in the countries that use just these sign systems.
_CATALOGUE_SYSTEMS = ("vienna",)
# When a sign's direction is estimated from foreshortening, the standard deviation of a bounding
# box's log aspect ratio is this factor times the relative error of the box's size.
_ASPECT_ERROR_FACTOR = 1.5
# The cosine of the most oblique viewing angle (81 degrees) at which a sign is still recognized. A
# sign cannot face in a direction that would make its best view more oblique.
_MIN_VIEW_COSINE = 0.15
# When estimating which way a sign faces, its views together weigh as much as at most this many
# independent ones, because the errors of its bounding boxes are correlated.
_MAX_EFFECTIVE_VIEWS = 8
# The confidence in the direction that a sign faces is the posterior probability within this angle,
# in radians, on either side of the estimate.
_DIRECTION_TOLERANCE = math.radians(25)
# The direction in which a sign faces is reported only if more than this share of the posterior
# probability lies near the estimate. Otherwise it is left unknown.
_MIN_DIRECTION_PROBABILITY = 0.7
# A sign's boxes alone favour its estimated direction if most of their likelihood lies within this
# angle of it, in radians.
_SUPPORT_ANGLE = math.radians(30)


class Aspect(NamedTuple):
    """The expected width over height of a sign's face, and its relative standard deviation."""

    ratio: float
    error: float

    @classmethod
    def of(cls, meaning: Meaning | None, country: str | None) -> "Aspect":
        """Return what is known of the shape of the sign with this meaning in a country.

        The catalogue gives the shapes of the Vienna Convention. Elsewhere, its discs and triangles
        may be diamonds or upright rectangles.
        """
        if meaning is None:
            return cls(1, _UNKNOWN_ASPECT_ERROR)
        if meaning.aspect and (country is None or systems_of(country) == _CATALOGUE_SYSTEMS):
            return cls(meaning.aspect, _KNOWN_ASPECT_ERROR)
        error = abs(math.log((meaning.aspect or math.inf) / _COMPACT_ASPECT))
        if meaning.is_zone or error < 2 * _COMPACT_ASPECT_ERROR:
            return cls(_COMPACT_ASPECT, _COMPACT_ASPECT_ERROR)
        return cls(1, _UNKNOWN_ASPECT_ERROR)


def facing_of(track: Track, camera: Camera, aspect: Aspect) -> tuple[float | None, bool]:
    """Estimate the direction in which a sign faces.

    Args:
        track: The sign's observations with their camera poses.
        camera: The calibrated camera.
        aspect: The width of the sign's face divided by its height, as far as it is known.

    Returns:
        The direction in radians from north, or None if it is unsure. Then whether the boxes alone
        favour it, so that it does not rest on the prior.
    """
    azimuths, _, heights, widths = camera.angular_boxes(track.boxes)
    headings = track.poses.headings
    directions = np.angle((track.view_weights * heights**2) @ np.exp(1j * headings)) + _CANDIDATES
    cosines = -np.cos(directions[:, None] - headings - azimuths)  # A row per direction.
    residuals = np.log(widths / heights / aspect.ratio / cosines.clip(_MIN_VIEW_COSINE))
    view_weights = track.view_weights * min(_MAX_EFFECTIVE_VIEWS / track.view_weights.sum(), 1)
    weights = view_weights / (_ASPECT_ERROR_FACTOR * track.size_errors) ** 2
    # A residual common to all views is an error of the assumed aspect ratio, so it is marginalized.
    aspect_precision = aspect.error**-2
    costs = residuals**2 @ weights - (residuals @ weights) ** 2 / (weights.sum() + aspect_precision)
    shows_face = cosines[:, track.best] > _MIN_VIEW_COSINE
    likelihood = np.exp((costs.min() - costs) / 2) * shows_face
    posterior = _prior() * likelihood
    is_near = np.cos(_CANDIDATES[:, None] - _CANDIDATES) > math.cos(_DIRECTION_TOLERANCE)
    peak = posterior * is_near[(is_near @ posterior).argmax()]
    if peak.sum() <= _MIN_DIRECTION_PROBABILITY * posterior.sum():
        return None, False
    facing = float(np.angle(peak @ np.exp(1j * directions)))
    support = likelihood[np.cos(directions - facing) > math.cos(_SUPPORT_ANGLE)].sum()
    return facing, bool(2 * support > likelihood.sum())


def _prior() -> Doubles:
    """Return each candidate direction's prior probability: von Mises peaks on a uniform floor."""
    peaks = np.exp((np.cos(_CANDIDATES[:, None] - _PRIOR_PEAKS) - 1) / _PRIOR_PEAK_WIDTH**2)
    peaked = peaks / peaks.sum(axis=0) @ _PRIOR_PEAK_SHARES
    return np.asarray(peaked + (1 - _PRIOR_PEAK_SHARES.sum()) / len(_CANDIDATES))
