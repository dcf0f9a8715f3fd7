"""Simulate surveys without drawing any picture or running any network.

Detections and keypoint matches are computed from a drive's geometry, with noise like a detector's,
and go through the real tracking, placing and merging.
"""

import io
import math
from datetime import timedelta
from itertools import chain, repeat
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from PIL import Image

from examples.accuracy import TrueSign, match
from examples.drive import Post
from examples.speed_signs import LORRIES, SMUDGED, WHEN_WET
from signsight import Box, Result
from signsight.catalogue import meaning_of
from signsight.catalogue.reading import Reading
from signsight.model.results.query import Query
from signsight.picture.geotag import Geotag
from signsight.surveying.continuation.handover import take_over_clock, take_over_lens
from signsight.surveying.continuation.state import State
from signsight.surveying.describing.coverage import Coverage
from signsight.surveying.describing.signs import find_signs
from signsight.surveying.geometry.motion import MAX_MATCHES, Motion, pack_matches
from signsight.surveying.gps.clock import Basis, Clock
from signsight.surveying.gps.track import Fix, GpsTrack
from signsight.surveying.ingest.clips import Clip
from signsight.surveying.ingest.photo_drives import ScannedPhoto, photo_drives
from signsight.surveying.ingest.video_drives import ScannedClip, video_drives
from signsight.surveying.job import Reporter, SurveyOptions
from signsight.surveying.pipeline import conclude
from signsight.surveying.scanning.crops import Crop
from signsight.surveying.scanning.detections import Detection, FrameResult, PlateDetection, Scan

# What the model reads on the plates that a post can carry.
_PRINTED_PLATES = {
    LORRIES: Reading(meaning="plate_lorries"),
    WHEN_WET: Reading(text=WHEN_WET, meaning="plate_when_wet"),
    SMUDGED: Reading(),
    "Durchgangsverkehr": Reading(text="Durchgangsverkehr"),
    "7,5 t": Reading(value=7.5, unit="t", meaning="plate_weight_in_tonnes"),
    "200 m": Reading(value=200, unit="m", meaning="plate_distance"),
    "auf 80 m": Reading(value=80, unit="m", meaning="plate_length_of_the_stretch"),
    "Mo - Fr\n7 - 17 h": Reading(hours="Mo-Fr 07:00-17:00", meaning="plate_on_certain_days"),
}


