"""Read the name of a town, a place or a street, or a route's number.

A name is the tallest line of its sign, and on a town exit it is the line under the red stripe.
"""

import cv2
import numpy as np

from signsight.catalogue import Carries
from signsight.catalogue.reading import Reading
from signsight.primitives.arrays import Pixels, as_pixels
from signsight.reading.faces.face import Face, View
from signsight.reading.faces.panel import find_face
from signsight.reading.finding import Finding
from signsight.reading.grammars import spelling, words
from signsight.reading.ocr.detector import TextBox
from signsight.reading.ocr.engine import Ocr
from signsight.reading.ocr.vote import Vote, vote

_MIN_HEIGHT_SHARE = 0.87  # A line with this fraction of the name's height may belong to the name.
_MAX_LINES_READ = 4  # No more of a sign's lines are recognized, which bounds the OCR's work.
_MIN_NAME_PROBABILITY = 0.6  # No vocabulary vouches for a name, so it needs this OCR probability.
_MIN_STRUCK_NAME_PROBABILITY = 0.85  # The limit on a town exit, whose stripe hides letters.
_MIN_STRIPE_COVERAGE = 0.04  # A line is struck out if this fraction of its box is red.
_MAX_STRIPE_GREENNESS = 0.62  # A red pixel has at most this fraction of the face's green over red.
_MIN_STRIPE_REDNESS = 0.6  # A pixel with a smaller fraction of the face's red is black print.
# Names need sharp letters, and room above them for the dots of an umlaut.
_VIEWS = (View(0.3, 0.0, 1.35), View(0.2, 0.02, 1.2), View(0.4, 0.0, 1.3))


def read_name(
    ocr: Ocr, crop: Pixels, carries: Carries, country: str | None, fill: float | None = None
) -> Finding:
    """Return the name or route number on a sign, or an empty finding if it is not plain to read.

    `fill` is described in `find_face`.
    """
    is_exit = carries is Carries.TOWN_EXIT
    # In the red channel, the stripe of a town exit all but vanishes.
    face = find_face(ocr, crop, fill, as_pixels(cv2.extractChannel(crop, 0)) if is_exit else None)
    lines = [each for each in face.lines if each.is_word_shaped or not face.is_at_edge(each)]
    if carries is Carries.ROUTE:
        views = map(ocr.recognize, face.strips(lines[0])) if len(lines) == 1 else ()
        number = vote(views, words.route_numbers).winner
        return Finding(Reading(*number)) if number else Finding()
    is_town = is_exit or carries is Carries.TOWN
    struck = [line for line in lines if is_town and _is_struck(face, line)]
    if bool(struck) != is_exit:
        return Finding()
    parts: dict[TextBox, str] = {}
    for line in sorted(struck or lines, key=lambda line: -line.height)[:_MAX_LINES_READ]:
        if any(line.height < _MIN_HEIGHT_SHARE * taller.height for taller in parts):
            break
        views = map(ocr.recognize, face.strips(line, _VIEWS))
        if is_town and country in spelling.COUNTRIES:
            views = map(spelling.as_place_names, views)
        result = vote(views, words.names, min_views=2)
        if words.is_district(result.likeliest_text):
            continue
        least = _MIN_STRUCK_NAME_PROBABILITY if is_exit else _MIN_NAME_PROBABILITY
        if not result.winner or _probability_of_winner(result) < least:
            return Finding()
        parts[line] = result.winner
    in_order = [parts[line] for line in lines if line in parts]
    return Finding(Reading(words.joined(in_order))) if words.is_one_name(in_order) else Finding()


def _probability_of_winner(result: Vote[str]) -> float:
    """Return the summed OCR probability of the texts that spell the winning name."""
    return sum(p for text, p in result.hypotheses if result.winner in dict(words.names(text)))


def _is_struck(face: Face, line: TextBox) -> bool:
    """Tell whether the red stripe of a town exit crosses the line."""
    red, green, _ = cv2.split(face.rgb.astype(np.float32) + 1)
    is_red = green / red < _MAX_STRIPE_GREENNESS * np.median(green / red)
    is_red &= red > _MIN_STRIPE_REDNESS * np.median(red)
    return bool(is_red[face.mask_of([line])].mean() > _MIN_STRIPE_COVERAGE)
