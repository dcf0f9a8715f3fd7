"""Read what the signs say. A text that contradicts the class corrects the name or withdraws it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from signsight.catalogue import GERMANY, Carries, Kind, meaning_of
from signsight.catalogue.osm.notation import has_sides
from signsight.model.results.query import PLAUSIBLE, Query
from signsight.model.results.result import Result
from signsight.picture.picture import Picture
from signsight.primitives.arrays import Floats, Pixels, resize
from signsight.reading.arrows import read_arrows
from signsight.reading.finding import Finding, Recognize
from signsight.reading.layouts import FIGURED
from signsight.reading.names import read_name
from signsight.reading.plates import read_plate
from signsight.reading.rings import check_speed, read_figure, read_ring
from signsight.reading.sides import read_side

MOST_READ = 12  # For one picture, the largest first. The others stay incomplete.

# Pixels of a box's longer side, below which nothing is legible. A plate has the finer print.
_SMALLEST, _SMALLEST_PLATE = 20, 28
_MARGIN = 1.25  # The whole frame of a sign must be in view, also where the box is tight.
_CROP_SIZE = 224  # More pixels than this square has would not reach the text network.
_UNCHECKED_SPEED = 0.98  # A weight or a size that passes for a speed stays far less probable.
_CLEAR = 0.8  # The share that one class needs among those which the text allows.
_GERMAN = (None, "DE", "AT", "CH", "LI")  # With no country, German is still German.
_OBLONG = 1.25  # Width over height, from which an unknown sign may be a plate.
_WITH_SPEED = (Kind.SPEED_LIMIT, Kind.SPEED_ZONE, Kind.MINIMUM_SPEED)
_NAMES = (Carries.TOWN, Carries.TOWN_EXIT, Carries.PLACE, Carries.STREET, Carries.ROUTE)

_Reader = Callable[[Recognize, Pixels], Finding]


class Aids(NamedTuple):
    """What the readers work with."""

    recognize: Recognize
    class_picture: Callable[[int, str | None], bytes | None]


def read(picture: Picture, signs: list[Result], aids: Aids, query: Query) -> list[Result]:
    """A reading depends on the picture and the box alone. A model with no plates reads nothing."""
    if not (query.read and query.vocabulary.has_plates):
        return signs
    readers = [(at, reader) for at, sign in enumerate(signs) if (reader := _reader(sign, aids))]
    readers.sort(key=lambda each: -signs[each[0]].box.area)
    signs = list(signs)
    for index, reader in readers[:MOST_READ]:
        signs[index] = _revised(signs[index], reader(aids.recognize, _crop(picture, signs[index])))
    return signs


def _reader(sign: Result, aids: Aids) -> _Reader | None:
    """None for a sign that has nothing to read, which therefore costs nothing."""
    vocabulary = sign.query.vocabulary
    meaning = meaning_of(vocabulary.classes[sign.best])
    smallest = _SMALLEST_PLATE if sign.may_be_plate else _SMALLEST
    if meaning is None or max(sign.box.width, sign.box.height) < smallest:
        return None
    carries = meaning.carries
    as_plate = partial(read_plate, meaning=meaning, is_german=vocabulary.country in _GERMAN)
    if not sign.is_named:
        if meaning.kind is Kind.VEHICLE_LIMIT and sign.confidence >= PLAUSIBLE:
            return partial(read_figure, meaning=meaning)
        if meaning.kind in (Kind.VEHICLE_LIMIT, Kind.SPEED_LIMIT) and sign.sign_found:
            is_speed = sign.confidence >= PLAUSIBLE > _as_vehicle_limit(sign)
            return partial(read_ring, likeliest=meaning if is_speed else None)
        is_oblong = sign.box.width > _OBLONG * sign.box.height
        return as_plate if meaning.is_plate or (sign.sign_found and is_oblong) else None
    if meaning.kind in _WITH_SPEED:
        if sign.confidence >= _UNCHECKED_SPEED:
            return None
        return partial(check_speed, meaning=meaning, rival=_as_vehicle_limit(sign))
    if carries is None:
        return _side_reader(sign, aids)
    if meaning.is_plate:
        return as_plate
    if carries in _NAMES:
        return partial(read_name, carries=carries, country=vocabulary.country)
    if carries is Carries.ARROWS:
        return read_arrows if vocabulary.country == GERMANY else None
    return partial(read_figure, meaning=meaning) if carries in FIGURED else None


def _as_vehicle_limit(sign: Result) -> float:
    meanings = map(meaning_of, sign.query.vocabulary.classes)
    is_limit = [bool(each and each.kind is Kind.VEHICLE_LIMIT) for each in meanings]
    return float(sign.probabilities[is_limit].sum())


def _side_reader(sign: Result, aids: Aids) -> _Reader | None:
    sign_class, country = sign.query.vocabulary.classes[sign.best], sign.query.vocabulary.country
    drawing = has_sides(sign_class, country) and aids.class_picture(sign_class.class_id, country)
    return partial(read_side, drawing=drawing) if drawing else None


def _crop(picture: Picture, sign: Result) -> Pixels:
    box = sign.box if sign.box == picture.bounds else sign.box.grown(_MARGIN)
    scale = _CROP_SIZE / box.size
    width, height = (max(round(scale * side), 32) for side in (box.width, box.height))
    return resize(picture.crop(box, min(width, height) // 2), width, height)


def _revised(sign: Result, finding: Finding) -> Result:
    vocabulary, meanings = sign.query.vocabulary, finding.meanings

    def fits(index: int) -> bool:
        meaning = meaning_of(vocabulary.classes[index])
        return meaning is not None and meaning.key in (meanings or ())

    if meanings is None or (sign.is_named and fits(sign.best)):
        return replace(sign, reading=finding.reading)
    allowed = list(filter(fits, vocabulary.local.tolist()))
    if not (allowed or sign.sign_found):
        return sign  # Other words do not make a thing a sign.
    probabilities = _moved(sign.probabilities, allowed, finding.confidence)
    return replace(sign, probabilities=probabilities, reading=finding.reading, sign_found=True)


def _moved(probabilities: Floats, allowed: list[int], confidence: float) -> Floats:
    """Give the text's confidence to the class that it names, or else to "none of these"."""
    moved = probabilities * np.float32(1 - confidence)
    odds = probabilities[allowed] + np.finfo(np.float32).tiny
    if allowed and odds.max() >= _CLEAR * odds.sum():
        moved[allowed] += confidence * odds / odds.sum()
    return moved
