"""Synchronize a camera's clock with GPS: find the track, time offset and timelapse speed-up.

This is Bayesian inference on a grid of offsets. The prior says how camera clocks are usually wrong,
and the likelihood says how well the motion in the pictures fits the track at each offset. The most
probable answer is used. It is confirmed if the alternatives that would put the signs elsewhere are
improbable together; otherwise the signs are marked for review.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import find_objects, label

from signsight.errors import InputError
from signsight.surveying.geometry.earth import Doubles
from signsight.surveying.gps.clock import HOUR, Basis, Hypothesis, hypotheses, wrong_clock
from signsight.surveying.gps.track import GpsTrack
from signsight.surveying.ingest.ego_motion import TICK_SECONDS, EgoMotion
from signsight.surveying.ingest.motion_match import GpsMotion, correlate, log_likelihoods

UNCONFIRMED = "nothing confirms the camera's clock"
MISMATCH = "the video does not match the GPS track"

# Clock synchronization needs this posterior probability to confirm the camera's offset to GPS time,
# or to choose among GPS tracks. With an unconfirmed offset, the signs are marked for review.
_MIN_CONFIRMED_PROBABILITY = 0.8
# In clock synchronization, an offset's probability counts towards confirming the best offset if the
# vehicle covers at most this distance between the two, so that the signs barely move.
_SAME_PLACE_METRES = 8
# In clock synchronization, offsets within a tolerance of the best one count towards confirming it.
# The tolerance shrinks with the vehicle's speed, and is clipped to this (least, greatest).
_TOLERANCE_RANGE_SECONDS = (0.6, 5)
# If the fitted offset of the camera's clock is within this of a plain explanation, such as UTC or
# local time, that exact offset is used. Matching video motion to GPS gives no finer timing.
_MIN_CORRECTION_SECONDS = 0.45
# The standard deviation of the camera clock's offset to GPS time, which adds to each sign's
# position error, is capped at this. The signs are marked for review by then anyway.
_MAX_CLOCK_ERROR_SECONDS = 10
# Clock synchronization searches the GPS track this far around the camera's time, whether taken as
# UTC or as local time. That bounds the work on a track of several days.
_SEARCH_RADIUS_SECONDS = HOUR
# When a video is tried as a timelapse, clock synchronization searches the GPS track only this far
# around each likely start time, since there are many speed-ups to try.
_TIMELAPSE_SEARCH_RADIUS_SECONDS = 120
# To save time, a timelapse speed-up is not tried if the video's real duration would then be more
# than this many times the longest unbroken stretch of the GPS track.
_MAX_LENGTH_OVER_TRACK = 1.5
# Clock synchronization converts a distance to a time by the GPS track's median speed. Only speeds
# above this many m/s count towards that median, so that halts are left out.
_MIN_MOVING_SPEED = 1

# The prior on a camera clock's error against GPS time is a mixture of four Laplace distributions
# with these scales, in seconds: from a clock that is exact to one that is minutes off.
_CLOCK_ERROR_SCALES = np.array([0.1, 1, 15, 300])
# The mixture weights of the prior on a camera clock's error against GPS time: the shares of clocks
# that are off by about 0.1, 1, 15 and 300 seconds.
_DEFAULT_ERROR_SHARES = np.array([0.62, 0.17, 0.15, 0.06])
# The mixture weights of the prior on the error of a video's start time: the shares that are off by
# about 0.1, 1, 15 and 300 seconds. VOUCHED is a time that the user or the camera's GPS has set, and
# GUESS is one that was only assumed.
_ERROR_SHARES_BY_BASIS = {
    Basis.VOUCHED: np.array([0.9, 0.07, 0.02, 0.01]),
    Basis.GUESS: np.array([0.02, 0.08, 0.6, 0.3]),
}
# When a video is matched to its GPS track, each common timelapse speed-up has this prior weight,
# against 1 for normal speed.
_TIMELAPSE_PRIOR = 0.02
# Timelapses with a speed-up below this factor are rare. When a video is matched to its GPS track,
# their prior weight is multiplied by the cube of the speed-up over this.
_MIN_COMMON_SPEEDUP = 5
# When a video is matched to GPS, this is the prior probability that the track is of another drive.
# If that explanation wins, the video's signs are marked for review.
_UNRELATED_TRACK_PRIOR = 0.02
# In clock synchronization, the prior probability that the camera's clock is entirely wrong, and
# that the video and the GPS track were started at the same moment.
_BEGAN_TOGETHER_PRIOR = 0.002

# In clock synchronization, an offset's odds are multiplied by up to 1 plus this if it makes the
# video start when the GPS log does, since people often start the two together.
_SAME_START_ODDS = 3.5
# In clock synchronization, an offset's odds are multiplied by up to about this if it makes the
# video both start and end when the GPS log does, which hardly happens by chance.
_SAME_START_AND_END_ODDS = 600
# The same start and end count only if the camera's clock is less than this far from the track's
# time. That covers every time zone.
_MAX_CLOCK_ERROR_FOR_LENGTH_SECONDS = 15 * HOUR
# Clock synchronization favours an offset at which the video and the GPS log start together. This is
# the standard deviation of the Gaussian that scores the difference between their starts.
_START_STD_SECONDS = 0.5
# Clock synchronization favours an offset at which the video and the GPS log also end together. This
# is the standard deviation of the Gaussian that scores the difference between their ends.
_END_STD_SECONDS = 0.7
# In clock synchronization, an offset loses this much log-odds if it leaves some frames outside the
# GPS log, and this times their share on top. People usually log the whole drive.
_UNCOVERED_LOG_ODDS_PENALTY = 2.5
# Clock synchronization penalizes an offset that leaves frames outside the GPS log. The penalty's
# fixed part rises linearly from 0, and is whole once this much of the video is outside.
_UNCOVERED_RAMP_SECONDS = 1.5


class Recording(NamedTuple):
    """A continuous run of video frames or photos, dated by the camera's clock.

    Attributes:
        name: The files, worded for messages.
        start: The first frame's time in seconds since 1970, including `given_offset`.
        basis: The source of that time.
        length: The duration in seconds.
        first_length: The duration of the first file in seconds.
        motion: The camera's motion as the pictures show it.
        given_offset: The user's `--time-offset` in seconds.
    """

    name: str
    start: float
    basis: Basis
    length: float
    first_length: float
    motion: EgoMotion
    given_offset: float = 0

    def sped_up(self, speedup: float) -> "Recording":
        """Return the recording in real time, supposing that it is a timelapse of this `speedup`."""
        return self._replace(
            length=self.length * speedup,
            first_length=self.first_length * speedup,
            motion=self.motion.sped_up(speedup),
        )


class Sync(NamedTuple):
    """How a recording aligns with a GPS track.

    Attributes:
        track: The track that the recording belongs to.
        offset: The seconds to add to the recording's start to get the track's time.
        speedup: The real seconds per second of video.
        error: The standard deviation of `offset` in seconds.
        doubt: The reason for reviewing the recording's signs, or None if the clock is confirmed.
        meaning: What the camera's clock shows, such as local time, if that explains the offset.
        log_odds: The peak of the unnormalized log posterior. Higher means a better match.
    """

    track: GpsTrack
    offset: float = 0
    speedup: float = 1
    error: float = 0
    doubt: str | None = None
    meaning: str = ""
    log_odds: float = -math.inf


class _Posterior(NamedTuple):
    """The unnormalized posterior over clock offsets, for one GPS track and one speed-up.

    Attributes:
        track: The GPS track.
        speedup: The real seconds per second of video.
        hypotheses: The usual interpretations of the clock, such as UTC and local time.
        offsets: A grid of the seconds that might be added to the recording's start.
        log_odds: The log prior plus the log-likelihood ratio at each offset.
        speed: The track's median speed while moving, in metres a second.
    """

    track: GpsTrack
    speedup: float
    hypotheses: list[Hypothesis]
    offsets: Doubles
    log_odds: Doubles
    speed: float


def synchronize(
    recording: Recording, tracks: Sequence[GpsTrack], speedups: Sequence[float] = (1,)
) -> Sync:
    """Find the track, clock offset and speed-up at which a recording's motion fits GPS best.

    Args:
        recording: The pictures' motion, and their times by the camera's clock.
        tracks: The candidate GPS tracks, one for each vehicle.
        speedups: The candidate timelapse speed-ups. The first is the default.

    Raises:
        WrongClockError: If the recording lies outside every track.
        InputError: If it fits two tracks about equally well.
    """
    posteriors = [each for track in tracks for each in _posteriors(recording, track, speedups)]
    unrelated = math.log(_UNRELATED_TRACK_PRIOR)
    peak = max([unrelated, *(posterior.log_odds.max() for posterior in posteriors)])
    odds = [np.exp(posterior.log_odds - peak) for posterior in posteriors]
    related = sum(each.sum() for each in odds)
    total = related + math.exp(unrelated - peak)
    if related < total / 2:  # It is more likely that no track belongs to this recording.
        return _mismatched_sync(recording, tracks, speedups[0])
    best, probabilities = max(zip(posteriors, odds, strict=True), key=lambda pair: pair[1].sum())
    sync = _likeliest(best, probabilities / total)
    if not sync.doubt:
        return sync
    by_track = dict.fromkeys(tracks, 0.0)
    for posterior, each in zip(posteriors, odds, strict=True):
        by_track[posterior.track] += each.sum()
    if by_track[best.track] < _MIN_CONFIRMED_PROBABILITY * related:
        raise _ambiguous_tracks_error(recording, sorted(tracks, key=by_track.__getitem__)[-2:])
    # An unconfirmed offset is not used if the recording misses the GPS track under every usual
    # interpretation of the camera's clock, such as UTC or local time.
    if not _overlapping_hypotheses(best.track, recording.sped_up(best.speedup)):
        return _mismatched_sync(recording, tracks, speedups[0])
    return sync


def _likeliest(posterior: _Posterior, probabilities: Doubles) -> Sync:
    """Pick the most probable clock offset, and judge its error and whether it is confirmed.

    `probabilities` has one value for each of the posterior's offsets. If the peak is very near a
    usual interpretation of the clock, such as UTC or local time, that exact offset is used.
    """
    peak = posterior.offsets[probabilities.argmax()]
    is_near = abs(posterior.offsets - peak) <= _MIN_CORRECTION_SECONDS
    # Averaging around the peak gives an offset that is finer than the grid.
    best = np.average(posterior.offsets[is_near], weights=probabilities[is_near])
    kept = (
        each for each in posterior.hypotheses if abs(each.offset - best) <= _MIN_CORRECTION_SECONDS
    )
    offset, _, meaning = next(kept, Hypothesis(float(best), 0))
    distances = abs(posterior.offsets - offset)
    speed = max(posterior.speed, _MIN_MOVING_SPEED)
    tolerance = np.clip(_SAME_PLACE_METRES / speed, *_TOLERANCE_RANGE_SECONDS)
    confidence = probabilities[distances <= tolerance + TICK_SECONDS / 2].sum()
    doubt = None if confidence >= _MIN_CONFIRMED_PROBABILITY else UNCONFIRMED
    # The error is one standard deviation: the 68% quantile of the distance from the offset. An
    # unconfirmed offset has a long tail of alternatives, so half of the 95% quantile is used.
    share, deviations = (0.95, 2) if doubt else (0.68, 1)
    quantile = float(np.quantile(distances, share, weights=probabilities, method="inverted_cdf"))
    error = min(quantile / deviations, _MAX_CLOCK_ERROR_SECONDS)
    log_odds = float(posterior.log_odds.max())
    return Sync(posterior.track, offset, posterior.speedup, error, doubt, meaning, log_odds)


def _mismatched_sync(recording: Recording, tracks: Sequence[GpsTrack], speedup: float) -> Sync:
    """Take the camera's clock as UTC or local time, for a recording whose motion fits no track.

    The result is marked as a mismatch, so that every sign is reviewed.

    Raises:
        WrongClockError: If the recording overlaps no track under any such interpretation.
    """
    recording = recording.sped_up(speedup)
    for track in tracks:
        for offset, _, meaning in _overlapping_hypotheses(track, recording):
            return Sync(track, offset, speedup, _MAX_CLOCK_ERROR_SECONDS, MISMATCH, meaning)
    span = (recording.start, recording.start + recording.length)
    raise wrong_clock(recording.name, tracks[0], *span, recording.given_offset)


def _ambiguous_tracks_error(recording: Recording, tracks: Sequence[GpsTrack]) -> InputError:
    """Build the error for a recording that fits the tracks of two vehicles equally well."""
    names = " and ".join(sorted({track.name for track in tracks}))
    return InputError(
        f"{recording.name} fits two tracks that are in different places at the same time, in "
        f"{names}. Name only its own with --gps."
    )


def _hypotheses(recording: Recording, track: GpsTrack) -> list[Hypothesis]:
    """List what the camera's clock may show, such as UTC or local time where the GPS track is."""
    return hypotheses(recording.start, recording.basis, recording.first_length, track)


