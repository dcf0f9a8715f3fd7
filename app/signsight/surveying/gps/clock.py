"""When a recording began by the camera's clock, and how else that clock may be meant."""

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

HOUR = 3600
ZONE_STEP = 900  # Time zones differ by quarters of an hour.

_TIME_IN_NAME = re.compile(r"(?<!\d)(?:20)?(\d\d)" + r"[-_. T]?(\d\d)" * 5)
_CLOCK_STEP = 2  # Seconds by which two readings of one clock may differ.
_END = "the end of the recording"


class WrongClockError(InputError):
    """A recording lies outside its track."""


class Basis(Enum):
    """What is known of a clock."""

    HEADER = auto()  # It should be the start in UTC, but may be local time or the end.
    WALL = auto()  # It is the start, and most likely in local time.
    UTC = auto()  # It is the start in UTC, though it may run wrong.
    GUESS = auto()  # The file tells no time.
    VOUCHED = auto()  # The user or the camera's own GPS has set it.
    TIED = auto()  # The GPS is from the same file, and tied to its frames.


class Clock(NamedTuple):
    start: float | None  # Seconds since 1970.
    basis: Basis

    def moved(self, offset: float | None) -> "Clock":
        """With the offset that the user gave, and so vouches for."""
        return (
            self
            if offset is None or self.start is None
            else Clock(self.start + offset, Basis.VOUCHED)
        )


class Hypothesis(NamedTuple):
    """One way to understand a clock."""

    offset: float  # Seconds to add to it.
    weight: float  # Roughly the share of cameras for which it holds.
    meaning: str = ""  # Empty for the clock as it stands.


def clock_of(video: Video) -> Clock:
    """From the file's header, or else from its name."""
    date, dated = video.container.date, video.container.date_meaning
    named = _time_in(video.path.stem)
    if date is None:
        return Clock(named, Basis.WALL)
    if dated is DateMeaning.START:
        return Clock(date, Basis.UTC)
    began = date - video.duration
    if named is not None:
        # A name tells the start in local time, and so shows what the header means.
        for start in (date, began):
            if _is_zone(start - named):
                return Clock(start, Basis.UTC if abs(start - named) > _CLOCK_STEP else Basis.WALL)
    return Clock(began, Basis.UTC) if dated is DateMeaning.END else Clock(date, Basis.HEADER)


def hypotheses(start: float, basis: Basis, length: float, track: GpsTrack) -> list[Hypothesis]:
    """The likeliest first. `length` is that of the first file, in real seconds."""
    if basis not in (Basis.HEADER, Basis.WALL):
        return [Hypothesis(0, 1)]
    zone = ZoneInfo(tzfpy.get_tz(*reversed(track.plane_at(start))) or "UTC")
    local = datetime.fromtimestamp(start, UTC).replace(tzinfo=zone)
    ahead = start - local.timestamp()
    other_season = ahead - HOUR if local.dst() else ahead + HOUR
    # Phones write UTC, but say who they are. Dashcams and action cameras mostly write local time.
    as_utc = 0.38 if basis is Basis.HEADER else 0.2
    found = [
        Hypothesis(0, as_utc),
        Hypothesis(-ahead, 0.8 - as_utc, f"local time in {zone.key}" if ahead else ""),
        Hypothesis(-other_season, 0.05, f"local time in {zone.key}, but for summer time"),
    ]
    if basis is Basis.HEADER:
        found += [
            Hypothesis(offset - length, weight / 6, ", and ".join(filter(None, [meaning, _END])))
            for offset, weight, meaning in found
        ]
    return sorted(found, key=lambda each: -each.weight)


def wrong_clock(name: str, track: GpsTrack, start: float, end: float, offset: float) -> InputError:
    """The refusal of a recording that lies outside its track, with the offset to try."""
    hours = round((track.start + track.end - start - end) / 2 / HOUR) * HOUR
    is_zone = 0 < abs(hours) <= 24 * HOUR and track.overlaps(start + hours, end + hours)
    advice = (
        f"If the camera's clock is {abs(hours) // HOUR} h {'behind' if hours > 0 else 'ahead'}"
        if is_zone
        else "If both began at the same moment"
    )
    needed = offset + (hours if is_zone else track.start - start)
    return WrongClockError(
        f"{name} and the GPS track do not overlap in time: it runs {_span(start, end)}, the track "
        f"{_span(track.start, track.end)}. {advice}, add --time-offset={needed:.0f} (seconds)."
    )


def _time_in(name: str) -> float | None:
    for found in _TIME_IN_NAME.finditer(name):
        with suppress(ValueError):
            return timestamp(datetime.strptime(" ".join(found.groups()), "%y %m %d %H %M %S"))
    return None


def _is_zone(seconds: float) -> bool:
    return abs(seconds) < 15 * HOUR and (seconds + _CLOCK_STEP) % ZONE_STEP <= 2 * _CLOCK_STEP


def _span(start: float, end: float) -> str:
    first, last = (datetime.fromtimestamp(time, UTC) for time in (start, end))
    return f"from {first:%Y-%m-%d %H:%M:%S} to {last:%Y-%m-%d %H:%M:%S} UTC"
