"""A GPS track, without the fixes that cannot be true."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import percentile_filter

from signsight.surveying.geometry.earth import Doubles, Plane, length_of

_METRES_PER_DEGREE = 111_200
_LEAP = 20  # Metres a second above twice the usual speed, which no vehicle gains between fixes.
_LEAP_SECONDS = 10  # In each further such time it can gain as much again.
_MOST_STRAYS = 0.35  # With a larger share, nothing tells which fixes are the true ones.
_NEIGHBOURS = 11  # Legs that tell the usual speed.
_USUAL_PERCENTILE = 40  # Of their speeds. Each stray makes two legs too fast.
_CREEP, _BRAKING = 3, 4  # Metres a second of noise, and per second squared of firm braking.
_SAME_VEHICLE = 40  # Metres by which two receivers in one vehicle may differ.
_PAUSE = 60  # Seconds with no fix, after which a new recording begins.


class Fix(NamedTuple):
    time: float  # Seconds since 1970.
    latitude: float
    longitude: float


@dataclass(frozen=True, eq=False)
class GpsTrack:
    times: Doubles  # Rising.
    places: Doubles  # (fixes, 2)
    name: str = ""

    @classmethod
    def of(cls, fixes: Iterable[Fix] | Doubles, name: str = "") -> "GpsTrack | None":
        rows = np.array(list(fixes), float).reshape(-1, 3)
        on_earth = (abs(rows[:, 1]) < 90) & (abs(rows[:, 2]) <= 180)
        rows = rows[on_earth & rows[:, 1:].any(axis=1)]  # A receiver with no fix writes 0, 0.
        if not len(rows):
            return None
        rows = rows[np.argsort(rows[:, 0], kind="stable")]
        rows = rows[~_is_stale(rows)]
        rows = rows[~_is_stray(rows)]
        times, moment, counts = np.unique(rows[:, 0], return_inverse=True, return_counts=True)
        sums = np.stack([np.bincount(moment, rows[:, column]) for column in (1, 2)], axis=1)
        return cls(times, sums / counts[:, None], name)

    @property
    def start(self) -> float:
        return float(self.times[0])

    @property
    def end(self) -> float:
        return float(self.times[-1])

    @cached_property
    def recordings(self) -> Doubles:
        """The start and end of each stretch in which the receiver was on."""
        last = np.flatnonzero(np.diff(self.times) > _PAUSE)
        return np.column_stack([self.times[[0, *last + 1]], self.times[[*last, -1]]])

    def overlaps(self, start: float, end: float) -> bool:
        return start <= self.end and self.start <= end

    def around(self, start: float, end: float) -> "GpsTrack":
        """The fixes between two times, and the next one on either side."""
        first, last = np.searchsorted(self.times, [start, end])
        part = slice(max(first - 1, 0), last + 1)
        return GpsTrack(self.times[part], self.places[part], self.name)

    def plane_at(self, time: float) -> Plane:
        near = self.around(time, time)
        return Plane(*near.places[abs(near.times - time).argmin()].tolist())


def by_vehicle(tracks: Iterable[GpsTrack]) -> list[GpsTrack]:
    """Join the tracks. Those that are in different places at one time stay apart."""
    vehicles: list[list[GpsTrack]] = []
    for track in sorted(dict.fromkeys(tracks), key=lambda track: track.start):
        parts = next((each for each in vehicles if _agree(each[-1], track)), None)
        if parts is None:
            vehicles.append([track])
        elif (is_new := track.times > parts[-1].end).any():
            parts.append(GpsTrack(track.times[is_new], track.places[is_new], track.name))
    return [parts[0] if len(parts) == 1 else _joined(parts) for parts in vehicles]


def timestamp(time: datetime) -> float:
    """A time with no zone counts as UTC, wherever the survey runs."""
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()


def _joined(parts: list[GpsTrack]) -> GpsTrack:
    times = np.concatenate([part.times for part in parts])
    return GpsTrack(times, np.concatenate([part.places for part in parts]), parts[0].name)


def _agree(earlier: GpsTrack, later: GpsTrack) -> bool:
    shared = later.times <= earlier.end
    places = [np.interp(later.times[shared], earlier.times, axis) for axis in earlier.places.T]
    apart = _metres(np.column_stack(places), later.places[shared])
    return not shared.any() or bool(np.median(apart) <= _SAME_VEHICLE)


def _metres(starts: Doubles, ends: Doubles) -> Doubles:
    degrees = (ends - starts + 180) % 360 - 180
    degrees[:, 1] *= np.cos(np.radians(starts[:, 0]))
    return length_of(degrees) * _METRES_PER_DEGREE


def _legs(rows: Doubles) -> tuple[Doubles, Doubles]:
    """The metres and seconds from each fix to the next."""
    return _metres(rows[:-1, 1:], rows[1:, 1:]), np.diff(rows[:, 0])


def _is_stale(rows: Doubles) -> NDArray[np.bool]:
    """A receiver that lost the sky repeats its last fix. Unlike a halt, that starts abruptly."""
    metres, seconds = _legs(rows)
    is_repeat = np.insert(metres == 0, 0, False)
    is_abrupt = (metres > _CREEP * seconds.clip(0.5) + _BRAKING * seconds**2 / 2)[metres > 0]
    begins_or_ends_abruptly = np.insert(is_abrupt, 0, False) | np.append(is_abrupt, False)
    is_stale: NDArray[np.bool] = is_repeat & begins_or_ends_abruptly[np.cumsum(~is_repeat) - 1]
    return is_stale


def _is_stray(rows: Doubles) -> NDArray[np.bool]:
    """Cut the track at its leaps, and follow it both ways from its longest piece."""
    metres, seconds = _legs(rows)
    if len(rows) <= _NEIGHBOURS // 2:
        return np.zeros(len(rows), bool)
    usual = percentile_filter(
        metres / seconds.clip(1e-3), _USUAL_PERCENTILE, _NEIGHBOURS, mode="mirror"
    )
    is_leap = metres > _reach(usual, seconds)
    pieces = np.split(np.arange(len(rows)), np.flatnonzero(is_leap) + 1)
    longest = max(range(len(pieces)), key=lambda number: len(pieces[number]))
    is_stray = np.zeros(len(rows), bool)
    for onward in (pieces[longest:], [piece[::-1] for piece in pieces[longest::-1]]):
        last = onward[0][-1]
        for piece in onward[1:]:
            (distance,), (time,) = _legs(rows[[last, piece[0]]])
            is_brief = np.ptp(rows[piece, 0]) <= _PAUSE
            if is_brief and distance > _reach(usual[min(last, len(usual) - 1)], abs(time)):
                is_stray[piece] = True
            else:
                last = piece[-1]
    return is_stray if is_stray.mean() <= _MOST_STRAYS else np.zeros_like(is_stray)


def _reach(usual_speed: Doubles, seconds: Doubles) -> Doubles:
    """The metres that a vehicle can cover. Fixes in quick succession scatter as much as others."""
    speed = 2 * usual_speed + _LEAP * np.maximum(seconds / _LEAP_SECONDS, 1)
    metres: Doubles = speed * np.maximum(seconds, 0.5)
    return metres