def _overlapping_hypotheses(track: GpsTrack, recording: Recording) -> list[Hypothesis]:
    """List the clock's interpretations (UTC, local time) that put the recording among GPS fixes."""
    starts, ends = track.recordings.T - recording.start
    return [
        each
        for each in _hypotheses(recording, track)
        if ((starts <= each.offset + recording.length) & (each.offset <= ends)).any()
    ]


def _posteriors(
    recording: Recording, track: GpsTrack, speedups: Sequence[float]
) -> list[_Posterior]:
    """Compute the posterior over clock offsets on one track, for each candidate speed-up.

    The first speed-up is searched over the whole search range. Each other one is searched only near
    the likely offsets, and gives one posterior for each such part of the track.
    """
    track_length = np.diff(track.recordings).max()
    longest = max(track_length * _MAX_LENGTH_OVER_TRACK, recording.length * speedups[0])
    speedups = [each for each in speedups if recording.length * each <= longest]
    first, last = _search_range(recording.sped_up(max(speedups)), track)
    gps = GpsMotion.of(track, recording.start + first, math.ceil((last - first) / TICK_SECONDS) + 1)
    moving = gps.speeds[gps.speeds > _MIN_MOVING_SPEED]
    speed = float(np.median(moving)) if len(moving) else 0
    posteriors = []
    for speedup in speedups:
        real, is_alternative = recording.sped_up(speedup), speedup != speedups[0]
        ticks, readings = math.ceil(real.length / TICK_SECONDS) + 1, _hypotheses(real, track)
        weight = _timelapse_prior(speedup) if is_alternative else 1
        likely = [*readings, _began_together(real, track)]
        whole = slice(0, len(gps.speeds))
        for part in _parts_near(likely, first, ticks, whole) if is_alternative else [whole]:
            driven = gps.part(part)
            offsets = first + np.arange(part.start + 1 - ticks, part.stop) * TICK_SECONDS
            log_odds = (
                np.log(_prior(offsets, likely, real.basis) * weight)
                + _coverage_evidence(offsets, real, track, driven)
                + log_likelihoods(real.motion, ticks, driven)
            )
            posteriors.append(_Posterior(track, speedup, readings, offsets, log_odds, speed))
    return posteriors


