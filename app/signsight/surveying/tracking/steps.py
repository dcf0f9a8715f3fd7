"""How the camera moved from frame to frame, as far as following a sign needs it."""

import math
from typing import NamedTuple

import numpy as np

from signsight.surveying.geometry.earth import shortest_turn
from signsight.surveying.ingest.drive import Drive, PosedFrame
from signsight.surveying.tracking.camera import Camera
from signsight.surveying.tracking.odometry import Odometry

_USUAL_SPEED = 10  # Metres a second. A video's signs are followed without GPS, which may be off.
_STEADY_ERROR, _UNKNOWN_TURN = math.radians(0.6), math.radians(20)  # The second is per second.
_PAN_ERROR, _ODOMETRY_ERROR = 0.3, 0.15  # Of a turn, since the lens is only roughly known.
_SEAM_ERROR = 0.25  # Seconds. A file's start is known only to the second.
_USUAL_STRIDE, _STRIDE_ERROR = 7, 0.7  # Metres between photos with no place, and with one.
_UNKNOWN_PHOTO_TURN = math.radians(12)


class Step(NamedTuple):
    metres: float
    metres_error: float
    turn: float  # Radians to the right.
    turn_error: float
    tilt: float = 0  # Radians up.


STANDING = Step(0, 0, 0, 0)


def steps_of(drive: Drive, camera: Camera, seen: Odometry | None = None) -> list[Step]:
    """For each frame, since the one before."""
    if not drive.is_video:
        return _photo_steps(drive)
    pairs = zip(drive.frames[:1] + drive.frames, drive.frames, strict=False)
    steps = [_video_step(*pair, camera.lens.focal_length) for pair in pairs]
    if not seen:
        return steps
    return [_refined(*each) for each in zip(steps, seen.turns, seen.tilts, strict=True)]


def _video_step(before: PosedFrame, frame: PosedFrame, focal_length: float) -> Step:
    seconds, motion = frame.seconds - before.seconds, frame.motion
    metres = _USUAL_SPEED * seconds
    if frame.source != before.source:
        return Step(metres, _USUAL_SPEED, 0, _UNKNOWN_TURN * math.hypot(seconds, _SEAM_ERROR))
    if motion is None:
        return Step(metres, 0, 0, _UNKNOWN_TURN * seconds)
    if motion.stands:
        return STANDING
    turn, tilt = math.atan(-motion.right / focal_length), math.atan(motion.down / focal_length)
    return Step(metres, 0, turn, _STEADY_ERROR + _PAN_ERROR * abs(turn), tilt)


def _refined(step: Step, turn: float, tilt: float) -> Step:
    if step is STANDING or math.isnan(turn):
        return step
    error = _STEADY_ERROR + _ODOMETRY_ERROR * abs(turn)
    return step._replace(turn=turn, turn_error=error, tilt=tilt)


def _photo_steps(drive: Drive) -> list[Step]:
    points, headings, errors, travel = drive.poses
    strides, turns = np.diff(travel, prepend=travel[0]), np.diff(headings, prepend=headings[0])
    is_placed = np.isfinite(points[:, 0] + strides)
    steps = []
    for placed, stride, turn, error in zip(is_placed, strides, turns, errors, strict=True):
        metres = (stride, _STRIDE_ERROR) if placed else (_USUAL_STRIDE, _USUAL_STRIDE / 2)
        bend = (shortest_turn(turn), error) if math.isfinite(turn) else (0, _UNKNOWN_PHOTO_TURN)
        steps.append(Step(*metres, *bend))
    return steps
