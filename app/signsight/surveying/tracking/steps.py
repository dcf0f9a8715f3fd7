"""Estimate the camera's motion between frames, as the control input of the sign tracker.

A video's steps come from optical flow and an assumed speed, so that tracking works even if the GPS
is missing or its clock is off. The steps between photos come from their GPS positions.
"""

import math
from typing import NamedTuple

import numpy as np

from signsight.surveying.geometry.earth import shortest_turn
from signsight.surveying.ingest.drive import Drive, PosedFrame
from signsight.surveying.tracking.camera import Camera
from signsight.surveying.tracking.odometry import Odometry

# The camera's speed, in metres per second, that the sign tracker assumes in a video so as not to
# depend on GPS. Each sign's Kalman filter then learns the real rate of approach.
_ASSUMED_SPEED = 10
# In the sign tracker's process noise, the constant part of the standard deviation, in radians, of
# the camera's turn between two video frames as measured by optical flow.
_MIN_TURN_ERROR = math.radians(0.6)
# Where optical flow measures no turn between two video frames, the sign tracker assumes none, with
# a standard deviation of this many radians for each second between them.
_UNKNOWN_TURN_RATE = math.radians(20)
# In the sign tracker's process noise, the standard deviation of a camera turn that is derived from
# the picture's sideways shift grows by this fraction of the turn. The focal length is uncertain.
_RELATIVE_PAN_ERROR = 0.3
# In the sign tracker's process noise, the standard deviation of a camera turn from visual odometry
# grows by this fraction of the turn, since the lens is only roughly known.
_RELATIVE_ODOMETRY_ERROR = 0.15
# The standard deviation of the time between two consecutive video files, whose starts are stamped
# in whole seconds. The sign tracker allows for the camera having turned unseen in that time.
_FILE_GAP_ERROR_SECONDS = 0.25
# The metres that the sign tracker assumes the camera to move between two photos with no GPS.
_ASSUMED_PHOTO_SPACING = 7
# In the sign tracker's process noise, the standard deviation in metres of the distance between two
# consecutive photos as GPS measures it.
_PHOTO_SPACING_ERROR = 0.7
# Between two photos with unknown headings, the sign tracker assumes that the camera did not turn,
# with this standard deviation in radians.
_UNKNOWN_PHOTO_TURN = math.radians(12)


class Step(NamedTuple):
    """The camera's motion from one frame to the next. The errors are standard deviations."""

    metres: float
    metres_error: float
    turn: float  # Radians to the right.
    turn_error: float
    tilt: float = 0  # Radians up.


STATIONARY = Step(0, 0, 0, 0)  # The step of a camera that did not move. Compare it with `is`.


def steps_of(drive: Drive, camera: Camera, odometry: Odometry | None = None) -> list[Step]:
    """Return the camera's motion since the previous frame, for each frame of a drive."""
    if not drive.is_video:
        return _photo_steps(drive)
    pairs = zip(drive.frames[:1] + drive.frames, drive.frames, strict=False)
    steps = [_video_step(*pair, camera.lens.focal_length) for pair in pairs]
    if not odometry:
        return steps
    return [
        _with_odometry(*each) for each in zip(steps, odometry.turns, odometry.tilts, strict=True)
    ]


def _video_step(before: PosedFrame, frame: PosedFrame, focal_length: float) -> Step:
    """Estimate the step between two video frames from the picture's overall shift."""
    seconds, motion = frame.seconds - before.seconds, frame.motion
    metres = _ASSUMED_SPEED * seconds
    if frame.source != before.source:
        gap = math.hypot(seconds, _FILE_GAP_ERROR_SECONDS)
        return Step(metres, _ASSUMED_SPEED, 0, _UNKNOWN_TURN_RATE * gap)
    if motion is None:
        return Step(metres, 0, 0, _UNKNOWN_TURN_RATE * seconds)
    if motion.stands:
        return STATIONARY
    turn, tilt = math.atan(-motion.right / focal_length), math.atan(motion.down / focal_length)
    return Step(metres, 0, turn, _MIN_TURN_ERROR + _RELATIVE_PAN_ERROR * abs(turn), tilt)


def _with_odometry(step: Step, turn: float, tilt: float) -> Step:
    """Replace a step's rotation with the finer one from visual odometry, if that is known."""
    if step is STATIONARY or math.isnan(turn):
        return step
    error = _MIN_TURN_ERROR + _RELATIVE_ODOMETRY_ERROR * abs(turn)
    return step._replace(turn=turn, turn_error=error, tilt=tilt)


def _photo_steps(drive: Drive) -> list[Step]:
    """Derive the steps between photos from their GPS poses, or assume them if there are none."""
    points, headings, errors, travel = drive.poses
    distances, turns = np.diff(travel, prepend=travel[0]), np.diff(headings, prepend=headings[0])
    is_placed = np.isfinite(points[:, 0] + distances)
    steps = []
    for placed, distance, turn, error in zip(is_placed, distances, turns, errors, strict=True):
        metres = (
            (distance, _PHOTO_SPACING_ERROR)
            if placed
            else (_ASSUMED_PHOTO_SPACING, _ASSUMED_PHOTO_SPACING / 2)
        )
        bend = (shortest_turn(turn), error) if math.isfinite(turn) else (0, _UNKNOWN_PHOTO_TURN)
        steps.append(Step(*metres, *bend))
    return steps
