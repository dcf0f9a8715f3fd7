"""Run the sign detector over videos and photos, which is the slow part of a survey.

Frames are sampled from each video and searched on a pool of threads. The scan also measures the
optical flow between frames, and caches each finished file in the store.
"""

import itertools
import math
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from signsight.errors import InputError
from signsight.model.model import Model
from signsight.model.results.result import Result, Signs
from signsight.picture import Picture
from signsight.picture.geotag import read_geotag
from signsight.picture.video import Video
from signsight.primitives.box import Box
from signsight.runtime.cores import usable_cores
from signsight.runtime.parallel import thread_map
from signsight.surveying.geometry.motion import Motion, Thumbnail, motion_between
from signsight.surveying.job import Reporter, SurveyOptions
from signsight.surveying.scanning.crops import Crop
from signsight.surveying.scanning.detections import Detection, FrameResult, PlateDetection, Scan
from signsight.surveying.scanning.store import Store

# A survey runs the sign detector on this many frames per second of a drive. At 100 km/h, a sign is
# legible for about one second.
FRAMES_PER_SECOND = 6

# While the camera stands still, the sign detector runs on only one in this many sampled video
# frames. It does not stop altogether, because passing traffic may uncover a sign.
_STATIONARY_FRAME_STRIDE = 9
# A video is decoded by at most this many decoders in parallel. Each buffers its own frames, and
# four can feed many detector threads.
_MAX_DECODERS = 4
# A detection's classes with a lower probability than this are not stored, to keep the cache small.
_MIN_CLASS_PROBABILITY = 0.01
# A box that the model rejected is still passed to the sign tracker if its top class has at least
# this probability, so that triangulation can later confirm a sign in deep shade.
_MIN_WEAK_CONFIDENCE = 0.03
# A low-confidence box is not passed to the sign tracker if it overlaps a box that is already kept
# by this share of the smaller one's area, since it is then a duplicate.
_MAX_WEAK_OVERLAP = 0.3


class _SearchResult(NamedTuple):
    """The signs that the detector found in one frame, each with its crop."""

    signs: Sequence[tuple[Result, Crop]] = ()
    truncated: bool = False


class _VideoFrame(NamedTuple):
    """A sampled video frame that is waiting for the detector."""

    seconds: float
    motion: Motion | None
    picture: Picture | None  # None if the frame is skipped because the camera stands.


class _SearchedPhoto(NamedTuple):
    """A photo whose signs have been detected, but not yet stored."""

    scan: Scan  # The photo's size and geotag. Its list of frames is still empty.
    thumbnail: Thumbnail
    found: _SearchResult


