"""Visual odometry: how the camera turned from frame to frame, by the scene's matched corners.

Once the turn is taken out, every corner that stands still flows straight away from the point
towards which the camera travels, however near it is. That is the epipolar constraint. A vehicle
travels nearly straight ahead, which leaves a small fit for each pair of frames.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from signsight.surveying.geometry.earth import Doubles
from signsight.surveying.geometry.motion import FEWEST_MATCHES, MOST_MATCHES, Motion
from signsight.surveying.tracking.camera import Camera

_MATCH_ERROR = 0.0007  # Widths of the picture: a third of a thumbnail's pixel.
_TOLERANCES = (16, 8, 4, 2, 1.5, 1.5)  # In match errors. They narrow, as the fit finds its inliers.
_SLIP = math.radians(1)  # By which the travel strays from straight ahead, as the body sways.
_SLIP_PER_TURN = 2  # A camera ahead of the rear axle also swings sideways in a bend.
_LARGEST_ROTATION = math.radians(10)
_INLIER, _INLIER_SHARE = 2.5, 0.5  # Match errors, and the share of the corners within that many.
_CHUNK = 256  # Frames that are fitted together, which bounds the memory.


class Odometry(NamedTuple):
    """For each frame, since the one before. NaN where the pictures do not tell."""

    turns: Doubles  # Radians to the right.
    turn_errors: Doubles
    tilts: Doubles  # Radians up.
    courses: Doubles  # (frames, 3): the bearing along which the camera travelled.
    misfits: Doubles  # From 0 if all corners fit, to 1 if none does. Never NaN.


def odometry(motions: Sequence[Motion | None], camera: Camera, slip: float = _SLIP) -> Odometry:
    """A wide `slip` lets the pictures say which way the camera travels."""
    chunks = [
        _fit(motions[at : at + _CHUNK], camera, slip) for at in range(0, len(motions), _CHUNK)
    ]
    return Odometry(*map(np.concatenate, zip(*chunks, strict=True)))


def _fit(motions: Sequence[Motion | None], camera: Camera, slip: float) -> Odometry:
    """Gauss-Newton with Cauchy weights, on the tilt, turn and roll, and the slip right and down."""
    points, is_match = _padded(motions)
    bearings = camera.bearings(points)  # (frames, corners, 2, 3)
    noise = _MATCH_ERROR / camera.lens.focal_length
    state = np.zeros((len(motions), 5))
    state[:, 1] = [-each.right / camera.lens.focal_length if each else 0 for each in motions]
    spreads = np.tile([*[_LARGEST_ROTATION] * 3, slip, slip], (len(motions), 1))
    for tolerance in _TOLERANCES:
        misses, slopes, outflows = _epipolar_misses(bearings, state)
        weights = is_match / (1 + (misses / (tolerance * noise)) ** 2) / noise**2
        spreads[:, 3] = slip + _SLIP_PER_TURN * abs(state[:, 1])
        weighted = (slopes * weights[..., None]).swapaxes(1, 2)
        covariances = np.linalg.inv(weighted @ slopes + np.eye(5) / spreads[:, None] ** 2)
        pulls = weighted @ misses[..., None] + (state / spreads**2)[..., None]
        state -= (covariances @ pulls)[..., 0]
    inliers = (is_match * (abs(misses) < _INLIER * noise)).sum(axis=1)
    counts = is_match.sum(axis=1).clip(1)
    is_known = (inliers >= FEWEST_MATCHES) & (inliers >= _INLIER_SHARE * counts)
    state[~is_known] = covariances[~is_known] = np.nan
    # If the corners flow towards that point, the camera travels away from it.
    courses = _courses(state) * np.sign((np.sign(outflows) * is_match).sum(axis=1))[:, None]
    misfits = 1 - (weights * noise**2).sum(axis=1) / counts
    return Odometry(state[:, 1], np.sqrt(covariances[:, 1, 1]), state[:, 0], courses, misfits)


def _padded(motions: Sequence[Motion | None]) -> tuple[Doubles, Doubles]:
    points = np.zeros((len(motions), MOST_MATCHES, 2, 2))
    is_match = np.zeros(points.shape[:2])
    for row, motion in enumerate(motions):
        if motion:
            matches = motion.matches
            points[row, : len(matches)], is_match[row, : len(matches)] = matches, 1
    return points, is_match


def _epipolar_misses(bearings: Doubles, state: Doubles) -> tuple[Doubles, Doubles, Doubles]:
    """Each corner's flow across its epipolar line, the Jacobian of that, and its flow along it."""
    half_turns = Rotation.from_rotvec(state[:, :3] / 2).as_matrix()
    before, after = bearings[:, :, 0] @ half_turns, bearings[:, :, 1] @ half_turns.swapaxes(1, 2)
    course, middle = _courses(state)[:, None], (before + after) / 2
    inwards = course - middle * np.vecdot(middle, course)[..., None]
    lengths = np.sqrt(np.vecdot(inwards, inwards)).clip(0.01)
    normals = np.cross(before, after)
    slopes = np.concatenate([inwards, normals[..., :2]], axis=-1) / lengths[..., None]
    return np.vecdot(normals, course) / lengths, slopes, np.vecdot(before - after, inwards)


def _courses(state: Doubles) -> Doubles:
    courses = np.column_stack([state[:, 3:], np.ones(len(state))])
    return np.asarray(courses / np.linalg.norm(courses, axis=1, keepdims=True))
