"""Read the figures, hours and words on signs and their plates.

Each sign gets the reader that suits its class. A text that contradicts the class corrects the
class or withdraws it.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from signsight.catalogue import GERMANY, Carries, Kind, Meaning
from signsight.catalogue.osm.notation import has_sides
from signsight.model.networks.classifier import Classifier
from signsight.model.panorama import extent
from signsight.model.results.query import MIN_PLAUSIBLE_PROBABILITY, Query
from signsight.model.results.result import Result
from signsight.model.results.vocabulary import Vocabulary
from signsight.picture.picture import Picture
from signsight.primitives.arrays import Floats, Pixels, resize, softmax
from signsight.primitives.box import Box
from signsight.reading.faces.layouts import FIGURED
from signsight.reading.finding import Finding
from signsight.reading.headings import read_heading
from signsight.reading.names import read_name
from signsight.reading.ocr.engine import Ocr
from signsight.reading.plates.reader import Plate, read_plate
from signsight.reading.plates.symbol import Probabilities
from signsight.reading.rings import check_speed, read_figure, read_ring, read_speed_unit
from signsight.reading.variants import ARROWS, FACINGS, VariantReader
from signsight.reading.zones import check_zone, is_zone_word

# The OCR reads at most this many signs and plates in one picture, the largest first. The rest are
# reported as incomplete.
MAX_READINGS = 12

# A sign or plate whose longer side has fewer pixels than this is too small for the OCR.
_MIN_SIGN_SIDE = 20
# A speed sign's small print ("mph", or the words on a zone sign) is read only if the sign's longer
# side has at least this many pixels.
_MIN_SIDE_FOR_SMALL_PRINT = 40
# A sign's box is grown by this factor for the OCR, so that its whole border is in the crop.
_CROP_MARGIN = 1.25
# A plate below a sign is read only if its box, grown by this factor, lies inside the picture.
# Otherwise the picture's edge may hide a line or a digit.
_EDGE_MARGIN = 1.04
# For the OCR, a sign's crop is resized to the area of a square with a side of this many pixels.
_CROP_SIDE = 224
# When a sign's crop is resized for the OCR, neither side gets fewer pixels than this.
_MIN_CROP_SIDE = 32
# From this classifier probability on, a speed sign's digits are not checked by OCR. A weight or
# size limit that the classifier mistakes for a speed stays far less probable.
_TRUSTED_SPEED_PROBABILITY = 0.98
# When a sign's OCR text overrules the classifier, at most this fraction of the probability is
# moved. The other classes keep a little, and so their order.
_MAX_TEXT_CONFIDENCE = 0.999
# If a sign's OCR text fits several classes, one of them needs this fraction of their summed
# classifier probability. Otherwise the sign gets none of them.
_MIN_CLASS_SHARE = 0.8
_KINDS_WITH_SPEED = (Kind.SPEED_LIMIT, Kind.SPEED_ZONE, Kind.MINIMUM_SPEED)
_NAMES = (Carries.TOWN, Carries.TOWN_EXIT, Carries.PLACE, Carries.STREET, Carries.ROUTE)

_Reader: TypeAlias = Callable[[Pixels], Finding]  # It takes the sign's crop.


class ReadingResources(NamedTuple):
    """The networks that the readers work with."""

    ocr: Ocr
    classifier: Classifier
    variants: VariantReader


def read(
    picture: Picture, signs: list[Result], resources: ReadingResources, query: Query
) -> list[Result]:
    """Return the signs with their readings and their plates', if the query asks for that."""
    if not query.read:
        return signs
    jobs = []
    for sign in signs:
        fill = None if sign.box == picture.bounds else 1 / _CROP_MARGIN
        jobs.append((sign, _readers_of_sign(sign, resources, fill)))
        # The picture's edge may hide a line or a digit, so a plate that it cuts is not read.
        whole_plates = (each for each in sign.plates if not _is_cut_off(each.box, picture))
        jobs += [(plate, _readers_of_plate(plate, resources, fill)) for plate in whole_plates]
    chosen = sorted((job for job in jobs if job[1]), key=lambda job: -job[0].box.area)
    revised = {id(each): _read(picture, each, readers) for each, readers in chosen[:MAX_READINGS]}
    return [
        _with_plates(revised.get(id(sign), sign), [revised.get(id(p), p) for p in sign.plates])
        for sign in signs
    ]


def _with_plates(sign: Result, plates: list[Result]) -> Result:
    """Attach the supplementary plates to the sign, leaving out a zone sign's own word "ZONE".

    The detector's box may cover only the speed disc of such a sign. The word below the disc is then
    detected as a plate.
    """
    meaning = sign.query.vocabulary.meanings[sign.best]
    if meaning and meaning.is_zone:
        plates = [each for each in plates if not is_zone_word(each.text or "")]
    return replace(sign, plates=plates)


def _is_cut_off(box: Box, picture: Picture) -> bool:
    grown = box.grown(_EDGE_MARGIN).rounded()
    return grown.intersection(extent(picture)) != grown


