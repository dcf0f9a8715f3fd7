"""Read the GPS track that a dashcam or action camera embeds in its video, with exiftool.

Besides the track, this finds the GPS time at which the video starts, and a timelapse's speed-up.
"""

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
from signsight.surveying.gps.clock import ZONE_STEP_SECONDS, clock_of
from signsight.surveying.gps.track import Fix, GpsTrack, timestamp

_Tags = dict[str, Any]

_TAGS = (
    *("-GPSLatitude", "-GPSLongitude", "-GPSDateTime", "-SampleTime", "-SampleDuration"),
    *("-GPSMeasureMode", "-GPSStatus"),
)
# These exiftool options extract embedded data (level 3, which MPEG-TS needs) as plain numbers in
# JSON, with each tag prefixed by the number of its GPS record.
_OPTIONS = ("-ee3", "-n", "-G3", "-json", "-api", "LargeFileSupport=1")
# This option, which must come first, keeps exiftool from running a configuration file. It would
# look for one in the working directory too, which may hold other people's files.
_NO_CONFIGURATION = ("-config", "")
# The GPS log embedded in a video is taken to cover the whole video if their durations differ by at
# most this. The log has only one fix a second.
_LOG_LENGTH_TOLERANCE_SECONDS = 1.5
# A video counts as a timelapse if GPS time passes this many times as fast as video time. A smaller
# difference is put down to clock drift.
_MIN_TIMELAPSE_SPEEDUP = 1.5


class EmbeddedGps(NamedTuple):
    """The GPS data inside a video.

    Attributes:
        track: The fixes.
        start: The time of the video's first frame on that track, in seconds since 1970.
        is_tied: Whether the file determines `start`. If not, `start` is an estimate.
        speedup: The real seconds per second of video, which is above 1 for a timelapse.
    """

    track: GpsTrack
    start: float
    is_tied: bool
    speedup: float = 1


class _Sample(NamedTuple):
    """One embedded GPS record. Any field may be missing.

    Attributes:
        seconds: The record's time from the start of the video.
        time: The GPS time in seconds since 1970.
        place: The latitude and longitude.
    """

    seconds: float | None
    time: float | None
    place: tuple[float, float] | None


def can_read_embedded() -> bool:
    """Tell whether exiftool, which reads the GPS inside videos, is installed."""
    return shutil.which("exiftool") is not None


def embedded_track(video: Video) -> EmbeddedGps | None:
    """Return the GPS data inside a video, or None if it has none or exiftool is missing."""
    samples = list(_samples(_documents(video.path))) if can_read_embedded() else []
    placed = [sample for sample in samples if sample.place]
    if not placed:
        return None
    if all(sample.seconds is not None for sample in placed):
        return _align_by_video_time(placed, video)
    return _align_by_gps_time(samples, video)


