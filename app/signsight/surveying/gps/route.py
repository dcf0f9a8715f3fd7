"""Estimate the camera's position and heading at any time from noisy GPS fixes.

The fixes are interpolated with a cubic spline and smoothed by local quadratic regression, in a
window that widens with the measured noise. The heading is the direction of the smoothed velocity.
Times in a long gap of the track get no position.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicHermiteSpline
from scipy.ndimage import correlate1d

from signsight.surveying.geometry.earth import Doubles, Plane, bearing_of, length_of
from signsight.surveying.gps.track import GpsTrack

# A GPS track is resampled at this interval before it is smoothed into the camera's route.
_STEP_SECONDS = 0.2
# When a GPS track is smoothed, this much of it before and after the frames' times is included, to
# avoid edge effects.
_CONTEXT_SECONDS = 30
# A frame this close in time to a GPS fix always gets a position, even beyond the track's end or in
# a long gap.
_MAX_EXTRAPOLATION_SECONDS = 1.0
# Frames in a longer gap between two GPS fixes get no position, unless the vehicle stood, since
# interpolation would not follow the road.
_MAX_GAP_SECONDS = 12
# Positions are interpolated across a GPS gap of any duration if the fixes on either side are this
# close, because many loggers pause while the vehicle stands.
_MAX_HALT_GAP_METRES = 20
# The vehicle's acceleration, in m/s², that interpolation between two GPS fixes is assumed to miss.
# The position error is half of this, times the seconds since one fix, times those to the next.
_UNOBSERVED_ACCELERATION = 0.4

# The standard deviation of a typical GPS receiver's noise from one fix to the next, without its
# slow drift. It is assumed if the noise cannot be measured, and a noisier track is smoothed more.
_TYPICAL_JITTER_METRES = 0.5
# A GPS track's noise is measured only if it has this many fixes. Otherwise a typical value is used.
_MIN_FIXES_FOR_JITTER = 8
# A GPS track's noise is measured only if its fixes are at most this far apart. In a sparser track,
# noise cannot be told from manoeuvres, and a typical value is used.
_MAX_INTERVAL_FOR_JITTER_SECONDS = 2
# The median absolute third difference of white noise is about this many standard deviations. That
# median of a GPS track's positions is divided by this to estimate the track's noise.
_THIRD_DIFFERENCE_GAIN = 3
# The standard deviation of the Gaussian window that smooths a GPS track of typical noise. It is
# short enough to follow a turn at a junction.
_SMOOTHING_SECONDS = 1.1
# The window that smooths a noisy GPS track is widened by the ratio of the track's noise to typical
# noise, raised to this power.
_SMOOTHING_EXPONENT = 0.4
# The standard deviation of a smoothed GPS speed, in m/s, is this factor times the fixes' noise in
# metres, over the smoothing window in seconds to the power 1.5. It feeds the heading's error.
_SPEED_ERROR_FACTOR = 0.4

# The camera counts as standing, and keeps its last heading, while its GPS speed is below this share
# of the route's 95th percentile. That adapts the threshold to walking and to driving.
_STANDING_SHARE_OF_TOP_SPEED = 0.3
# The lower limit, in m/s, of the adaptive GPS speed below which the camera counts as standing.
# Slower motion is GPS drift even on foot.
_MIN_STANDING_SPEED = 0.5
# The upper limit, in m/s, of the adaptive GPS speed below which the camera counts as standing.
# Faster motion is real even if the rest of the drive is much faster.
_MAX_STANDING_SPEED = 2.5
# A slow GPS route whose whole extent is smaller than this is taken for the drift of a standing
# receiver, and gives the camera no heading.
_MAX_DRIFT_METRES = 12
# The constant part of the standard deviation of the camera's heading from GPS. It remains even at
# speed on a straight road.
_MIN_HEADING_ERROR_RADIANS = math.radians(1.5)
# In a bend, the heading from GPS may lead or trail the camera's by this long. Times the rate of
# turn, it is one term of the heading's standard deviation.
_TURN_LAG_SECONDS = 0.4


class Poses(NamedTuple):
    """The camera's pose at a series of times, one row for each. NaN means unknown.

    Attributes:
        points: The metres east and north in a local plane, of shape (times, 2).
        headings: The direction of travel in radians clockwise from north.
        heading_errors: The uncertainty of each heading in radians.
        travel: The metres along the route. It is constant at a halt, even while `points` drift.
    """

    points: Doubles
    headings: Doubles
    heading_errors: Doubles
    travel: Doubles

    def at(self, moments: list[int]) -> "Poses":
        """Return the poses at the given row indices."""
        return Poses(*(column[moments] for column in self))


def poses_on(track: GpsTrack, plane: Plane, times: Doubles) -> Poses:
    """Return the smoothed poses on `track` at `times` (seconds since 1970), in `plane`."""
    track = track.around(times.min() - _CONTEXT_SECONDS, times.max() + _CONTEXT_SECONDS)
    fix_times, fixes = _fixes_around(track, plane, times)
    grid = np.arange(fix_times[0], fix_times[-1] + _STEP_SECONDS / 2, _STEP_SECONDS)
    jitter = _jitter(fix_times, fixes)
    window = _SMOOTHING_SECONDS * max(jitter / _TYPICAL_JITTER_METRES, 1) ** _SMOOTHING_EXPONENT
    points, velocities = _smoothed(_spline(grid, fix_times, fixes), window / _STEP_SECONDS)
    spacing = np.interp(grid, fix_times, np.gradient(fix_times)) if len(grid) > 1 else grid * 0
    speed_error = _SPEED_ERROR_FACTOR * jitter / window**1.5
    headings, errors, travel = _course(velocities, speed_error, spacing)
    beyond = (times - times.clip(grid[0], grid[-1]))[:, None]
    points = _interpolate(times, grid, points) + beyond * _interpolate(times, grid, velocities)
    points[~_is_covered(times, track.times, plane.points(track.places))] = np.nan
    return Poses(points, *(np.interp(times, grid, each) for each in (headings, errors, travel)))


def gap_errors(track: GpsTrack, plane: Plane, times: Doubles) -> Doubles:
    """Return the position error in metres that interpolation between fixes adds at each time.

    The error is zero at a fix and largest in the middle of a gap. It never exceeds half the
    distance between the two fixes.
    """
    after = np.searchsorted(track.times, times).clip(max=len(track.times) - 1)
    before = (after - 1).clip(0)
    product = ((times - track.times[before]) * (track.times[after] - times)).clip(0)
    metres = length_of(plane.points(track.places[after]) - plane.points(track.places[before]))
    errors: Doubles = np.minimum(_UNOBSERVED_ACCELERATION * product, metres) / 2
    return errors


def _fixes_around(track: GpsTrack, plane: Plane, times: Doubles) -> tuple[Doubles, Doubles]:
    """Return the times and plane coordinates of the fixes within a margin around `times`.

    The first and last are interpolated at the margin's ends, so a long gap cannot extend the range.
    """
    first = np.clip(times.min() - _CONTEXT_SECONDS, track.start, track.end)
    last = np.clip(times.max() + _CONTEXT_SECONDS, track.start, track.end)
    fix_times, points = track.times, plane.points(track.places)
    near = np.unique([first, *fix_times[(first < fix_times) & (fix_times < last)], last])
    return near, _interpolate(near, fix_times, points)


def _interpolate(times: Doubles, known_times: Doubles, points: Doubles) -> Doubles:
    """Linearly interpolate 2D `points`, which are given at `known_times`, at `times`."""
    return np.stack([np.interp(times, known_times, axis) for axis in points.T], axis=1)


def _spline(times: Doubles, fix_times: Doubles, fixes: Doubles) -> Doubles:
    """Interpolate the fixes at `times` with a cubic spline, which follows bends and braking."""
    if len(fixes) < 3:
        return _interpolate(times, fix_times, fixes)
    spans = np.diff(fix_times)[:, None]
    chords = np.diff(fixes, axis=0) / spans
    tangents = np.gradient(fixes, fix_times, axis=0)
    speeds = np.pad(length_of(chords), 1, "edge")
    # Limit each tangent to twice the slower adjacent speed, or the spline would overshoot a halt.
    limits = 2 * np.minimum(speeds[:-1], speeds[1:])
    tangents *= np.minimum(1, limits / length_of(tangents).clip(1e-9))[:, None]
    points: Doubles = CubicHermiteSpline(fix_times, fixes, tangents)(times)
    return points


def _jitter(times: Doubles, fixes: Doubles) -> float:
    """Estimate the GPS noise from one fix to the next, in metres.

    It is measured on the third differences of the positions, to which constant speed and constant
    acceleration contribute nothing.
    """
    if len(times) < _MIN_FIXES_FOR_JITTER:
        return _TYPICAL_JITTER_METRES
    interval = np.median(np.diff(times))
    seconds = np.arange(times[0], times[-1], max(interval, 1))
    differences = np.diff(_interpolate(seconds, times, fixes), 3, axis=0)
    if interval > _MAX_INTERVAL_FOR_JITTER_SECONDS or not differences.size:
        return _TYPICAL_JITTER_METRES
    return float(np.median(abs(differences))) / _THIRD_DIFFERENCE_GAIN


def _smoothed(points: Doubles, window: float) -> tuple[Doubles, Doubles]:
    """Smooth evenly spaced points by local quadratic fits, and return points and velocities.

    This is a Savitzky-Golay filter with Gaussian weights, whose standard deviation is `window`
    samples. Unlike a moving average, it does not cut corners.
    """
    radius = math.ceil(3 * window)
    offsets = np.arange(-radius, radius + 1)
    weights = np.exp(-0.25 * (offsets / window) ** 2)
    kernels = np.linalg.pinv(np.vander(offsets, 3, increasing=True) * weights[:, None]) * weights
    padded = np.pad(points, ((radius, radius), (0, 0)), "reflect", reflect_type="odd")
    values, slopes = (correlate1d(padded, kernel, axis=0)[radius:-radius] for kernel in kernels[:2])
    return values, slopes / _STEP_SECONDS


def _course(
    velocities: Doubles, speed_error: float, spacing: Doubles
) -> tuple[Doubles, Doubles, Doubles]:
    """Return the heading, its error and the distance travelled at each sample of a route.

    A standing camera keeps its last heading. If it never moves, the headings are NaN.

    Args:
        velocities: The metres a second east and north, of shape (samples, 2).
        speed_error: The noise of those velocities, in metres a second.
        spacing: The seconds between the GPS fixes around each sample.
    """
    speeds = length_of(velocities)
    threshold = _STANDING_SHARE_OF_TOP_SPEED * np.percentile(speeds, 95)
    moving = speeds > np.clip(threshold, _MIN_STANDING_SPEED, _MAX_STANDING_SPEED)
    travel = np.cumsum(speeds * moving) * _STEP_SECONDS
    extent = length_of(np.ptp(np.cumsum(velocities, axis=0), axis=0)) * _STEP_SECONDS
    only_drifts = extent < _MAX_DRIFT_METRES and np.median(speeds) < _MAX_STANDING_SPEED
    if only_drifts or moving.sum() < 2:
        return speeds * np.nan, speeds * np.nan, speeds * 0
    headings = np.unwrap(bearing_of(velocities[moving]))
    # The timing of a turn is less certain between sparse fixes, since it may lie anywhere there.
    lag = np.maximum(_TURN_LAG_SECONDS, spacing[moving] / 2)
    turn_error = abs(np.gradient(headings)) / _STEP_SECONDS * lag
    errors = _MIN_HEADING_ERROR_RADIANS + np.hypot(speed_error / speeds[moving], turn_error)
    return (
        np.interp(travel, travel[moving], headings),
        np.interp(travel, travel[moving], errors),
        travel,
    )


def _is_covered(times: Doubles, fix_times: Doubles, fixes: Doubles) -> NDArray[np.bool]:
    """Flag the times that can be given a position: near a fix, in a brief gap, or at a halt."""
    after = np.searchsorted(fix_times, times)
    before, after = (after - 1).clip(0), after.clip(max=len(fix_times) - 1)
    is_brief = fix_times[after] - fix_times[before] <= _MAX_GAP_SECONDS
    is_halt = length_of(fixes[after] - fixes[before]) <= _MAX_HALT_GAP_METRES
    nearest = np.minimum(abs(times - fix_times[before]), abs(times - fix_times[after]))
    is_bridged = (before != after) & (is_brief | is_halt)
    covered: NDArray[np.bool] = (nearest <= _MAX_EXTRAPOLATION_SECONDS) | is_bridged
    return covered