class Scanner:
    """Scans videos and photos for signs, caches the results and reports progress.

    The work runs on threads, since the networks and the decoders release the GIL.
    """

    def __init__(
        self, model: Model, store: Store, options: SurveyOptions, reporter: Reporter
    ) -> None:
        self._model, self._store, self._reporter = model, store, reporter
        self._workers, self._limits = options.workers or usable_cores(), options.limits
        self._done = self._total = 0

    def expect(self, frames: int) -> None:
        """Set the total number of frames against which progress is reported."""
        self._total = frames

    def video(self, video: Video) -> Scan | None:
        """Scan a video, or load its cached scan. Report an unreadable video and return None."""
        done_after = self._done + frames_in(video)
        scan: Scan | None
        try:
            scan = self._store.scan(video.path, _variant(video)) or self._scan_video(video)
        except (InputError, OSError) as error:
            self._reporter.cannot_read(video.path, error)
            scan = None
        self._advance(done_after - self._done)
        if scan and scan.damage:
            self._reporter.note(f"{video.path}: {scan.damage}")
        return scan

    def photos(
        self, files: list[Path], upside_down: Collection[Path] = ()
    ) -> list[tuple[Path, Scan]]:
        """Scan photos, or load their cached scans.

        Args:
            files: The photos in order, since optical flow is measured between neighbours.
            upside_down: The photos that must be rotated by 180 degrees first.

        Returns:
            Each readable photo with its scan. Unreadable photos are reported and left out.
        """
        scans = {
            file: self._store.scan(file, file in upside_down) if file.is_file() else None
            for file in files
        }
        # A cached photo is decoded again if the next photo is new, for the flow between the two.
        new = [a for a, b in itertools.pairwise(files + files[-1:]) if not (scans[a] and scans[b])]
        self._advance(len(files) - len(new))
        before = None
        photos = thread_map(
            lambda file: self._search_photo(file, file in upside_down), new, self._workers
        )
        for file, photo in zip(new, photos, strict=True):
            if isinstance(photo, _SearchedPhoto):
                scans[file] = scan = scans[file] or self._store_photo(photo, before)
                self._store.add_scan(file, scan, file in upside_down)
                before = photo
            else:
                self._reporter.cannot_read(file, photo)
            self._advance(1)
        return [(file, scan) for file, scan in scans.items() if scan]

    def _scan_video(self, video: Video) -> Scan:
        """Run the detector over a video's sampled frames, and cache the result."""

        def search(frame: _VideoFrame) -> tuple[float, Motion | None, _SearchResult]:
            found = self._search(frame.picture) if frame.picture else _SearchResult()
            return frame.seconds, frame.motion, found

        frames = []
        for seconds, motion, found in thread_map(search, self._frames(video), self._workers):
            frames.append(self._store_frame(seconds, motion, found))
            self._advance(1)
        scan = Scan(video.width, video.height, frames, damage=video.damage)
        self._store.add_scan(video.path, scan, _variant(video))
        return scan

    def _frames(self, video: Video) -> Iterator[_VideoFrame]:
        """Yield a video's sampled frames, each with the motion since the previous one."""
        before, still_frames = None, 0
        decoders = min(self._workers, _MAX_DECODERS)
        for seconds, pixels in video.frames(FRAMES_PER_SECOND, decoders, roughly=True):
            picture = Picture(pixels, is_panorama=video.is_panorama)
            after = Thumbnail.of(picture)
            motion = before and motion_between(before, after)
            before, still_frames = after, still_frames + 1 if motion and motion.stands else 0
            yield _VideoFrame(
                seconds, motion, None if still_frames % _STATIONARY_FRAME_STRIDE else picture
            )

    def _search_photo(
        self, file: Path, is_upside_down: bool
    ) -> _SearchedPhoto | InputError | OSError:
        """Detect the signs in a photo. An error is returned, so that the other photos go on."""
        try:
            if not file.is_file():
                raise InputError("This is not a regular file.")
            data = file.read_bytes()
            picture, geotag = Picture(data, self._limits), read_geotag(data)
            if is_upside_down:
                picture = Picture(
                    picture.resized(1)[::-1, ::-1].copy(), is_panorama=geotag.is_panorama
                )
            scan = Scan(int(picture.bounds.width), int(picture.bounds.height), [], geotag)
            return _SearchedPhoto(scan, Thumbnail.of(picture), self._search(picture))
        except (InputError, OSError) as error:
            return error

    def _store_photo(self, photo: _SearchedPhoto, before: _SearchedPhoto | None) -> Scan:
        """Store a photo's crops, and complete its scan with the motion since the photo before."""
        motion = before and motion_between(before.thumbnail, photo.thumbnail)
        return photo.scan._replace(frames=[self._store_frame(0, motion, photo.found)])

    def _search(self, picture: Picture) -> _SearchResult:
        """Detect and crop the signs in one picture. OCR is left for each sign's best views."""
        signs = self._model.detect(picture, read=False)
        cropped = [
            (sign, Crop.of(picture, [each.box for each in (sign, *sign.plates)]))
            for sign in _with_weak_detections(signs)
        ]
        return _SearchResult(cropped, signs.truncated)

    def _store_frame(
        self, seconds: float, motion: Motion | None, found: _SearchResult
    ) -> FrameResult:
        """Store the crops of a frame's signs, and return the frame's record."""
        detections = [_detection(sign, self._store.add_crop(crop)) for sign, crop in found.signs]
        return FrameResult(seconds, motion, detections, found.truncated)

    def _advance(self, frames: int) -> None:
        """Count these frames as finished, and report the progress."""
        self._done += frames
        self._reporter.progress(self._done, max(self._total, self._done))


def frames_in(video: Video) -> int:
    """Estimate how many frames the scan samples from a video."""
    return math.ceil(video.duration * min(FRAMES_PER_SECOND * video.speedup, video.rate))


def _variant(video: Video) -> tuple[float, bool]:
    """Return the settings that change which frames a video file gives, for the cache key."""
    return video.speedup, video.is_upside_down


def _with_weak_detections(signs: Signs) -> list[Result]:
    """Return the accepted signs, plus the low-confidence boxes that overlap none of them.

    A sign in deep shade scores low in every frame. Its boxes are tracked anyway, so that
    triangulation can confirm it later. A box that passed for an unrecognized plate may be such a
    sign too.
    """
    kept = list(signs)
    for faint in sorted(signs.faint, key=lambda each: -each.confidence):
        plates = [plate for sign in kept for plate in sign.plates if plate.recognized]
        taken = (each.box for each in (*kept, *plates))
        if faint.confidence >= _MIN_WEAK_CONFIDENCE and all(
            _are_apart(faint.box, box) for box in taken
        ):
            kept.append(faint)
    return kept


def _are_apart(one: Box, other: Box) -> bool:
    """Return whether two boxes overlap too little to show the same sign."""
    return one.intersection(other).area < _MAX_WEAK_OVERLAP * min(one.area, other.area)


def _detection(sign: Result, crop: int) -> Detection:
    """Reduce a model's result to the compact record that a scan stores."""
    classes = {
        each.class_id: each.probability
        for each in sign.predictions
        if each.probability >= _MIN_CLASS_PROBABILITY
    }
    plates = [
        PlateDetection(
            plate.box, plate.predictions[0].class_id if plate.recognized else None, plate.objectness
        )
        for plate in sign.plates
    ]
    return Detection(sign.box, classes, plates, crop, sign.sign_found)