def _timelapse_prior(speedup: float) -> float:
    """Return the prior weight of a timelapse with this speed-up. Low speed-ups are rare."""
    return _TIMELAPSE_PRIOR * min(speedup / _MIN_COMMON_SPEEDUP, 1) ** 3


def _parts_near(likely: list[Hypothesis], first: float, ticks: int, whole: slice) -> list[slice]:
    """Return the slices of the GPS time grid that a recording may cover at a likely offset.

    The grid `whole` begins at the offset `first`, in seconds. The recording is `ticks` steps long.
    """
    is_near = np.zeros(whole.stop, bool)
    radius = round(_TIMELAPSE_SEARCH_RADIUS_SECONDS / TICK_SECONDS)
    for start in (round((each.offset - first) / TICK_SECONDS) for each in likely):
        is_near[max(start - radius, 0) : max(start + ticks + radius, 0)] = True
    return [part for (part,) in find_objects(label(is_near)[0])]


def _began_together(recording: Recording, track: GpsTrack) -> Hypothesis:
    """Return the hypothesis that the recording and the track started at the same moment."""
    return Hypothesis(track.start - recording.start, _BEGAN_TOGETHER_PRIOR)


def _search_range(recording: Recording, track: GpsTrack) -> tuple[float, float]:
    """Return the part of the track to search, in seconds from the recording's nominal start.

    That is the part near the camera's time, taken as UTC or as local time. If the track has no such
    part, its first hours are searched, in case the clock is entirely wrong.
    """
    offsets = [each.offset for each in _hypotheses(recording, track)]
    start, end = track.start - recording.start - 1, track.end - recording.start + 1
    first = max(min(offsets) - _SEARCH_RADIUS_SECONDS, start)
    last = min(max(offsets) + recording.length + _SEARCH_RADIUS_SECONDS, end)
    if first >= last:
        first, last = start, min(start + recording.length + 3 * _SEARCH_RADIUS_SECONDS, end)
    return first // TICK_SECONDS * TICK_SECONDS, last


