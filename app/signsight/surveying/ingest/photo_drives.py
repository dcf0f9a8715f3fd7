"""Photos that were taken one after the other, as one drive."""

import itertools
import math
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from signsight.errors import InputError
from signsight.surveying.geometry.earth import Doubles, Plane
from signsight.surveying.geometry.lens import LensGuess
from signsight.surveying.gps.clock import Basis, Clock, WrongClockError
from signsight.surveying.gps.route import Poses
from signsight.surveying.gps.track import GpsTrack, timestamp
from signsight.surveying.ingest.drive import Drive, PosedFrame, utc
from signsight.surveying.ingest.ego_motion import EgoMotion
from signsight.surveying.ingest.georeference import Georeference, georeference, unplaced
from signsight.surveying.ingest.sync import Recording
from signsight.surveying.job import Reporter, SurveyOptions
from signsight.surveying.scanning.detections import FrameResult, Scan
from signsight.text.wording import some_of

_T = TypeVar("_T")

_LONGEST_PAUSE, _LONGEST_STRIDE = 120, 80  # Seconds and metres between photos of one drive.
_LONGEST_INTERVAL = 5  # Seconds. Photos further apart are smoothed as if they were not.
_COMPASS_ERROR = math.radians(6)
_FIXED_WITHIN = math.radians(15)  # A fixed camera's compass strays no more from the route.
_FEWEST_FIXED = 6  # Photos that it takes to tell.
_QUARTER_TURN = math.pi / 2


class ScannedPhoto(NamedTuple):
    file: Path
    scan: Scan

    @property
    def time(self) -> float:
        """As the camera's clock shows it, since only some photos of a series may tell its zone."""
        time = self.scan.geotag.time
        return timestamp(time.replace(tzinfo=None)) if time else 0

    @property
    def camera(self) -> tuple[object, ...]:
        """What the photos of one drive have in common."""
        tag = self.scan.geotag
        known = (tag.place is None, tag.time is None, tag.is_panorama)
        return self.file.parent, self.scan.size, tag.focal_length or 0, *known


def photo_drives(
    photos: list[ScannedPhoto], tracks: list[GpsTrack], options: SurveyOptions, reporter: Reporter
) -> list[Drive]:
    """`tracks` place the photos that have a time, but no place of their own."""
    without_place = [photo for photo in photos if not photo.scan.geotag.place]
    if lacking := [photo.file for photo in without_place if not (tracks and photo.time)]:
        reporter.note(
            f"No place in {some_of(lacking)}: the signs are listed without one. "
            "A track that is named with --gps places photos that have a time."
        )
    # The scan measured each photo's motion from the one before it in that list.
    scanned_after = {after.file: before.file for before, after in itertools.pairwise(photos)}
    drives: list[Drive] = []
    outside: list[tuple[_Series, InputError]] = []
    for run in _runs(photos):
        series = _Series(run, scanned_after, options)
        try:
            drives.append(series.drive(tracks, reporter))
        except WrongClockError as error:
            outside.append((series, error))
        except InputError as error:
            reporter.refuse([photo.file for photo in run], error)
    is_track_used = any(drive.plane for drive in drives)
    for series, refusal in outside:
        if is_track_used:
            reporter.note(f"{refusal} Its signs are listed without a place.")
            drives.append(series.drive([], reporter))
        else:
            reporter.refuse([photo.file for photo in series.photos], refusal)
    return drives


def _runs(photos: list[ScannedPhoto]) -> list[list[ScannedPhoto]]:
    def is_soon(before: ScannedPhoto, after: ScannedPhoto) -> bool:
        return before.camera == after.camera and after.time - before.time <= _LONGEST_PAUSE

    in_order = sorted(photos, key=lambda photo: (photo.camera, photo.time))
    return [part for run in _split(in_order, is_soon) for part in _cut_at_long_strides(run)]


def _cut_at_long_strides(photos: list[ScannedPhoto]) -> list[list[ScannedPhoto]]:
    """Measured on the cleaned track, so that a stale or stray place cuts no drive."""
    times = _even_times(photos)
    if not (track := _own_track(photos, times)):
        return [photos]
    places = np.column_stack([np.interp(times, track.times, axis) for axis in track.places.T])

    def is_near(before: int, after: int) -> bool:
        return math.hypot(*Plane(*places[before]).points(places[after])) <= _LONGEST_STRIDE

    return [[photos[n] for n in run] for run in _split(list(range(len(photos))), is_near)]


def _split(items: list[_T], follows: Callable[[_T, _T], bool]) -> Iterator[list[_T]]:
    """Cut the list wherever an item does not follow the one before."""
    start = 0
    for end in range(1, len(items) + 1):
        if end == len(items) or not follows(items[end - 1], items[end]):
            yield items[start:end]
            start = end


