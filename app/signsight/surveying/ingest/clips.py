"""Pair each video with its start time and GPS tracks, and find which videos are consecutive.

This runs before the scan and reads only headers and GPS data. A video's GPS comes from `--gps`, a
sidecar file, the video itself or a simultaneous video, in that order.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from signsight.errors import InputError
from signsight.picture.video import Video
from signsight.runtime.cores import usable_cores
from signsight.runtime.parallel import thread_map
from signsight.surveying.gps.clock import Basis, Clock, clock_of
from signsight.surveying.gps.embedded import can_read_embedded, embedded_track
from signsight.surveying.gps.files import read_tracks
from signsight.surveying.gps.track import GpsTrack, by_vehicle
from signsight.surveying.ingest.inputs import SurveyFiles
from signsight.surveying.job import Reporter, SurveyOptions
from signsight.text.wording import some_of

# Two video files are joined into one drive only if the gap or overlap between them is at most this.
# Dashcams lose or repeat up to that much between files.
MAX_SEAM_SECONDS = 3
# Consecutive video files are joined into one drive until it is this long. A camera's clock drifts
# against GPS, and each drive gets only one clock offset.
_MAX_DRIVE_SECONDS = 20 * 60
# When video files are joined into drives, a file is tried as the continuation of at most this many
# drives that run at its time. Many files with one date would otherwise take quadratic time.
_MAX_SIMULTANEOUS_CAMERAS = 16
# Matches a GoPro's file name, such as GOPR0042 or GX020042, and captures the chapter's number and
# the recording's number.
_GOPRO_CHAPTER = re.compile(r"G(?:OPR|[A-Z](\d\d))(\d{4})", re.IGNORECASE)


@dataclass(eq=False)
class Clip:
    """A video with its start time and its candidate GPS tracks, one for each vehicle."""

    video: Video
    clock: Clock
    tracks: list[GpsTrack]
    correction: float = 0  # The seconds by which an earlier clip's survey has moved the clock.

    @property
    def start(self) -> float:
        """The start by the camera's clock in seconds since 1970, or 0 if it is unknown."""
        return self.clock.start or 0

    @property
    def end(self) -> float:
        """The end by the camera's clock, allowing for a timelapse's speed-up."""
        return self.start + self.video.duration * self.video.speedup


def read_clips(
    files: SurveyFiles,
    given: list[GpsTrack],
    options: SurveyOptions,
    reporter: Reporter,
    follows: float | None = None,
) -> list[Clip]:
    """Open each video, and find its start time and GPS tracks.

    `given` holds the tracks named with `--gps`. An unreadable video is reported and left out.
    `follows` is when an earlier survey's clip ended, in seconds since 1970, if there was one.
    """

    def with_clock(video_and_tracks: tuple[Video, list[GpsTrack]]) -> Clip:
        return _clip(*video_and_tracks, options.time_offset)

    videos = (
        (video, given or _tracks_in(files.sidecars.get(video.path), reporter))
        for video in _readable(files.videos, reporter)
    )
    clips = list(thread_map(with_clock, videos, options.workers or usable_cores()))
    _join_chapters(clips)
    _share_tracks(clips)
    _start_with_their_tracks(clips, options.time_offset, reporter, follows)
    tied = [clip.video.path for clip in clips if clip.clock.basis is Basis.TIED]
    if tied and options.time_offset:
        reporter.note(f"The time offset is not applied to {some_of(tied)}, whose GPS is inside.")
    if lacking := [clip.video.path for clip in clips if not clip.tracks]:
        inside = "" if can_read_embedded() else ", or install exiftool to read GPS inside a video"
        reporter.note(
            f"No GPS for {some_of(lacking)}: the signs are listed without a place. "
            f"Name a track with --gps{inside}."
        )
    return clips


def chains(clips: Iterable[Clip]) -> list[list[Clip]]:
    """Group clips into chains of consecutive files, one chain for each drive.

    If several cameras ran at once, a clip joins the chain whose last file has the most similar
    name.
    """
    found: list[list[Clip]] = []
    running: list[list[Clip]] = []
    for clip in sorted(clips, key=lambda clip: clip.start):
        running = [
            chain
            for chain in running[-_MAX_SIMULTANEOUS_CAMERAS:]
            if chain[-1].end + MAX_SEAM_SECONDS >= clip.start
        ]
        before = [chain for chain in running if _continues(chain, clip)]
        if before:
            max(before, key=lambda chain: _name_similarity(chain[-1], clip)).append(clip)
        else:
            found.append([clip])
            running.append(found[-1])
    return found


def _continues(chain: list[Clip], clip: Clip) -> bool:
    """Tell whether `clip` is the next file of `chain`: from a like camera, with no gap in time."""
    last = chain[-1]
    if _camera_key(last) != _camera_key(clip) or last.end - chain[0].start >= _MAX_DRIVE_SECONDS:
        return False
    # The tolerance shrinks for a very short video, or a simultaneous one would seem to follow it.
    seam = min(MAX_SEAM_SECONDS, (last.end - last.start) / 2)
    return clip.clock.start is None or abs(clip.start - last.end) <= seam


