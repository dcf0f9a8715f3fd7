"""Visual odometry: estimate the camera's rotation between frames from keypoint matches.

Once the rotation is removed, every static keypoint flows straight away from the point towards
which the camera travels, whatever its depth. That is the epipolar constraint. A vehicle travels
nearly straight ahead, so each pair of frames needs only a small robust fit: three angles of
rotation, and two of slip, which is the travel's deviation from straight ahead.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from signsight.surveying.geometry.earth import Doubles
from signsight.surveying.geometry.motion import MAX_MATCHES, MIN_MATCHES, Motion
from signsight.surveying.tracking.camera import Camera

# The standard deviation that visual odometry assumes for a matched keypoint's position, in picture
# widths. That is a third of a pixel in the small image on which optical flow runs.
_MATCH_ERROR = 0.0007
# Visual odometry's robust fit runs one iteration for each of these scales of the Cauchy loss, in
# standard deviations of a keypoint match. The scale shrinks as the fit converges on its inliers.
_CAUCHY_SCALES = (16, 8, 4, 2, 1.5, 1.5)
# The standard deviation, in radians, of visual odometry's prior that the vehicle travels straight
# ahead. It allows for the sway of the vehicle's body.
_SLIP_ERROR = math.radians(1)
# Visual odometry's prior on the sideways direction of travel widens by this many radians for each
# radian of turn between two frames. A camera ahead of the rear axle swings sideways in a bend.
_SLIP_PER_TURN = 2
# The standard deviation, in radians, of visual odometry's zero-mean prior on the camera's tilt,
# turn and roll between two frames. It is wide, so that the keypoints decide.
_ROTATION_PRIOR_ERROR = math.radians(10)
# Visual odometry counts a keypoint as an inlier if its epipolar residual is below this many
# standard deviations.
_MAX_INLIER_RESIDUAL = 2.5
# Visual odometry reports the rotation between two frames as unknown if a smaller share of the
# matched keypoints than this are inliers.
_MIN_INLIER_SHARE = 0.5
# Visual odometry fits this many frames in one vectorized batch, which bounds its memory.
_BATCH_FRAMES = 256


class Odometry(NamedTuple):
    """The camera's motion since the previous frame, with one entry for each frame.

    Attributes:
        turns: The change in yaw, in radians to the right. NaN where the fit failed.
        turn_errors: The standard deviations of the turns. NaN where the fit failed.
        tilts: The change in pitch, in radians upwards. NaN where the fit failed.
        directions: Unit vectors (right, down, ahead) of travel. NaN where the fit failed.
        outlier_shares: A soft share of outliers, from 0 if all keypoints fit to 1 if none does.
    """

    turns: Doubles
    turn_errors: Doubles
    tilts: Doubles
    directions: Doubles
    outlier_shares: Doubles


def estimate_odometry(
    motions: Sequence[Motion | None], camera: Camera, slip_error: float = _SLIP_ERROR
) -> Odometry:
    """Estimate the camera's rotation and direction of travel for each frame.

    Args:
        motions: Each frame's keypoint matches with the previous frame, or None if it has none.
        camera: The lens and its mounting.
        slip_error: The prior standard deviation of the direction of travel, in radians. A large
            value lets the keypoints determine that direction.
    """
    batches = [
        _fit(motions[at : at + _BATCH_FRAMES], camera, slip_error)
        for at in range(0, len(motions), _BATCH_FRAMES)
    ]
    return Odometry(*map(np.concatenate, zip(*batches, strict=True)))


def _fit(motions: Sequence[Motion | None], camera: Camera, slip_error: float) -> Odometry:
    """Fit the motion of a batch of frames by Gauss-Newton iterations with Cauchy weights.

    Each frame's state is (tilt, turn, roll, slip to the right, slip downwards), in radians.
    """
    points, is_match = _padded_matches(motions)
    bearings = camera.bearings(points)  # The axes are frame, keypoint, before/after and xyz.
    noise = _MATCH_ERROR / camera.lens.focal_length
    state = np.zeros((len(motions), 5))
    state[:, 1] = [-each.right / camera.lens.focal_length if each else 0 for each in motions]
    prior_errors = np.tile(
        [*[_ROTATION_PRIOR_ERROR] * 3, slip_error, slip_error], (len(motions), 1)
    )
    for scale in _CAUCHY_SCALES:
        residuals, jacobians, outflows = _epipolar_residuals(bearings, state)
        weights = is_match / (1 + (residuals / (scale * noise)) ** 2) / noise**2
        prior_errors[:, 3] = slip_error + _SLIP_PER_TURN * abs(state[:, 1])
        weighted = (jacobians * weights[..., None]).swapaxes(1, 2)
        covariances = np.linalg.inv(weighted @ jacobians + np.eye(5) / prior_errors[:, None] ** 2)
        gradients = weighted @ residuals[..., None] + (state / prior_errors**2)[..., None]
        state -= (covariances @ gradients)[..., 0]
    inliers = (is_match * (abs(residuals) < _MAX_INLIER_RESIDUAL * noise)).sum(axis=1)
    counts = is_match.sum(axis=1).clip(1)
    is_known = (inliers >= MIN_MATCHES) & (inliers >= _MIN_INLIER_SHARE * counts)
    state[~is_known] = covariances[~is_known] = np.nan
    # If the keypoints converge on the epipole instead of leaving it, the camera moves backwards.
    forwards = np.sign((np.sign(outflows) * is_match).sum(axis=1))
    directions = _travel_directions(state) * forwards[:, None]
    outlier_shares = 1 - (weights * noise**2).sum(axis=1) / counts
    return Odometry(
        state[:, 1], np.sqrt(covariances[:, 1, 1]), state[:, 0], directions, outlier_shares
    )


def _padded_matches(motions: Sequence[Motion | None]) -> tuple[Doubles, Doubles]:
    """Stack the frames' keypoint matches in one zero-padded array, with a mask of the real ones."""
    points = np.zeros((len(motions), MAX_MATCHES, 2, 2))
    is_match = np.zeros(points.shape[:2])
    for row, motion in enumerate(motions):
        if motion:
            matches = motion.matches
            points[row, : len(matches)], is_match[row, : len(matches)] = matches, 1
    return points, is_match


def _epipolar_residuals(bearings: Doubles, state: Doubles) -> tuple[Doubles, Doubles, Doubles]:
    """Return each keypoint's epipolar residual, its Jacobian, and its flow along the line.

    The residual is the keypoint's flow across its epipolar line, once the rotation in `state` is
    removed. The flow along the line is positive away from the direction of travel.
    """
    half_turns = Rotation.from_rotvec(state[:, :3] / 2).as_matrix()
    before, after = bearings[:, :, 0] @ half_turns, bearings[:, :, 1] @ half_turns.swapaxes(1, 2)
    direction, middle = _travel_directions(state)[:, None], (before + after) / 2
    inwards = direction - middle * np.vecdot(middle, direction)[..., None]
    lengths = np.sqrt(np.vecdot(inwards, inwards)).clip(0.01)
    normals = np.cross(before, after)
    jacobians = np.concatenate([inwards, normals[..., :2]], axis=-1) / lengths[..., None]
    return np.vecdot(normals, direction) / lengths, jacobians, np.vecdot(before - after, inwards)


def _travel_directions(state: Doubles) -> Doubles:
    """Convert the two slip angles of each state to a unit vector (right, down, ahead)."""
    directions = np.column_stack([state[:, 3:], np.ones(len(state))])
    return np.asarray(directions / np.linalg.norm(directions, axis=1, keepdims=True))
