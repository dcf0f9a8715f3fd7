"""Read a video's start time, and list the ways in which a camera's clock may relate to UTC.

A camera may write UTC or local time, and the start or the end of the recording. This module gives
each interpretation a prior probability, and `ingest.sync` chooses among them by comparing the
camera's motion with the GPS track.
"""

import math
import re
from contextlib import suppress
from datetime import UTC, datetime
from enum import Enum, auto
from typing import NamedTuple
from zoneinfo import ZoneInfo

import tzfpy

from signsight.errors import InputError
from signsight.picture.container import DateMeaning
from signsight.picture.video import Video
from signsight.surveying.gps.track import GpsTrack, timestamp

HOUR = 3600  # The seconds in an hour.
ZONE_STEP_SECONDS = 900  # Every time zone's UTC offset is a multiple of this quarter of an hour.

# Matches a date and time in a file name, such as 20260614_093000 or 2026_0614_093000.
_TIME_IN_NAME = re.compile(r"(?<!\d)(?:20)?(\d\d)" + r"[-_. T]?(\d\d)" * 5)
# The time in a video's file name agrees with the time in its header if the two differ by at most
# this, apart from a time zone's offset.
_MAX_NAME_MISMATCH_SECONDS = 2
# Every time zone is closer to UTC than this, so a larger difference between the times in a video's
# name and in its header is not taken for a zone's offset.
_MAX_UTC_OFFSET_SECONDS = 15 * HOUR

# The prior probability that a camera's clock shows either UTC or the correct local time.
_UTC_OR_LOCAL_PRIOR = 0.8
# The prior probability that the date in a video's header is UTC. It is a little under that of
# local time, which dashcams and action cameras mostly write. Phones are recognized separately.
_HEADER_IS_UTC_PRIOR = 0.38
# The prior probability that the time in a file name, or an EXIF time with no zone, is UTC.
_WALL_CLOCK_IS_UTC_PRIOR = 0.2
# When a camera's clock is matched to GPS time, this is the prior probability that it shows local
# time but is an hour off, having missed a daylight saving change.
_WRONG_SEASON_PRIOR = 0.05
# The prior odds that the date in a video's header is the end of the recording and not its start.
_HEADER_IS_END_ODDS = 1 / 6
_END_MEANING = "the end of the recording"


class WrongClockError(InputError):
    """A recording's time span does not overlap its GPS track under any reading of its clock."""


class Basis(Enum):
    """Where a recording's start time comes from, which decides how far it is trusted."""

    HEADER = auto()  # From a video's header: it should be UTC, but may be local time or the end.
    WALL = auto()  # From a file name or EXIF: it is the start, most likely in local time.
    UTC = auto()  # The time is known to be the start in UTC, though the clock may be inaccurate.
    GUESS = auto()  # The file has no time, so the start was assumed.
    VOUCHED = auto()  # The user's offset or the camera's own GPS has set the time.
    TIED = auto()  # The GPS is in the same file and aligned with its frames, so no check is needed.


class Clock(NamedTuple):
    """A recording's start in seconds since 1970 (None if unknown), and the source of that time."""

    start: float | None
    basis: Basis

    def moved(self, offset: float | None) -> "Clock":
        """Return the clock with the user's `--time-offset` added, and marked as set by the user.

        The clock is returned unchanged if there is no offset or no start time.
        """
        return (
            self
            if offset is None or self.start is None
            else Clock(self.start + offset, Basis.VOUCHED)
        )


class Hypothesis(NamedTuple):
    """One interpretation of a camera's clock, such as "it shows local time".

    Attributes:
        offset: The seconds to add to the clock to get the recording's start in UTC.
        weight: The prior probability: roughly the share of cameras for which this holds.
        meaning: What the clock shows, worded for the user. It is empty if the clock is right.
    """

    offset: float
    weight: float
    meaning: str = ""


