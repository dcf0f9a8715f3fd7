"""The GPS track, and the removal of fixes that cannot be true.

Two kinds of bad fix are dropped: stale ones, which a receiver repeats after it loses the signal,
and outliers, which the vehicle could not have reached. Tracks from several files are joined by
vehicle.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import percentile_filter

from signsight.surveying.geometry.earth import Doubles, Plane, length_of

_METRES_PER_DEGREE = 111_200  # The length of a degree of latitude, on a spherical Earth.
# The GPS outlier filter takes a step between two fixes for a jump if its speed exceeds twice that
# of the nearby steps plus this many m/s, which is more than a vehicle can gain between fixes.
_JUMP_SPEED_MARGIN = 20
# The GPS outlier filter allows a margin on the speed between two fixes. If they are further apart
# in time than this, the margin grows in proportion, as the vehicle had longer to accelerate.
_JUMP_MARGIN_SECONDS = 10
# When bad GPS fixes are filtered by how far the vehicle can have moved, a shorter interval between
# two fixes counts as this long, since position noise does not shrink with the interval.
_MIN_INTERVAL_SECONDS = 0.5
# If more than this share of a GPS track's fixes look like outliers, none is dropped, since it is
# then unclear which fixes are the true ones.
_MAX_OUTLIER_SHARE = 0.35
# The GPS outlier filter estimates the vehicle's speed in a sliding window of this many steps from
# fix to fix, and looks for steps that are much faster.
_SPEED_WINDOW_STEPS = 11
# The GPS outlier filter takes this percentile of the nearby fix-to-fix speeds as the vehicle's true
# speed. It is below the median because each outlier makes two steps too fast.
_LOCAL_SPEED_PERCENTILE = 40
# GPS noise alone can move a position by this many m/s. The filter for positions that a receiver
# repeats after losing its signal allows this much on the steps into and out of a real halt.
_MAX_NOISE_SPEED = 3
# Firm braking, in m/s². If a GPS position freezes or moves off more abruptly than this allows, the
# receiver had lost its signal, and the repeated fixes are dropped.
_MAX_ACCELERATION = 4
# Two GPS tracks that overlap in time are joined as one vehicle's if the median distance between
# them is at most this.
_MAX_SAME_VEHICLE_METRES = 40
# After a longer time with no GPS fix, the receiver is taken to have been switched off. A displaced
# run of fixes that lasts longer than this is also never dropped as an outlier.
_MAX_PAUSE_SECONDS = 60


class Fix(NamedTuple):
    """One GPS position: the time in seconds since 1970, and the coordinates in degrees."""

    time: float
    latitude: float
    longitude: float


@dataclass(frozen=True, eq=False)
class GpsTrack:
    """A time series of GPS positions.

    Attributes:
        times: Strictly increasing seconds since 1970.
        places: Latitude and longitude in degrees, of shape (fixes, 2).
        name: The file that the track came from, for messages.
    """

    times: Doubles
    places: Doubles
    name: str = ""

    @classmethod
    def of(cls, fixes: Iterable[Fix] | Doubles, name: str = "") -> "GpsTrack | None":
        """Build a clean track from raw fixes in any order, or return None if none is valid.

        Invalid coordinates, stale fixes and outliers are dropped, and fixes with the same time are
        averaged.
        """
        rows = np.array(list(fixes), float).reshape(-1, 3)
        on_earth = (abs(rows[:, 1]) < 90) & (abs(rows[:, 2]) <= 180)
        rows = rows[on_earth & rows[:, 1:].any(axis=1)]  # A receiver with no fix writes 0, 0.
        if not len(rows):
            return None
        rows = rows[np.argsort(rows[:, 0], kind="stable")]
        rows = rows[~_is_stale(rows)]
        rows = rows[~_is_outlier(rows)]
        times, moment, counts = np.unique(rows[:, 0], return_inverse=True, return_counts=True)
        sums = np.stack([np.bincount(moment, rows[:, column]) for column in (1, 2)], axis=1)
        return cls(times, sums / counts[:, None], name)

    @property
    def start(self) -> float:
        """The time of the first fix, in seconds since 1970."""
        return float(self.times[0])

    @property
    def end(self) -> float:
        """The time of the last fix, in seconds since 1970."""
        return float(self.times[-1])

    @cached_property
    def recordings(self) -> Doubles:
        """The start and end time of each period in which the receiver was on, one row each."""
        last = np.flatnonzero(np.diff(self.times) > _MAX_PAUSE_SECONDS)
        return np.column_stack([self.times[[0, *last + 1]], self.times[[*last, -1]]])

    def overlaps(self, start: float, end: float) -> bool:
        """Tell whether the track's time span overlaps the interval from `start` to `end`."""
        return start <= self.end and self.start <= end

    def around(self, start: float, end: float) -> "GpsTrack":
        """Return the part of the track between two times, with one more fix on either side."""
        first, last = np.searchsorted(self.times, [start, end])
        part = slice(max(first - 1, 0), last + 1)
        return GpsTrack(self.times[part], self.places[part], self.name)

    def plane_at(self, time: float) -> Plane:
        """Return the local east-north plane whose origin is the fix nearest to `time`."""
        near = self.around(time, time)
        return Plane(*near.places[abs(near.times - time).argmin()].tolist())


