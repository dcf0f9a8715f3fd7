"""Build drives from scanned photos.

The photos are grouped by camera and split at long pauses and long distances. Their geotags form the
GPS track; photos with only a time are aligned with a separate track. The heading comes from the
route if the camera was fixed to a vehicle, and from the compass if it was hand-held.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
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

# A series of photos is split into separate drives wherever more time than this passes between two.
_MAX_PAUSE_SECONDS = 120
# A series of photos is split into separate drives wherever two in a row are further apart than
# this.
_MAX_STRIDE_METRES = 80
# For smoothing the route, a longer interval between geotagged photos is shortened to this. A walk
# with long pauses then still shows a speed and a heading.
_MAX_SMOOTHING_INTERVAL_SECONDS = 5
# The standard deviation assumed for the compass heading in a photo's EXIF data. It weights the
# photo in triangulation, and a GPS heading must be more exact than this to check the compass.
_COMPASS_ERROR_RADIANS = math.radians(6)
# A photo camera counts as fixed to a vehicle, and not hand-held, if the angle between its compass
# heading and its GPS direction of travel varies by less than about this.
_MAX_FIXED_SPREAD_RADIANS = math.radians(15)
# It takes this many photos with both a compass heading and a GPS direction of travel to conclude
# that the camera was fixed to a vehicle, and not hand-held.
_MIN_PHOTOS_FOR_FIXED = 6
_QUARTER_TURN = math.pi / 2  # A right angle in radians.


class ScannedPhoto(NamedTuple):
    """A photo's file, and its geotag, detections and motion from the scan."""

    file: Path
    scan: Scan

    @property
    def time(self) -> float:
        """The time on the camera's clock in seconds since 1970, or 0 if the photo has none.

        The time zone is ignored, because only some photos of a series may state it.
        """
        time = self.scan.geotag.time
        return timestamp(time.replace(tzinfo=None)) if time else 0

    @property
    def camera(self) -> tuple[object, ...]:
        """A key that is equal for photos from one camera and folder with the same kinds of tag."""
        tag = self.scan.geotag
        known = (tag.place is None, tag.time is None, tag.is_panorama)
        return self.file.parent, self.scan.size, tag.focal_length or 0, *known


def photo_drives(
    photos: list[ScannedPhoto], tracks: list[GpsTrack], options: SurveyOptions, reporter: Reporter
) -> list[Drive]:
    """Group photos into drives, and give each photo its position and heading.

    `tracks` give positions to photos that have a time but no GPS tag. A series that cannot be
    aligned with them is reported to `reporter`, and the others are still returned.
    """
    without_place = [photo for photo in photos if not photo.scan.geotag.place]
    if lacking := [photo.file for photo in without_place if not (tracks and photo.time)]:
        reporter.note(
            f"No place in {some_of(lacking)}: the signs are listed without one. "
            "A track that is named with --gps places photos that have a time."
        )
    # The scan measured each photo's motion against its predecessor in `photos`. That motion is
    # valid only if the same photo is its predecessor in the drive.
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
    """Sort photos by camera and time, and split them into runs that each form one drive."""

    def is_soon(before: ScannedPhoto, after: ScannedPhoto) -> bool:
        return before.camera == after.camera and after.time - before.time <= _MAX_PAUSE_SECONDS

    in_order = sorted(photos, key=lambda photo: (photo.camera, photo.time))
    return [part for run in _split(in_order, is_soon) for part in _cut_at_long_strides(run)]


def _cut_at_long_strides(photos: list[ScannedPhoto]) -> list[list[ScannedPhoto]]:
    """Split a run of photos wherever two consecutive ones are too far apart.

    Distances are measured on the cleaned track, so a stale or outlying geotag causes no split.
    """
    times = _elapsed_seconds(photos)
    if not (track := _geotag_track(photos, times)):
        return [photos]
    places = np.column_stack([np.interp(times, track.times, axis) for axis in track.places.T])

    def is_near(before: int, after: int) -> bool:
        return math.hypot(*Plane(*places[before]).points(places[after])) <= _MAX_STRIDE_METRES

    return [[photos[n] for n in run] for run in _split(list(range(len(photos))), is_near)]


def _split(items: list[_T], follows: Callable[[_T, _T], bool]) -> Iterator[list[_T]]:
    """Split a list between each pair of neighbours for which `follows(before, after)` is false."""
    start = 0
    for end in range(1, len(items) + 1):
        if end == len(items) or not follows(items[end - 1], items[end]):
            yield items[start:end]
            start = end