def clock_of(video: Video) -> Clock:
    """Read a video's start time from its header, or else from its file name."""
    date, date_meaning = video.container.date, video.container.date_meaning
    name_time = _time_in(video.path.stem)
    if date is None:
        return Clock(name_time, Basis.WALL)
    if date_meaning is DateMeaning.START:
        return Clock(date, Basis.UTC)
    began = date - video.duration
    if name_time is not None:
        # The name gives the start in local time. The header's date is therefore the start or the
        # end, whichever makes it differ from the name by a time zone's offset.
        for start in (date, began):
            if _is_utc_offset(start - name_time):
                is_local = abs(start - name_time) <= _MAX_NAME_MISMATCH_SECONDS
                return Clock(start, Basis.WALL if is_local else Basis.UTC)
    return Clock(began, Basis.UTC) if date_meaning is DateMeaning.END else Clock(date, Basis.HEADER)


def time_zone_at(latitude: float, longitude: float) -> ZoneInfo:
    """Return the time zone of a place in degrees, from an offline map."""
    return ZoneInfo(tzfpy.get_tz(longitude, latitude) or "UTC")


def hypotheses(start: float, basis: Basis, length: float, track: GpsTrack) -> list[Hypothesis]:
    """List the plausible interpretations of a camera's clock, the most probable first.

    Args:
        start: The recording's start by the camera's clock, in seconds since 1970.
        basis: The source of that time.
        length: The real duration of the first file in seconds, in case `start` is really its end.
        track: The GPS track, whose position gives the local time zone.
    """
    if basis not in (Basis.HEADER, Basis.WALL):
        return [Hypothesis(0, 1)]
    zone = time_zone_at(*track.plane_at(start))
    local = datetime.fromtimestamp(start, UTC).replace(tzinfo=zone)
    utc_offset = start - local.timestamp()
    other_season = utc_offset - HOUR if local.dst() else utc_offset + HOUR
    utc_prior = _HEADER_IS_UTC_PRIOR if basis is Basis.HEADER else _WALL_CLOCK_IS_UTC_PRIOR
    local_meaning = f"local time in {zone.key}"
    found = [
        Hypothesis(0, utc_prior),
        Hypothesis(
            -utc_offset, _UTC_OR_LOCAL_PRIOR - utc_prior, local_meaning if utc_offset else ""
        ),
        Hypothesis(-other_season, _WRONG_SEASON_PRIOR, f"{local_meaning}, but for summer time"),
    ]
    if basis is Basis.HEADER:
        found += [
            Hypothesis(
                offset - length,
                weight * _HEADER_IS_END_ODDS,
                ", and ".join(filter(None, [meaning, _END_MEANING])),
            )
            for offset, weight, meaning in found
        ]
    return sorted(found, key=lambda each: -each.weight)


def wrong_clock(name: str, track: GpsTrack, start: float, end: float, offset: float) -> InputError:
    """Build the error for a recording that lies outside its GPS track, with the offset to try.

    `start` and `end` are the recording's times, which already include the user's `offset`.
    """
    hours = round((track.start + track.end - start - end) / 2 / HOUR) * HOUR
    is_zone = 0 < abs(hours) <= 24 * HOUR and track.overlaps(start + hours, end + hours)
    advice = (
        f"If the camera's clock is {abs(hours) // HOUR} h {'behind' if hours > 0 else 'ahead'}"
        if is_zone
        else "If both began at the same moment"
    )
    needed = offset + (hours if is_zone else track.start - start)
    return WrongClockError(
        f"{name} and the GPS track do not overlap in time: it runs {_describe_span(start, end)}, "
        f"the track {_describe_span(track.start, track.end)}. "
        f"{advice}, add --time-offset={needed:.0f} (seconds)."
    )


def _time_in(name: str) -> float | None:
    """Return the date and time in a file name, read as UTC in seconds since 1970, or None."""
    for found in _TIME_IN_NAME.finditer(name):
        with suppress(ValueError):
            return timestamp(datetime.strptime(" ".join(found.groups()), "%y %m %d %H %M %S"))
    return None


def _is_utc_offset(seconds: float) -> bool:
    """Tell whether the difference between two times could be a time zone's offset from UTC."""
    error = abs(math.remainder(seconds, ZONE_STEP_SECONDS))
    return abs(seconds) < _MAX_UTC_OFFSET_SECONDS and error <= _MAX_NAME_MISMATCH_SECONDS


def _describe_span(start: float, end: float) -> str:
    """Word the interval between two Unix times for an error message."""
    first, last = (datetime.fromtimestamp(time, UTC) for time in (start, end))
    return f"from {first:%Y-%m-%d %H:%M:%S} to {last:%Y-%m-%d %H:%M:%S} UTC"
