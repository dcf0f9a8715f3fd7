"""The course: the vehicle's way through all drives of a survey, in the order of time.

The course is cut into legs wherever the recording or the GPS breaks off, since anything may have
been passed there. Positions along it are odometer readings in metres, which stand still at a halt.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.ndimage import find_objects, label

from signsight.surveying.geometry.earth import Doubles, Plane, bearing_of, length_of, steps_between
from signsight.surveying.ingest.clips import MAX_SEAM_SECONDS
from signsight.surveying.ingest.sync import MISMATCH
from signsight.surveying.placing.placing import PlacedDrive

# A longer way between two consecutive pictures is a gap in the recording, since a sign may stand
# there that neither picture shows large enough.
_MAX_STRIDE_METRES = 40
# A longer pause between two photos is a gap in the recording, even if they are taken in one place.
_MAX_PHOTO_PAUSE_SECONDS = 120
# The course goes straight on through frames that have no place for at most this long.
_MAX_OUTAGE_SECONDS = 2
# The direction of travel is measured between the points this many metres before and after a
# position. That smooths GPS noise, and still follows a turn at a junction.
_HALF_CHORD_METRES = 5


class Samples(NamedTuple):
    """Consecutive moments of a course, as parallel arrays.

    Attributes:
        times: Increasing seconds since 1970.
        places: Latitude and longitude in degrees, or NaN where they are unknown or in doubt.
        moves: Whether the vehicle moved since the moment before.
        max_pauses: The longest time since the moment before that is no gap, in seconds.
    """

    times: Doubles
    places: Doubles
    moves: np.ndarray
    max_pauses: Doubles

    def where(self, chosen: np.ndarray | slice) -> "Samples":
        """Return the moments that a mask or a slice chooses."""
        return Samples(*(column[chosen] for column in self))


@dataclass(frozen=True, eq=False)
class Leg:
    """An unbroken part of a course. Either all of its places are known, or none is.

    Attributes:
        times: Increasing seconds since 1970.
        places: Latitude and longitude in degrees, or NaN.
        points: Metres east and north. They add up the steps of the moving vehicle, so they are
            true to scale nearby, and hold no GPS drift from a halt.
        metres: The odometer's readings.
    """

    times: Doubles
    places: Doubles
    points: Doubles
    metres: Doubles

    @property
    def is_placed(self) -> bool:
        """Whether the leg has GPS."""
        return math.isfinite(self.places[0, 0])

    @cached_property
    def grid(self) -> Doubles:
        """The whole odometer readings from the leg's start to its end."""
        return np.arange(math.floor(self.metres[0]), math.ceil(self.metres[-1]) + 1.0)

    def points_at(self, metres: Doubles | float) -> Doubles:
        """Return the points at these odometer readings."""
        return np.stack([np.interp(metres, self.metres, axis) for axis in self.points.T], axis=-1)

    def headings_at(self, metres: Doubles | float) -> Doubles:
        """Return the direction of travel at these odometer readings, in radians from north."""
        before, after = (self.points_at(metres + end * _HALF_CHORD_METRES) for end in (-1, 1))
        return bearing_of(after - before)

    def time_at(self, metres: float) -> float:
        """Return when the vehicle passed an odometer reading."""
        return float(np.interp(metres, self.metres, self.times))

    def metres_at(self, time: float) -> float:
        """Return the odometer's reading at a time."""
        return float(np.interp(time, self.times, self.metres))

    def place_at(self, time: float) -> Doubles:
        """Return the latitude and longitude at a time."""
        at = min(int(np.searchsorted(self.times, time)), len(self.times) - 1)
        near, plane = slice(max(at - 1, 0), at + 1), Plane(*self.places[at])
        points = plane.points(self.places[near])
        return plane.places([np.interp(time, self.times[near], axis) for axis in points.T])

    def point_of(self, place: Doubles, time: float) -> Doubles:
        """Convert a place that the camera saw at a time to a point in the leg's coordinates."""
        return self.points_at(self.metres_at(time)) + Plane(*self.place_at(time)).points(place)