class _Series:
    """A run of consecutive photos from one camera, from which a drive is built."""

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
        """Build the drive. The photos' own geotags give their positions, or else `tracks` do."""
        geotag, (width, height) = self._scan.geotag, self._scan.size
        geotag_track = _geotag_track(self.photos, seconds := _smoothing_times(self.photos))
        if geotag_track:
            recording = self._recording(seconds, Clock(0, Basis.TIED))
            reference = georeference(recording, [geotag_track], reporter)
        else:
            recording = self._recording(_elapsed_seconds(self.photos), self._clock())
            is_placed = tracks and geotag.time
            reference = (
                georeference(recording, tracks, reporter) if is_placed else unplaced(seconds)
            )
        frames = [
            PosedFrame(photo.file, None, time, frame.detections, frame.motion, doubt, error, second)
            for photo, frame, time, doubt, error, second in zip(
                self.photos,
                self._frames,
                self._times(None if geotag_track else reference),
                reference.doubts,
                reference.errors.tolist(),
                recording.motion.seconds.tolist(),
                strict=True,
            )
        ]
        poses, compass = reference.poses, self._compass(reference.poses)
        yaw = math.pi * (recording.motion.looks_back and not geotag.is_panorama)
        if (fixed_yaw := _fixed_yaw(poses, compass)) is not None:
            # A vehicle's steel deflects a compass, so a flat camera's yaw is only rounded to front,
            # side or rear here. The image motion refines it later.
            rounded = round(fixed_yaw / _QUARTER_TURN) * _QUARTER_TURN
            yaw = fixed_yaw if geotag.is_panorama else rounded
        elif np.isfinite(compass).any():
            poses, yaw = _by_compass(poses, compass), 0
            # A hand-held camera's image motion mixes its own turns with the route's, so drop it.
            frames = [frame._replace(motion=None) for frame in frames]
        focal_length = geotag.focal_length and geotag.focal_length * math.hypot(1, height / width)
        lens = LensGuess.of(self._options.fov, focal_length)
        return Drive(frames, width, height, lens, poses, reference.plane, yaw, geotag.is_panorama)

    def _compass(self, poses: Poses) -> Doubles:
        """Return each photo's compass heading in radians, or NaN where it has none.

        Some cameras without a compass write 0 in every photo. That is ignored if the route gives
        headings.
        """
        compass: Doubles = np.radians(
            np.array([scan.geotag.heading for _, scan in self.photos], float)
        )
        is_placeholder = not np.nan_to_num(compass).any() and np.isfinite(poses.headings).any()
        return compass * np.nan if is_placeholder else compass

    def _clock(self) -> Clock:
        """Return the first photo's time as a clock, with the user's offset applied."""
        if not (time := self._scan.geotag.time):
            return Clock(None, Basis.GUESS)
        clock = Clock(timestamp(time), Basis.UTC if time.tzinfo else Basis.WALL)
        return clock.moved(self._options.time_offset)

    def _recording(self, seconds: Doubles, clock: Clock) -> Recording:
        """Bundle the photos' times (`seconds` from the first) and motion for alignment with GPS."""
        name = some_of([photo.file for photo in self.photos], 1)
        motion = EgoMotion.of(seconds, self._frames, self._scan.width)
        offset = self._options.time_offset or 0
        return Recording(name, clock.start or 0, clock.basis, seconds[-1], 0, motion, offset)

    def _times(self, reference: Georeference | None) -> list[datetime | None]:
        """Return each photo's time: as corrected against a GPS track, or else by the camera."""
        if reference and reference.plane:
            return [utc(time) for time in reference.times.tolist()]
        times = [scan.geotag.time for _, scan in self.photos]
        if self._options.time_offset is None:
            return times
        offset = timedelta(seconds=self._options.time_offset)
        return [time and (time + offset).replace(tzinfo=time.tzinfo or UTC) for time in times]


def _smoothing_times(photos: list[ScannedPhoto]) -> Doubles:
    """Return each photo's seconds from the first, with long intervals shortened for smoothing."""
    intervals = np.diff(_elapsed_seconds(photos), prepend=0)
    return np.cumsum(intervals.clip(max=_MAX_SMOOTHING_INTERVAL_SECONDS))


def _geotag_track(photos: list[ScannedPhoto], times: Doubles) -> GpsTrack | None:
    """Build a GPS track from the photos' geotags, timed by `times`, or None if they have none.

    Outliers are found with the photos' true times, since `times` may have shortened intervals.
    Photos without times keep all their positions.
    """
    if not photos[0].scan.geotag.place:
        return None
    places = np.array([scan.geotag.place for _, scan in photos])
    true_times = _elapsed_seconds(photos)
    cleaned = GpsTrack.of(np.column_stack([true_times, places])) if photos[0].time else None
    if not cleaned:
        return GpsTrack(times, places)
    return GpsTrack(np.interp(cleaned.times, true_times, times), cleaned.places)


def _elapsed_seconds(photos: list[ScannedPhoto]) -> Doubles:
    """Return each photo's seconds since the first, spreading out photos with equal timestamps.

    Many cameras record only whole seconds, so photos within one second are spaced evenly. Photos
    with no time at all are taken to be one second apart.
    """
    stamps = np.array([photo.time - photos[0].time for photo in photos], float)
    seconds, first, counts = np.unique(stamps, return_index=True, return_counts=True)
    numbers = np.arange(len(photos), dtype=float)
    end = seconds[-1] + (counts[-1] / max(counts[-2:]) if len(seconds) > 1 else len(photos))
    times: Doubles = np.interp(numbers, [*first, len(photos)], [*seconds, end])
    return times


def _fixed_yaw(poses: Poses, compass: Doubles) -> float | None:
    """Return the mean angle from the route's heading to the compass, if the camera was fixed.

    The camera counts as fixed to a vehicle if that angle is steady. Otherwise the result is None.
    """
    has_both_headings = (poses.heading_errors < _COMPASS_ERROR_RADIANS) & np.isfinite(compass)
    yaws = np.exp(1j * (compass - poses.headings)[has_both_headings])
    if len(yaws) < _MIN_PHOTOS_FOR_FIXED:
        return None
    is_steady = abs(yaws.mean()) > math.cos(_MAX_FIXED_SPREAD_RADIANS)
    return float(np.angle(yaws.mean())) if is_steady else None


def _by_compass(poses: Poses, compass: Doubles) -> Poses:
    """Replace the route's headings with the compass headings, for the photos that have one."""
    has_compass = np.isfinite(compass)
    return poses._replace(
        headings=np.where(has_compass, compass, poses.headings),
        heading_errors=np.where(has_compass, _COMPASS_ERROR_RADIANS, poses.heading_errors),
    )
