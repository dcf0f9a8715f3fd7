"""Triangulate a sign's position from its bounding boxes and the camera's poses.

A box gives the sign's offset from the camera in units of the sign's height. For a sign at S that
is h metres tall, a camera at C measures (S - C) / h. That is linear in S / h and 1 / h, so robust
least squares finds both. Bearings are far more exact than box sizes, so they dominate wherever
there is parallax. Without parallax, a prior on h from the catalogue sets the distance.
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

# Pass this to `triangulate` as the relative standard deviation of the prior on a sign's height. It
# is so large that the height is then measured by parallax alone.
NO_HEIGHT_PRIOR = 20

# Triangulation fits the ratio of a sign's catalogue height to its true height, and divides by it to
# get the position. This floor keeps the position finite for an object that never comes nearer.
_MIN_SCALE = 0.05
# In triangulation, the standard deviation in metres of one view's camera position relative to the
# other views, if only GPS relates them.
_GPS_POSITION_ERROR = 0.4
# In triangulation, the standard deviation in metres of one view's camera position relative to the
# other views, if visual odometry connects them.
_LINKED_POSITION_ERROR = 0.15
# In triangulation, the constant part of the standard deviation, in radians, of the camera's heading
# relative to the sign's best view, if visual odometry connects the two frames.
_LINKED_HEADING_ERROR = math.radians(0.25)
# In triangulation, the standard deviation of a heading from visual odometry grows by this fraction
# of the angle that the camera has turned since the sign's best view.
_LINKED_TURN_ERROR = 0.08
# In triangulation, the standard deviation of a heading from visual odometry grows by this many
# radians for each metre driven from the sign's best view.
_LINKED_DRIFT_PER_METRE = math.radians(0.025)
# In triangulation, a sign's views within one stretch of road of this length share the weight of one
# view. Otherwise the many frames of a halt would outweigh all others.
_SAME_VIEWPOINT_METRES = 1.5
# Triangulation drops a sign's views from more than this many times the distance of its best view,
# as judged by the box heights. Boxes so small add mostly bias.
_MAX_DISTANCE_RATIO = 4
# The scale of the robust Cauchy loss in a sign's triangulation, in standard deviations. A view with
# a larger residual, such as that of a half-hidden sign, loses most of its weight.
_CAUCHY_SCALE = 2.5
# A sign is triangulated in this many Gauss-Newton iterations. The problem is nearly linear.
_ITERATIONS = 4


class Triangulation(NamedTuple):
    """A sign's fitted position and size.

    Attributes:
        point: (east, north) in metres, on the drive's plane.
        covariance: Of the point, in square metres. Errors that all views share are not included.
        scale: The usual height divided by the fitted one. It is 0 if the object never nears.
        scale_error: The standard deviation of the scale.
        cost: Twice the negative log-likelihood of the fit.
        rms_residual: The typical residual of a view, in standard deviations.
    """

    point: Doubles
    covariance: Doubles
    scale: float
    scale_error: float
    cost: float
    rms_residual: float


@dataclass(frozen=True)
class Track:
    """The views of one sign that have a camera pose, as parallel arrays for triangulation.

    Errors are relative to the bounding box and not angles, so that calibration cannot lower its
    cost by choosing a lens that inflates them.

    Attributes:
        observations: The views.
        best: The index of the largest and most exact view.
        poses: The camera's pose for each view.
        usual_height: The catalogue's height for the sign's class.
        is_linked: Whether visual odometry links the best view to any other.
        boxes: Rows of (left, top, right, bottom), in picture widths from the picture's centre.
        size_errors: The relative standard deviation of each view's distance.
        lateral_errors: The standard deviation across each line of sight, in box heights.
        view_weights: 1 divided by the number of views from the same viewpoint. Their sum is the
            number of distinct viewpoints.
    """

    observations: list[Observation]
    best: int
    poses: Poses
    usual_height: Height
    is_linked: bool
    boxes: Doubles
    size_errors: Doubles
    lateral_errors: Doubles
    view_weights: Doubles

    @classmethod
    def of(
        cls, observations: list[Observation], trajectory: Trajectory, camera: Camera, usual: Height
    ) -> "Track | None":
        """Pair a sign's observations with their poses, and estimate each view's errors.

        Returns:
            The track, or None if the camera's pose is unknown for every observation.
        """
        points, headings = trajectory.poses[:2]
        posed = [o for o in observations if math.isfinite(points[o.number, 0] + headings[o.number])]
        if not posed:
            return None
        best = max(posed, key=lambda each: each.height / each.size_error)
        near = [each for each in posed if each.height * _MAX_DISTANCE_RATIO >= best.height]
        numbers = [each.number for each in near]
        poses, boxes = trajectory.poses.at(numbers), np.array([each.box for each in near])
        is_linked = trajectory.segments[numbers] == trajectory.segments[best.number]
        is_linked &= is_linked.sum() > 1
        turns = (poses.headings - headings[best.number]) * _LINKED_TURN_ERROR
        drifts = (poses.travel - trajectory.poses.travel[best.number]) * _LINKED_DRIFT_PER_METRE
        linked_errors = np.sqrt(_LINKED_HEADING_ERROR**2 + turns**2 + drifts**2)
        heading_errors = np.where(is_linked, linked_errors, poses.heading_errors)
        point_errors = (
            np.where(is_linked, _LINKED_POSITION_ERROR, _GPS_POSITION_ERROR) / usual.metres
        )
        box_errors = np.array([each.size_error for each in near])
        _, _, heights, widths = camera.angular_boxes(boxes)
        heading_errors = heading_errors / _angular_heights(boxes, widths)
        _, viewpoints, counts = np.unique(
            poses.travel // _SAME_VIEWPOINT_METRES, return_inverse=True, return_counts=True
        )
        return cls(
            observations=near,
            best=numbers.index(best.number),
            poses=poses,
            usual_height=usual,
            is_linked=bool(is_linked.any()),
            boxes=boxes,
            size_errors=np.hypot(box_errors, point_errors * heights),
            lateral_errors=np.sqrt(box_errors**2 + point_errors**2 + heading_errors**2),
            view_weights=1 / counts[viewpoints],
        )


def triangulate(track: Track, camera: Camera, height_error: float | None = None) -> Triangulation:
    """Fit a sign's position and height to its views.

    Gauss-Newton iterations with Cauchy weights minimize the errors in bearing and in log distance.

    Args:
        track: The sign's views.
        camera: The camera model that converts boxes to directions.
        height_error: The relative standard deviation of the prior on the sign's height. By
            default, the catalogue's.
    """
    height_error = height_error or track.usual_height.spread
    origin = track.poses.points[track.best]
    cameras = _as_complex(track.poses.points - origin)
    azimuths, _, heights, widths = camera.angular_boxes(track.boxes)
    # Offsets are complex numbers, east + i north. The logarithm of the ratio of two offsets has
    # the error in log distance as its real part, and the error in bearing as its imaginary part.
    lines_of_sight = 1j * np.exp(-1j * (track.poses.headings + azimuths))
    measured = lines_of_sight * track.usual_height.metres / heights
    bearing_errors = track.lateral_errors * _angular_heights(track.boxes, widths)
    variances = np.concatenate([track.size_errors, bearing_errors]) ** 2
    view_weights = np.concatenate([track.view_weights] * 2)
    prior = np.array([0, 0, 1 / height_error**2])
    # The unknowns are (east * scale, north * scale, scale), in which the model is linear.
    design = np.column_stack([np.ones(len(measured)), np.full(len(measured), 1j), -cameras])
    expected, weights, prior_weight = measured, np.ones(len(view_weights)), 1.0
    for _ in range(_ITERATIONS):
        # Each view gives one equation for its distance and one for its bearing.
        rows = _real_then_imaginary(design / expected[:, None])
        targets = _real_then_imaginary(1 + np.log(measured / expected))
        weighted = rows.T * (view_weights * weights / variances)
        covariance = np.linalg.inv(weighted @ rows + np.diag(prior * prior_weight))
        solution = covariance @ (weighted @ targets + prior * prior_weight)
        expected, scale = design @ solution, max(solution[2], _MIN_SCALE)
        residuals_sq = _real_then_imaginary(np.log(measured / expected)) ** 2 / variances
        prior_residual_sq = (math.log(scale) / height_error) ** 2
        weights = _cauchy_weight(residuals_sq)
        prior_weight = float(_cauchy_weight(prior_residual_sq))
    offset = solution[:2] / scale
    jacobian = np.column_stack([np.eye(2), -offset]) / scale
    return Triangulation(
        point=origin + offset,
        covariance=jacobian @ covariance @ jacobian.T,
        scale=solution[2],
        scale_error=math.sqrt(covariance[2, 2]),
        cost=float(view_weights @ _cauchy_loss(residuals_sq) + _cauchy_loss(prior_residual_sq)),
        rms_residual=math.sqrt(view_weights @ residuals_sq / track.view_weights.sum()),
    )


def _angular_heights(boxes: Doubles, widths: Doubles) -> Doubles:
    """Return each box's height as a horizontal angle, using the radians per pixel of its width."""
    left, top, right, bottom = boxes.T
    return np.asarray(widths * (bottom - top) / (right - left))


def _as_complex(points: Doubles) -> NDArray[np.complex128]:
    """Convert rows of (east, north) to the complex numbers east + i north."""
    return points[:, 0] + 1j * points[:, 1]


def _real_then_imaginary(numbers: NDArray[np.complex128]) -> Doubles:
    return np.concatenate([numbers.real, numbers.imag])


def _cauchy_weight(residuals_sq: Doubles | float) -> Doubles:
    """Return the weight of squared, standardized residuals in a fit with the Cauchy loss."""
    return np.asarray(1 / (1 + residuals_sq / _CAUCHY_SCALE**2))


def _cauchy_loss(residuals_sq: Doubles | float) -> Doubles:
    """Return the Cauchy loss of squared, standardized residuals."""
    return np.asarray(_CAUCHY_SCALE**2 * np.log1p(residuals_sq / _CAUCHY_SCALE**2))
