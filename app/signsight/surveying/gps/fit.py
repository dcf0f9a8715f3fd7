"""Read GPS fixes from Garmin's binary FIT format, with fitdecode.

Watches and bike computers log a `record` message each second, dated in UTC. Garmin's VIRB cameras
also log ten `gps_metadata` messages a second, and date their messages in system time: the seconds
since the camera was switched on. A `timestamp_correlation` message, written once the receiver
knows the time, gives one moment in both system time and UTC, and so converts between the two.
"""

import io
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import fitdecode
import numpy as np

from signsight.errors import InputError
from signsight.surveying.gps.track import Fix
from signsight.surveying.job import Note

# Converts the latitudes and longitudes in Garmin's FIT files from their integer unit to degrees.
_DEGREES_PER_SEMICIRCLE = 180 / 2**31
# A Garmin FIT file may time its GPS fixes in seconds since power-on. If no message states that
# clock's offset to UTC, this percentile of the fixes' own (UTC minus device time) is used. Their
# UTC is rounded down to a second, so high values are the most exact, but the highest may be
# corrupt.
_CLOCK_OFFSET_PERCENTILE = 95


def is_fit(data: bytes) -> bool:
    """Tell whether a file's bytes begin with a FIT header."""
    return data[8:12] == b".FIT"


def fit_recordings(data: bytes, file: Path, note: Note) -> list[list[Fix]]:
    """Return the fixes of each recording in a FIT file, dated in UTC.

    Several recordings may be concatenated in one file. A file that is cut off or damaged is read
    as far as it goes, and `note` is told so.

    Raises:
        InputError: If the file has positions, but nothing that dates any of them.
    """
    logs: list[_Log] = []
    reader = fitdecode.FitReader(
        io.BytesIO(data),
        processor=None,  # Times then stay numbers, whichever clock they are on.
        check_crc=fitdecode.CrcCheck.DISABLED,
        error_handling=fitdecode.ErrorHandling.IGNORE,
    )
    try:
        for frame in reader:
            if isinstance(frame, fitdecode.FitHeader):
                logs.append(_Log())
            elif isinstance(frame, fitdecode.FitDataMessage):
                logs[-1].add(frame)
    except Exception:  # A damaged field can raise almost any type of exception.
        note(f"{file} is cut off or damaged, and was read as far as it goes.")
    recordings = [log.fixes() for log in logs]
    if undated := sum(log.undated_count() for log in logs):
        cause = f"{file} has {undated} places that are timed only from when the device was started."
        if not any(recordings):
            raise InputError(f"{cause} Record until its GPS has set the date.")
        note(f"{cause} They were left out.")
    return recordings


@dataclass
class _Log:
    """The positions and clock readings of one FIT recording, with their times as stored.

    Attributes:
        records: The positions in `record` messages, which are timed to a second.
        gps_samples: The positions in `gps_metadata` messages, which are timed to a millisecond.
        correlations: The system time of each correlation message, and UTC minus that time.
        sample_offsets: UTC minus system time for each `gps_metadata` message that has both.
    """

    records: list[Fix] = field(default_factory=list)
    gps_samples: list[Fix] = field(default_factory=list)
    correlations: list[tuple[float, float]] = field(default_factory=list)
    sample_offsets: list[float] = field(default_factory=list)

    def add(self, message: fitdecode.FitDataMessage) -> None:
        """Keep the position or the clock reading in a FIT message, if it has either."""
        if message.name == "record":
            self.records += _position(message)
        elif message.name == "gps_metadata":
            self.gps_samples += _position(message)
            utc, system = _seconds(message, "utc_timestamp"), _seconds(message, "timestamp")
            if utc is not None and system is not None and _is_utc(utc):
                self.sample_offsets.append(utc - system)
        elif message.name == "timestamp_correlation":
            utc, system = _seconds(message, "timestamp"), _seconds(message, "system_timestamp")
            if utc is not None and system is not None and _is_utc(utc):
                self.correlations.append((system, utc - system))

    def fixes(self) -> list[Fix]:
        """Return the positions that can be dated, with their times in seconds since 1970.

        A `record` is left out where a `gps_metadata` sample of the same second is more exact.
        """
        samples = list(self._dated(self.gps_samples))
        sampled_seconds = {int(fix.time) for fix in samples}
        records = self._dated(self.records)
        return samples + [fix for fix in records if int(fix.time) not in sampled_seconds]

    def undated_count(self) -> int:
        """Count the positions that are timed from power-on, with nothing to convert that to UTC."""
        if self.correlations or self.sample_offsets:
            return 0
        return sum(not _is_utc(fix.time) for fix in self.records + self.gps_samples)

    def _dated(self, fixes: list[Fix]) -> Iterator[Fix]:
        """Yield the fixes with their times converted from FIT's clocks to seconds since 1970.

        A system time is converted by the latest correlation before it, or else by the first one,
        since positions can be logged before any correlation is.
        """
        correlations = sorted(self.correlations)
        if not correlations and self.sample_offsets:
            offset = float(np.percentile(self.sample_offsets, _CLOCK_OFFSET_PERCENTILE))
            correlations = [(0, offset)]
        for fix in fixes:
            if _is_utc(fix.time):
                yield fix._replace(time=fix.time + fitdecode.FIT_UTC_REFERENCE)
            elif correlations:
                earlier = bisect_right(correlations, fix.time, key=lambda each: each[0])
                _, offset = correlations[max(earlier - 1, 0)]
                yield fix._replace(time=fix.time + offset + fitdecode.FIT_UTC_REFERENCE)


def _position(message: fitdecode.FitDataMessage) -> Iterator[Fix]:
    """Yield a FIT message's position with its stored time, or nothing if it lacks either."""
    time = _seconds(message, "timestamp")
    place = [message.get_value(name, fallback=None) for name in ("position_lat", "position_long")]
    if time is not None and None not in place:
        yield Fix(time, *(each * _DEGREES_PER_SEMICIRCLE for each in place))


def _seconds(message: fitdecode.FitDataMessage, name: str) -> float | None:
    """Return the time in a FIT message's field `name`, or None if the field is empty.

    FIT stores the part below a second in a separate field, as milliseconds or as a fraction.
    """
    whole, milliseconds, fraction = (
        message.get_value(each, fallback=None)
        for each in (name, f"{name}_ms", f"fractional_{name}")
    )
    if whole is None:
        return None
    return float(whole + (milliseconds / 1000 if milliseconds else fraction or 0))


def _is_utc(seconds: float) -> bool:
    """Tell whether a FIT time is UTC. FIT reserves small values for the seconds since power-on."""
    return bool(seconds >= fitdecode.FIT_DATETIME_MIN)