def by_vehicle(tracks: Iterable[GpsTrack]) -> list[GpsTrack]:
    """Merge GPS tracks into one track for each vehicle.

    Tracks are joined unless they are in different places at the same time. Where two tracks of one
    vehicle overlap in time, the fixes of the one that started earlier are used.
    """
    vehicles: list[list[GpsTrack]] = []
    for track in sorted(dict.fromkeys(tracks), key=lambda track: track.start):
        parts = next((each for each in vehicles if _is_same_vehicle(each[-1], track)), None)
        if parts is None:
            vehicles.append([track])
        elif (is_new := track.times > parts[-1].end).any():
            parts.append(GpsTrack(track.times[is_new], track.places[is_new], track.name))
    return [parts[0] if len(parts) == 1 else _joined(parts) for parts in vehicles]


def timestamp(time: datetime) -> float:
    """Convert a datetime to seconds since 1970. A naive one counts as UTC, not as local time."""
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()


def _joined(parts: list[GpsTrack]) -> GpsTrack:
    """Concatenate consecutive tracks into one, which takes the name of the first."""
    times = np.concatenate([part.times for part in parts])
    return GpsTrack(times, np.concatenate([part.places for part in parts]), parts[0].name)


def _is_same_vehicle(earlier: GpsTrack, later: GpsTrack) -> bool:
    """Tell whether two tracks are close together while they overlap in time, or never overlap."""
    shared = later.times <= earlier.end
    places = [np.interp(later.times[shared], earlier.times, axis) for axis in earlier.places.T]
    apart = _distances(np.column_stack(places), later.places[shared])
    return not shared.any() or bool(np.median(apart) <= _MAX_SAME_VEHICLE_METRES)


def _distances(starts: Doubles, ends: Doubles) -> Doubles:
    """Return the approximate metres between paired rows of latitude and longitude."""
    degrees = (ends - starts + 180) % 360 - 180
    degrees[:, 1] *= np.cos(np.radians(starts[:, 0]))
    return length_of(degrees) * _METRES_PER_DEGREE


def _steps(rows: Doubles) -> tuple[Doubles, Doubles]:
    """Return the metres and seconds from each row of (time, latitude, longitude) to the next."""
    return _distances(rows[:-1, 1:], rows[1:, 1:]), np.diff(rows[:, 0])


def _is_stale(rows: Doubles) -> NDArray[np.bool]:
    """Flag the fixes that only repeat the previous position because the signal was lost.

    A real halt repeats a position too, but the vehicle slows down before it and speeds up after it.
    A run of repeats is therefore stale if the step into it or out of it is too long for that. Each
    row is time, latitude and longitude.
    """
    metres, seconds = _steps(rows)
    is_repeat = np.insert(metres == 0, 0, False)
    noise = _MAX_NOISE_SPEED * seconds.clip(_MIN_INTERVAL_SECONDS)
    is_abrupt = (metres > noise + _MAX_ACCELERATION * seconds**2 / 2)[metres > 0]
    begins_or_ends_abruptly = np.insert(is_abrupt, 0, False) | np.append(is_abrupt, False)
    is_stale: NDArray[np.bool] = is_repeat & begins_or_ends_abruptly[np.cumsum(~is_repeat) - 1]
    return is_stale


def _is_outlier(rows: Doubles) -> NDArray[np.bool]:
    """Flag the rows of (time, latitude, longitude) that the vehicle could not have reached.

    The track is cut into pieces at each impossible jump, and the longest piece is trusted. Going
    outwards from it in both directions, a brief piece is an outlier if it starts too far from the
    last trusted fix.
    """
    metres, seconds = _steps(rows)
    if len(rows) <= _SPEED_WINDOW_STEPS // 2:
        return np.zeros(len(rows), bool)
    local_speeds = percentile_filter(
        metres / seconds.clip(1e-3), _LOCAL_SPEED_PERCENTILE, _SPEED_WINDOW_STEPS, mode="mirror"
    )
    is_jump = metres > _max_distance(local_speeds, seconds)
    pieces = np.split(np.arange(len(rows)), np.flatnonzero(is_jump) + 1)
    longest = max(range(len(pieces)), key=lambda number: len(pieces[number]))
    is_outlier = np.zeros(len(rows), bool)
    for onward in (pieces[longest:], [piece[::-1] for piece in pieces[longest::-1]]):
        last = onward[0][-1]
        for piece in onward[1:]:
            (distance,), (time,) = _steps(rows[[last, piece[0]]])
            is_brief = np.ptp(rows[piece, 0]) <= _MAX_PAUSE_SECONDS
            speed = local_speeds[min(last, len(local_speeds) - 1)]
            if is_brief and distance > _max_distance(speed, abs(time)):
                is_outlier[piece] = True
            else:
                last = piece[-1]
    return is_outlier if is_outlier.mean() <= _MAX_OUTLIER_SHARE else np.zeros_like(is_outlier)


def _max_distance(local_speed: Doubles, seconds: Doubles) -> Doubles:
    """Return the longest plausible move in `seconds`, in metres, at about `local_speed` m/s."""
    margin = _JUMP_SPEED_MARGIN * np.maximum(seconds / _JUMP_MARGIN_SECONDS, 1)
    metres: Doubles = (2 * local_speed + margin) * np.maximum(seconds, _MIN_INTERVAL_SECONDS)
    return metres
