"""Make up random drives through Germany whose true speed limit is known at every moment.

    python -m examples.random_drives FOLDER [SEED]

A drive is a series of cases, such as a town's entrance, a limit for lorries or a turn into another
road. Each case adds a piece of road with its signs, and notes the limit from there on. The notes
follow German law by their own simple bookkeeping, and share no code with the survey.
"""

import math
import random
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

from examples.camera import Camera
from examples.drive import Drive, Leg, Post, write_gpx, write_videos
from examples.speed_signs import LORRIES, SMUDGED, WHEN_WET

RATE = 6  # The frames in a second of video. A survey searches no more.
_DRIVE_SECONDS = 56  # Cases are added until a drive lasts this long.
_CLIP_SECONDS = (10, 60)  # The shortest and the longest clip.
_SCHOOL_HOURS = "Mo - Fr\n7 - 17 h"
_GERMAN_TIME = ZoneInfo("Europe/Berlin")
# The local times at which a drive may start: on a Wednesday, also just before the school hours
# begin or end, and on a Sunday.
_STARTS = ("17 10:12:00", "17 06:59:20", "17 16:59:20", "17 21:40:00", "14 11:30:00")
_VEHICLES: tuple[tuple[Literal["car", "hgv", "bus"], float | None], ...] = (
    ("car", None),
    ("car", None),
    ("hgv", 12.0),
    ("hgv", 5.0),
    ("bus", 15.0),
)


@dataclass(frozen=True)
class _Road:
    """What a driver knows from the signs so far."""

    area: Literal["town", "rural"] | None = None
    zone: int | None = None
    posted: int | Literal["unknown"] | None = None
    school: int | None = None  # A limit that holds during the school hours.
    is_restricted: bool = False  # Whether the posted limit holds for some vehicles only.


class RandomDrive(NamedTuple):
    """A drive with its vehicle, its recordings and its true limits.

    Attributes:
        drive: The road and the signs.
        vehicle: The kind of vehicle.
        weight_t: Its permitted mass in tonnes, if it is a lorry or a bus.
        recordings: The seconds that were filmed. There is a gap between two recordings.
        clips: The same seconds, cut into clips.
        roads: Each odometer reading from which a driver knows something new, with what is known.
        cases: The names of the drive's cases.
    """

    drive: Drive
    vehicle: Literal["car", "hgv", "bus"]
    weight_t: float | None
    recordings: list[range]
    clips: list[range]
    roads: list[tuple[float, _Road]]
    cases: list[str]

    def limit_at(self, second: float) -> int | None:
        """Return the true limit for the vehicle on a dry road, or None where it cannot be known."""
        road = self._road_at(second)
        local = (self.drive.start + timedelta(seconds=second)).astimezone(_GERMAN_TIME)
        is_school_time = local.weekday() < 5 and 7 <= local.hour < 17
        default = {"town": 50, "rural": 100, None: None}[road.area]
        limit = (is_school_time and road.school) or road.posted or road.zone or default
        if limit is None or limit == "unknown":
            return None
        is_slowest = self.vehicle == "hgv" and (self.weight_t or 0) > 7.5 and road.area == "rural"
        return min(limit, 60 if is_slowest else 80 if self.weight_t else limit)

    def _road_at(self, second: float) -> _Road:
        metres = self.drive.travel(second)
        return next(road for since, road in reversed(self.roads) if since <= metres)


