"""Restrict a scan's classes to those of the country in which each frame was taken.

The scan does not know where a frame lies, so a model of many countries divides a sign's probability
among similar signs of all of them. Here the foreign ones give their share back, as they do when a
picture's country is given.
"""

import math

from signsight.catalogue import country_at, country_of_signs
from signsight.model.model import Model
from signsight.model.results.query import DEFAULT_MIN_CONFIDENCE
from signsight.surveying.ingest.drive import Drive


def country_of_frame(drive: Drive, number: int, given: str | None) -> str | None:
    """Return the user's country, or that of a frame's place, or else that of the drive's start."""
    if given or not drive.plane:
        return given and country_of_signs(given)
    point = drive.poses.points[number]
    return country_at(*(drive.plane.places(point) if math.isfinite(point[0]) else drive.plane))


def restrict_to_countries(drive: Drive, model: Model, given: str | None) -> None:
    """Replace the class probabilities of a drive's detections by those within their country.

    A detection that no local class fits keeps its foreign ones, so that it is still tracked and
    read again.
    """
    discount = 1 - model.manifest.thresholds.foreign_odds
    for number, frame in enumerate(drive.frames):
        country = country_of_frame(drive, number, given) if frame.detections else None
        if not (country and model.takes(country)):
            continue
        vocabulary, detections = model.vocabulary(country), []
        for each in frame.detections:
            local = {key: chance for key, chance in each.classes.items() if vocabulary.has(key)}
            foreign = sum(each.classes.values()) - sum(local.values())
            total = max(1 - discount * foreign, sum(local.values()))
            local = {key: chance / total for key, chance in local.items()}
            fits = max(local.values(), default=0) >= DEFAULT_MIN_CONFIDENCE
            detections.append(each._replace(classes=local) if fits else each)
        drive.frames[number] = frame._replace(detections=detections)