class _Series:
    def __init__(
        self, photos: list[ScannedPhoto], scanned_after: dict[Path, Path], options: SurveyOptions
    ) -> None:
        self.photos, self._options = photos, options
        self._scan = photos[0].scan
        self._frames: list[FrameResult] = [
            scan.frames[0]
            if before and scanned_after.get(file) == before.file
            else scan.frames[0]._replace(motion=None)
            for before, (file, scan) in zip([None, *photos], photos, strict=False)
        ]

    def drive(self, tracks: list[GpsTrack], reporter: Reporter) -> Drive:
        geotag, (width, height) = self._scan.geotag, self._scan.size
        own_track = _own_track(self.photos, seconds := _own_times(self.photos))
        if own_track:
            recording = self._recording(seconds, Clock(0, Basis.TIED))
            reference = georeference(recording, [own_track], reporter)
        else:
            recording = self._recording(_even_times(self.photos), self._clock())
            is_placed = tracks and geotag.time
            reference = (
                georeference(recording, tracks, reporter) if is_placed else unplaced(seconds)
            )
        frames = [
            PosedFrame(photo.file, None, time, frame.detections, frame.motion, doubt, error, second)
            for photo, frame, time, doubt, error, second in zip(
                self.photos,
                self._frames,
                self._times(None if own_track else reference),
                reference.doubts,
                reference.errors.tolist(),
                recording.motion.seconds.tolist(),
                strict=True,
            )
        ]
        poses, compass = reference.poses, self._compass(reference.poses)
        yaw = math.pi * (recording.motion.looks_back and not geotag.is_panorama)
        if (skew := _fixed_skew(poses, compass)) is not None:
            # A vehicle's steel bends a compass, so the pictures will tell the true skew.
            yaw = skew if geotag.is_panorama else round(skew / _QUARTER_TURN) * _QUARTER_TURN
        elif np.isfinite(compass).any():
            poses, yaw = _by_compass(poses, compass), 0
            frames = [frame._replace(motion=None) for frame in frames]  # It would mix two turns.
        focal_length = geotag.focal_length and geotag.focal_length * math.hypot(1, height / width)
        lens = LensGuess.of(self._options.fov, focal_length)
        return Drive(frames, width, height, lens, poses, reference.plane, yaw, geotag.is_panorama)

    def _compass(self, poses: Poses) -> Doubles:
        """NaN where there is none. Some cameras write 0 for that, in every photo."""
        compass: Doubles = np.radians(
            np.array([scan.geotag.heading for _, scan in self.photos], float)
        )
        says_nothing = not np.nan_to_num(compass).any() and np.isfinite(poses.headings).any()
        return compass * np.nan if says_nothing else compass

    def _clock(self) -> Clock:
        if not (time := self._scan.geotag.time):
            return Clock(None, Basis.GUESS)
        clock = Clock(timestamp(time), Basis.UTC if time.tzinfo else Basis.WALL)
        return clock.moved(self._options.time_offset)

    def _recording(self, seconds: Doubles, clock: Clock) -> Recording:
        name = some_of([photo.file for photo in self.photos], 1)
        motion = EgoMotion.of(seconds, self._frames, self._scan.width)
        offset = self._options.time_offset or 0
        return Recording(name, clock.start or 0, clock.basis, seconds[-1], 0, motion, offset)

    def _times(self, reference: Georeference | None) -> list[datetime | None]:
        """The track's times where it has set the clock, and else the camera's."""
        if reference and reference.plane:
            return [utc(time) for time in reference.times.tolist()]
        offset = timedelta(seconds=self._options.time_offset or 0)
        return [scan.geotag.time and scan.geotag.time + offset for _, scan in self.photos]


def _own_times(photos: list[ScannedPhoto]) -> Doubles:
    return np.cumsum(np.diff(_even_times(photos), prepend=0).clip(max=_LONGEST_INTERVAL))


def _own_track(photos: list[ScannedPhoto], times: Doubles) -> GpsTrack | None:
    """Their places, laid on those times. Only true times can show that a place is wrong."""
    if not photos[0].scan.geotag.place:
        return None
    places, true_times = np.array([scan.geotag.place for _, scan in photos]), _even_times(photos)
    cleaned = GpsTrack.of(np.column_stack([true_times, places])) if photos[0].time else None
    if not cleaned:
        return GpsTrack(times, places)
    return GpsTrack(np.interp(cleaned.times, true_times, times), cleaned.places)


def _even_times(photos: list[ScannedPhoto]) -> Doubles:
    """From the first photo on. Many cameras stamp whole seconds, and some stamp nothing."""
    stamps = np.array([photo.time - photos[0].time for photo in photos], float)
    seconds, first, counts = np.unique(stamps, return_index=True, return_counts=True)
    numbers = np.arange(len(photos), dtype=float)
    end = seconds[-1] + (counts[-1] / max(counts[-2:]) if len(seconds) > 1 else len(photos))
    times: Doubles = np.interp(numbers, [*first, len(photos)], [*seconds, end])
    return times


def _fixed_skew(poses: Poses, compass: Doubles) -> float | None:
    """The angle from the route to the compass, if it is so steady that the camera was fixed."""
    is_on_course = (poses.heading_errors < _COMPASS_ERROR) & np.isfinite(compass)
    skews = np.exp(1j * (compass - poses.headings)[is_on_course])
    is_fixed = len(skews) >= _FEWEST_FIXED and abs(skews.mean()) > math.cos(_FIXED_WITHIN)
    return float(np.angle(skews.mean())) if is_fixed else None


def _by_compass(poses: Poses, compass: Doubles) -> Poses:
    has_compass = np.isfinite(compass)
    return poses._replace(
        headings=np.where(has_compass, compass, poses.headings),
        heading_errors=np.where(has_compass, _COMPASS_ERROR, poses.heading_errors),
    )
