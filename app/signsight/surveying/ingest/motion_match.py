"""Compare the camera's motion in the pictures with the motion along a GPS track.

Three cues are compared: the image's pan with the track's turns, the image's expansion with its
speed, and the growth of signs with its distance. `log_likelihoods` scores every possible time
shift, and `mismatched_frames` finds where the two still disagree once they are aligned.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.fft import irfft, next_fast_len, rfft
from scipy.ndimage import binary_dilation, binary_opening

from signsight.surveying.geometry.earth import Doubles, length_of
from signsight.surveying.gps.route import gap_errors, poses_on
from signsight.surveying.gps.track import GpsTrack
from signsight.surveying.ingest.ego_motion import (
    MIN_MOVING_GROWTH,
    TICK_SECONDS,
    WINDOW_TICKS,
    Approach,
    EgoMotion,
    Windows,
    window_differences,
)

_Flags = NDArray[np.bool]

# Clock synchronization scores how well GPS motion predicts image motion by log(variance / residual
# variance). Unrelated drives reach this score by chance, so only what lies beyond plus or minus
# this counts as evidence.
_CHANCE_LOG_VARIANCE_RATIO = 0.3
# The (least, greatest) focal length, in picture widths, that may be fitted when the image's pan is
# compared with GPS turns. They are those of a 360-degree camera and of a long lens.
_FOCAL_LENGTH_RANGE = (0.15, 3)
# The prior mean of the focal length, in picture widths, that converts the image's pan to an angle
# for comparison with GPS turns. It decides only if the drive has hardly any bends.
_PRIOR_FOCAL_LENGTH = 0.7

# Clock synchronization estimates distances driven from the growth of signs, assuming a typical
# lens. This is the standard deviation of the log focal length, an error that all signs share.
_LOG_FOCAL_LENGTH_STD = 0.4
# Clock synchronization estimates distances driven from the growth of signs, assuming a typical sign
# size. This is the standard deviation of the log of each sign's true size around it.
_LOG_SIGN_SIZE_STD = 0.35
# In clock synchronization, the log ratio of the distance driven by a sign's growth to that by GPS
# is clipped to plus or minus this, so that a sticker on a moving lorry cannot outvote real signs.
_MAX_LOG_DISTANCE_RESIDUAL = 1.5

# When a video is checked against its GPS track, the vehicle counts as driving above this GPS speed,
# in m/s. Still pictures then contradict the track.
_MIN_DRIVING_SPEED = 3
# When a video is checked against its GPS track, the vehicle counts as standing below this GPS
# speed, in m/s. Moving pictures then contradict the track.
_MAX_STANDING_SPEED = 0.5
# When a video is checked against its GPS track, the video shows a halt if optical flow finds the
# camera still for more than this share of a 2-second window.
_MIN_HALT_SHARE = 0.9
# When a video is checked against its GPS track, the video shows driving only if optical flow finds
# the camera still for less than this share of a 2-second window.
_MAX_DRIVING_STILL_SHARE = 0.1
# When a video's turns are checked against its GPS track, a change of heading within 2 seconds
# counts as a bend above this angle. A smaller difference between the two is never a mismatch.
_MIN_BEND_RADIANS = 0.2
# Where interpolation between GPS fixes adds more position error than this, the route counts as a
# guess. A disagreement with the video's motion there casts no doubt on the rest of the track.
_MAX_GAP_ERROR_METRES = 1
# Where a video's motion contradicts its GPS track, the frames within this many 0.2-second samples
# before and after are also flagged, so that their signs are marked for review.
_MISMATCH_MARGIN_TICKS = 15


class _Regression(NamedTuple):
    """A linear model that predicts a motion series of the pictures from one of the GPS track.

    Attributes:
        slope_range: The smallest and largest plausible slope.
        noise: The standard deviation of the pictures' series, below which variation is no evidence.
        ticks_per_sample: How long residuals stay correlated. That many ticks count as one sample.
        has_intercept: Whether the model has a constant term.
    """

    slope_range: tuple[float, float]
    noise: float
    ticks_per_sample: float
    has_intercept: bool


# Clock synchronization regresses the image's pan (picture widths) on the GPS turn (radians), so the
# slope is the focal length. `noise` is the pan's noise floor, and `ticks_per_sample` time steps
# count as one independent sample. The intercept is for a camera mounted askew, which always pans.
_TURN_REGRESSION = _Regression(
    slope_range=_FOCAL_LENGTH_RANGE, noise=0.015, ticks_per_sample=WINDOW_TICKS, has_intercept=True
)
# Clock synchronization regresses the square root of the image's expansion rate on that of the GPS
# speed. The slope is 1 / sqrt(distance of the scenery), for 3 to 400 metres, and `noise` is the
# noise floor. The distance changes slowly, so two time windows count as one independent sample.
_SPEED_REGRESSION = _Regression(
    slope_range=(400**-0.5, 3**-0.5),
    noise=0.05,
    ticks_per_sample=2 * WINDOW_TICKS,
    has_intercept=False,
)


class GpsMotion(NamedTuple):
    """A GPS track's motion in sliding time windows, one beginning at each tick. NaN is a gap.

    Attributes:
        turns: The change of heading over the window, in radians.
        speeds: The mean speed in the window, in metres a second.
        travel: The metres along the route at the window's start.
        is_interpolated: Whether the window is near a gap between fixes, where the route is a guess.
    """

    turns: Doubles
    speeds: Doubles
    travel: Doubles
    is_interpolated: _Flags

    @classmethod
    def of(cls, track: GpsTrack, start: float, ticks: int) -> "GpsMotion":
        """Sample a GPS track's motion at `ticks` even time steps from the Unix time `start`."""
        times = start + np.arange(ticks + WINDOW_TICKS) * TICK_SECONDS
        plane = track.plane_at(start)
        poses = poses_on(track, plane, times)
        is_interpolated = binary_dilation(
            gap_errors(track, plane, times) > _MAX_GAP_ERROR_METRES, iterations=2 * WINDOW_TICKS
        )
        speeds = length_of(window_differences(poses.points)) / (WINDOW_TICKS * TICK_SECONDS)
        turns = np.where(
            np.isnan(speeds), np.nan, np.nan_to_num(window_differences(poses.headings))
        )
        travel = np.where(np.isnan(poses.points[:, 0]), np.nan, poses.travel)
        return cls(turns, speeds, travel[:ticks], is_interpolated[:ticks])

    def part(self, ticks: slice) -> "GpsMotion":
        """Return the GPS motion for a slice of its time steps."""
        turns, speeds, travel, is_interpolated = self
        return GpsMotion(turns[ticks], speeds[ticks], travel[ticks], is_interpolated[ticks])


