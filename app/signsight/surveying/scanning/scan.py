"""The slow part: find the signs in each file's frames, on every core."""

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

FRAMES_PER_SECOND = 6  # At 100 km/h, a sign can be read for about a second.

_HALT_STRIDE = 9  # Frames between searches at a halt, where passing traffic may uncover a sign.
_MOST_DECODERS = 4  # Each holds frames of its own, and four feed many more searchers.
_FAINTEST_CLASS, _FAINTEST_SIGN = 0.01, 0.03
_APART = 0.3  # The share of the smaller box that two signs may have in common.


class _Found(NamedTuple):
    signs: Sequence[tuple[Result, Crop]] = ()
    truncated: bool = False


class _VideoFrame(NamedTuple):
    seconds: float
    motion: Motion | None
    picture: Picture | None  # None if it need not be searched.


class _SearchedPhoto(NamedTuple):
    scan: Scan  # Still without its frame.
    thumbnail: Thumbnail
    found: _Found


class Scanner:
    """Threads suffice, since the networks and decoders do not hold Python's lock."""

    def __init__(
        self, model: Model, store: Store, options: SurveyOptions, reporter: Reporter
    ) -> None:
        self._model, self._store, self._reporter = model, store, reporter
        self._workers, self._limits = options.workers or usable_cores(), options.limits
        self._done = self._total = 0

    def expect(self, frames: int) -> None:
        self._total = frames

    def video(self, video: Video) -> Scan | None:
        """None, and a report, if it cannot be read."""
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
        """Those that can be read. The others are reported."""
        scans = {
            file: self._store.scan(file, file in upside_down) if file.is_file() else None
            for file in files
        }
        # The last photo of an interrupted survey is needed again, for the motion to the next.
        new = [a for a, b in itertools.pairwise(files + files[-1:]) if not (scans[a] and scans[b])]
        self._advance(len(files) - len(new))
        before = None
        photos = thread_map(
            lambda file: self._search_photo(file, file in upside_down), new, self._workers
        )
        for file, photo in zip(new, photos, strict=True):
            if isinstance(photo, _SearchedPhoto):
                scans[file] = scan = scans[file] or self._keep_photo(photo, before)
                self._store.add_scan(file, scan, file in upside_down)
                before = photo
            else:
                self._reporter.cannot_read(file, photo)
            self._advance(1)
        return [(file, scan) for file, scan in scans.items() if scan]

    def _scan_video(self, video: Video) -> Scan:
        def search(frame: _VideoFrame) -> tuple[float, Motion | None, _Found]:
            found = self._search(frame.picture) if frame.picture else _Found()
            return frame.seconds, frame.motion, found

        frames = []
        for seconds, motion, found in thread_map(search, self._frames(video), self._workers):
            frames.append(self._keep(seconds, motion, found))
            self._advance(1)
        scan = Scan(video.width, video.height, frames, damage=video.damage)
        self._store.add_scan(video.path, scan, _variant(video))
        return scan

    def _frames(self, video: Video) -> Iterator[_VideoFrame]:
        before, stood = None, 0
        decoders = min(self._workers, _MOST_DECODERS)
        for seconds, pixels in video.frames(FRAMES_PER_SECOND, decoders, roughly=True):
            picture = Picture(pixels, is_panorama=video.is_panorama)
            after = Thumbnail.of(picture)
            motion = before and motion_between(before, after)
            before, stood = after, stood + 1 if motion and motion.stands else 0
            yield _VideoFrame(seconds, motion, None if stood % _HALT_STRIDE else picture)

    def _search_photo(
        self, file: Path, is_upside_down: bool
    ) -> _SearchedPhoto | InputError | OSError:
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

    def _keep_photo(self, photo: _SearchedPhoto, before: _SearchedPhoto | None) -> Scan:
        motion = before and motion_between(before.thumbnail, photo.thumbnail)
        return photo.scan._replace(frames=[self._keep(0, motion, photo.found)])

    def _search(self, picture: Picture) -> _Found:
        signs = self._model.detect(picture, read=False)
        cropped = [
            (sign, Crop.of(picture, [each.box for each in (sign, *sign.plates)]))
            for sign in _with_faint(signs)
        ]
        return _Found(cropped, signs.truncated)

    def _keep(self, seconds: float, motion: Motion | None, found: _Found) -> FrameResult:
        detections = [_detection(sign, self._store.add_crop(crop)) for sign, crop in found.signs]
        return FrameResult(seconds, motion, detections, found.truncated)

    def _advance(self, frames: int) -> None:
        self._done += frames
        self._reporter.progress(self._done, max(self._total, self._done))


def frames_in(video: Video) -> int:
    """About how many frames are taken from it."""
    return math.ceil(video.duration * min(FRAMES_PER_SECOND * video.speedup, video.rate))


def _variant(video: Video) -> tuple[float, bool]:
    """All that decides which frames the same file gives."""
    return video.speedup, video.is_upside_down


def _with_faint(signs: Signs) -> list[Result]:
    """A sign in deep shade is faint in every frame, and only its geometry can confirm it."""
    kept = list(signs)
    for faint in sorted(signs.faint, key=lambda each: -each.confidence):
        taken = (each.box for sign in kept for each in (sign, *sign.plates))
        if faint.confidence >= _FAINTEST_SIGN and all(_are_apart(faint.box, box) for box in taken):
            kept.append(faint)
    return kept


def _are_apart(one: Box, other: Box) -> bool:
    return one.intersection(other).area < _APART * min(one.area, other.area)


def _detection(sign: Result, crop: int) -> Detection:
    classes = {
        each.class_id: each.probability
        for each in sign.predictions
        if each.probability >= _FAINTEST_CLASS
    }
    plates = [
        PlateDetection(plate.box, plate.predictions[0].class_id if plate.recognized else None)
        for plate in sign.plates
    ]
    return Detection(sign.box, classes, plates, crop, sign.sign_found)