class Simulation:
    """Records simulated drives, and surveys them.

    Tests replace `plates`, `reading`, `probability` and `sign_found`, which say what the model
    reports for a post in a box. `hidden` says whether a post is occluded at some second.
    """

    def __init__(self, model, hidden=lambda post, second: False, fisheye=False, seed=0):
        self.model, self.hidden, self.fisheye = model, hidden, fisheye
        self.plates = lambda post, box: []  # Class ids, with None for an unrecognized plate.
        self.reading = lambda post, box: Reading()
        self.probability = lambda post, box: 0.95
        self.sign_found = lambda post, box: False  # Whether the locator is sure of any sign.
        self.shown_on = lambda post: None  # The class id of the board that shows the sign.
        self.second_looks = []  # Class ids that override the results of the first crops read.
        self.aspect = 1  # Width over height, where the catalogue gives none.
        self.narrowing = 1  # The factor by which every sign is narrower than that.
        self.plate_objectness = 1  # How clearly the plates are outlined.
        self.notes, self.films, self.photos = [], [], []
        self.reporter = Reporter(self.notes.append)
        self._classes = {each.stvo_code: each for each in model.classes}
        self._ids = {meaning_of(each).key: each.class_id for each in model.classes}
        self._results = []  # The model's result for each crop, by the crop's id.
        self._random = np.random.default_rng(seed)

    def film(self, drive, span=None, rate=6, gps=True, clock_error=0, fix_interval=1):
        """Record a drive as a video. `span` selects seconds, and `clock_error` shifts its clock."""
        first, last = span or (0, drive.seconds)
        frames = [
            FrameResult(
                second - first, self.motion(drive, second, rate), self._detections(drive, second)
            )
            for second in np.arange(first, last, 1 / rate)
        ]
        start = drive.start.timestamp()
        fixes = np.arange(0, drive.seconds + fix_interval, fix_interval)
        track = GpsTrack.of(Fix(start + second, *drive.gps(second)) for second in fixes)
        video = SimpleNamespace(
            path=Path(f"{len(self.films)}.mp4"),
            duration=last - first,
            width=drive.camera.width,
            height=drive.camera.height,
            rate=rate,
            speedup=1,
            is_panorama=drive.camera.is_panorama,
        )
        clip = Clip(video, Clock(start + first + clock_error, Basis.HEADER), [track] if gps else [])
        self.films.append(ScannedClip(clip, Scan(*drive.camera[:2], frames)))
        return self

    def photograph(self, drive, interval=0.5, compass=None, whole_seconds=False, gps=True):
        """Record a drive as photos. `compass` is the error of their headings in degrees, if any."""
        for second in np.arange(0, drive.seconds, interval).tolist():
            heading = compass and self._random.normal(
                math.degrees(drive.looks_towards(second)), compass
            )
            time = drive.start + timedelta(seconds=int(second) if whole_seconds else second)
            place = tuple(drive.gps(second)) if gps else None
            geotag = Geotag(place, time, heading, is_panorama=drive.camera.is_panorama)
            frame = FrameResult(0, None, self._detections(drive, second))
            file = Path(f"{len(self.photos):04}.jpg")
            self.photos.append(ScannedPhoto(file, Scan(*drive.camera[:2], [frame], geotag)))
        return self

    def _plate(self, class_id, reading=None):
        """Return the result for an understood plate, or for an unread one if it has no id."""
        classes = self.model.classes
        is_it = np.array([each.class_id == class_id for each in classes], np.float32)
        meaning = meaning_of(classes[is_it.argmax()]).key if is_it.any() else None
        query, reading = Query(self.model.vocabulary(None)), reading or Reading(meaning=meaning)
        return Result(
            Box(0, 0, 8, 8), np.zeros(1), is_it, True, self.plate_objectness, query, reading
        )

    def _findings(self, options, state):
        take_over_clock(state, [film.clip for film in self.films])
        drives = video_drives(self.films, options, self.reporter)
        drives += photo_drives(self.photos, [], options, self.reporter)
        take_over_lens(state, drives)
        reader = _ScriptedReader(self.model, self._results, self.second_looks)
        return find_signs(drives, reader, _numbered_crop, self.reporter, options.country)

    def observe(self, **options):
        """Survey all that was recorded, and return the signs and the coverage."""
        findings = self._findings(SurveyOptions([], **options), State())
        return findings.signs, Coverage(findings.drives)

    def conclude(self, state=None, previous=None, **options):
        """Survey all that was recorded, and return its numbered `signs`, `limits` and `state`."""
        job, before = SurveyOptions([], **options), State.decoded(state) if state else State()
        inventory, limits, after = conclude(
            self._findings(job, before), self.model, before, previous, job, self.notes.append
        )
        return SimpleNamespace(signs=inventory.signs, limits=limits, state=after.encoded())

    def survey(self, **options):
        """Survey all that was recorded, and return the signs."""
        return self.observe(**options)[0]

    def _detections(self, drive, second):
        """Detect the legible signs at that second, missing one in ten at random."""
        frame, detections = Box(0, 0, *drive.camera[:2]), []
        for post in drive.posts:
            box = self._box(drive, post, second)
            is_missed = self._random.random() < 0.1 or self.hidden(post, second)
            is_legible = box and box.height > 14 and box.width > 0.35 * box.height
            if is_legible and box.share_inside(frame) > 0.6 and not is_missed:
                detections.append(self._detection(post, box, frame))
        return detections

    def _detection(self, post, box, frame):
        """Add noise to a true box, and sometimes misclassify a small one as a limit of 80."""
        meaning = meaning_of(self._classes[post.code])
        noise = self._random.normal(size=4) * math.hypot(0.04 * box.height, 0.7)
        size = (
            np.array([box.width * (meaning.aspect or self.aspect) * self.narrowing, box.height])
            + noise[2:]
        )
        box = Box.around(*box.centre + noise[:2] / 2, *size)
        is_misread = box.height < 20 and self._random.random() < 0.3
        class_id = self._classes["274-80" if is_misread else post.code].class_id
        readings = [_PRINTED_PLATES[text] for text in post.plates]
        plate_ids = [self._ids.get(each.meaning) for each in readings] or self.plates(post, box)
        plates = [
            PlateDetection(box.moved(0, box.height * rank), plate_id, self.plate_objectness)
            for rank, plate_id in enumerate(plate_ids, 1)
        ]
        self._results.append(
            _result(
                class_id,
                self.reading(post, box),
                map(self._plate, plate_ids, chain(readings, repeat(None))),
            )
        )
        classes = {class_id: self.probability(post, box)}
        crop_id, sign_found = len(self._results) - 1, self.sign_found(post, box)
        return Detection(
            box.intersection(frame), classes, plates, crop_id, sign_found, self.shown_on(post)
        )

    def _box(self, drive, post, second):
        """Return a post's true bounding box, distorted if the lens is a fisheye."""
        box = drive.box(post, second)
        if not (box and self.fisheye):
            return box
        middle = np.array(drive.camera[:2]) / 2
        shrink = _fisheye_shrink(box.centre - middle, drive.camera)
        centre = middle + (box.centre - middle) * shrink
        sides = np.array([[box.x, box.centre[1]], [box.right, box.centre[1]]]) - middle
        width = np.diff(sides[:, 0] * _fisheye_shrink(sides, drive.camera)).item()
        return Box.around(*centre, width, box.height * shrink)

    def motion(self, drive, second, rate):
        """Return the optical flow from the previous frame to the frame at that second."""
        before = second - 1 / rate
        advance = drive.travel(second) - drive.travel(before)
        turn = drive.looks_towards(second) - drive.looks_towards(before)
        pan = turn * drive.camera.focal_length / drive.camera.width
        right, down = self._random.normal(size=2) * 0.002 * advance
        matches = pack_matches(self._matches(drive.camera, advance, turn))
        return Motion(right - pan, down, advance / 40, advance < 0.04, matches)

    def _matches(self, camera, advance, turn):
        """Simulate keypoint matches on the scenery, a tenth of which are outliers."""
        count, half_fov = MAX_MATCHES // 2, math.radians(camera.fov) * 0.45
        azimuths = self._random.uniform(-half_fov, half_fov, count)
        before = self._random.uniform(12, 80, count) * np.exp(1j * azimuths)
        course = turn / 2 - math.radians(camera.yaw)
        after = (before - advance * np.exp(1j * course)) * np.exp(-1j * turn)
        ups = self._random.uniform(-1.4, 7, count)
        pixels = [camera.pixel(each.imag, ups, each.real) for each in (before, after)]
        offsets = np.transpose(pixels, (2, 0, 1)) - np.array(camera[:2]) / 2
        if self.fisheye:
            offsets *= _fisheye_shrink(offsets, camera)[..., None]
        errors = np.where(np.arange(count) < count / 10, 0.01, 0.0004)[:, None, None]
        return offsets / camera.width + self._random.normal(size=offsets.shape) * errors