def _read(picture: Picture, sign: Result, readers: list[_Reader]) -> Result:
    """Crop the sign and try each reading function, until one finds text or rejects the class."""
    box = sign.box if sign.box == picture.bounds else sign.box.grown(_CROP_MARGIN)
    scale = _CROP_SIDE / box.size
    width, height = (max(round(scale * side), _MIN_CROP_SIDE) for side in (box.width, box.height))
    crop = resize(picture.crop(box, min(width, height) // 2), width, height)
    findings = (reader(crop) for reader in readers)
    finding = next((each for each in findings if each != Finding()), None)
    return _revised(sign, finding) if finding else sign


def _readers_of_plate(
    plate: Result, resources: ReadingResources, fill: float | None
) -> list[_Reader]:
    """Return the plate reader, or nothing for a plate that is too small to be legible."""
    if max(plate.box.width, plate.box.height) < _MIN_SIGN_SIDE:
        return []
    vocabulary, classifier = plate.query.vocabulary, resources.classifier

    def classify(crop: Pixels) -> Probabilities:
        logits = classifier.logits([classifier.preprocessing.view(crop)])
        return vocabulary.of_plates(softmax(logits)[0])

    def reader(crop: Pixels) -> Finding:
        classified = vocabulary.of_plates(plate.probabilities)
        return read_plate(
            resources.ocr, classify, Plate(crop, fill, classified, vocabulary.country)
        )

    return [reader]


def _readers_of_sign(
    sign: Result, resources: ReadingResources, fill: float | None
) -> list[_Reader]:
    """Return the functions that read a sign's text, arrows or direction. Most signs need none.

    `fill` is the fraction of the crop's width and height that the sign's box takes up, if known.
    """
    vocabulary, ocr = sign.query.vocabulary, resources.ocr
    meaning, side = vocabulary.meanings[sign.best], max(sign.box.width, sign.box.height)
    if meaning is None or side < _MIN_SIGN_SIDE:
        return []
    if meaning.is_plate:
        return _readers_of_plate(sign, resources, fill)
    if not sign.has_class:
        if ring_reader := _reader_of_unsure_ring(sign, meaning, ocr):
            return [ring_reader]
        return (
            _readers_of_plate(sign, resources, fill) if sign.sign_found and sign.is_oblong else []
        )
    readers: list[_Reader] = []
    if side >= _MIN_SIDE_FOR_SMALL_PRINT and meaning.kind is Kind.SPEED_LIMIT:
        readers.append(partial(read_speed_unit, ocr, meaning=meaning))
        if vocabulary.country is None:
            readers.append(partial(read_heading, ocr, meaning=meaning, fill=fill))
    if side >= _MIN_SIDE_FOR_SMALL_PRINT and meaning.kind is Kind.SPEED_ZONE:
        readers.append(partial(check_zone, ocr, fill=fill))
    if meaning.kind in _KINDS_WITH_SPEED and sign.confidence < _TRUSTED_SPEED_PROBABILITY:
        rival = _vehicle_limit_probability(sign)
        readers.append(partial(check_speed, ocr, meaning=meaning, rival=rival))
    if meaning.carries in _NAMES:
        country = vocabulary.country
        readers.append(partial(read_name, ocr, carries=meaning.carries, country=country, fill=fill))
    elif meaning.carries in FIGURED:
        readers.append(partial(read_figure, ocr, meaning=meaning))
    elif meaning.carries is Carries.ARROWS and vocabulary.country == GERMANY:
        readers.append(partial(resources.variants.read, among=ARROWS))
    elif has_sides(vocabulary.classes[sign.best], vocabulary.country):
        readers.append(partial(resources.variants.read, among=FACINGS))
    return readers


def _reader_of_unsure_ring(sign: Result, likeliest: Meaning, ocr: Ocr) -> _Reader | None:
    """Return a reader that can name a speed, weight or size limit which the classifier doubts."""
    is_plausible = sign.confidence >= MIN_PLAUSIBLE_PROBABILITY
    if likeliest.kind is Kind.VEHICLE_LIMIT and is_plausible:
        return partial(read_figure, ocr, meaning=likeliest)
    if likeliest.kind in (Kind.VEHICLE_LIMIT, Kind.SPEED_LIMIT) and sign.sign_found:
        is_speed = is_plausible and _vehicle_limit_probability(sign) < MIN_PLAUSIBLE_PROBABILITY
        return partial(read_ring, ocr, likeliest=likeliest if is_speed else None)
    return None


def _vehicle_limit_probability(sign: Result) -> float:
    """Return the summed probability of all limits of weight or size."""
    meanings = sign.query.vocabulary.meanings
    is_limit = [bool(each and each.kind is Kind.VEHICLE_LIMIT) for each in meanings]
    return float(sign.probabilities[is_limit].sum())


def _revised(sign: Result, finding: Finding) -> Result:
    """Return the sign with what was read on it, and with its class changed to fit that."""
    if finding.meanings is None:
        return replace(sign, reading=finding.reading)
    allowed = _classes_meaning(finding.meanings, sign.query.vocabulary)
    if sign.has_class and sign.best in allowed:
        return replace(sign, reading=finding.reading)
    if not (allowed or sign.sign_found):
        return sign  # Text that matches no class cannot promote a box that was rejected as a sign.
    probabilities = _reassigned(sign.probabilities, allowed, finding.confidence)
    return replace(sign, probabilities=probabilities, reading=finding.reading, sign_found=True)


def _classes_meaning(keys: tuple[str, ...], vocabulary: Vocabulary) -> list[int]:
    """Return the indices of the country's classes that have one of these meanings."""
    local = ((index, vocabulary.meanings[index]) for index in vocabulary.local.tolist())
    return [index for index, meaning in local if meaning and meaning.key in keys]


def _reassigned(probabilities: Floats, allowed: list[int], confidence: float) -> Floats:
    """Move the text's confidence to the class that it names, or else to "none of these"."""
    confidence = min(confidence, _MAX_TEXT_CONFIDENCE)
    moved = probabilities * np.float32(1 - confidence)
    odds = probabilities[allowed] + np.finfo(np.float32).tiny
    if allowed and odds.max() >= _MIN_CLASS_SHARE * odds.sum():
        moved[allowed] += confidence * odds / odds.sum()
    return moved
