"""Where the camera was and which way it went, from noisy GPS fixes."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicHermiteSpline
from scipy.ndimage import correlate1d

from signsight.surveying.geometry.earth import Doubles, Plane, bearing_of, length_of
from signsight.surveying.gps.track import GpsTrack

_TICK = 0.2  # Seconds between the points of a smoothed route.
_MARGIN = 30  # Seconds of the track that are smoothed before and after those asked for.
_REACH = 1.0  # Seconds by which a track is carried on past its ends.
_LONGEST_GAP = 12  # Seconds. Across a longer one, a straight line is no guess at the road.
_HALT_METRES = 20  # Unless the gap is this short: many loggers pause while they stand.
_UNSEEN_ACCELERATION = 0.4  # Metres a second squared that a curve across a gap may miss.
_USUAL_JITTER = 0.5  # Metres from fix to fix. The larger, slow drift does not harm a heading.
_SMOOTHING = 1.1  # Seconds at that jitter: short enough to follow a turn at a junction.
_STANDING_SPEEDS = (0.5, 2.5)  # Slower than this is GPS drift: on foot, and in a car.
_DRIFT_METRES = 12  # A slow route of no more extent is a camera that stands.
_LEAST_HEADING_ERROR = math.radians(1.5)
_TURN_LAG = 0.4  # Seconds by which a heading may lead or trail the camera in a bend.


class Poses(NamedTuple):
    """The camera at some moments. NaN stands for what is not known."""

    points: Doubles  # (moments, 2), in metres.
    headings: Doubles  # Radians from north.
    heading_errors: Doubles
    travel: Doubles  # Metres along the route. It rests at a halt, while the points drift.

    def at(self, moments: list[int]) -> "Poses":
        return Poses(*(column[moments] for column in self))


def poses_on(track: GpsTrack, plane: Plane, times: Doubles) -> Poses:
    track = track.around(times.min() - _MARGIN, times.max() + _MARGIN)
    fix_times, fixes = _fixes_around(track, plane, times)
    ticks = np.arange(fix_times[0], fix_times[-1] + _TICK / 2, _TICK)
    jitter = _jitter(fix_times, fixes)
    window = _SMOOTHING * max(jitter / _USUAL_JITTER, 1) ** 0.4
    points, velocities = _smoothed(_curve(ticks, fix_times, fixes), window / _TICK)
    # Between sparse fixes, the whole turn may lie anywhere.
    spacing = np.interp(ticks, fix_times, np.gradient(fix_times)) if len(ticks) > 1 else ticks * 0
    headings, errors, travel = _course(velocities, 0.4 * jitter / window**1.5, spacing)
    beyond = (times - times.clip(ticks[0], ticks[-1]))[:, None]
    points = _between(times, ticks, points) + beyond * _between(times, ticks, velocities)
    points[~_is_covered(times, track.times, plane.points(track.places))] = np.nan
    return Poses(points, *(np.interp(times, ticks, each) for each in (headings, errors, travel)))


def gap_errors(track: GpsTrack, plane: Plane, times: Doubles) -> Doubles:
    """The metres by which a place between two distant fixes may be off."""
    after = np.searchsorted(track.times, times).clip(max=len(track.times) - 1)
    before = (after - 1).clip(0)
    product = ((times - track.times[before]) * (track.times[after] - times)).clip(0)
    metres = length_of(plane.points(track.places[after]) - plane.points(track.places[before]))
    errors: Doubles = np.minimum(_UNSEEN_ACCELERATION * product, metres) / 2
    return errors


def _fixes_around(track: GpsTrack, plane: Plane, times: Doubles) -> tuple[Doubles, Doubles]:
    """Those near the times. One is made up where a long gap crosses the margin."""
    first, last = np.clip([times.min() - _MARGIN, times.max() + _MARGIN], track.start, track.end)
    fix_times, points = track.times, plane.points(track.places)
    near = np.unique([first, *fix_times[(first < fix_times) & (fix_times < last)], last])
    return near, _between(near, fix_times, points)


def _between(times: Doubles, known_times: Doubles, points: Doubles) -> Doubles:
    return np.stack([np.interp(times, known_times, axis) for axis in points.T], axis=1)


def _curve(times: Doubles, fix_times: Doubles, fixes: Doubles) -> Doubles:
    """A cubic through the fixes, for the bends and the braking between sparse ones."""
    if len(fixes) < 3:
        return _between(times, fix_times, fixes)
    spans = np.diff(fix_times)[:, None]
    chords = np.diff(fixes, axis=0) / spans
    tangents = np.gradient(fixes, fix_times, axis=0)
    speeds = np.pad(length_of(chords), 1, "edge")
    limits = 2 * np.minimum(speeds[:-1], speeds[1:])  # Faster, it would overshoot a halt.
    tangents *= np.minimum(1, limits / length_of(tangents).clip(1e-9))[:, None]
    points: Doubles = CubicHermiteSpline(fix_times, fixes, tangents)(times)
    return points


def _jitter(times: Doubles, fixes: Doubles) -> float:
    """How far fixes scatter. Third differences are blind to speed, braking and steady bends."""
    if len(times) < 8 or np.median(np.diff(times)) > 2:
        return _USUAL_JITTER
    seconds = np.arange(times[0], times[-1], max(np.median(np.diff(times)), 1))
    differences = np.diff(_between(seconds, times, fixes), 3, axis=0)
    return float(np.median(abs(differences))) / 3 if differences.size else _USUAL_JITTER


def _smoothed(points: Doubles, window: float) -> tuple[Doubles, Doubles]:
    """Points and velocities from a parabola through each tick's neighbours: it cuts no corner."""
    reach = math.ceil(3 * window)
    offsets = np.arange(-reach, reach + 1)
    weights = np.exp(-0.25 * (offsets / window) ** 2)
    kernels = np.linalg.pinv(np.vander(offsets, 3, increasing=True) * weights[:, None]) * weights
    padded = np.pad(points, ((reach, reach), (0, 0)), "reflect", reflect_type="odd")
    values, slopes = (correlate1d(padded, kernel, axis=0)[reach:-reach] for kernel in kernels[:2])
    return values, slopes / _TICK