class _ScriptedReader:
    """Wraps a model so that `predict` returns the result that the simulation gave each crop."""

    def __init__(self, model, results, second_looks):
        self._model, self._results = model, results
        self._second_looks = map(_result, second_looks)

    def __getattr__(self, name):
        return getattr(self._model, name)

    def predict(self, jpeg, **options):
        own = self._results[int(Image.open(io.BytesIO(jpeg)).info["comment"])]
        return next(self._second_looks, own)


def _numbered_crop(number):
    """Return a blank crop that carries its id in the JPEG's comment."""
    file = io.BytesIO()
    Image.new("L", (8, 8)).save(file, "JPEG", comment=str(number))
    return Crop(Box(0, 0, 8, 8), file.getvalue())


def _result(class_id, reading=Reading(), plates=()):  # noqa: B008
    return SimpleNamespace(
        predictions=[SimpleNamespace(class_id=class_id)],
        recognized=class_id is not None,
        reading=reading,
        plates=list(plates),
        complete=False,
    )


def _fisheye_shrink(offsets, camera):
    """Return the factor from pinhole image offsets to those of an equidistant fisheye."""
    radius = np.linalg.norm(offsets, axis=-1)
    angle = np.arctan(radius / camera.focal_length)
    return angle / math.radians(camera.fov) * camera.width / radius


def matches(signs, drive):
    """Match each true sign to the nearest row of its code that is not marked for review."""
    sure = [sign for sign in signs if not sign.needs_review]
    truths = [TrueSign(*each) for each in drive.truth()]
    return sorted(match(sure, truths), key=lambda each: truths.index(each.truth))


def assert_each_once(signs, drive, median_metres=2.5):
    """Assert that the unmarked rows are exactly the drive's signs, well placed and oriented."""
    found = matches(signs, drive)
    assert len(found) == len(list(drive.truth()))
    assert sum(not sign.needs_review for sign in signs) == len(found)
    assert np.median([each.metres for each in found]) <= median_metres
    assert all(each.metres <= 2 * each.sign.uncertainty_m for each in found)
    assert max(each.degrees for each in found) <= 30


def sticker(kind, ahead, drives=1):
    """Return a speed sticker on the back of a lorry that starts `ahead` metres in front."""
    return Post(kind, ahead, beside=-0.7, above=1, size=0.4, drives=drives)
