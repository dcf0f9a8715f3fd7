"""How well a GPS track agrees with the motion that the pictures show."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import binary_dilation, binary_opening
from scipy.signal import correlate

from signsight.surveying.geometry.earth import Doubles, length_of
from signsight.surveying.gps.route import gap_errors, poses_on
from signsight.surveying.gps.track import GpsTrack
from signsight.surveying.ingest.ego_motion import (
    PLAIN_GROWTH,
    TICK,
    WINDOW,
    Approach,
    EgoMotion,
    Windows,
    over_windows,
)

_Flags = NDArray[np.bool]

_CHANCE = 0.3  # Unrelated series explain this much of each other, as a logarithm of variances.
_FOCAL_LENGTHS = (0.15, 3)  # In widths of the picture, from a panorama to a long lens.
_USUAL_FOCAL_LENGTH = 0.7  # It counts as much as one window of a slight bend.

_LENS_SPREAD, _SIZE_SPREAD = 0.4, 0.35  # As logarithms. All signs share the first.
_WORST_APPROACH = 1.5  # As a logarithm. A sticker on a lorry must not outvote the signs.

_DRIVING, _STANDING = 3, 0.5  # Metres a second.
_BEND = 0.2  # Radians in a window.
_GUESSED = 1  # Metres by which a gap may put the track off. A clash there is the gap's alone.
_DOUBT_MARGIN = 15  # Ticks on either side of a contradiction that are in doubt too.


class _Regression(NamedTuple):
    """A series from the pictures is a series from the track, times an unknown factor."""

    factors: tuple[float, float]
    noise: float  # Of the series from the pictures. Less than this tells nothing.
    ticks_per_sample: float  # Errors last about this long, so they count once.
    has_bias: bool


# A camera that is mounted askew seems always to turn.
_TURNS = _Regression(_FOCAL_LENGTHS, 0.015, WINDOW, has_bias=True)
# The factor is one over the root of the scenery's distance, which changes slowly.
_PACE = _Regression((400**-0.5, 3**-0.5), 0.05, 2 * WINDOW, has_bias=False)


class GpsMotion(NamedTuple):
    """What the track shows in the window that begins at each tick. NaN stands for a gap."""

    turns: Doubles  # Radians.
    speeds: Doubles
    travel: Doubles  # At the tick itself.
    is_bridged: _Flags  # Near a gap between fixes, where the route is a guess.

    @classmethod
    def of(cls, track: GpsTrack, start: float, ticks: int) -> "GpsMotion":
        times = start + np.arange(ticks + WINDOW) * TICK
        plane = track.plane_at(start)
        poses = poses_on(track, plane, times)
        is_bridged = binary_dilation(
            gap_errors(track, plane, times) > _GUESSED, iterations=2 * WINDOW
        )
        speeds = length_of(over_windows(poses.points)) / (WINDOW * TICK)
        turns = np.where(np.isnan(speeds), np.nan, np.nan_to_num(over_windows(poses.headings)))
        travel = np.where(np.isnan(poses.points[:, 0]), np.nan, poses.travel)
        return cls(turns, speeds, travel[:ticks], is_bridged[:ticks])

    def part(self, ticks: slice) -> "GpsMotion":
        turns, speeds, travel, is_bridged = self
        return GpsMotion(turns[ticks], speeds[ticks], travel[ticks], is_bridged[ticks])


def log_likelihoods(motion: EgoMotion, ticks: int, gps: GpsMotion) -> Doubles:
    """How much likelier the pictures are on this track than on an unrelated one.

    There is one value for each shift at which the pictures and the track overlap, in order.
    """
    seen = Windows.of(motion, ticks)
    return (
        _evidence(seen.turns, gps.turns, _TURNS)
        + _evidence(np.sqrt(seen.growths), np.sqrt(gps.speeds), _PACE)
        + _approach_evidence(motion.approaches, ticks, gps.travel)
    )


def contradicted(motion: EgoMotion, gps: GpsMotion, is_tied: bool) -> _Flags:
    """For each frame, whether pictures and track disagree there. Both begin together."""
    seen = Windows.of(motion, len(gps.turns))
    stands, drives = seen.standing > 0.9, (seen.standing < 0.1) & (seen.growths > PLAIN_GROWTH)
    clashes = stands & (gps.speeds > _DRIVING) | drives & (gps.speeds < _STANDING)
    clashes = binary_opening(clashes, iterations=WINDOW // 2)
    if not is_tied:
        turns = _radians(seen.turns, gps)
        misses, bends = abs(turns - gps.turns), np.maximum(abs(turns), abs(gps.turns))
        clashes |= binary_opening(misses > _BEND + bends / 2)
        matches = (bends > _BEND) & (misses < bends / 3) | stands & (gps.speeds < _STANDING)
        clashes |= _until_a_match(clashes & ~gps.is_bridged, matches)
    clashes = binary_dilation(clashes, iterations=_DOUBT_MARGIN)
    windows = (motion.seconds / TICK - WINDOW / 2).round().astype(int).clip(0, len(clashes) - 1)
    return np.asarray(clashes[windows], bool)


def _evidence(seen: Doubles, driven: Doubles, regression: _Regression) -> Doubles:
    """Compare what the best factor leaves unexplained with what a constant would."""
    has_y, has_x = np.isfinite(seen) * 1.0, np.isfinite(driven) * 1.0
    y, x = np.nan_to_num(seen), np.nan_to_num(driven)
    count = correlate(has_x, has_y, method="fft").round()
    mean_x, mean_y, xx, xy, yy = (
        correlate(*pair, method="fft") / count.clip(1)
        for pair in ((x, has_y), (has_x, y), (x**2, has_y), (x, y), (has_x, y**2))
    )
    variance = yy - mean_y**2
    if regression.has_bias:
        xx, xy, yy = xx - mean_x**2, xy - mean_x * mean_y, variance
    factor = (xy / xx.clip(1e-9)).clip(*regression.factors)
    residual = yy - 2 * factor * xy + factor**2 * xx
    gain = np.log((variance + regression.noise**2) / (residual + regression.noise**2))
    samples = count / regression.ticks_per_sample
    evidence: Doubles = samples / 2 * (gain - gain.clip(-_CHANCE, _CHANCE))
    return evidence


def _approach_evidence(approaches: list[Approach], ticks: int, travel: Doubles) -> Doubles:
    """The signs must agree with the track, but for one factor that the lens explains."""
    shifts = len(travel) + ticks - 1
    padded = np.pad(travel, ticks, constant_values=np.nan)
    count, total, squares = np.zeros((3, shifts))
    for approach in approaches:
        first, last = (min(round(each / TICK), ticks - 1) + 1 for each in approach[:2])
        driven = padded[last : last + shifts] - padded[first : first + shifts]
        miss = np.log(approach.metres / driven.clip(0.1)).clip(-_WORST_APPROACH, _WORST_APPROACH)
        count += np.isfinite(miss)
        total += np.nan_to_num(miss)
        squares += np.nan_to_num(miss) ** 2
    shared = total**2 / (count + (_SIZE_SPREAD / _LENS_SPREAD) ** 2)
    # The right track leaves one squared deviation for each sign, and should not lose by that.
    evidence: Doubles = (count - (squares - shared) / _SIZE_SPREAD**2) / 2
    return evidence.clip(max=0)


def _radians(pans: Doubles, gps: GpsMotion) -> Doubles:
    """A camera that looks aside pans with its speed, and the lens scales what remains."""
    is_known = np.isfinite(pans + gps.turns)
    if not is_known.any():
        return pans * np.nan
    is_fast = is_known & (gps.speeds > _DRIVING)
    skew = np.median(pans[is_fast] / gps.speeds[is_fast]) if is_fast.any() else 0
    is_bend = is_known & (abs(gps.turns) > _BEND)
    pans = pans - skew * gps.speeds * (is_bend.sum() < is_known.sum() / 2)
    seen, driven = (each[is_known & ~gps.is_bridged] for each in (pans, gps.turns))
    focal_length = (seen @ driven + _USUAL_FOCAL_LENGTH * _BEND**2) / (driven @ driven + _BEND**2)
    radians: Doubles = pans / np.clip(focal_length, *_FOCAL_LENGTHS)
    return radians


def _until_a_match(clashes: _Flags, matches: _Flags) -> _Flags:
    """On a straight road nothing shows where a fault begins, so it reaches to the next match."""
    stretch = np.cumsum(matches & ~clashes)
    return clashes | np.isin(stretch, stretch[clashes]) & ~matches
