"""The GPS inside a video, through exiftool."""

import json
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from signsight.picture.video import Video
from signsight.surveying.gps.clock import ZONE_STEP, clock_of
from signsight.surveying.gps.track import Fix, GpsTrack, timestamp

_Tags = dict[str, Any]

_TAGS = (
    *("-GPSLatitude", "-GPSLongitude", "-GPSDateTime", "-SampleTime", "-SampleDuration"),
    *("-GPSMeasureMode", "-GPSStatus"),
)
_OPTIONS = ("-ee3", "-n", "-G3", "-json", "-api", "LargeFileSupport=1")  # MPEG-TS needs the 3.
_SLACK = 1.5  # Seconds by which a log of one fix a second is shorter or longer than its video.
_TIMELAPSE = 1.5  # From this speed-up on, a difference between the two clocks is no mere drift.


class Embedded(NamedTuple):
    track: GpsTrack
    start: float  # Of the video, on that track.
    is_tied: bool  # False if that start is a guess.
    speedup: float = 1


class _Sample(NamedTuple):
    seconds: float | None  # In the video.
    time: float | None  # By the GPS.
    place: tuple[float, float] | None


def can_read_embedded() -> bool:
    return shutil.which("exiftool") is not None


def embedded_track(video: Video) -> Embedded | None:
    samples = list(_samples(_documents(video.path))) if can_read_embedded() else []
    placed = [sample for sample in samples if sample.place]
    if not placed:
        return None
    if all(sample.seconds is not None for sample in placed):
        return _by_video_time(placed, video)
    return _by_gps_time(samples, video)


def _by_video_time(samples: list[_Sample], video: Video) -> Embedded | None:
    """Each fix is tied to its frame, whatever any clock says."""
    dated = [(each.seconds or 0, each.time) for each in samples if each.time]
    halves = zip(dated, dated[len(dated) // 2 :], strict=False)
    speedup = median([(b[1] - a[1]) / (b[0] - a[0]) for a, b in halves if b[0] > a[0]] or [1])
    speedup = speedup if speedup >= _TIMELAPSE else 1
    starts = [time - seconds * speedup for seconds, time in dated]
    start = median(starts) if starts else clock_of(video).start or 0
    fixes = [Fix(start + (s.seconds or 0) * speedup, *s.place) for s in samples if s.place]
    track = GpsTrack.of(fixes, str(video.path))
    return Embedded(track, start, True, speedup) if track else None


def _by_gps_time(samples: list[_Sample], video: Video) -> Embedded | None:
    """Most dashcams log only GPS time, and exiftool leaves out the records with no fix."""
    fixes = [Fix(each.time, *each.place) for each in samples if each.time and each.place]
    if not (track := GpsTrack.of(fixes, str(video.path))):
        return None
    first = min(
        each.time for each in samples if each.time and each.time >= track.start - video.duration
    )
    logged = track.end + 1 - first
    if logged > _TIMELAPSE * video.duration + _SLACK > _SLACK:
        return Embedded(track, first, False, logged / video.duration)
    if logged >= video.duration - _SLACK:
        return Embedded(track, first, True)
    # The header's minutes and seconds are mostly set by the GPS, in whatever time zone.
    earliest = track.end + 1 - video.duration
    if (header := clock_of(video).start) is not None:
        start = header + round((earliest - header) / ZONE_STEP) * ZONE_STEP
        if earliest - _SLACK <= start <= first + _SLACK:
            return Embedded(track, start, True)
    return Embedded(track, earliest, False)  # A fix is more often late than lost.


def _documents(video: Path) -> list[list[_Tags]]:
    """Each of exiftool's documents, followed by its sub-documents."""
    # An absolute path cannot be taken for an option.
    command = ["exiftool", *_OPTIONS, *_TAGS, str(video.absolute())]
    answer = subprocess.run(command, capture_output=True).stdout.decode(errors="replace")
    documents: defaultdict[int, defaultdict[int, _Tags]] = defaultdict(lambda: defaultdict(dict))
    for key, value in json.loads(answer or "[{}]")[0].items():
        group, _, tag = key.partition(":")
        if group.startswith("Doc"):
            number, part, *_ = *map(int, group.removeprefix("Doc").split("-")), 0
            documents[number][part][tag] = value
    return [[parts[n] for n in sorted(parts)] for _, parts in sorted(documents.items())]


def _samples(documents: list[list[_Tags]]) -> Iterator[_Sample]:
    """From exiftool 13.33 on, a GoPro's further fixes of one second are sub-documents."""
    for parts in documents:
        head = parts[0]
        fixes = [tags for tags in parts if "GPSLatitude" in tags] or [head]
        for number, tags in enumerate(fixes):
            seconds = head.get("SampleTime")
            if seconds is not None:
                seconds += head.get("SampleDuration", 0) * number / len(fixes)
            yield _Sample(tags.get("SampleTime", seconds), _gps_time(tags), _place(head | tags))


def _place(tags: _Tags) -> tuple[float, float] | None:
    place: Any = (tags.get("GPSLatitude"), tags.get("GPSLongitude"))
    is_void = tags.get("GPSMeasureMode") == 0 or tags.get("GPSStatus") == "V"
    return place if all(isinstance(each, int | float) for each in place) and not is_void else None


def _gps_time(tags: _Tags) -> float | None:
    try:
        return timestamp(datetime.fromisoformat(str(tags.get("GPSDateTime")).replace(":", "-", 2)))
    except ValueError:
        return None
