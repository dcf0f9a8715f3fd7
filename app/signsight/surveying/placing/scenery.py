"""What the whole scene's motion says of the camera.

The scenery flows away from the point towards which the camera travels, which shows how it is
mounted. In a bend it pans by as much as the GPS turns, which shows the focal length.
"""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from signsight.surveying.geometry.earth import Doubles
from signsight.surveying.geometry.lens import INNER_RADIUS, FlatLens, LensGuess
from signsight.surveying.geometry.motion import Motion
from signsight.surveying.ingest.drive import Drive, PosedFrame
from signsight.surveying.tracking.camera import Camera, rotation
from signsight.surveying.tracking.odometry import odometry

_SAMPLE, _FEWEST_FRAMES = 96, 8  # Pairs of frames from which the mounting is learned.
_FREE_SLIP, _ROUNDS = math.radians(15), 3
_TRIAL_YAWS = np.radians([0, 45, 90, 135])  # Each also finds the opposite way.
_LEAST_YAW_ERROR, _MOST_YAW_ERROR = math.radians(0.3), math.radians(3)
_LEG_METRES, _MOST_BENDS = 35, 4
_LEAST_KNOWN = 0.75  # The share of a bend's frames whose turn the pictures must give.
_LEAST_PAN_ERROR = 0.03
_CLEAR_PAN = 0.01  # Widths of the picture from one frame to the next.
_TRIAL_STRAIGHTNESSES, _CLEAR_MISFIT = (1, 0.85, 0.65, 0.3), 0.05


class Mounting(NamedTuple):
    camera: Camera
    yaw_error: float

    def with_lens(self, lens: FlatLens) -> Camera:
        """The scenery showed a point of the picture, whose angle depends on the lens."""
        _, yaw, pitch = self.camera
        zoom = self.camera.lens.focal_length / lens.focal_length
        return Camera(lens, yaw + math.remainder(yaw, math.pi / 2) * (zoom - 1), pitch * zoom)


class _Bend(NamedTuple):
    """Three legs of the road. Its turn is from the first's mean heading to the third's."""

    frames: list[PosedFrame]
    shares: Doubles  # Of each frame's heading in that difference.
    turn: float  # By the GPS.
    error: float


def mounting_of(drive: Drive, camera: Camera) -> Mounting | None:
    """None if the pictures have too little in common, or the camera is held by hand."""
    moving = [each.motion for each in drive.frames if each.motion and not each.motion.stands]
    sample = moving[:: math.ceil(len(moving) / _SAMPLE) or 1]
    if len(sample) < _FEWEST_FRAMES:
        return None
    trials = (camera._replace(yaw=camera.yaw + yaw) for yaw in _TRIAL_YAWS.tolist())
    camera = min(trials, key=lambda each: odometry(sample[::4], each, _FREE_SLIP).misfits.mean())
    for _ in range(_ROUNDS):
        courses = _courses(sample, camera)
        if len(courses) < max(_FEWEST_FRAMES, len(sample) / 3):
            return None
        course = np.median(courses, axis=0)
        camera = _aimed_along(course @ rotation(camera.yaw, camera.pitch), camera)
    error = 2 * np.median(abs(courses[:, 0] - course[0])) / math.sqrt(len(courses))
    return (
        Mounting(camera, math.hypot(error, _LEAST_YAW_ERROR)) if error < _MOST_YAW_ERROR else None
    )


def lens_by_bends(drive: Drive, camera: Camera) -> LensGuess | None:
    """The lens with which the pictures turn as far as the GPS does. None on a straight road."""
    assert isinstance(camera.lens, FlatLens)
    log_ratios, weights = [], []
    for frames, shares, driven, error in _bends(drive):
        turns = odometry([frame.motion for frame in frames], camera).turns
        known = np.flatnonzero(np.isfinite(turns))
        if len(known) >= _LEAST_KNOWN * len(turns):
            seen = shares @ np.interp(np.arange(len(turns)), known, turns[known]).cumsum()
            if seen * driven > error**2:
                log_ratios.append(math.log(seen / driven))
                weights.append((min(abs(seen), abs(driven)) / error) ** 2)
    if not weights:
        return None
    ratio = math.exp(np.average(log_ratios, weights=weights))
    lens = FlatLens(camera.lens.straightened(INNER_RADIUS).focal_length * ratio)
    return LensGuess(lens.fov, math.hypot(sum(weights) ** -0.5, _LEAST_PAN_ERROR))


def straightness_by_bends(drive: Drive, camera: Camera) -> float | None:
    """In a bend, the edges of a straight lens's picture race, and a fisheye's do not."""
    assert isinstance(camera.lens, FlatLens)
    motions = [each.motion for each in drive.frames if each.motion]
    panning = [each for each in motions if abs(each.right) > _CLEAR_PAN]
    sample = sorted(panning, key=lambda each: -abs(each.right))[:_SAMPLE]
    if len(sample) < _FEWEST_FRAMES:
        return None
    cameras = [camera._replace(lens=camera.lens.bent(each)) for each in _TRIAL_STRAIGHTNESSES]
    misfits = np.array([odometry(sample, each).misfits.mean() for each in cameras])
    return _TRIAL_STRAIGHTNESSES[misfits.argmin()] if np.ptp(misfits) > _CLEAR_MISFIT else None


def _courses(motions: Sequence[Motion], camera: Camera) -> Doubles:
    courses = odometry(motions, camera, _FREE_SLIP).courses
    return courses[np.isfinite(courses[:, 0])]


def _aimed_along(course: Doubles, camera: Camera) -> Camera:
    """`course` is the way ahead as a bearing of the lens."""
    right, down, ahead = course.tolist()
    # A camera that looks to the side travels along the axis of its pitch, and cannot tell it.
    pitch = math.atan(down * ahead / (ahead**2 + (right / 2) ** 2))
    return camera._replace(yaw=-math.atan2(right, ahead / math.cos(pitch)), pitch=pitch)


def _bends(drive: Drive) -> list[_Bend]:
    """Those whose turn the GPS knows best."""
    _, headings, errors, travel = drive.poses
    starts = np.flatnonzero(np.diff(travel // _LEG_METRES) > 0) + 1
    legs = [slice(*each) for each in itertools.pairwise([0, *starts, len(travel)])]
    strides = np.diff(travel, prepend=travel[0]).clip(1e-6)
    bends = []
    for before, after in zip(legs, legs[2:], strict=False):
        whole = slice(before.start, after.stop)
        shares = np.zeros(whole.stop - whole.start)
        shares[: before.stop - whole.start] = -strides[before] / strides[before].sum()
        shares[after.start - whole.start :] = strides[after] / strides[after].sum()
        turn = float(shares @ np.unwrap(headings[whole]))
        error = math.hypot(np.median(errors[before]), np.median(errors[after]))
        if abs(turn) > error and not any(frame.doubt for frame in drive.frames[whole]):
            bends.append(_Bend(drive.frames[whole], shares, turn, error))
    return sorted(bends, key=lambda bend: -abs(bend.turn) / bend.error)[:_MOST_BENDS]
