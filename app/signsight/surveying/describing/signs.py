"""Turn scanned drives into the signs of a survey.

Each drive's tracks are triangulated into landmarks, and landmarks of the same physical sign are
merged. Each one is then read from its best views, and gets a country and any reasons for review.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from signsight.catalogue import (
    Carries,
    SignClass,
    as_printed,
    conventions_of,
    country_at,
    country_of_signs,
    meaning_of,
)
from signsight.catalogue.reading import STANDS, Reading
from signsight.model.model import Model
from signsight.surveying.describing.faces import FaceLabel, FaceReader, is_foreign
from signsight.surveying.describing.sightings import Sighting, clarity_of
from signsight.surveying.describing.views import compass_degrees, view_of
from signsight.surveying.geometry.earth import DECIMALS
from signsight.surveying.ingest.drive import Drive
from signsight.surveying.inventory.faces import UNSURE_CLASS, face_of, new_sign
from signsight.surveying.inventory.sign import Face, Sign, View
from signsight.surveying.job import Reporter
from signsight.surveying.placing.countries import restrict_to_countries
from signsight.surveying.placing.landmarks import (
    AT_THE_CAMERA,
    GPS_ERROR,
    Landmark,
    Location,
)
from signsight.surveying.placing.merging import merged
from signsight.surveying.placing.placing import PlacedDrive, place_signs
from signsight.surveying.scanning.crops import Crop
from signsight.surveying.tracking.observations import Observation

# A sign is marked for review if its class has a lower probability than this over all its views.
_MIN_SURE_CONFIDENCE = 0.6
# A sign is marked for review if the uncertainty of its position is more metres than this.
_MAX_UNCERTAINTY_METRES = 6
# The survey keeps this many of each sign's best crops, for the reviewer to look at.
_MAX_SHOWN_VIEWS = 3
# A parking ban is assigned to the left or the right side of the road only if it stands at least
# this far to the side of the camera's path.
_MIN_ROADSIDE_METRES = 1
# A parking ban is for oncoming traffic, which swaps its left and right, if its face points within
# this angle (radians) of the camera's direction of travel. The limit is well short of a right
# angle, since many parking signs face the road.
_MAX_ONCOMING_ANGLE = math.radians(45)


class Findings(NamedTuple):
    """What a survey's drives saw.

    Attributes:
        signs: The signs, which have no ids yet.
        unrecognized: The tracks that were left out as "not recognized", each under its likeliest
            class, for the review page to offer.
        sightings: Each track of the signs and of the unrecognized ones.
        drives: The drives with their calibrated cameras and refined poses.
    """

    signs: list[Sign]
    unrecognized: list[Sign]
    sightings: list[Sighting]
    drives: list[PlacedDrive]


def find_signs(
    drives: Sequence[Drive],
    model: Model,
    crop: Callable[[int], Crop],
    reporter: Reporter,
    country: str | None = None,
) -> Findings:
    """Place, merge and describe the signs that these drives saw.

    Args:
        drives: The scanned drives, with their detections and camera poses.
        model: The model that scanned them. It reads each sign's best crops.
        crop: Returns the stored crop with a detection's number.
        reporter: Takes the notes for the user, and the detections that were left out.
        country: The ISO 3166 code of all signs. Without it, each sign's place tells its country.
    """
    classes = {each.class_id: each for each in model.classes}
    for drive in drives:
        restrict_to_countries(drive, model, country)
    placed = [place_signs(drive, classes, reporter.left_out, country) for drive in drives]
    landmarks = merged([landmark for each in placed for landmark in each.landmarks])
    left_out = [landmark for each in placed for landmark in each.unrecognized]
    describer = _Describer(model, crop, country)
    signs = [describer.describe(each) for each in landmarks]
    unrecognized = [describer.describe_unrecognized(each) for each in left_out]
    sightings = [
        Sighting.of(track, signs[index], index, classes)
        for index, landmark in enumerate(landmarks)
        for track in landmark.members or [landmark]
    ]
    sightings += (
        Sighting.of(track, sign, None, classes)
        for track, sign in zip(left_out, unrecognized, strict=True)
    )
    lacking = {sign.country for sign in signs if sign.country and not model.takes(sign.country)}
    if lacking and model.countries:
        reporter.note(
            f"The model {model.name} does not know the signs of {', '.join(sorted(lacking))}, so "
            "those are listed by their meaning, with no code. "
            f"It knows {', '.join(model.countries)}."
        )
    if model.countries and not all(sign.country for sign in signs):
        reporter.note("Signs in an unknown country have no codes. Name the country with --country.")
    return Findings(signs, unrecognized, sightings, placed)


def placement_of(location: Location | None) -> dict[str, Any]:
    """Return the fields of a Sign that tell where it stands, which are none without a location."""
    if location is None:
        return {}
    latitude, longitude = location.place.round(DECIMALS).tolist()
    return {
        "latitude": latitude,
        "longitude": longitude,
        "direction": compass_degrees(location.facing),
        "uncertainty_m": round(_uncertainty(location), 1),
    }


def _uncertainty(location: Location) -> float:
    """Return the expected error of a sign's place in metres, that of GPS included."""
    return math.sqrt(np.trace(location.covariance) + GPS_ERROR**2)