class _Builder:
    """Adds random cases to a drive. Each method that `_cases` lists is one."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.vehicle, self.weight_t = self.random.choice(_VEHICLES)
        self.speed, self.metres, self.seconds = 15.0, 0.0, 0.0
        self.legs, self.posts = [Leg(0.02, self.speed)], list[Post]()
        self.roads, self.gap = [(0.0, _Road())], range(0)

    @property
    def road(self) -> _Road:
        return self.roads[-1][1]

    def add_case(self) -> str:
        """Drive on for some seconds, add a case that can occur there, and return its name."""
        cruise = 9 if self.road.zone else 13 if self.road.area == "town" else 19
        bend = self.random.choice((0, 0, 1)) * self.random.uniform(-20, 20)
        self._drive(self.random.uniform(3.5, 5.5), cruise * self.random.uniform(0.9, 1.1), bend)
        case = self.random.choice(self._cases())
        case()
        return case.__name__

    def _cases(self) -> list[Callable[[], None]]:
        road = self.road
        if road.zone:
            return [self.zone_end, self.zone_end, self.turn, self.side_road, self.halt]
        cases = [self.limit, self.side_road, self.exit, self.oncoming, self.sticker, self.halt]
        cases += [self.announced, self.for_lorries, self.by_weight, self.by_hours, self.when_wet]
        cases += [self.turn, self.smudged]
        if not self.gap and _CLIP_SECONDS[0] < self.seconds < _DRIVE_SECONDS - 2 * _CLIP_SECONDS[0]:
            cases += [self.recording_gap] * 2
        if isinstance(road.posted, int):
            cases += [self.end] * 3
        if road.posted == "unknown" or not (road.posted or road.area):
            cases += [self.limit] * 8
        if road.area == "town":
            return [*cases, *[self.town_exit, self.zone] * 3]
        return [*cases, *[self.town] * (2 if road.area else 6)]

    def limit(self) -> None:
        speed = self._speed()
        self._sign(str(speed), both_sides=self.random.random() < 0.3)
        self._note(_Road(self.road.area, posted=speed))

    def end(self) -> None:
        # An end sign with the figure of a restricted limit would leave the general one in force.
        names_figure = self.random.random() < 0.5 and not self.road.is_restricted
        self._sign(f"end-{self.road.posted}" if names_figure else "end-all")
        self._note(_Road(self.road.area))

    def town(self) -> None:
        self._sign("town")
        self._note(_Road("town"))

    def town_exit(self) -> None:
        self._sign("town-exit")
        self._note(_Road("rural"))

    def zone(self) -> None:
        self._sign("zone-30")
        self._note(_Road("town", zone=30))

    def zone_end(self) -> None:
        self._sign("zone-end")
        self._note(_Road("town"))

    def for_lorries(self) -> None:
        self._restricted(LORRIES, holds=self.vehicle == "hgv")

    def by_weight(self) -> None:
        self._restricted("7,5 t", holds=(self.weight_t or 0) > 7.5)

    def by_hours(self) -> None:
        self._sign("30", _SCHOOL_HOURS)
        self._note(replace(self.road, school=30))

    def when_wet(self) -> None:
        self._restricted(WHEN_WET, holds=False)

    def announced(self) -> None:
        self._sign(str(self._speed()), "200 m")

    def smudged(self) -> None:
        self._sign(str(self._speed()), SMUDGED)
        self._note(_Road(self.road.area, posted="unknown"))

    def side_road(self) -> None:
        side = self.random.choice((-1, 1))
        beside, turn = side * self.random.uniform(6, 11), side * self.random.uniform(55, 90)
        self.posts.append(
            Post(self.random.choice(("30", "zone-30")), self.metres, beside, turn=turn)
        )

    def exit(self) -> None:
        beside, turn = self.random.uniform(9, 12), self.random.uniform(0, 15)
        self.posts.append(Post("40", self.metres, beside, size=1.25, turn=turn))

    def oncoming(self) -> None:
        self.posts.append(Post(str(self._speed()), self.metres, -5.5, turn=180))

    def sticker(self) -> None:
        """Follow a lorry, with a speed on its back, for a while."""
        pace, since = self.random.uniform(0.92, 1), self.metres
        self._drive(4, self.speed)
        along, shown = (1 - pace) * since + 13, (since, self.metres)
        self.posts.append(Post("#d8d4c8", along + 0.1, 0, 2, 4, pace, shown=shown))
        self.posts.append(
            Post(self.random.choice(("60", "80")), along, -0.7, 1.1, 0.45, pace, shown=shown)
        )

    def halt(self) -> None:
        self._drive(3, 0)
        self._drive(self.random.uniform(1, 4), 0)

    def turn(self) -> None:
        """Turn into another road, which may have a limit just beyond the corner."""
        side = self.random.choice((-1, 1))
        self._drive(2, 6)
        self._drive(1.75, 6, side * 45)
        is_covered = self.road.area == "town"
        self._note(_Road(self.road.area, self.road.zone, None if is_covered else "unknown"))
        self._drive(1.75, 6, side * 45)
        if not self.road.zone and self.random.random() < 0.5:
            self._drive(self.random.uniform(1.5, 3), 8)
            self.limit()

    def recording_gap(self) -> None:
        self._drive(math.ceil(self.seconds) + 0.01 - self.seconds, self.speed)
        self._note(_Road())
        self.gap = range(int(self.seconds), int(self.seconds) + 6)
        self._drive(len(self.gap), self.speed)

    def _restricted(self, plate: str, holds: bool) -> None:
        """Add a low limit with a plate, which is noted if it holds for the vehicle."""
        speed = 30 if self.road.area == "town" or self.road.school else 40
        self._sign(str(speed), plate)
        if holds:
            self._note(_Road(self.road.area, posted=speed, is_restricted=True))

    def _speed(self) -> int:
        in_town = self.road.area == "town"
        return self.random.choice((30, 40, 60) if in_town else (50, 60, 70, 80, 100))

    def _sign(self, kind: str, *plates: str, both_sides: bool = False) -> None:
        size = 1 if self.road.area == "town" else self.random.choice((1, 1.25))
        post = Post(kind, self.metres, self.random.uniform(2.8, 5), 2.7, size, plates=plates)
        self.posts += [post, post._replace(beside=-5.5)] if both_sides else [post]

    def _note(self, road: _Road) -> None:
        self.roads.append((self.metres, road))

    def _drive(self, seconds: float, speed: float, turn: float = 0) -> None:
        self.legs.append(Leg(seconds, speed, turn))
        self.metres += seconds * (self.speed + speed) / 2
        self.seconds, self.speed = self.seconds + seconds, speed

    def finish(self) -> list[range]:
        """Drive on to a whole second, and return the seconds that were filmed."""
        self._drive(math.ceil(self.seconds) + 3 - self.seconds, 12)
        end = round(self.seconds)
        return [range(self.gap.start), range(self.gap.stop, end)] if self.gap else [range(end)]

    def cut(self, recording: range) -> list[range]:
        """Cut a recording into clips. Short ones are the likeliest, since they are the hardest."""
        shortest, longest = _CLIP_SECONDS
        cuts = [recording.start]
        while recording.stop - cuts[-1] >= 2 * shortest:
            seconds = round(self.random.triangular(shortest, longest, shortest) * 0.75)
            cuts.append(min(cuts[-1] + max(seconds, shortest), recording.stop - shortest))
        return [range(*each) for each in pairwise([*cuts, recording.stop])]


def random_drive(seed: int) -> RandomDrive:
    """Make up the drive with this seed. Its camera, heading, time and vehicle are random too."""
    builder, cases = _Builder(seed), []
    while builder.seconds < _DRIVE_SECONDS:
        cases.append(builder.add_case())
    recordings, chance = builder.finish(), builder.random
    start = datetime.fromisoformat(f"2026-06-{chance.choice(_STARTS)}").replace(tzinfo=_GERMAN_TIME)
    camera = Camera(1280, 720, fov=chance.uniform(65, 95), yaw=chance.uniform(-3, 3))
    heading = chance.uniform(0, 360)
    drive = Drive(builder.legs, builder.posts, camera, heading, start.astimezone(UTC), seed=seed)
    clips = [clip for recording in recordings for clip in builder.cut(recording)]
    vehicle, weight_t = builder.vehicle, builder.weight_t
    return RandomDrive(drive, vehicle, weight_t, recordings, clips, builder.roads, cases)


def write_random_drive(made: RandomDrive, folder: Path) -> None:
    """Write the drive's recordings into `folder`/whole and its clips into `folder`/clips.

    Each video has the track of its own seconds beside it, as a dashcam writes it.
    """
    spans = {folder / "whole" / f"{each.start:03}.mp4": each for each in made.recordings}
    spans |= {folder / "clips" / f"{each.start:03}.mp4": each for each in made.clips}
    for path, span in spans.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_gpx(made.drive, path.with_suffix(".gpx"), span)
    write_videos(made.drive, spans, RATE)


if __name__ == "__main__":
    example = random_drive(int(sys.argv[2]) if len(sys.argv) > 2 else 0)
    write_random_drive(example, Path(sys.argv[1]))
    print(f"A {example.vehicle} meets: {', '.join(example.cases)}.")
