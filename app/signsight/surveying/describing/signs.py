"""From drives to signs: place them, merge them, and say what each is and how sure that is."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from signsight.catalogue import country_at
from signsight.catalogue.reading import Reading
from signsight.model.model import Model
from signsight.surveying.describing.coverage import Coverage
from signsight.surveying.describing.faces import FaceLabel, FaceReader
from signsight.surveying.describing.views import compass_degrees, view_of
from signsight.surveying.geometry.earth import DECIMALS
from signsight.surveying.ingest.drive import Drive
from signsight.surveying.inventory.faces import UNSURE_CLASS, face_of, new_sign
from signsight.surveying.inventory.sign import Face, Sign, View
from signsight.surveying.job import Reporter
from signsight.surveying.placing.landmarks import AT_THE_CAMERA, GPS_ERROR, Landmark
from signsight.surveying.placing.merging import merged
from signsight.surveying.placing.placing import place_signs
from signsight.surveying.scanning.crops import Crop
from signsight.surveying.tracking.observations import Observation

_SURE_CLASS = 0.6
_POOR_PLACE = 6  # Metres of uncertainty.
_SHOWN_VIEWS = 3


def find_signs(
    drives: Sequence[Drive],
    model: Model,
    crop: Callable[[int], Crop],
    reporter: Reporter,
    country: str | None = None,
    unrecognized: list[Sign] | None = None,
) -> tuple[list[Sign], Coverage]:
    """With no `country`, each sign's is that of its place.

    If a list is given as `unrecognized`, it receives the tracks that were left out as "not
    recognized", each under its likeliest class, for the review page to offer.
    """
    classes = {each.class_id: each for each in model.classes}
    placed = [place_signs(drive, classes, reporter.left_out) for drive in drives]
    landmarks = merged([landmark for each in placed for landmark in each.landmarks])
    describer = _Describer(model, crop, country)
    signs = [describer.describe(each) for each in landmarks]
    if unrecognized is not None:
        left_out = (landmark for each in placed for landmark in each.unrecognized)
        unrecognized += map(describer.describe_unrecognized, left_out)
    lacking = {sign.country for sign in signs if sign.country} - set(model.countries)
    if lacking and model.countries:
        reporter.note(
            f"The model {model.name} does not know the signs of {', '.join(sorted(lacking))}, so "
            "those are listed by their meaning, with no code. "
            f"It knows {', '.join(model.countries)}."
        )
    return signs, Coverage(placed)


class _Describer:
    def __init__(self, model: Model, crop: Callable[[int], Crop], country: str | None) -> None:
        self._model, self._crop, self._country = model, crop, country
        self._classes = {each.class_id: each for each in model.classes}
        self._reader = FaceReader(model, crop)

    def describe(self, landmark: Landmark) -> Sign:
        location, scanned = landmark.location, self._classes[landmark.class_id]
        latitude, longitude = location.place.round(DECIMALS).tolist() if location else (None, None)
        country = self._country_of(landmark)
        known_country = country if country in self._model.countries else None
        best = sorted(landmark.observations, key=lambda each: -_clarity(each, scanned.class_id))
        (class_id, reading), *plates = self._reader.labels(scanned, best, known_country)
        sign, reading = (
            (scanned, Reading()) if class_id is None else (self._classes[class_id], reading)
        )
        # A second look may overrule the scan for a reason: the text, or the country.
        has_reason = reading or (known_country and not scanned.occurs_in(known_country))
        is_disputed = class_id is None or (class_id != scanned.class_id and not has_reason)
        uncertainty = location and math.sqrt(np.trace(location.covariance) + GPS_ERROR**2)
        return new_sign(
            face_of(sign, reading, country),
            plates=[self._face(plate, country) for plate in plates],
            doubts=_doubts(landmark, is_disputed, uncertainty),
            country=country,
            latitude=latitude,
            longitude=longitude,
            direction=compass_degrees(location.facing) if location else None,
            uncertainty_m=uncertainty and round(uncertainty, 1),
            confidence=round(landmark.confidence, 3),
            views=len(best),
            best_views=[self._view(each) for each in best[:_SHOWN_VIEWS]],
        )

    def describe_unrecognized(self, landmark: Landmark) -> Sign:
        """Describe a left-out track by its likeliest class and its best view, without OCR."""
        location, country = landmark.location, self._country_of(landmark)
        latitude, longitude = location.place.round(DECIMALS).tolist() if location else (None, None)
        best = max(landmark.observations, key=lambda each: each.weight)
        return new_sign(
            face_of(self._classes[landmark.class_id], Reading(), country),
            plates=(),
            doubts=(),
            country=country,
            latitude=latitude,
            longitude=longitude,
            direction=compass_degrees(location.facing) if location else None,
            confidence=round(landmark.confidence, 3),
            views=len(landmark.observations),
            best_views=[self._view(best)],
        )

    def _view(self, seen: Observation) -> View:
        jpeg = self._crop(seen.detection.crop).jpeg
        return view_of(seen.drive, seen.number, jpeg, seen.detection.box)

    def _face(self, plate: FaceLabel, country: str | None) -> Face:
        sign = None if plate.class_id is None else self._classes[plate.class_id]
        return face_of(sign, plate.reading, country)

    def _country_of(self, landmark: Landmark) -> str | None:
        """A sign with no place of its own is taken to be in the country where its drive began."""
        place = (
            landmark.location.place if landmark.location else landmark.observations[0].drive.plane
        )
        found = self._country or (None if place is None else country_at(*place))
        return found or self._model.vocabulary(None).country


def _clarity(observation: Observation, class_id: int) -> float:
    box, classes = observation.detection[:2]
    return box.size * classes.get(class_id, 0) / observation.size_error


def _doubts(landmark: Landmark, is_disputed: bool, uncertainty: float | None) -> list[str]:
    doubts = {
        UNSURE_CLASS: landmark.confidence < _SURE_CLASS or is_disputed,
        "single view": len(landmark.observations) == 1,
        "poor place": (uncertainty or 0) > _POOR_PLACE and AT_THE_CAMERA not in landmark.doubts,
    }
    return [doubt for doubt, holds in doubts.items() if holds] + sorted(landmark.doubts)