def log_likelihoods(motion: EgoMotion, ticks: int, gps: GpsMotion) -> Doubles:
    """Score every time shift between the pictures' motion, `ticks` long, and the GPS motion.

    Returns:
        For each shift at which the two overlap, in increasing order, the log-likelihood ratio of
        the pictures being taken on this track against an unrelated one.
    """
    seen = Windows.of(motion, ticks)
    return (
        _regression_evidence(seen.turns, gps.turns, _TURN_REGRESSION)
        + _regression_evidence(np.sqrt(seen.growths), np.sqrt(gps.speeds), _SPEED_REGRESSION)
        + _approach_evidence(motion.approaches, ticks, gps.travel)
    )


def mismatched_frames(motion: EgoMotion, gps: GpsMotion, is_tied: bool) -> _Flags:
    """Flag each frame at which the pictures' motion contradicts the time-aligned GPS motion.

    A contradiction is a halt that only one of them shows, or a turn on which they differ. Turns are
    not compared if `is_tied`, which means that the GPS comes from the same file as the pictures.
    """
    seen = Windows.of(motion, len(gps.turns))
    stands = seen.standing > _MIN_HALT_SHARE
    drives = (seen.standing < _MAX_DRIVING_STILL_SHARE) & (seen.growths > MIN_MOVING_GROWTH)
    gps_stands, gps_drives = gps.speeds < _MAX_STANDING_SPEED, gps.speeds > _MIN_DRIVING_SPEED
    mismatches = (stands & gps_drives) | (drives & gps_stands)
    # A disagreement about a halt is ignored if it is briefer than one sliding window (2 seconds).
    mismatches = binary_opening(mismatches, iterations=WINDOW_TICKS // 2)
    if not is_tied:
        turns = _pans_to_radians(seen.turns, gps)
        residuals, bends = abs(turns - gps.turns), np.maximum(abs(turns), abs(gps.turns))
        # The image's turn and the GPS turn disagree if they differ by a fixed angle plus half of
        # the larger. In a bend, they confirm the track if they differ by under a third of it.
        mismatches |= binary_opening(residuals > _MIN_BEND_RADIANS + bends / 2)
        matches = ((bends > _MIN_BEND_RADIANS) & (residuals < bends / 3)) | (stands & gps_stands)
        mismatches |= _extend_to_matches(mismatches & ~gps.is_interpolated, matches)
    mismatches = binary_dilation(mismatches, iterations=_MISMATCH_MARGIN_TICKS)
    # Each frame takes the flag of the window that is centred on it.
    windows = (motion.seconds / TICK_SECONDS - WINDOW_TICKS / 2).round().astype(int)
    return np.asarray(mismatches.take(windows, mode="clip"), bool)


def _regression_evidence(seen: Doubles, driven: Doubles, regression: _Regression) -> Doubles:
    """Return, for every time shift, the log-likelihood ratio that `driven` explains `seen`.

    `seen` is a motion series from the pictures and `driven` one from GPS, with NaN where unknown.
    At each shift, the residual variance of a linear fit is compared with the variance of `seen`.
    """
    has_y, has_x = np.isfinite(seen) * 1.0, np.isfinite(driven) * 1.0
    y, x = np.nan_to_num(seen), np.nan_to_num(driven)
    # Each cross-correlation sums a product over the overlap, for all shifts at once.
    count = correlate(has_x, has_y).round()
    mean_x, mean_y, xx, xy, yy = (
        correlate(*pair) / count.clip(1)
        for pair in ((x, has_y), (has_x, y), (x**2, has_y), (x, y), (has_x, y**2))
    )
    variance = yy - mean_y**2
    if regression.has_intercept:
        xx, xy, yy = xx - mean_x**2, xy - mean_x * mean_y, variance
    slope = (xy / xx.clip(1e-9)).clip(*regression.slope_range)
    residual = yy - 2 * slope * xy + slope**2 * xx
    gain = np.log((variance + regression.noise**2) / (residual + regression.noise**2))
    samples = count / regression.ticks_per_sample
    by_chance = gain.clip(-_CHANCE_LOG_VARIANCE_RATIO, _CHANCE_LOG_VARIANCE_RATIO)
    evidence: Doubles = samples / 2 * (gain - by_chance)
    return evidence


def _approach_evidence(approaches: list[Approach], ticks: int, travel: Doubles) -> Doubles:
    """Return, for every time shift, a log-likelihood penalty from the growth of passed signs.

    Each sign's growth gives a distance travelled, which is compared with `travel`, the metres along
    the GPS route at each tick. One common scale factor is allowed for the unknown focal length.
    """
    shifts = len(travel) + ticks - 1
    padded = np.pad(travel, ticks, constant_values=np.nan)
    count, total, squares = np.zeros((3, shifts))
    for approach in approaches:
        first, last = (min(round(each / TICK_SECONDS), ticks - 1) + 1 for each in approach[:2])
        driven = padded[last : last + shifts] - padded[first : first + shifts]
        log_ratio = np.log(approach.metres / driven.clip(0.1))
        residual = log_ratio.clip(-_MAX_LOG_DISTANCE_RESIDUAL, _MAX_LOG_DISTANCE_RESIDUAL)
        count += np.isfinite(residual)
        total += np.nan_to_num(residual)
        squares += np.nan_to_num(residual) ** 2
    # This part of the squared residuals is explained by one focal length error common to all signs.
    shared = total**2 / (count + (_LOG_SIGN_SIZE_STD / _LOG_FOCAL_LENGTH_STD) ** 2)
    # On the right track, each sign's squared residual is about one variance. Adding `count`
    # cancels that expected cost.
    evidence: Doubles = (count - (squares - shared) / _LOG_SIGN_SIZE_STD**2) / 2
    return evidence.clip(max=0)


def _pans_to_radians(pans: Doubles, gps: GpsMotion) -> Doubles:
    """Convert the image's pan in each window from picture widths to radians of turn.

    A camera that is mounted askew pans in proportion to its speed even on a straight road, so that
    part is removed. The rest is divided by a focal length that is fitted to the GPS turns.
    """
    is_known = np.isfinite(pans + gps.turns)
    if not is_known.any():
        return pans * np.nan
    is_fast = is_known & (gps.speeds > _MIN_DRIVING_SPEED)
    # The skew is measured only if the vehicle mostly drives straight. Otherwise the median pan
    # would be that of a real turn.
    is_straight = is_fast & (abs(gps.turns) <= _MIN_BEND_RADIANS)
    if is_straight.sum() > is_fast.sum() / 2:
        pans = pans - np.median(pans[is_straight] / gps.speeds[is_straight]) * gps.speeds
    seen, driven = (each[is_known & ~gps.is_interpolated] for each in (pans, gps.turns))
    # The focal length is the least-squares slope of pan on GPS turn. Its prior weighs as much as
    # one sample of a slight bend.
    prior_weight = _MIN_BEND_RADIANS**2
    numerator = seen @ driven + _PRIOR_FOCAL_LENGTH * prior_weight
    focal_length = numerator / (driven @ driven + prior_weight)
    radians: Doubles = pans / np.clip(focal_length, *_FOCAL_LENGTH_RANGE)
    return radians


def _extend_to_matches(mismatches: _Flags, matches: _Flags) -> _Flags:
    """Extend each run of mismatches in both directions, up to the nearest confirmed match.

    On a straight road nothing shows where a track starts to be wrong, so all of it is in doubt.
    """
    stretch = np.cumsum(matches & ~mismatches)
    return mismatches | np.isin(stretch, stretch[mismatches]) & ~matches


def correlate(first: Doubles, second: Doubles) -> Doubles:
    """Return the full cross-correlation of two series, by FFT.

    `scipy.signal` has the same function, but importing it takes a third of a second.
    """
    length = len(first) + len(second) - 1
    padded = next_fast_len(length, real=True)
    return np.asarray(irfft(rfft(first, padded) * rfft(second[::-1], padded), padded)[:length])
