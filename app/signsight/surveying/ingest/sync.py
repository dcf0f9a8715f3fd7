"""The one check of a clock: which track, offset and rate let the pictures and the GPS agree?

Every answer gets a probability, from how often cameras are so and from how well the motion fits.
The likeliest is used. It counts as confirmed if its rivals, which would put the signs elsewhere,
are unlikely together.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import find_objects, label
from scipy.signal import correlate

from signsight.errors import InputError
from signsight.surveying.geometry.earth import Doubles
from signsight.surveying.gps.clock import HOUR, Basis, Hypothesis, hypotheses, wrong_clock
from signsight.surveying.gps.track import GpsTrack
from signsight.surveying.ingest.ego_motion import TICK, EgoMotion
from signsight.surveying.ingest.motion_match import GpsMotion, log_likelihoods

UNCONFIRMED = "nothing confirms the camera's clock"
MISMATCH = "the video does not match the GPS track"

_SURE = 0.8
_SAME_PLACE = 8  # Metres within which two answers are one.
_TOLERANCES = (0.6, 5)  # The least and most seconds that this may come to.
_KEPT_WITHIN = 0.45  # Seconds. The motion is no more exact than this, so a clock so near stays.
_MOST_ERROR = 10  # Seconds. A larger one says nothing that the mark does not.
_REACH = HOUR  # Searched around each hypothesis. It also bounds the work on a long track.
_TRIAL_REACH = 120  # Seconds. The same for each of the many rates that a timelapse may have.

# How far clocks are off, in seconds, and the share of each kind of clock that is so far off.
_ERRORS = np.array([0.1, 1, 15, 300])
_SHARES = {
    Basis.VOUCHED: np.array([0.9, 0.07, 0.02, 0.01]),
    Basis.GUESS: np.array([0.02, 0.08, 0.6, 0.3]),
}
_USUAL_SHARES = np.array([0.62, 0.17, 0.15, 0.06])
_TIMELAPSE_WEIGHT, _USUAL_SPEEDUP = 0.02, 5  # For each rate from that on. Lower ones are rare.
_UNRELATED_WEIGHT = 0.02  # That the track is of another drive.
_BEGAN_TOGETHER_WEIGHT = 0.002  # That a clock is wholly wrong, and the track began with the video.

# A track that begins and ends with the pictures was most likely recorded with them.
_START_ODDS, _BOTH_ENDS_ODDS = 3.5, 600
_START_SPREAD, _END_SPREAD = 0.5, 0.7  # Seconds.
_UNCOVERED_SECONDS, _UNCOVERED_COST = 1.5, 2.5  # The cost is a logarithm of the odds.


class Recording(NamedTuple):
    """Pictures that follow each other, as their camera dates them."""

    name: str
    start: float
    basis: Basis
    length: float  # Seconds.
    first_length: float  # Of its first file.
    motion: EgoMotion
    given_offset: float = 0  # It is part of `start`.

    def sped_up(self, speedup: float) -> "Recording":
        return self._replace(
            length=self.length * speedup,
            first_length=self.first_length * speedup,
            motion=self.motion.sped_up(speedup),
        )


class Sync(NamedTuple):
    track: GpsTrack
    offset: float = 0  # Seconds to add to the start.
    speedup: float = 1
    error: float = 0  # Of the offset.
    doubt: str | None = None
    meaning: str = ""  # Of the clock, if that explains the offset.
    log_odds: float = -math.inf  # How far the evidence speaks for it.


class _Posterior(NamedTuple):
    """The odds of each offset, for one track and one rate."""

    track: GpsTrack
    speedup: float
    hypotheses: list[Hypothesis]
    offsets: Doubles
    log_odds: Doubles
    speed: float


def synchronize(
    recording: Recording, tracks: Sequence[GpsTrack], speedups: Sequence[float] = (1,)
) -> Sync:
    """Raises if the recording lies outside every track, or fits two alike."""
    groups = [each for track in tracks for each in _posteriors(recording, track, speedups)]
    unrelated = math.log(_UNRELATED_WEIGHT)
    peak = max([unrelated, *(group.log_odds.max() for group in groups)])
    odds = [np.exp(group.log_odds - peak) for group in groups]
    related = sum(each.sum() for each in odds)
    total = related + math.exp(unrelated - peak)
    if related < total / 2:
        return _as_it_stands(recording, tracks, speedups[0])
    best, chances = max(zip(groups, odds, strict=True), key=lambda pair: pair[1].sum())
    sync = _likeliest(best, chances / total)
    if not sync.doubt:
        return sync
    by_track = dict.fromkeys(tracks, 0.0)
    for group, each in zip(groups, odds, strict=True):
        by_track[group.track] += each.sum()
    if by_track[best.track] < _SURE * related:
        raise _two_tracks(recording, sorted(tracks, key=by_track.__getitem__)[-2:])
    if not _hypotheses_on(best.track, recording.sped_up(best.speedup)):
        return _as_it_stands(recording, tracks, speedups[0])
    return sync


def _likeliest(posterior: _Posterior, chances: Doubles) -> Sync:
    is_near = abs(posterior.offsets - posterior.offsets[chances.argmax()]) <= _KEPT_WITHIN
    best = np.average(posterior.offsets[is_near], weights=chances[is_near])  # Finer than a tick.
    kept = (each for each in posterior.hypotheses if abs(each.offset - best) <= _KEPT_WITHIN)
    offset, _, meaning = next(kept, Hypothesis(float(best), 0))
    misses = abs(posterior.offsets - offset)
    tolerance = np.clip(_SAME_PLACE / max(posterior.speed, 1), *_TOLERANCES)
    doubt = None if chances[misses <= tolerance + TICK / 2].sum() >= _SURE else UNCONFIRMED
    # One standard deviation, or half of two where the rivals give the error a long tail.
    share, deviations = (0.95, 2) if doubt else (0.68, 1)
    miss = float(np.quantile(misses, share, weights=chances, method="inverted_cdf"))
    error, log_odds = min(miss / deviations, _MOST_ERROR), float(posterior.log_odds.max())
    return Sync(posterior.track, offset, posterior.speedup, error, doubt, meaning, log_odds)


def _as_it_stands(recording: Recording, tracks: Sequence[GpsTrack], speedup: float) -> Sync:
    """Nothing fits, so the likeliest hypothesis is used, and every sign is marked."""
    recording = recording.sped_up(speedup)
    for track in tracks:
        for offset, _, meaning in _hypotheses_on(track, recording):
            return Sync(track, offset, speedup, _MOST_ERROR, MISMATCH, meaning)
    span = (recording.start, recording.start + recording.length)
    raise wrong_clock(recording.name, tracks[0], *span, recording.given_offset)


def _two_tracks(recording: Recording, tracks: Sequence[GpsTrack]) -> InputError:
    names = " and ".join(sorted({track.name for track in tracks}))
    return InputError(
        f"{recording.name} fits two tracks that are in different places at the same time, in "
        f"{names}. Name only its own with --gps."
    )


def _hypotheses(recording: Recording, track: GpsTrack) -> list[Hypothesis]:
    return hypotheses(recording.start, recording.basis, recording.first_length, track)


def _hypotheses_on(track: GpsTrack, recording: Recording) -> list[Hypothesis]:
    """Those by which the receiver was on while the pictures were taken."""
    starts, ends = track.recordings.T - recording.start
    return [
        each
        for each in _hypotheses(recording, track)
        if ((starts <= each.offset + recording.length) & (each.offset <= ends)).any()
    ]


def _posteriors(
    recording: Recording, track: GpsTrack, speedups: Sequence[float]
) -> list[_Posterior]:
    longest = max(np.diff(track.recordings).max() * 1.5, recording.length * speedups[0])
    speedups = [each for each in speedups if recording.length * each <= longest]
    first, last = _searched(recording.sped_up(max(speedups)), track)
    gps = GpsMotion.of(track, recording.start + first, math.ceil((last - first) / TICK) + 1)
    moving = gps.speeds[gps.speeds > 1]
    speed = float(np.median(moving)) if len(moving) else 0
    groups = []
    for speedup in speedups:
        real, is_trial = recording.sped_up(speedup), speedup != speedups[0]
        ticks, named = math.ceil(real.length / TICK) + 1, _hypotheses(real, track)
        weight = _TIMELAPSE_WEIGHT * min(speedup / _USUAL_SPEEDUP, 1) ** 3 if is_trial else 1
        likely = [*named, _began_together(real, track)]
        whole = slice(0, len(gps.speeds))
        for part in _parts_near(likely, first, ticks, whole) if is_trial else [whole]:
            driven = gps.part(part)
            offsets = first + np.arange(part.start + 1 - ticks, part.stop) * TICK
            log_odds = (
                np.log(_prior(offsets, likely, real.basis) * weight)
                + _coverage_evidence(offsets, real, track, driven)
                + log_likelihoods(real.motion, ticks, driven)
            )
            groups.append(_Posterior(track, speedup, named, offsets, log_odds, speed))
    return groups


def _parts_near(likely: list[Hypothesis], first: float, ticks: int, whole: slice) -> list[slice]:
    """The runs of ticks, counted from the offset `first`, in which a recording may then lie."""
    is_near, reach = np.zeros(whole.stop, bool), round(_TRIAL_REACH / TICK)
    for start in (round((each.offset - first) / TICK) for each in likely):
        is_near[max(start - reach, 0) : max(start + ticks + reach, 0)] = True
    return [part for (part,) in find_objects(label(is_near)[0])]


def _began_together(recording: Recording, track: GpsTrack) -> Hypothesis:
    return Hypothesis(track.start - recording.start, _BEGAN_TOGETHER_WEIGHT)


def _searched(recording: Recording, track: GpsTrack) -> tuple[float, float]:
    """The part of the track near the clock's hypotheses, or else its start, as offsets."""
    offsets = [each.offset for each in _hypotheses(recording, track)]
    start, end = track.start - recording.start - 1, track.end - recording.start + 1
    first, last = (
        max(min(offsets) - _REACH, start),
        min(max(offsets) + recording.length + _REACH, end),
    )
    if first >= last:
        first, last = start, min(start + recording.length + 3 * _REACH, end)
    return first // TICK * TICK, last