class _Describer:
    """Turns a landmark, which is a placed track of detections, into the survey's Sign."""

    def __init__(self, model: Model, crop: Callable[[int], Crop], country: str | None) -> None:
        self._model, self._crop, self._country = model, crop, country
        self._classes = {each.class_id: each for each in model.classes}
        self._reader = FaceReader(model, crop)

    def describe(self, landmark: Landmark) -> Sign:
        """Read a landmark's best views, and return it as a Sign with its reasons for review."""
        location, scanned = landmark.location, self._classes[landmark.class_id]
        country = self._country_of(landmark)
        known_country = country if country and self._model.takes(country) else None
        best = sorted(landmark.observations, key=clarity_of, reverse=True)
        (class_id, reading), *plates = self._reader.labels(scanned, best, known_country)
        sign, reading = (
            (scanned, Reading()) if class_id is None else (self._classes[class_id], reading)
        )
        # Reading may change the scan's class without a review if the sign's text tells another,
        # or if the country does not have the scanned sign.
        has_reason = reading or is_foreign(scanned, self._model, known_country)
        is_disputed = class_id is None or (class_id != scanned.class_id and not has_reason)
        reading = _with_side(as_printed(sign, reading, country), sign, location, country)
        uncertainty = location and _uncertainty(location)
        return new_sign(
            face_of(sign, reading, country),
            plates=[self._face(plate, country) for plate in plates],
            doubts=_doubts(landmark, is_disputed, uncertainty),
            country=country,
            **placement_of(location),
            confidence=round(landmark.confidence, 3),
            views=len(best),
            best_views=[self._view(each) for each in best[:_MAX_SHOWN_VIEWS]],
        )

    def describe_unrecognized(self, landmark: Landmark) -> Sign:
        """Describe a left-out track by its likeliest class and its best view, without OCR."""
        location, country = landmark.location, self._country_of(landmark)
        best = max(landmark.observations, key=lambda each: each.weight)
        return new_sign(
            face_of(self._classes[landmark.class_id], Reading(), country),
            plates=(),
            doubts=(),
            country=country,
            **placement_of(location),
            confidence=round(landmark.confidence, 3),
            views=len(landmark.observations),
            best_views=[self._view(best)],
        )

    def _view(self, seen: Observation) -> View:
        jpeg = self._crop(seen.detection.crop).jpeg
        return view_of(seen.drive, seen.number, jpeg, seen.detection.box)

    def _face(self, plate: FaceLabel, country: str | None) -> Face:
        sign = None if plate.class_id is None else self._classes[plate.class_id]
        return face_of(sign, as_printed(sign, plate.reading, country), country)

    def _country_of(self, landmark: Landmark) -> str | None:
        """Return a sign's country: the user's choice, or that of its place, or else the model's.

        A sign with no place is taken to be in the country where its drive began.
        """
        if self._country:
            return country_of_signs(self._country)
        place = (
            landmark.location.place if landmark.location else landmark.observations[0].drive.plane
        )
        found = None if place is None else country_at(*place)
        return found or self._model.vocabulary(None).country


def _with_side(
    reading: Reading, sign: SignClass, location: Location | None, country: str | None
) -> Reading:
    """Put the side of the road on which a parking ban stands into its reading's variant.

    The side is that of the traffic which faces the sign. The reading stays as it is if the sign's
    arrows, or else the country's driving side, already give that side.
    """
    meaning = meaning_of(sign)
    is_parking_ban = meaning and meaning.carries == Carries.ARROWS
    if not (is_parking_ban and location and abs(location.lateral_offset) >= _MIN_ROADSIDE_METRES):
        return reading
    is_on_the_right = location.lateral_offset > 0
    # A rear camera or a panorama also sees the signs that are meant for oncoming traffic.
    if location.facing is not None and location.camera_heading is not None:
        turn = location.facing - location.camera_heading
        is_on_the_right ^= math.cos(turn) > math.cos(_MAX_ONCOMING_ANGLE)
    side = "right" if is_on_the_right else "left"
    assumed = (reading.variant or "").partition("_")[2] or conventions_of(country).driving_side
    return reading if side == assumed else replace(reading, variant=f"{STANDS}_{side}")


def _doubts(landmark: Landmark, is_disputed: bool, uncertainty: float | None) -> list[str]:
    """Return a sign's reasons for review.

    `is_disputed` tells whether reading contradicted the scan's class. `uncertainty` is that of the
    sign's position, in metres.
    """
    doubts = {
        UNSURE_CLASS: landmark.confidence < _MIN_SURE_CONFIDENCE or is_disputed,
        "single view": len(landmark.observations) == 1,
        "poor place": (uncertainty or 0) > _MAX_UNCERTAINTY_METRES
        and AT_THE_CAMERA not in landmark.doubts,
    }
    return [doubt for doubt, holds in doubts.items() if holds] + sorted(landmark.doubts)
