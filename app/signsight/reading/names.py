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

# A further text line can be part of a town's or street's name only if it has this fraction of the
# height of the name's tallest line. Smaller print is not read.
_MIN_HEIGHT_SHARE = 0.87
# At most this many text lines of a town or street sign are read, which bounds the OCR's work.
_MAX_LINES_READ = 4
# A town's or street's name is reported only from this OCR probability on, since there is no
# vocabulary to check it against.
_MIN_NAME_PROBABILITY = 0.6
# The name on an end-of-town sign is reported only from this OCR probability on. The limit is high
# because the red stripe hides letters.
_MIN_STRUCK_NAME_PROBABILITY = 0.85
# A text line of a town sign counts as crossed by the red end-of-town stripe if more than this
# fraction of its box is red.
_MIN_STRIPE_COVERAGE = 0.04
# A pixel can belong to an end-of-town sign's red stripe only if its ratio of green to red is below
# this fraction of the sign's median ratio.
_MAX_STRIPE_GREENNESS = 0.62
# A pixel can belong to an end-of-town sign's red stripe only if its red channel exceeds this
# fraction of the sign's median. A darker pixel is black print.
_MIN_STRIPE_REDNESS = 0.6
# The test-time augmentations for the OCR of a name, which needs sharp letters and room for an
# umlaut's dots. Margin and blur sigma are in line heights, and stretch multiplies the width.
_VIEWS = (
    View(margin=0.3, blur=0.0, stretch=1.35),
    View(margin=0.2, blur=0.02, stretch=1.2),
    View(margin=0.4, blur=0.0, stretch=1.3),
)


def read_name(
    ocr: Ocr, crop: Pixels, carries: Carries, country: str | None, fill: float | None = None
) -> Finding:
    """Return the name or route number on a sign, or an empty finding if it is not plain to read.

    `fill` is the fraction of the crop's width and height that the sign's bounding box takes up, or
    None if the sign was not located.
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