def _prior(offsets: Doubles, likely: list[Hypothesis], basis: Basis) -> Doubles:
    shares = _SHARES.get(basis, _USUAL_SHARES) * np.tanh(TICK / _ERRORS / 2)
    prior = np.zeros(len(offsets))
    for hypothesis in likely:
        misses = abs(offsets - round(hypothesis.offset / TICK) * TICK)
        prior += hypothesis.weight * np.exp(-misses[:, None] / _ERRORS) @ shares
    return prior


def _coverage_evidence(
    offsets: Doubles, recording: Recording, track: GpsTrack, gps: GpsMotion
) -> Doubles:
    """People record a track for the whole of a drive."""
    ticks = len(offsets) - len(gps.travel) + 1
    covered = correlate(np.isfinite(gps.travel) * 1.0, np.ones(ticks), method="fft").round()
    missed = ticks - covered
    cost = _UNCOVERED_COST * ((missed * TICK / _UNCOVERED_SECONDS).clip(max=1) + missed / ticks)
    odds, spans = np.ones(len(offsets)), track.recordings - recording.start
    for start, end in spans[(offsets[0] <= spans[:, 0]) & (spans[:, 0] <= offsets[-1])]:
        starts_too = np.exp(-(((offsets - start) / _START_SPREAD) ** 2) / 2)
        ends_too = np.exp(-(((offsets + recording.length - end) / _END_SPREAD) ** 2) / 2)
        odds += starts_too * (_START_ODDS + _BOTH_ENDS_ODDS * ends_too)
    return np.where(covered > 0, np.log(odds) - cost, -np.inf)
