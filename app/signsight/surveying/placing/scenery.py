"""Estimate the camera's mounting and lens from the optical flow of the scenery.

The scenery flows away from the point towards which the camera travels, which gives the camera's yaw
and pitch. In a bend, the picture must pan as far as the GPS heading turns, which gives the focal
length.
"""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from signsight.surveying.geometry.earth import Doubles
from signsight.surveying.geometry.lens import REFERENCE_RADIUS, FlatLens, LensGuess
from signsight.surveying.geometry.motion import Motion
from signsight.surveying.ingest.drive import Drive, PosedFrame
from signsight.surveying.tracking.camera import Camera, rotation
from signsight.surveying.tracking.odometry import estimate_odometry

# The camera's yaw and pitch on the vehicle are estimated from the optical flow of at most this many
# frame pairs, which bounds the run time.
_MAX_SAMPLE_FRAMES = 96
# With fewer usable frame pairs than this, the camera's yaw and pitch on the vehicle are not
# estimated from optical flow.
_MIN_SAMPLE_FRAMES = 8
# The standard deviation, in radians, of visual odometry's prior on the direction of travel while
# the camera's mounting is estimated. It is wide so that the optical flow decides the direction.
_FREE_SLIP_ERROR = math.radians(15)
# The camera's yaw and pitch on the vehicle are estimated in this many rounds. Each measures the
# direction of travel by optical flow, and corrects both angles to match.
_MOUNTING_ITERATIONS = 3
# The yaw offsets, in radians, from which the estimate of the camera's mounting may start. Half a
# circle suffices, since visual odometry fits forward and backward travel alike.
_TRIAL_YAWS = np.radians([0, 45, 90, 135])
# To choose a starting yaw for the estimate of the camera's mounting, visual odometry scores each
# candidate on only one in this many sampled frames, which saves time.
_TRIAL_STRIDE = 4
# The camera's yaw and pitch on the vehicle are estimated only if visual odometry finds the
# direction of travel in at least this share of the sampled frames.
_MIN_DIRECTION_SHARE = 1 / 3
# The least standard deviation, in radians, of the camera's mounting yaw as estimated from optical
# flow. It is added in quadrature to the error from the scatter between frames.
_MIN_YAW_ERROR = math.radians(0.3)
# To calibrate the focal length from a bend in the road, the camera's heading is averaged over this
# length of road before the bend, and again after it.
_LEG_METRES = 35
# The focal length is calibrated on at most this many bends in the road, those whose turn GPS
# measures best. That bounds the run time.
_MAX_BENDS = 4
# A bend in the road is used to calibrate the focal length only if visual odometry measures the turn
# in at least this share of its frames.
_MIN_ODOMETRY_SHARE = 0.75
# The least relative standard deviation of a focal length that is estimated by comparing visual and
# GPS turns in the road's bends. It is added in quadrature to the error of the fit.
_MIN_FOCAL_ERROR = 0.03


class Mounting(NamedTuple):
    """A camera whose yaw and pitch were estimated from optical flow, and the yaw's error."""

    camera: Camera
    yaw_error: float

    def with_lens(self, lens: FlatLens) -> Camera:
        """Return the camera with another lens, and with its yaw and pitch rescaled to suit.

        The direction of travel was measured as an image point, whose angle depends on the lens.
        """
        _, yaw, pitch = self.camera
        zoom = self.camera.lens.focal_length / lens.focal_length
        return Camera(lens, yaw + math.remainder(yaw, math.pi / 2) * (zoom - 1), pitch * zoom)


class _Bend(NamedTuple):
    """Three consecutive legs of the road, over which the heading changes.

    Attributes:
        frames: The frames of all three legs.
        coefficients: Weights on the frames' headings whose sum gives the third leg's mean heading
            minus the first leg's.
        turn: That difference according to GPS, in radians.
        error: The standard deviation of the turn, in radians.
    """

    frames: list[PosedFrame]
    coefficients: Doubles
    turn: float
    error: float


