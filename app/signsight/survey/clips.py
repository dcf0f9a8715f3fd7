"""Each video with its start and its GPS track. This is settled before the slow search."""

from dataclasses import dataclass
from pathlib import Path

from signsight.errors import InputError
from signsight.picture.geotag import Geotag
from signsight.picture.video import Video
from signsight.survey.clock import overlaps, start_of, wrong_clock
from signsight.survey.gps import Track, can_read_embedded, embedded_track, read_track
from signsight.survey.inputs import Inputs, some_of
from signsight.survey.job import Job, Reporter
from signsight.survey.scan import refuse_panorama


@dataclass
class Clip:
    video: Video
    start: float | None  # Seconds since 1970, on the track's clock.
    track: Track | None
    has_own_clock: bool = False  # The track lies inside the video, and so cannot be out of step.

    @property
    def span(self) -> tuple[float, float]:
        return self.start or 0, (self.start or 0) + self.video.duration


def read_clips(inputs: Inputs, given: Track | None, job: Job, reporter: Reporter) -> list[Clip]:
    clips = [
        _clip(video, given, inputs.sidecars.get(video.path), job.time_offset)
        for video in _readable(inputs.videos, reporter)
    ]
    _start_with_their_tracks(clips, job.time_offset, reporter)
    _check_clocks(clips, job.time_offset)
    if lacking := [clip.video.path for clip in clips if not clip.track]:
        inside = "" if can_read_embedded() else ", or install exiftool to read GPS inside a video"
        reporter.note(
            f"No GPS for {some_of(lacking)}: the signs are listed without a place. "
            f"Name a track with --gps{inside}."
        )
    return clips


def _readable(files: list[Path], reporter: Reporter) -> list[Video]:
    videos = []
    for file in files:
        try:
            video = Video(file)
            refuse_panorama(video.width, video.height, Geotag())
            videos.append(video)
        except (InputError, OSError) as error:
            reporter.cannot_read(file, error)
    return videos


def _clip(video: Video, given: Track | None, sidecar: Path | None, offset: float) -> Clip:
    track = given or (read_track(sidecar) if sidecar else None)
    if not track and (embedded := embedded_track(video.path)):
        return Clip(video, embedded[1], embedded[0], has_own_clock=True)
    start = start_of(video)
    return Clip(video, None if start is None else start + offset, track)


def _start_with_their_tracks(clips: list[Clip], offset: float, reporter: Reporter) -> None:
    """Videos that tell no time are laid along their track, one after the other."""
    ends: dict[Track, float] = {}
    for clip in clips:
        if clip.track and clip.start is None:
            after = "the video before it" if clip.track in ends else "the start of its track"
            reporter.note(
                f"{clip.video.path} does not say when it was recorded, so it is taken to begin "
                f"{offset if clip.track not in ends else 0:g} s after {after} (see --time-offset)."
            )
            clip.start = ends.get(clip.track, clip.track.start + offset)
            ends[clip.track] = clip.span[1]


def _check_clocks(clips: list[Clip], offset: float) -> None:
    """A track that meets none of its videos means a wrong clock."""
    met = {clip.track for clip in clips if clip.track and overlaps(clip.track, *clip.span)}
    for clip in clips:
        if clip.track and clip.track not in met:
            raise wrong_clock(str(clip.video.path), clip.track, *clip.span, offset)