def _course(
    velocities: Doubles, speed_error: float, spacing: Doubles
) -> tuple[Doubles, Doubles, Doubles]:
    """Headings, their errors and the travel. A camera that stands keeps the heading that it had."""
    speeds = length_of(velocities)
    moving = speeds > np.clip(0.3 * np.percentile(speeds, 95), *_STANDING_SPEEDS)
    travel = np.cumsum(speeds * moving) * _TICK
    extent = length_of(np.ptp(np.cumsum(velocities, axis=0), axis=0)) * _TICK
    only_drifts = extent < _DRIFT_METRES and np.median(speeds) < _STANDING_SPEEDS[1]
    if only_drifts or moving.sum() < 2:
        return speeds * np.nan, speeds * np.nan, speeds * 0
    headings = np.unwrap(bearing_of(velocities[moving]))
    turning = abs(np.gradient(headings)) / _TICK * np.maximum(_TURN_LAG, spacing[moving] / 2)
    errors = _LEAST_HEADING_ERROR + np.hypot(speed_error / speeds[moving], turning)
    return (
        np.interp(travel, travel[moving], headings),
        np.interp(travel, travel[moving], errors),
        travel,
    )


def _is_covered(times: Doubles, fix_times: Doubles, fixes: Doubles) -> NDArray[np.bool]:
    after = np.searchsorted(fix_times, times)
    before, after = (after - 1).clip(0), after.clip(max=len(fix_times) - 1)
    is_brief = fix_times[after] - fix_times[before] <= _LONGEST_GAP
    is_halt = length_of(fixes[after] - fixes[before]) <= _HALT_METRES
    nearest = np.minimum(abs(times - fix_times[before]), abs(times - fix_times[after]))
    covered: NDArray[np.bool] = (nearest <= _REACH) | (before != after) & (is_brief | is_halt)
    return covered
