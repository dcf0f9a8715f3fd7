"""Read the figure in a red ring or on a slope sign, and check the classifier's speeds by it."""

from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np

from signsight.catalogue import Carries, Kind, Meaning
from signsight.catalogue.reading import Reading
from signsight.catalogue.territories import KMH, MPH
from signsight.primitives.arrays import Floats, Pixels
from signsight.reading.faces.layouts import MIDDLE, Layout, layouts_of, line_below_figure, unstacked
from signsight.reading.faces.outline import SQUARE, find_disc, find_triangle
from signsight.reading.finding import Finding
from signsight.reading.grammars.figures import Figure, limits, ring_figures, speed_units
from signsight.reading.ocr.engine import Ocr
from signsight.reading.ocr.vote import Vote, vote

# The limits that a ring can be if it shows nothing but a figure with this unit.
_LIMITS_BY_UNIT = {"t": ("weight_limit",), "m": ("height_limit", "width_limit")}
# The light area inside a sign's red rim usually spans this fraction of the crop's width and height.
# The OCR assumes that size if no outline is found.
_USUAL_FACE_SIZE = 0.55
# The OCR needs this probability to name or change a speed, because the classifier reads the digits
# of a small or blurred sign better than it does.
_MIN_SPEED_PROBABILITY = 0.9
# A sign loses its speed class if the evidence for a weight or size limit reaches this value. The
# evidence is the OCR's probability of a unit "t" or "m", plus a multiple of the classifier's
# probability of those limits.
_MIN_UNIT_EVIDENCE = 0.3
# When a speed sign is checked for being a weight or size limit, the classifier's probability of
# those limits is multiplied by this and added to the OCR's. The classifier sees arrowheads and
# units that the OCR passes over.
_CLASSIFIER_EVIDENCE_WEIGHT = 2


def read_figure(ocr: Ocr, crop: Pixels, meaning: Meaning) -> Finding:
    """Read the number on a slope, weight or size sign, trying each place where it may stand."""
    carries = meaning.carries or Carries.WEIGHT
    face = _triangle(crop) if carries is Carries.SLOPE else _disc(crop)
    is_alone = any(meaning.key in keys for keys in _LIMITS_BY_UNIT.values())
    for layout in layouts_of(meaning):
        views = map(ocr.recognize, _strips(crop, face, layout, is_alone))
        result = vote(views, partial(limits, carries=carries))
        if figure := result.winner:
            return Finding(Reading(None, *figure), (meaning.key,), result.share)
    # The classifier mixes up weights and sizes, which their units tell apart.
    return _limit_by_unit(vote([result.hypotheses], ring_figures)) if is_alone else Finding()


def read_ring(ocr: Ocr, crop: Pixels, likeliest: Meaning | None = None) -> Finding:
    """Identify a red-ringed sign of which the classifier is unsure, by its number's unit.

    A bare figure may have lost its unit, so it names only the classifier's own `likeliest` speed.
    """
    result = vote(map(ocr.recognize, _strips(crop, _disc(crop), MIDDLE)), ring_figures)
    if (
        likeliest
        and result.support.get(Figure(likeliest.speed_kmh or 0, KMH), 0) >= _MIN_SPEED_PROBABILITY
    ):
        return Finding(Reading(), (likeliest.key,), result.share)
    return _limit_by_unit(result)


def check_speed(ocr: Ocr, crop: Pixels, meaning: Meaning, rival: float = 0) -> Finding:
    """Correct or withdraw the class of a speed sign whose printed figure contradicts it.

    `rival` is the classifier's probability that the sign is a limit of weight or size.
    """
    if meaning.kind is Kind.MINIMUM_SPEED:
        crop = 255 - crop
    named = Figure(meaning.speed_kmh or 0, KMH)
    views = map(ocr.recognize, _strips(crop, _disc(crop), MIDDLE))
    # One OCR window may confirm the classifier, but it takes all of them to overrule it.
    result = vote(views, ring_figures, lambda so_far: so_far.winner == named, len(MIDDLE))
    other = result.winner
    if other and other.unit == KMH:
        if other == named or result.support[other] < _MIN_SPEED_PROBABILITY:
            return Finding()
        return Finding(Reading(), (f"{meaning.kind}_{other.value:g}",), result.share)
    doubt = sum(support for figure, support in result.support.items() if figure.unit != KMH)
    doubt += _CLASSIFIER_EVIDENCE_WEIGHT * rival
    if doubt < max(_MIN_UNIT_EVIDENCE, result.support.get(named, 0)):
        return Finding()
    if other and meaning.kind is Kind.SPEED_LIMIT:
        return _limit_by_unit(result)
    return Finding(Reading(), (), _MIN_SPEED_PROBABILITY)


def read_speed_unit(ocr: Ocr, crop: Pixels, meaning: Meaning) -> Finding:
    """Read "mph" in the ring of a speed limit. The classifier overlooks such small print.

    The OCR runs only if there is ink below the figure, which most speed limits do not have.
    """
    views = map(ocr.recognize, line_below_figure(np.ascontiguousarray(crop[:, :, 0])))
    is_mph = vote(views, speed_units).winner == MPH
    return Finding(Reading(value=meaning.speed_kmh, unit=MPH)) if is_mph else Finding()


def _limit_by_unit(result: Vote[Figure]) -> Finding:
    """Return the weight or size limit that a figure with a unit implies. A speed gives nothing."""
    figure = result.winner
    if figure is None or figure.unit == KMH:
        return Finding()
    return Finding(Reading(None, *figure), _LIMITS_BY_UNIT[figure.unit], result.share)


def _disc(crop: Pixels) -> Floats:
    """Return the four corners of a quadrilateral that encloses the disc inside the sign's ring."""
    face = find_disc(np.ascontiguousarray(crop[:, :, 1]))  # A red ring is darkest in green.
    if face is None:
        face = find_disc(_not_red(crop))
    return _usual_face(crop) if face is None else face


def _triangle(crop: Pixels) -> Floats:
    """Return the four corners of a quadrilateral that encloses the sign's inner triangle."""
    face = find_triangle(_not_red(crop))
    return _usual_face(crop) if face is None else face


def _usual_face(crop: Pixels) -> Floats:
    """Return the corners of a centred box of the size that a sign's inside usually has."""
    return np.asarray((1 + _USUAL_FACE_SIZE * SQUARE) * crop.shape[1::-1] / 2, np.float32)


def _not_red(crop: Pixels) -> Pixels:
    """Return a gray image in which red is dark, while white and black are both light."""
    red, green, _ = cv2.split(crop.astype(np.float32))
    greenness = np.minimum((green + 8) / (red + 8), 1)
    return np.asarray(255 * greenness, np.uint8)


def _strips(crop: Pixels, face: Floats, layout: Layout, is_alone: bool = True) -> Iterator[Pixels]:
    """Yield the rectified text line for each of the layout's OCR windows on the sign.

    A figure that `is_alone` in its ring may have its unit above its decimals, and is then set in
    one line first.
    """
    red = np.ascontiguousarray(crop[:, :, 0])  # The red ring is faintest in the red channel.
    in_line = list(unstacked(red, face)) if is_alone else []
    yield from in_line or (window.strip(red, face) for window in layout)
