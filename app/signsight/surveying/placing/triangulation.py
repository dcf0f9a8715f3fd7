"""Where a sign stands, from its observations and the camera's poses.

An observation tells where the sign is from the camera, in heights of the sign. So for a sign at S
that is h metres tall, one from C reads (S - C) / h. That is linear in S / h and 1 / h, which one
least squares fit finds. Bearings are far finer than sizes, so they decide wherever they cross.
The usual height helps out where the camera hardly moved.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from signsight.catalogue import Height
from signsight.surveying.geometry.earth import Doubles
from signsight.surveying.gps.route import Poses
from signsight.surveying.placing.trajectory import Trajectory
from signsight.surveying.tracking.camera import Camera
from signsight.surveying.tracking.observations import Observation

ANY_HEIGHT = 20  # A spread so wide that the usual height has no say.

# Metres by which one pose is off against another: by GPS alone, and if the pictures link them.
_POINT_ERROR, _LINKED_POINT_ERROR = 0.4, 0.15
_LINKED_HEADING_ERROR, _LINKED_TURN_ERROR = math.radians(0.25), 0.08  # The second is of the turn.
_LINKED_DRIFT = math.radians(0.025)  # For each metre.
_SAME_SPOT = 1.5  # Metres of travel within which views count as one, or a halt would outvote all.
_FURTHEST_VIEW = 4  # Times the best view's distance. Further ones add little but their bias.
_OUTLIER = 2.5  # Standard deviations from which a view loses its say, as when half hidden.
_GROSS = 5  # Standard deviations. A view that misses by more is no worse.
_ROUNDS = 4


class Fit(NamedTuple):
    point: Doubles
    covariance: Doubles
    scale: float  # The usual height over the one found: 0 for what never comes nearer.
    scale_error: float
    misfit: float  # Twice the negative log-likelihood.
    scatter: float  # The usual miss of a view, in standard deviations.


@dataclass(frozen=True)
class Track:
    """One sign's observations that have a pose, as arrays.

    Their errors are in the picture's terms, or a wrong lens could win by blurring them.
    """

    observations: list[Observation]
    nearest: int  # The one that shows it best.
    poses: Poses
    usual: Height
    is_linked: bool  # Whether the pictures' own motion links others to the nearest.
    outlines: Doubles
    size_errors: Doubles  # As shares of the size.
    across_errors: Doubles  # In heights of the box.
    shares: Doubles

    @classmethod
    def of(
        cls, observations: list[Observation], path: Trajectory, camera: Camera, usual: Height
    ) -> "Track | None":
        points, headings = path.poses[:2]
        posed = [o for o in observations if math.isfinite(points[o.number, 0] + headings[o.number])]
        if not posed:
            return None
        best = max(posed, key=lambda each: each.height / each.size_error)
        near = [each for each in posed if each.height * _FURTHEST_VIEW >= best.height]
        numbers = [each.number for each in near]
        poses, outlines = path.poses.at(numbers), np.array([each.outline for each in near])
        is_linked = path.stretches[numbers] == path.stretches[best.number]
        is_linked &= is_linked.sum() > 1
        turns = (poses.headings - headings[best.number]) * _LINKED_TURN_ERROR
        drifts = (poses.travel - path.poses.travel[best.number]) * _LINKED_DRIFT
        linked_errors = np.sqrt(_LINKED_HEADING_ERROR**2 + turns**2 + drifts**2)
        heading_errors = np.where(is_linked, linked_errors, poses.heading_errors)
        point_errors = np.where(is_linked, _LINKED_POINT_ERROR, _POINT_ERROR) / usual.metres
        box_errors = np.array([each.size_error for each in near])
        _, _, heights, widths = camera.appearance(outlines)
        heading_errors = heading_errors / _turned_heights(outlines, widths)
        _, spot, counts = np.unique(
            poses.travel // _SAME_SPOT, return_inverse=True, return_counts=True
        )
        return cls(
            observations=near,
            nearest=numbers.index(best.number),
            poses=poses,
            usual=usual,
            is_linked=bool(is_linked.any()),
            outlines=outlines,
            size_errors=np.hypot(box_errors, point_errors * heights),
            across_errors=np.sqrt(box_errors**2 + point_errors**2 + heading_errors**2),
            shares=1 / counts[spot],
        )


def triangulate(track: Track, camera: Camera, spread: float | None = None) -> Fit:
    """Gauss-Newton, on the errors in bearing and in the logarithm of the distance.

    `spread` replaces that of the usual height. The covariance lacks what all views share.
    """
    spread = spread or track.usual.spread
    origin = track.poses.points[track.nearest]
    cameras = _complex(track.poses.points - origin)
    azimuths, _, heights, widths = camera.appearance(track.outlines)
    seen = 1j * np.exp(-1j * (track.poses.headings + azimuths)) * track.usual.metres / heights
    bearing_errors = track.across_errors * _turned_heights(track.outlines, widths)
    variances = np.concatenate([track.size_errors, bearing_errors]) ** 2
    shares, prior = np.concatenate([track.shares] * 2), np.array([0, 0, 1 / spread**2])
    # The unknowns are east, north and the scale. The first two come multiplied by the third.
    slopes = np.column_stack([np.ones(len(seen)), np.full(len(seen), 1j), -cameras])
    expected, weights, prior_weight = seen, np.ones(len(shares)), 1.0
    for _ in range(_ROUNDS):
        # For each view, a row for its distance and one for its bearing.
        rows, readings = _parts(slopes / expected[:, None]), _parts(1 + np.log(seen / expected))
        weighted = rows.T * (shares * weights / variances)
        covariance = np.linalg.inv(weighted @ rows + np.diag(prior * prior_weight))
        solution = covariance @ (weighted @ readings + prior * prior_weight)
        expected, scale = slopes @ solution, max(solution[2], 1 / ANY_HEIGHT)
        deviations = _parts(np.log(seen / expected)) ** 2 / variances
        prior_deviation = (math.log(scale) / spread) ** 2
        weights, prior_weight = _cauchy_weight(deviations), float(_cauchy_weight(prior_deviation))
    offset = solution[:2] / scale
    change = np.column_stack([np.eye(2), -offset]) / scale
    return Fit(
        point=origin + offset,
        covariance=change @ covariance @ change.T,
        scale=solution[2],
        scale_error=math.sqrt(covariance[2, 2]),
        misfit=float(shares @ _cauchy_loss(deviations) + _cauchy_loss(prior_deviation)),
        scatter=math.sqrt(shares @ deviations.clip(max=_GROSS**2) / track.shares.sum()),
    )


def _turned_heights(outlines: Doubles, widths: Doubles) -> Doubles:
    """The angle that each box's height would span if it lay across the picture."""
    left, top, right, bottom = outlines.T
    return np.asarray(widths * (bottom - top) / (right - left))


def _complex(points: Doubles) -> NDArray[np.complex128]:
    """The logarithm of two such numbers' ratio holds both errors at once."""
    return points[:, 0] + 1j * points[:, 1]


def _parts(numbers: NDArray[np.complex128]) -> Doubles:
    return np.concatenate([numbers.real, numbers.imag])


def _cauchy_weight(squared_deviations: Doubles | float) -> Doubles:
    return np.asarray(1 / (1 + squared_deviations / _OUTLIER**2))


def _cauchy_loss(squared_deviations: Doubles | float) -> Doubles:
    return np.asarray(_OUTLIER**2 * np.log1p(squared_deviations / _OUTLIER**2))