def _align_by_video_time(samples: list[_Sample], video: Video) -> EmbeddedGps | None:
    """Build the track from GPS records that each carry their time within the video.

    That time ties each fix to its frame, so the camera's clock does not matter. GPS times serve
    only to date the track and to detect a timelapse.
    """
    dated = [(each.seconds or 0, each.time) for each in samples if each.time]
    # The speed-up is measured between samples that are half the video apart.
    pairs = zip(dated, dated[len(dated) // 2 :], strict=False)
    speedup = median([(b[1] - a[1]) / (b[0] - a[0]) for a, b in pairs if b[0] > a[0]] or [1])
    speedup = speedup if speedup >= _MIN_TIMELAPSE_SPEEDUP else 1
    starts = [time - seconds * speedup for seconds, time in dated]
    start = median(starts) if starts else clock_of(video).start or 0
    fixes = [Fix(start + (s.seconds or 0) * speedup, *s.place) for s in samples if s.place]
    track = GpsTrack.of(fixes, str(video.path))
    return EmbeddedGps(track, start, True, speedup) if track else None


def _align_by_gps_time(samples: list[_Sample], video: Video) -> EmbeddedGps | None:
    """Build the track from records that have only GPS time, and infer the video's start.

    Most dashcams log this way. The first record need not be at the video's start, because exiftool
    omits records without a fix, so the log's length is compared with the video's.
    """
    fixes = [Fix(each.time, *each.place) for each in samples if each.time and each.place]
    if not (track := GpsTrack.of(fixes, str(video.path))):
        return None
    first = min(
        each.time for each in samples if each.time and each.time >= track.start - video.duration
    )
    logged_seconds = track.end + 1 - first
    tolerance = _LOG_LENGTH_TOLERANCE_SECONDS
    if video.duration and logged_seconds > _MIN_TIMELAPSE_SPEEDUP * video.duration + tolerance:
        return EmbeddedGps(track, first, False, logged_seconds / video.duration)
    if logged_seconds >= video.duration - tolerance:
        return EmbeddedGps(track, first, True)
    # The log is shorter than the video. A dashcam usually sets its clock by GPS, so the header's
    # time gives the start once an unknown time zone offset is removed.
    earliest = track.end + 1 - video.duration
    if (header := clock_of(video).start) is not None:
        start = header + round((earliest - header) / ZONE_STEP_SECONDS) * ZONE_STEP_SECONDS
        if earliest - tolerance <= start <= first + tolerance:
            return EmbeddedGps(track, start, True)
    # Assume that the log ends with the video: a late first fix is more common than a lost signal.
    return EmbeddedGps(track, earliest, False)


def _documents(video: Path) -> list[list[_Tags]]:
    """Run exiftool on a video, and return its GPS tags grouped by embedded record.

    exiftool calls each record a document. Each list holds the tags of one document, followed by
    those of its sub-documents.
    """
    # The path is made absolute so that exiftool cannot mistake a name like `-x.mp4` for an option.
    command = ["exiftool", *_NO_CONFIGURATION, *_OPTIONS, *_TAGS, str(video.absolute())]
    answer = subprocess.run(command, capture_output=True).stdout.decode(errors="replace")
    documents: defaultdict[int, defaultdict[int, _Tags]] = defaultdict(lambda: defaultdict(dict))
    for key, value in json.loads(answer or "[{}]")[0].items():
        group, _, tag = key.partition(":")
        if group.startswith("Doc"):
            number, part, *_ = *map(int, group.removeprefix("Doc").split("-")), 0
            documents[number][part][tag] = value
    return [[parts[n] for n in sorted(parts)] for _, parts in sorted(documents.items())]


def _samples(documents: list[list[_Tags]]) -> Iterator[_Sample]:
    """Convert exiftool's documents to GPS samples, one for each fix.

    From exiftool 13.33 on, the several fixes that a GoPro logs in one second are sub-documents of
    one document. Their video times are spread evenly over that document's duration.
    """
    for parts in documents:
        head = parts[0]
        fixes = [tags for tags in parts if "GPSLatitude" in tags] or [head]
        for number, tags in enumerate(fixes):
            seconds = head.get("SampleTime")
            if seconds is not None:
                seconds += head.get("SampleDuration", 0) * number / len(fixes)
            yield _Sample(tags.get("SampleTime", seconds), _gps_time(tags), _place(head | tags))


def _place(tags: _Tags) -> tuple[float, float] | None:
    """Return the latitude and longitude in exiftool's tags, or None if there is no valid fix."""
    place: Any = (tags.get("GPSLatitude"), tags.get("GPSLongitude"))
    is_void = tags.get("GPSMeasureMode") == 0 or tags.get("GPSStatus") == "V"
    return place if all(isinstance(each, int | float) for each in place) and not is_void else None


def _gps_time(tags: _Tags) -> float | None:
    """Return the GPS time in exiftool's tags as seconds since 1970, or None if it is invalid."""
    try:
        return timestamp(datetime.fromisoformat(str(tags.get("GPSDateTime")).replace(":", "-", 2)))
    except ValueError:
        return None
