"""Scan a survey's videos and photos for signs, which is the slow part of a survey.

The files are searched by this process's threads, or by the workers of the user's executor. Either
way, this process caches each finished file in the store and reports the progress.
"""

import itertools
import operator
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import Executor
from pathlib import Path
from typing import TypeVar

from signsight.errors import InputError, SignSightError
from signsight.model.model import Model
from signsight.picture.video import Video
from signsight.runtime.cores import usable_cores
from signsight.runtime.parallel import ordered_map, thread_map, unordered_map
from signsight.surveying.geometry.motion import motion_between
from signsight.surveying.job import Reporter, SurveyOptions
from signsight.surveying.scanning.detections import FrameResult, Scan
from signsight.surveying.scanning.files import (
    SearchedFrame,
    SearchedPhoto,
    frames_in,
    search_photo,
    search_video,
)
from signsight.surveying.scanning.store import Store
from signsight.surveying.scanning.tasks import ModelReference, PhotoTask, SearchedVideo, VideoTask

_T = TypeVar("_T")

# An executor is given this many photos in advance. That keeps as many workers busy, and the results
# that wait for their turn take about 50 MB.
_MAX_PHOTOS_AHEAD = 512


class Scanner:
    """Scans videos and photos for signs, caches the results and reports progress.

    Without an executor the work runs on threads, since the networks and decoders release the GIL.
    """

    def __init__(
        self, model: Model, store: Store, options: SurveyOptions, reporter: Reporter
    ) -> None:
        self._model, self._store, self._reporter = model, store, reporter
        self._threads, self._limits = options.workers or usable_cores(), options.limits
        self._executor = options.executor
        self._done = self._total = 0

    def expect(self, videos: Iterable[Video], photos: int = 0) -> None:
        """Add these videos' frames and so many photos to the total that progress is reported of."""
        self._total += sum(map(frames_in, videos)) + photos
        self._advance(0)

    def videos(self, videos: list[Video]) -> dict[Video, Scan]:
        """Scan videos, or load their cached scans.

        Returns:
            The scan of each readable video. The others are reported and left out.

        Raises:
            SignSightError: If the executor's workers fail, or lack a file or the model.
        """
        outcomes: dict[Video, Scan | InputError | OSError] = {}
        for video in videos:
            if cached := self._store.scan(video.path, _variant(video)):
                outcomes[video] = cached
                self._advance(frames_in(video))
        new = [video for video in videos if video not in outcomes]
        if self._executor:
            outcomes.update(self._scan_on_workers(new, self._executor))
        scans = {}
        for video in videos:
            outcome = outcomes.get(video) or self._scan_here(video)
            if isinstance(outcome, Scan):
                scans[video] = outcome
                if outcome.damage:
                    self._reporter.read_in_part(video.path, outcome.damage)
            else:
                self._reporter.cannot_read(video.path, outcome)
        return scans

    def photos(
        self, files: list[Path], upside_down: Collection[Path] = ()
    ) -> list[tuple[Path, Scan]]:
        """Scan photos, or load their cached scans.

        Args:
            files: The photos in order, since optical flow is measured between neighbours.
            upside_down: The photos that must be rotated by 180 degrees first.

        Returns:
            Each readable photo with its scan. Unreadable photos are reported and left out.

        Raises:
            SignSightError: If the executor's workers fail, or lack a file or the model.
        """
        scans = {file: self._store.scan(file, file in upside_down) for file in files}
        # A cached photo is decoded again if the next photo is new, for the flow between the two.
        new = [a for a, b in itertools.pairwise(files + files[-1:]) if not (scans[a] and scans[b])]
        self._advance(len(files) - len(new))
        before = None
        for file, photo in zip(new, self._search_photos(new, upside_down), strict=True):
            if isinstance(photo, SearchedPhoto):
                scans[file] = scan = scans[file] or self._store_photo(photo, before)
                self._store.add_scan(file, scan, file in upside_down)
                before = photo
            else:
                self._reporter.cannot_read(file, photo)
            self._advance(1)
        return [(file, scan) for file, scan in scans.items() if scan]

    def _scan_here(self, video: Video) -> Scan | InputError | OSError:
        """Scan a video on this process's threads, storing each frame as it comes."""
        done_after, frames, error = self._done + frames_in(video), [], None
        for outcome in _until_error(search_video(video, self._model, self._threads)):
            if isinstance(outcome, SearchedFrame):
                frames.append(self._store_frame(outcome))
                self._advance(1)
            else:
                error = outcome
        scan = error or self._store_video(video, frames, video.damage)
        self._advance(max(done_after - self._done, 0))
        return scan

    def _scan_on_workers(
        self, videos: list[Video], executor: Executor
    ) -> Iterator[tuple[Video, Scan | InputError | OSError]]:
        """Have the workers scan all videos at once, and store each as soon as it is finished."""
        model = ModelReference(self._model)
        tasks = {VideoTask(video, model): video for video in videos}
        for task, outcome in _from_workers(unordered_map(executor, operator.call, tasks)):
            video = tasks[task]
            if isinstance(outcome, SearchedVideo):
                frames = [self._store_frame(frame) for frame in outcome.frames]
                yield video, self._store_video(video, frames, outcome.damage)
            else:
                yield video, outcome
            self._advance(frames_in(video))

    def _search_photos(
        self, files: list[Path], upside_down: Collection[Path]
    ) -> Iterator[SearchedPhoto | InputError | OSError]:
        """Search photos on the workers or else on threads, and yield the outcomes in order."""
        if not self._executor:
            return thread_map(
                lambda file: search_photo(file, file in upside_down, self._model, self._limits),
                files,
                self._threads,
            )
        model = ModelReference(self._model)
        tasks = (PhotoTask(file, file in upside_down, model, self._limits) for file in files)
        return _from_workers(ordered_map(self._executor, operator.call, tasks, _MAX_PHOTOS_AHEAD))

    def _store_video(self, video: Video, frames: list[FrameResult], damage: str | None) -> Scan:
        """Cache the scan of a video whose frames have been stored, and return it."""
        scan = Scan(video.width, video.height, frames, damage=damage)
        self._store.add_scan(video.path, scan, _variant(video))
        return scan

    def _store_photo(self, photo: SearchedPhoto, before: SearchedPhoto | None) -> Scan:
        """Store a photo's crops, and complete its scan with the motion since the photo before."""
        motion = before and motion_between(before.thumbnail, photo.thumbnail)
        frame = self._store_frame(SearchedFrame(0, motion, photo.found))
        return photo.scan._replace(frames=[frame])

    def _store_frame(self, frame: SearchedFrame) -> FrameResult:
        """Store the crops of a frame's signs, and return the frame's record."""
        detections = [
            detection._replace(crop=self._store.add_crop(crop))
            for detection, crop in frame.found.signs
        ]
        return FrameResult(frame.seconds, frame.motion, detections, frame.found.truncated)

    def _advance(self, frames: int) -> None:
        """Count these frames as finished, and report the progress."""
        self._done += frames
        self._reporter.progress(self._done, max(self._total, self._done))


def _variant(video: Video) -> tuple[float, bool]:
    """Return the settings that change which frames a video file gives, for the cache key."""
    return video.speedup, video.is_upside_down


def _until_error(frames: Iterator[SearchedFrame]) -> Iterator[SearchedFrame | InputError | OSError]:
    """Yield a video's frames, and at last the error if its file is at fault."""
    try:
        yield from frames
    except (InputError, OSError) as error:
        yield error


def _from_workers(outcomes: Iterator[_T]) -> Iterator[_T]:
    """Yield the outcomes of an executor's tasks, and explain a failure of the executor itself."""
    try:
        yield from outcomes
    except SignSightError:
        raise
    except Exception as error:  # Each kind of executor has exceptions of its own.
        raise SignSightError(
            f"The workers could not finish the scan ({type(error).__name__}: {error}). "
            "Once they run again, the same survey goes on from the finished files."
        ) from error
