"""Where a sign stands, from its views and the camera's poses.

A view tells where the sign is from the camera, in heights of the sign. So for a sign at S that is
h metres tall, a view from C reads (S - C) / h. That is linear in S / h and 1 / h, which one least
squares fit finds. The way in which the sign grows and drifts decides, and its usual height helps
out where the camera hardly moved.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from signsight.survey.earth import Doubles, bearing_of, towards
from signsight.survey.lens import Lens
from signsight.survey.route import Poses
from signsight.survey.sizes import Height
from signsight.survey.tracking import View

_POINT_ERROR = 0.4  # Metres by which one pose is off against the next.
_SAME_SPOT = 1.5  # Metres of travel within which views count as one, or a halt would outvote all.
_OUTLIER = 2.5  # Standard deviations from which a view loses its say, as when half hidden.
_ROUNDS = 3
_ANY_HEIGHT = 20  # A spread so wide that the usual height has no say.
_LARGEST = 4.5  # Spreads above its usual height, as a logarithm: three times a disc's.
_RANGE_ERROR = 0.06  # What views share, and so do not average out: the lens, the outlines' bias.


class Fit(NamedTuple):
    point: Doubles
    covariance: Doubles
    scale: float  # The usual height over the one found: 0 for what never comes nearer.
    scale_error: float
    misfit: float


@dataclass(frozen=True)
class Sights:
    """One sign's views that have a pose, as arrays."""

    views: list[View]
    poses: Poses
    usual: Height
    x: Doubles
    heights: Doubles
    height_errors: Doubles
    shares: Doubles

    @classmethod
    def of(cls, views: list[View], poses: Poses, usual: Height) -> "Sights | None":
        is_known = np.isfinite(poses.points[:, 0] + poses.headings)
        if not (views := [view for view in views if is_known[view.number]]):
            return None
        poses = poses.at([view.number for view in views])
        x, heights, errors = np.array([(v.x, v.height, v.height_error) for v in views]).T
        _, spot, counts = np.unique(
            poses.travel // _SAME_SPOT, return_inverse=True, return_counts=True
        )
        return cls(views, poses, usual, x, heights, errors, 1 / counts[spot])

    @property
    def nearest(self) -> int:
        return int((self.heights / self.height_errors).argmax())

    def facing(self, lens: Lens) -> float:
        """Against the direction in which the camera looked."""
        axes = towards(self.poses.headings + lens.yaw)
        return float(bearing_of(-(self.shares * self.heights) @ axes))


def place(sights: Sights, lens: Lens) -> Fit:
    """The covariance leaves out the error of the GPS, which moves the whole drive."""
    fit = solve(sights, lens, sights.usual.spread)
    offset = fit.point - sights.poses.points[sights.nearest]
    across = offset[::-1] * (1, -1) * sights.poses.heading_errors[sights.nearest]
    shared = np.outer(offset, offset) * _RANGE_ERROR**2 + np.outer(across, across)
    return fit._replace(covariance=fit.covariance + shared)


def drives_along(sights: Sights, lens: Lens) -> bool:
    """Whether it nears so slowly that it would have to be far larger than any such sign."""
    fit = solve(sights, lens, _ANY_HEIGHT)
    return fit.scale + 2 * fit.scale_error < math.exp(-_LARGEST * sights.usual.spread)


def solve(sights: Sights, lens: Lens, spread: float) -> Fit:
    origin = sights.poses.points[sights.nearest]
    rows, readings, errors = _equations(sights, lens, origin)
    shares, prior = np.tile(sights.shares, 2), np.array([0, 0, 1 / spread**2])
    trust, scale = np.ones(len(rows)), 1.0
    for _ in range(_ROUNDS):
        variances = errors**2 + (_POINT_ERROR * scale) ** 2
        weighted = rows.T * (shares * trust / variances)
        covariance = np.linalg.inv(weighted @ rows + np.diag(prior))
        solution = covariance @ (weighted @ readings + prior)
        deviations = (rows @ solution - readings) ** 2 / variances
        trust = 1 / (1 + deviations / _OUTLIER**2)
        scale = max(solution[2], 1 / _ANY_HEIGHT)
    misfit = _OUTLIER**2 * shares @ -np.log(trust) + _capped((solution[2] - 1) / spread)
    offset = solution[:2] / scale
    change = np.column_stack([np.eye(2), -offset]) / scale
    scale_error = math.sqrt(covariance[2, 2])
    return Fit(origin + offset, change @ covariance @ change.T, solution[2], scale_error, misfit)


def _equations(sights: Sights, lens: Lens, origin: Doubles) -> tuple[Doubles, Doubles, Doubles]:
    """Two for each view, along its line of sight and across it. Lengths are at the usual height."""
    angles, distances = lens.sight(sights.x, sights.heights)
    bearings, distances = sights.poses.headings + angles, distances * sights.usual.metres
    directions = towards(np.concatenate([bearings, bearings + math.pi / 2]))
    cameras = np.tile(sights.poses.points - origin, (2, 1))
    rows = np.column_stack([directions, -(directions * cameras).sum(axis=1)])
    errors = np.concatenate([sights.height_errors, sights.poses.heading_errors])
    return rows, np.concatenate([distances, 0 * distances]), errors * np.tile(distances, 2)


def _capped(deviation: float) -> float:
    return _OUTLIER**2 * math.log1p((deviation / _OUTLIER) ** 2)
