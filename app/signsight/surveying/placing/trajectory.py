"""The camera's path, as finely as GPS and pictures together give it.

GPS knows the heading over a hundred metres, and the pictures know how it changes from one frame
to the next. A sign is placed by bearings that differ by a few degrees, so it needs both.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve_banded

from signsight.surveying.geometry.earth import Doubles, towards
from signsight.surveying.gps.route import Poses
from signsight.surveying.ingest.drive import Drive
from signsight.surveying.tracking.odometry import Odometry

_FIX_SPACING, _FIX_ERROR = 20, 1.0  # Metres between fixes with errors of their own, and the error.
_TURN_DRIFT, _TURN_SCALE_ERROR = math.radians(0.1), 0.03  # Of each turn that the pictures give.
_BLUNDER = 3  # Heading errors of the GPS by which the pictures' turn may differ from its own.
_CREEPING_TURN = math.radians(1)  # In one frame, while the GPS seems to stand.
_STRIDE_DRIFT = 0.1  # Metres by which a reckoned path strays in its first metre.
_OVERHANG = 1.5  # Metres by which a camera may stand ahead of the point on which a vehicle turns.
_NEAREST_SCENERY = 10  # Metres. Taking it to be so near never overstates the travel.
_RECKONING_ERROR = math.radians(20)


class Trajectory(NamedTuple):
    poses: Poses
    stretches: NDArray[np.intp]  # Frames of one number are linked by the pictures' own motion.


def trajectory_of(drive: Drive, seen: Odometry) -> Trajectory:
    if not drive.plane:
        return Trajectory(_reckoned(drive, seen), np.arange(len(drive.frames)))
    points, headings, heading_errors, travel = drive.poses
    is_placed = np.isfinite(points[:, 0] + headings)
    if not is_placed.any():
        return Trajectory(drive.poses, np.arange(len(drive.frames)))
    stands = np.array([bool(frame.motion and frame.motion.stands) for frame in drive.frames])
    strides, gps_turns = _changes(travel), np.angle(np.exp(1j * _changes(headings)))
    # A bus that crosses the picture at a halt looks like a turn.
    tolerances = np.where(strides > 0, _BLUNDER * heading_errors, _CREEPING_TURN)
    is_linked = abs(seen.turns - gps_turns) < tolerances
    is_linked &= is_placed & np.roll(is_placed, 1)
    # Frames that are close together share the errors of their fixes.
    is_alone = ~is_linked & ~np.roll(is_linked, -1)
    shares = np.where(is_alone, 1, (strides / _FIX_SPACING).clip(1e-3, 1))
    turn_variances = seen.turn_errors**2 + _TURN_DRIFT**2 + (_TURN_SCALE_ERROR * seen.turns) ** 2
    unwrapped = np.unwrap(np.nan_to_num(headings))
    headings = _fused(unwrapped, heading_errors**2 / shares, seen.turns, turn_variances, is_linked)
    ahead = towards(headings - _changes(headings) / 2)
    strides = np.vecdot(_changes(points), ahead) * ~stands
    stride_variances = _STRIDE_DRIFT**2 * abs(strides).clip(0.01) + (_OVERHANG * seen.turns) ** 2
    axes = [
        _fused(fixes, _FIX_ERROR**2 / shares, steps, stride_variances, is_linked)
        for fixes, steps in zip(points.T, ahead.T * strides, strict=True)
    ]
    poses = Poses(np.column_stack(axes), headings, heading_errors, travel)
    poses.points[~is_placed], poses.headings[~is_placed] = points[~is_placed], np.nan
    return Trajectory(poses, np.cumsum(~is_linked))


def _changes(values: Doubles) -> Doubles:
    return np.diff(values, axis=0, prepend=values[:1])


def _fused(
    values: Doubles,
    variances: Doubles,
    changes: Doubles,
    change_variances: Doubles,
    is_linked: NDArray[np.bool],
) -> Doubles:
    """The series that best fits its measured values, and its measured changes where linked."""
    weights = np.nan_to_num(1 / variances, nan=1)
    links = np.append(np.where(is_linked, 1 / change_variances, 0), 0)
    pulls = links * np.append(np.where(is_linked, changes, 0), 0)
    links[0] = pulls[0] = 0
    bands = np.array([-links[:-1], weights + links[:-1] + links[1:], -links[1:]])
    return np.asarray(solve_banded((1, 1), bands, weights * np.nan_to_num(values) - np.diff(pulls)))


def _reckoned(drive: Drive, seen: Odometry) -> Poses:
    """With no GPS, the scenery's growth still tells what stands and what drives along."""
    growths = np.array([frame.motion.growth if frame.motion else 0 for frame in drive.frames])
    advances = growths * _NEAREST_SCENERY * math.copysign(1, math.cos(drive.yaw))
    headings = np.cumsum(np.nan_to_num(seen.turns))
    points = np.cumsum(towards(headings) * advances[:, None], axis=0)
    if not drive.is_video:  # Photos in a folder need not be neighbours.
        points *= np.nan
    errors = np.full(len(headings), _RECKONING_ERROR)
    return Poses(points, headings, errors, np.cumsum(abs(advances)))
