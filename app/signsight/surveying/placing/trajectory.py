"""Fuse GPS with visual odometry into the camera's trajectory.

GPS gives the heading well over a hundred metres, and odometry gives its change from frame to frame.
Triangulation uses bearings that differ by a few degrees, so it needs both. Headings, and then
positions, are smoothed by linear least squares. With no GPS, the path is dead-reckoned.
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

# In the fusion of GPS with visual odometry, GPS errors count as independent over this distance. A
# frame's GPS weight is therefore the distance since the previous frame divided by this, up to 1.
_INDEPENDENT_FIX_METRES = 20
# The standard deviation of a GPS position relative to the nearby ones. It weights the positions in
# the least-squares fusion of GPS with visual odometry.
_FIX_ERROR_METRES = 1.0
# A standard deviation, in radians, that is added in quadrature to the fit error of each frame's
# turn from visual odometry. It keeps the fusion with GPS headings from trusting odometry for long.
_TURN_DRIFT = math.radians(0.1)
# The standard deviation of each frame's turn from visual odometry, as a fraction of that turn. It
# is one term of the turn's variance in the least-squares fusion with GPS headings.
_TURN_SCALE_ERROR = 0.03
# A turn from visual odometry is an outlier if it differs from the GPS's turn by this many standard
# deviations of the GPS heading.
_MAX_TURN_DISAGREEMENT = 3
# While GPS shows no travel, a frame's turn from visual odometry is rejected if it differs from the
# GPS's by more than this, in radians. A bus that crosses the picture can look like a turn.
_MAX_STATIONARY_TURN = math.radians(1)
# In the fusion of GPS with visual odometry, the dead-reckoned position strays as a random walk.
# This is its standard deviation, in metres, after one metre of travel.
_POSITION_DRIFT = 0.1
# How far a camera may sit ahead of the vehicle's turning centre, and so slip sideways in bends.
# Times a frame's turn in radians, it is a standard deviation of the dead-reckoned step.
_LEVER_ARM_METRES = 1.5
# The depth assumed for the scenery when travel is estimated from its zoom, with no GPS. Real
# scenery is further away, so the travel is never overstated.
_MIN_SCENERY_METRES = 10
# The standard deviation, in radians, that triangulation assumes for the camera's heading in a drive
# with no GPS, where the heading is only the sum of the turns from visual odometry.
_DEAD_RECKONING_HEADING_ERROR = math.radians(20)


class Trajectory(NamedTuple):
    """The camera's path through a drive.

    Attributes:
        poses: The camera's pose in each frame.
        segments: A label for each frame. Visual odometry links the frames that share a label, so
            their relative poses are much more exact than GPS alone makes them.
    """

    poses: Poses
    segments: NDArray[np.intp]


def trajectory_of(drive: Drive, odometry: Odometry) -> Trajectory:
    """Return a drive's camera poses, refined by visual odometry wherever it agrees with GPS."""
    if not drive.plane:
        return Trajectory(_dead_reckoned(drive, odometry), np.arange(len(drive.frames)))
    points, headings, heading_errors, travel = drive.poses
    is_placed = np.isfinite(points[:, 0] + headings)
    if not is_placed.any():
        return Trajectory(drive.poses, np.arange(len(drive.frames)))
    stands = np.array([bool(frame.motion and frame.motion.stands) for frame in drive.frames])
    distances, gps_turns = _changes(travel), np.angle(np.exp(1j * _changes(headings)))
    # The tolerance is tight at a halt, where a bus that crosses the picture looks like a turn.
    tolerances = np.where(
        distances > 0, _MAX_TURN_DISAGREEMENT * heading_errors, _MAX_STATIONARY_TURN
    )
    is_linked = abs(odometry.turns - gps_turns) < tolerances
    is_linked &= is_placed & np.roll(is_placed, 1)
    # Nearby frames have the same GPS error, so each gets only a part of one fix's weight.
    is_alone = ~is_linked & ~np.roll(is_linked, -1)
    fix_weights = np.where(is_alone, 1, (distances / _INDEPENDENT_FIX_METRES).clip(1e-3, 1))
    turn_variances = (
        odometry.turn_errors**2 + _TURN_DRIFT**2 + (_TURN_SCALE_ERROR * odometry.turns) ** 2
    )
    unwrapped = np.unwrap(np.nan_to_num(headings))
    headings = _fuse(
        unwrapped, heading_errors**2 / fix_weights, odometry.turns, turn_variances, is_linked
    )
    ahead = towards(headings - _changes(headings) / 2)
    distances = np.vecdot(_changes(points), ahead) * ~stands
    distance_variances = (
        _POSITION_DRIFT**2 * abs(distances).clip(0.01) + (_LEVER_ARM_METRES * odometry.turns) ** 2
    )
    axes = [
        _fuse(fixes, _FIX_ERROR_METRES**2 / fix_weights, steps, distance_variances, is_linked)
        for fixes, steps in zip(points.T, ahead.T * distances, strict=True)
    ]
    poses = Poses(np.column_stack(axes), headings, heading_errors, travel)
    poses.points[~is_placed], poses.headings[~is_placed] = points[~is_placed], np.nan
    return Trajectory(poses, np.cumsum(~is_linked))


def _changes(values: Doubles) -> Doubles:
    """Return each value's difference from the previous one, with 0 for the first."""
    return np.diff(values, axis=0, prepend=values[:1])


def _fuse(
    values: Doubles,
    variances: Doubles,
    changes: Doubles,
    change_variances: Doubles,
    is_linked: NDArray[np.bool],
) -> Doubles:
    """Return the series that best fits both absolute measurements and measured changes.

    This is weighted least squares, whose normal equations are tridiagonal.

    Args:
        values: The absolute measurement for each frame, from GPS.
        variances: The variances of those values.
        changes: The measured change since the previous frame.
        change_variances: The variances of those changes.
        is_linked: Which of the changes are valid.
    """
    weights = np.nan_to_num(1 / variances, nan=1)
    links = np.append(np.where(is_linked, 1 / change_variances, 0), 0)
    weighted_changes = links * np.append(np.where(is_linked, changes, 0), 0)
    links[0] = weighted_changes[0] = 0
    bands = np.array([-links[:-1], weights + links[:-1] + links[1:], -links[1:]])
    return np.asarray(
        solve_banded((1, 1), bands, weights * np.nan_to_num(values) - np.diff(weighted_changes))
    )


def _dead_reckoned(drive: Drive, odometry: Odometry) -> Poses:
    """Estimate rough poses with no GPS, from the odometry's turns and the scenery's zoom.

    The distances are lower bounds. They suffice to tell a fixed sign from a sticker on a lorry.
    """
    growths = np.array([frame.motion.growth if frame.motion else 0 for frame in drive.frames])
    advances = growths * _MIN_SCENERY_METRES * math.copysign(1, math.cos(drive.yaw))
    headings = np.cumsum(np.nan_to_num(odometry.turns))
    points = np.cumsum(towards(headings) * advances[:, None], axis=0)
    if not drive.is_video:  # Photos in a folder need not be neighbours.
        points *= np.nan
    errors = np.full(len(headings), _DEAD_RECKONING_HEADING_ERROR)
    return Poses(points, headings, errors, np.cumsum(abs(advances)))