def _prior(offsets: Doubles, likely: list[Hypothesis], basis: Basis) -> Doubles:
    """Return the prior probability of each clock offset.

    It is a mixture of Laplace distributions around each hypothesis, whose widths depend on how far
    a clock of this `basis` is trusted.
    """
    # This factor makes each Laplace component sum to 1 on the grid of offsets.
    normalizers = np.tanh(TICK_SECONDS / _CLOCK_ERROR_SCALES / 2)
    shares = _ERROR_SHARES_BY_BASIS.get(basis, _DEFAULT_ERROR_SHARES) * normalizers
    prior = np.zeros(len(offsets))
    for hypothesis in likely:
        distances = abs(offsets - round(hypothesis.offset / TICK_SECONDS) * TICK_SECONDS)
        prior += hypothesis.weight * np.exp(-distances[:, None] / _CLOCK_ERROR_SCALES) @ shares
    return prior


def _coverage_evidence(
    offsets: Doubles, recording: Recording, track: GpsTrack, gps: GpsMotion
) -> Doubles:
    """Return log-odds for each clock offset from how well the track then covers the recording.

    People usually record GPS for a whole drive, so frames without GPS count against an offset. A
    track that starts, or starts and ends, with the recording counts for it. The same length says
    nothing for a track of another day, since a camera cuts all its clips to one length.
    """
    ticks = len(offsets) - len(gps.travel) + 1
    covered = correlate(np.isfinite(gps.travel) * 1.0, np.ones(ticks)).round()
    missed = ticks - covered
    ramp = (missed * TICK_SECONDS / _UNCOVERED_RAMP_SECONDS).clip(max=1)
    cost = _UNCOVERED_LOG_ODDS_PENALTY * (ramp + missed / ticks)
    odds, spans = np.ones(len(offsets)), track.recordings - recording.start
    for start, end in spans[(offsets[0] <= spans[:, 0]) & (spans[:, 0] <= offsets[-1])]:
        starts_too = np.exp(-(((offsets - start) / _START_STD_SECONDS) ** 2) / 2)
        ends_too = np.exp(-(((offsets + recording.length - end) / _END_STD_SECONDS) ** 2) / 2)
        is_same_day = abs(start) < _MAX_CLOCK_ERROR_FOR_LENGTH_SECONDS
        odds += starts_too * (_SAME_START_ODDS + _SAME_START_AND_END_ODDS * ends_too * is_same_day)
    return np.where(covered > 0, np.log(odds) - cost, -np.inf)
