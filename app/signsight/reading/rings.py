"""Read the figure of a round sign or of a slope."""

from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np

from signsight.catalogue import Carries, Kind, Meaning
from signsight.catalogue.reading import Reading
from signsight.primitives.arrays import Floats, Pixels
from signsight.reading.face import SQUARE, find_disc, find_triangle
from signsight.reading.finding import Finding, Recognize
from signsight.reading.grammars.figures import KMH, Figure, limits, ring_figures
from signsight.reading.layouts import MIDDLE, Layout, layouts_of, unstacked
from signsight.reading.vote import Vote, vote

_BY_UNIT = {"t": ("weight_limit",), "m": ("height_limit", "width_limit")}
_USUAL_FACE = 0.55  # Of the crop's side. It stands in where the border is broken or blurred.
_ZONE_DISC = 0.8  # A zone's disc is in the middle of this upper share of its crop.
# On a small or blurred sign the classifier knows the digits better than the text network does.
_SURE_SPEED = 0.9
_LEAST_DOUBT = 0.3  # So much support for figures with a unit withdraws a speed.
_RIVAL_WEIGHT = 2  # The classifier sees arrowheads and units that the text network passes over.


def read_figure(recognize: Recognize, crop: Pixels, meaning: Meaning) -> Finding:
    """The figure of a slope, or of a limit of weight or size."""
    carries = meaning.carries or Carries.WEIGHT
    face = _triangle(crop) if carries is Carries.SLOPE else _disc(crop)
    is_alone = any(meaning.key in keys for keys in _BY_UNIT.values())
    for layout in layouts_of(meaning):
        views = map(recognize, _strips(crop, face, layout, is_alone))
        result = vote(views, partial(limits, carries=carries))
        if figure := result.winner:
            return Finding(Reading(None, *figure), (meaning.key,), result.share)
    # The classifier mixes up weights and sizes, which their units tell apart.
    return _with_unit(vote([result.guesses], ring_figures)) if is_alone else Finding()


def read_ring(recognize: Recognize, crop: Pixels, likeliest: Meaning | None = None) -> Finding:
    """Name a ring of which the classifier is unsure, if its figure has a unit.

    A bare figure may have lost its unit, so it names only the classifier's own `likeliest` speed.
    """
    result = vote(map(recognize, _strips(crop, _disc(crop), MIDDLE)), ring_figures)
    if likeliest and result.support.get(Figure(likeliest.speed_kmh or 0, KMH), 0) >= _SURE_SPEED:
        return Finding(Reading(), (likeliest.key,), _SURE_SPEED)
    return _with_unit(result)


def check_speed(recognize: Recognize, crop: Pixels, meaning: Meaning, rival: float = 0) -> Finding:
    """What a sign with a speed is instead, if its figure contradicts it.

    `rival` is the classifier's probability of a weight or a size, which adds to the text's doubt.
    """
    if meaning.kind is Kind.MINIMUM_SPEED:
        crop = 255 - crop
    elif meaning.is_zone:
        crop = crop[: round(_ZONE_DISC * len(crop))]
    named = Figure(meaning.speed_kmh or 0, KMH)
    views = map(recognize, _strips(crop, _disc(crop), MIDDLE))
    # One view may confirm the classifier, but it takes all of them to overrule it.
    result = vote(views, ring_figures, lambda so_far: so_far.winner == named, len(MIDDLE))
    other = result.winner
    if other and other.unit == KMH:
        if other == named or result.support[other] < _SURE_SPEED:
            return Finding()
        return Finding(Reading(), (f"{meaning.kind}_{other.value:g}",), result.share)
    doubt = sum(support for figure, support in result.support.items() if figure.unit != KMH)
    if doubt + _RIVAL_WEIGHT * rival < max(_LEAST_DOUBT, result.support.get(named, 0)):
        return Finding()
    if other and meaning.kind is Kind.SPEED_LIMIT:
        return _with_unit(result)
    return Finding(Reading(), (), _SURE_SPEED)


def _with_unit(result: Vote[Figure]) -> Finding:
    figure = result.winner
    if figure is None or figure.unit == KMH:
        return Finding()
    return Finding(Reading(None, *figure), _BY_UNIT[figure.unit], result.share)


def _disc(crop: Pixels) -> Floats:
    face = find_disc(np.ascontiguousarray(crop[:, :, 1]))  # A red ring is darkest in green.
    if face is None:
        face = find_disc(_not_red(crop))
    return _usual_face(crop) if face is None else face


def _triangle(crop: Pixels) -> Floats:
    face = find_triangle(_not_red(crop))
    return _usual_face(crop) if face is None else face


def _usual_face(crop: Pixels) -> Floats:
    return np.asarray((1 + _USUAL_FACE * SQUARE) * crop.shape[1::-1] / 2, np.float32)


def _not_red(crop: Pixels) -> Pixels:
    """A picture in which a red border is dark, and all that it holds is light."""
    red, green, _ = cv2.split(crop.astype(np.float32))
    greenness = np.minimum((green + 8) / (red + 8), 1)
    return np.asarray(255 * greenness, np.uint8)


def _strips(crop: Pixels, face: Floats, layout: Layout, is_alone: bool = True) -> Iterator[Pixels]:
    """A figure that `is_alone` in its ring may have its unit above its decimals."""
    red = np.ascontiguousarray(crop[:, :, 0])  # In red, the border is least in the figure's way.
    in_line = list(unstacked(red, face)) if is_alone else []
    yield from in_line or (window.strip(red, face) for window in layout)
