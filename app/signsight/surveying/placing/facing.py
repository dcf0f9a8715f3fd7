"""Which way a sign faces.

A face looks narrower by the cosine of the angle from which it is seen, and that angle changes as
the sign is passed. Every direction is weighed by how well it explains the widths that were seen,
and by how usual it is.
"""

import math

import numpy as np

from signsight.surveying.geometry.earth import Doubles
from signsight.surveying.placing.triangulation import Track
from signsight.surveying.tracking.camera import Camera

_TURNS = np.radians(np.arange(0, 360, 3))  # From the way that the camera went.
# Most signs face the traffic of this road, and some that of a side street. The rest face anywhere.
_USUAL_TURNS, _USUAL_SHARES = np.radians([0, 90, 180, 270]), np.array([0.4, 0.06, 0.4, 0.06])
_TURN_ERROR = math.radians(10)
_SHAPE_ERROR, _ANY_SHAPE_ERROR = 0.08, 0.7  # Of a face's width, with a known design and without.
_WIDTH_ERROR = 1.5  # Times the error of a box's height.
_EDGE_ON = 0.15  # The cosine below which no sign is recognized.
_VIEWS_THAT_COUNT = 8  # The boxes round one sign err alike, so more views tell no more.
_TOLERANCE, _SURE = math.radians(25), 0.7  # It is told if it is this likely to lie within that.


def facing_of(track: Track, camera: Camera, aspect: float | None) -> float | None:
    """Radians from north. `aspect` is the face's width over its height, if that is known."""
    azimuths, _, heights, widths = camera.appearance(track.outlines)
    headings = track.poses.headings
    directions = np.angle((track.shares * heights**2) @ np.exp(1j * headings)) + _TURNS
    cosines = -np.cos(directions[:, None] - headings - azimuths)  # (directions, views)
    misses = np.log(widths / heights / (aspect or 1) / cosines.clip(_EDGE_ON))
    shares = track.shares * min(_VIEWS_THAT_COUNT / track.shares.sum(), 1)
    weights = shares / (_WIDTH_ERROR * track.size_errors) ** 2
    # What all the views miss alike is put down to the face's own shape, as far as that allows.
    rigidity = (_SHAPE_ERROR if aspect else _ANY_SHAPE_ERROR) ** -2
    costs = misses**2 @ weights - (misses @ weights) ** 2 / (weights.sum() + rigidity)
    odds = _prior() * np.exp((costs.min() - costs) / 2) * (cosines[:, track.nearest] > _EDGE_ON)
    is_near = np.cos(_TURNS[:, None] - _TURNS) > math.cos(_TOLERANCE)
    likeliest = odds * is_near[(is_near @ odds).argmax()]
    if likeliest.sum() <= _SURE * odds.sum():
        return None
    return float(np.angle(likeliest @ np.exp(1j * directions)))


def _prior() -> Doubles:
    bumps = np.exp((np.cos(_TURNS[:, None] - _USUAL_TURNS) - 1) / _TURN_ERROR**2)
    usual = bumps / bumps.sum(axis=0) @ _USUAL_SHARES
    return np.asarray(usual + (1 - _USUAL_SHARES.sum()) / len(_TURNS))