def _camera_key(clip: Clip) -> tuple[object, ...]:
    """Return the properties that all videos of one drive must share."""
    video, clock = clip.video, clip.clock
    return video.width, video.height, video.speedup, bool(clip.tracks), clock.start is None


def _name_similarity(one: Clip, other: Clip) -> tuple[bool, bool, int]:
    """Return a sort key that is larger the more alike two clips' paths are.

    It ranks by the same folder, then by the same name apart from digits, then by the number of
    equal characters when the names are aligned at their ends.
    """
    first, second = one.video.path, other.video.path
    letters = {re.sub(r"\d", "", file.name) for file in (first, second)}
    ending = sum(a == b for a, b in zip(first.name[::-1], second.name[::-1], strict=False))
    return first.parent == second.parent, len(letters) == 1, ending


def _readable(files: list[Path], reporter: Reporter) -> Iterator[Video]:
    """Open each video file, and report those that cannot be opened."""
    for file in files:
        try:
            yield Video(file)
        except (InputError, OSError) as error:
            reporter.cannot_read(file, error)


def _tracks_in(sidecar: Path | None, reporter: Reporter) -> list[GpsTrack]:
    """Return the tracks in a video's GPS sidecar file, or an empty list if it is unusable.

    An unusable file, such as an empty one from a garage, is reported but does not stop the survey.
    """
    if sidecar:
        try:
            return by_vehicle(read_tracks(sidecar, reporter.note))
        except (InputError, OSError) as error:
            reporter.cannot_read(sidecar, error)
    return []


def _clip(video: Video, tracks: list[GpsTrack], offset: float | None) -> Clip:
    """Build a video's clip from its external GPS `tracks` and the user's time `offset`.

    Without external tracks, the GPS embedded in the video is used. With them, embedded GPS serves
    only to set a start time that is not yet known in UTC.
    """
    clock = clock_of(video).moved(offset)
    if tracks and clock.basis in (Basis.VOUCHED, Basis.UTC):
        return Clip(video, clock, tracks)
    embedded = embedded_track(video)
    if embedded and not tracks:
        video.speedup = embedded.speedup
        clock = (
            Clock(embedded.start, Basis.TIED)
            if embedded.is_tied
            else Clock(embedded.start, Basis.GUESS).moved(offset)
        )
        return Clip(video, clock, [embedded.track])
    if (
        embedded
        and embedded.is_tied
        and any(each.overlaps(embedded.start, embedded.track.end) for each in tracks)
    ):
        video.speedup, clock = embedded.speedup, Clock(embedded.start, Basis.VOUCHED)
    return Clip(video, clock, tracks)


def _join_chapters(clips: list[Clip]) -> None:
    """Make each chapter of a GoPro recording start where the previous chapter ends.

    A GoPro splits a long recording into files, and may give all of them the first one's start time.
    """
    recordings: defaultdict[tuple[object, ...], dict[int, Clip]] = defaultdict(dict)
    for clip in clips:
        if name := _GOPRO_CHAPTER.fullmatch(clip.video.path.stem):
            recording = (clip.video.path.parent, name[2], clip.clock.start)
            recordings[recording][int(name[1] or 0)] = clip
    for chapters in recordings.values():
        for number, clip in sorted(chapters.items()):
            if (before := chapters.get(number - 1)) and clip.clock.start is not None:
                clip.clock = clip.clock._replace(start=before.end)


def _share_tracks(clips: list[Clip]) -> None:
    """Give a video without GPS the tracks of a video with the same start and duration.

    A dashcam with two cameras stores the GPS only with the front camera's file.
    """

    def start_and_duration(clip: Clip) -> tuple[float | None, int]:
        return clock_of(clip.video).start, round(clip.video.duration)

    with_gps = {
        start_and_duration(clip): clip
        for clip in clips
        if clip.tracks and start_and_duration(clip)[0]
    }
    for clip in clips:
        if not clip.tracks and (partner := with_gps.get(start_and_duration(clip))):
            is_tied = partner.clock.basis is Basis.TIED
            clip.clock = partner.clock._replace(basis=Basis.VOUCHED) if is_tied else partner.clock
            clip.tracks = partner.tracks


def _start_with_their_tracks(
    clips: list[Clip], offset: float | None, reporter: Reporter, follows: float | None
) -> None:
    """Give start times to the videos that have a GPS track but no time, and report that.

    The first such video is assumed to start with its track, and each further one to follow on.
    If the track goes on after the time `follows`, the first video starts then.
    """
    ends: dict[GpsTrack, float] = {}
    for clip in clips:
        if clip.tracks and clip.clock.start is None:
            track = clip.tracks[0]
            if follows and track.start < follows < track.end - MAX_SEAM_SECONDS:
                ends.setdefault(track, follows)
            begins = "after the video before it" if track in ends else "with its track"
            reporter.note(
                f"{clip.video.path} does not say when it was recorded, so it is taken to begin "
                f"{begins}. --time-offset moves it from there."
            )
            first = Clock(track.start, Basis.GUESS).moved(offset)
            clip.clock = first._replace(start=ends.get(track, first.start))
            ends[track] = clip.end