def estimate_mounting(drive: Drive, camera: Camera) -> Mounting | None:
    """Estimate the camera's yaw and pitch on the vehicle from its median direction of travel.

    Returns:
        The mounting, or None if visual odometry succeeds in too few frames.
    """
    moving = [each.motion for each in drive.frames if each.motion and not each.motion.stands]
    sample = moving[:: math.ceil(len(moving) / _MAX_SAMPLE_FRAMES) or 1]
    if len(sample) < _MIN_SAMPLE_FRAMES:
        return None
    trials = (camera._replace(yaw=camera.yaw + yaw) for yaw in _TRIAL_YAWS.tolist())
    camera = min(trials, key=lambda each: _outlier_share(sample[::_TRIAL_STRIDE], each))
    for _ in range(_MOUNTING_ITERATIONS):
        directions = _travel_directions(sample, camera)
        if len(directions) < max(_MIN_SAMPLE_FRAMES, _MIN_DIRECTION_SHARE * len(sample)):
            return None
        direction = np.median(directions, axis=0)
        camera = _aimed_along(direction @ rotation(camera.yaw, camera.pitch), camera)
    error = 2 * np.median(abs(directions[:, 0] - direction[0])) / math.sqrt(len(directions))
    return Mounting(camera, math.hypot(error, _MIN_YAW_ERROR))


def lens_from_bends(drive: Drive, camera: Camera) -> LensGuess | None:
    """Estimate the focal length with which visual odometry turns as far as the GPS does.

    Returns:
        The estimate, or None if the drive has no usable bend.
    """
    assert isinstance(camera.lens, FlatLens)
    log_ratios, weights = [], []
    for frames, coefficients, gps_turn, error in _clearest_bends(drive):
        turns = estimate_odometry([frame.motion for frame in frames], camera).turns
        known = np.flatnonzero(np.isfinite(turns))
        if len(known) >= _MIN_ODOMETRY_SHARE * len(turns):
            headings = np.interp(np.arange(len(turns)), known, turns[known]).cumsum()
            visual_turn = coefficients @ headings
            if visual_turn * gps_turn > error**2:
                log_ratios.append(math.log(visual_turn / gps_turn))
                weights.append((min(abs(visual_turn), abs(gps_turn)) / error) ** 2)
    if not weights:
        return None
    ratio = math.exp(np.average(log_ratios, weights=weights))
    lens = FlatLens(camera.lens.as_pinhole(REFERENCE_RADIUS).focal_length * ratio)
    return LensGuess(lens.fov, math.hypot(sum(weights) ** -0.5, _MIN_FOCAL_ERROR))


def _outlier_share(motions: Sequence[Motion], camera: Camera) -> float:
    """Return the mean share of keypoints that do not fit visual odometry with this camera."""
    return float(estimate_odometry(motions, camera, _FREE_SLIP_ERROR).outlier_shares.mean())


def _travel_directions(motions: Sequence[Motion], camera: Camera) -> Doubles:
    """Return the unit vector of travel for each frame in which visual odometry finds it."""
    directions = estimate_odometry(motions, camera, _FREE_SLIP_ERROR).directions
    return directions[np.isfinite(directions[:, 0])]


def _aimed_along(direction: Doubles, camera: Camera) -> Camera:
    """Return the camera with the yaw and pitch that a direction of travel implies.

    Args:
        direction: The vehicle's travel as (right, down, ahead), in camera coordinates.
        camera: The camera whose lens is kept.
    """
    right, down, ahead = direction.tolist()
    # A sideways camera travels along its pitch axis, so its pitch is unobservable and shrinks to 0.
    pitch = math.atan(down * ahead / (ahead**2 + (right / 2) ** 2))
    return camera._replace(yaw=-math.atan2(right, ahead / math.cos(pitch)), pitch=pitch)


def _clearest_bends(drive: Drive) -> list[_Bend]:
    """Return the bends whose GPS turn is largest relative to its error, the clearest first."""
    _, headings, errors, travel = drive.poses
    starts = np.flatnonzero(np.diff(travel // _LEG_METRES) > 0) + 1
    legs = [slice(*each) for each in itertools.pairwise([0, *starts, len(travel)])]
    distances = np.diff(travel, prepend=travel[0]).clip(1e-6)
    bends = []
    for before, after in zip(legs, legs[2:], strict=False):
        whole = slice(before.start, after.stop)
        coefficients = np.zeros(whole.stop - whole.start)
        coefficients[: before.stop - whole.start] = -distances[before] / distances[before].sum()
        coefficients[after.start - whole.start :] = distances[after] / distances[after].sum()
        turn = float(coefficients @ np.unwrap(headings[whole]))
        error = math.hypot(np.median(errors[before]), np.median(errors[after]))
        if abs(turn) > error and not any(frame.doubt for frame in drive.frames[whole]):
            bends.append(_Bend(drive.frames[whole], coefficients, turn, error))
    return sorted(bends, key=lambda bend: -abs(bend.turn) / bend.error)[:_MAX_BENDS]