def leading_drives(drives: Sequence[PlacedDrive]) -> list[PlacedDrive]:
    """Return the drives that make up the course, in the order of time.

    A drive needs a clock. Of several that cover the same time, one with GPS that looks ahead leads.
    """
    chosen: list[PlacedDrive] = []
    dated = [each for each in drives if each.drive.span]
    for placed in sorted(dated, key=lambda each: (not each.drive.plane, not looks_ahead(each))):
        if all(_overlap(placed, other) <= MAX_SEAM_SECONDS for other in chosen):
            chosen.append(placed)
    return sorted(chosen, key=lambda each: each.drive.span or ())


def looks_ahead(placed: PlacedDrive) -> bool:
    """Tell whether a drive's camera has the direction of travel in its view."""
    return math.cos(placed.camera.yaw) >= math.cos(placed.camera.lens.fov / 2)


def samples_of(placed: PlacedDrive) -> Samples:
    """Return a moment of the course for each frame of a drive that has a clock.

    A frame gets no place if it contradicts the GPS track, or if its camera does not look ahead.
    """
    drive, poses, sees_road = placed.drive, placed.poses, looks_ahead(placed)
    times = drive.times
    places = drive.plane.places(poses.points) if drive.plane else poses.points * np.nan
    places[[frame.doubt == MISMATCH or not sees_road for frame in drive.frames]] = np.nan
    # GPS takes a creeping vehicle for a standing one, but optical flow does not.
    flows = np.array([bool(frame.motion and not frame.motion.stands) for frame in drive.frames])
    moves = flows | (np.diff(poses.travel, prepend=-np.inf) > 0)
    samples = Samples(times, places, moves, np.full(len(times), np.inf)).where(
        ~_is_brief_outage(times, places)
    )
    # A timelapse has long pauses between its own frames, so only a drive's start can follow a gap.
    max_pause = MAX_SEAM_SECONDS if drive.is_video else _MAX_PHOTO_PAUSE_SECONDS
    samples.max_pauses[0] = max_pause + drive.last_frame_seconds + samples.times[0] - times[0]
    return samples


def _is_brief_outage(times: Doubles, places: Doubles) -> np.ndarray:
    """Flag the moments that lack a place only briefly, as where a track ends before its clip."""
    is_brief = np.zeros(len(times), bool)
    if np.isfinite(places).any():
        for (run,) in find_objects(label(np.isnan(places[:, 0]))[0]):
            is_brief[run] = np.ptp(times[run]) <= _MAX_OUTAGE_SECONDS
    return is_brief


def legs_of(parts: Sequence[Samples], odometer: float = 0) -> Iterator[Leg]:
    """Join the parts of a course, and cut it into legs. The first starts at `odometer` metres."""
    joined = Samples(*map(np.concatenate, zip(*parts, strict=True)))
    # Consecutive files may repeat a few seconds.
    latest_before = np.r_[-np.inf, np.maximum.accumulate(joined.times)[:-1]]
    times, places, moves, max_pauses = joined.where(joined.times > latest_before)
    steps, is_placed = steps_between(places), np.isfinite(places[:, 0])
    breaks = (
        (length_of(steps) > _MAX_STRIDE_METRES)
        | (np.diff(times) > max_pauses[1:])
        | (is_placed[1:] != is_placed[:-1])
    )
    steps = np.nan_to_num(steps) * (moves[1:] & ~breaks)[:, None]
    points = np.cumsum(np.r_[np.zeros((1, 2)), steps], axis=0)
    metres = odometer + np.cumsum(np.r_[0, length_of(steps)])
    for rows in np.split(np.arange(len(times)), np.flatnonzero(breaks) + 1):
        yield Leg(times[rows], places[rows], points[rows], metres[rows])


def _overlap(one: PlacedDrive, other: PlacedDrive) -> float:
    """Return for how many seconds two drives ran at once. It is negative if they never did."""
    assert one.drive.span
    assert other.drive.span
    starts, ends = zip(one.drive.span, other.drive.span, strict=True)
    return float(min(ends) - max(starts))
