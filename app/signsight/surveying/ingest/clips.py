"""Each video with its clock and its GPS, and which follow each other. This precedes the scan."""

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

_SEAM_SECONDS = 3  # Dashcams leave a gap of up to this between files, or repeat as much.
_LONGEST_DRIVE = 20 * 60  # Seconds. Over a longer time, a clock drifts against the GPS.
_MOST_CAMERAS = 16  # That run at once. Without a limit, files of one date take quadratic time.
_GOPRO_CHAPTER = re.compile(r"G(?:OPR|[A-Z](\d\d))(\d{4})", re.IGNORECASE)


@dataclass(eq=False)
class Clip:
    video: Video
    clock: Clock
    tracks: list[GpsTrack]  # More than one if those of several vehicles were given.

    @property
    def start(self) -> float:
        return self.clock.start or 0

    @property
    def end(self) -> float:
        return self.start + self.video.duration * self.video.speedup


def read_clips(
    files: SurveyFiles, given: list[GpsTrack], options: SurveyOptions, reporter: Reporter
) -> list[Clip]:
    """Those that can be read. The others are reported."""

    def with_clock(video_and_tracks: tuple[Video, list[GpsTrack]]) -> Clip:
        return _clip(*video_and_tracks, options.time_offset)

    videos = (
        (video, given or _tracks_in(files.sidecars.get(video.path), reporter))
        for video in _readable(files.videos, reporter)
    )
    clips = list(thread_map(with_clock, videos, options.workers or usable_cores()))
    _join_chapters(clips)
    _share_tracks(clips)
    _start_with_their_tracks(clips, options.time_offset, reporter)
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
    """The files of each drive. Where several cameras ran at once, their names tell them apart."""
    found: list[list[Clip]] = []
    running: list[list[Clip]] = []
    for clip in sorted(clips, key=lambda clip: clip.start):
        running = [
            chain
            for chain in running[-_MOST_CAMERAS:]
            if chain[-1].end + _SEAM_SECONDS >= clip.start
        ]
        before = [chain for chain in running if _continues(chain, clip)]
        if before:
            max(before, key=lambda chain: _name_similarity(chain[-1], clip)).append(clip)
        else:
            found.append([clip])
            running.append(found[-1])
    return found


def _continues(chain: list[Clip], clip: Clip) -> bool:
    last = chain[-1]
    if _kind(last) != _kind(clip) or last.end - chain[0].start >= _LONGEST_DRIVE:
        return False
    seam = min(_SEAM_SECONDS, (last.end - last.start) / 2)
    return clip.clock.start is None or abs(clip.start - last.end) <= seam


def _kind(clip: Clip) -> tuple[object, ...]:
    video, clock = clip.video, clip.clock
    return video.width, video.height, video.speedup, bool(clip.tracks), clock.start is None


def _name_similarity(one: Clip, other: Clip) -> tuple[bool, bool, int]:
    """The same folder, the same letters in the name, and how many characters agree from its end."""
    first, second = one.video.path, other.video.path
    letters = {re.sub(r"\d", "", file.name) for file in (first, second)}
    ending = sum(a == b for a, b in zip(first.name[::-1], second.name[::-1], strict=False))
    return first.parent == second.parent, len(letters) == 1, ending


def _readable(files: list[Path], reporter: Reporter) -> Iterator[Video]:
    for file in files:
        try:
            yield Video(file)
        except (InputError, OSError) as error:
            reporter.cannot_read(file, error)


def _tracks_in(sidecar: Path | None, reporter: Reporter) -> list[GpsTrack]:
    """One that is empty, as from a garage, must not stop the survey of the other videos."""
    if sidecar:
        try:
            return by_vehicle(read_tracks(sidecar, reporter.note))
        except (InputError, OSError) as error:
            reporter.cannot_read(sidecar, error)
    return []


def _clip(video: Video, tracks: list[GpsTrack], offset: float | None) -> Clip:
    clock = clock_of(video).moved(offset)
    if tracks and clock.basis in (Basis.VOUCHED, Basis.UTC):
        return Clip(video, clock, tracks)
    inside = embedded_track(video)
    if inside and not tracks:
        video.speedup = inside.speedup
        clock = (
            Clock(inside.start, Basis.TIED)
            if inside.is_tied
            else Clock(inside.start, Basis.GUESS).moved(offset)
        )
        return Clip(video, clock, [inside.track])
    if (
        inside
        and inside.is_tied
        and any(each.overlaps(inside.start, inside.track.end) for each in tracks)
    ):
        video.speedup, clock = inside.speedup, Clock(inside.start, Basis.VOUCHED)
    return Clip(video, clock, tracks)


def _join_chapters(clips: list[Clip]) -> None:
    """A GoPro cuts a long recording into chapters, and may date each by the start of the first."""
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
    """A dashcam writes the GPS only with its front camera's file, which has the rear's times."""

    def moment(clip: Clip) -> tuple[float | None, int]:
        return clock_of(clip.video).start, round(clip.video.duration)

    lenders = {moment(clip): clip for clip in clips if clip.tracks and moment(clip)[0]}
    for clip in clips:
        if not clip.tracks and (lender := lenders.get(moment(clip))):
            is_tied = lender.clock.basis is Basis.TIED
            clip.clock = lender.clock._replace(basis=Basis.VOUCHED) if is_tied else lender.clock
            clip.tracks = lender.tracks


def _start_with_their_tracks(clips: list[Clip], offset: float | None, reporter: Reporter) -> None:
    """Videos that tell no time are laid along their track, one after the other."""
    ends: dict[GpsTrack, float] = {}
    for clip in clips:
        if clip.tracks and clip.clock.start is None:
            track = clip.tracks[0]
            begins = "after the video before it" if track in ends else "with its track"
            reporter.note(
                f"{clip.video.path} does not say when it was recorded, so it is taken to begin "
                f"{begins}. --time-offset moves it from there."
            )
            first = Clock(track.start, Basis.GUESS).moved(offset)
            clip.clock = first._replace(start=ends.get(track, first.start))
            ends[track] = clip.end
