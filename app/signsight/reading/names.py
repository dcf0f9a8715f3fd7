"""Read the name of a town, a place or a street, or a route's number."""

import cv2
import numpy as np

from signsight.catalogue import Carries
from signsight.catalogue.reading import Reading
from signsight.primitives.arrays import Pixels, as_pixels
from signsight.reading import spelling
from signsight.reading.face import find_panel, panel_view
from signsight.reading.finding import Finding, Recognize
from signsight.reading.grammars import words
from signsight.reading.lines import Line, panel_lines
from signsight.reading.vote import vote

_AS_TALL = 0.85  # A line of this share of the tallest one's height may belong to the name.
_LEAST_PROBABILITY = 0.6  # No grammar vouches for a name, so its letters must be plain to see.
_LEAST_IF_STRUCK = 0.85  # The stripe of a town exit hides letters.
_VIEWS = ((0.26, 0.0, 1.35), (0.14, 0.02, 1.2), (0.36, 0.0, 1.3))  # Names need sharp letters.
_STRIPE = 0.04  # The share of a line that is red if the stripe crosses it.


def read_name(recognize: Recognize, crop: Pixels, carries: Carries, country: str | None) -> Finding:
    """A town's name is its tallest line, and on an exit the one that is struck out."""
    is_exit = carries is Carries.TOWN_EXIT
    lines, face = _lines(crop, is_exit)
    if carries is Carries.ROUTE and len(lines) == 1:
        number = vote(map(recognize, lines[0].strips()), words.route_numbers).winner
        return Finding(Reading(*number)) if number else Finding()
    is_town = is_exit or carries is Carries.TOWN
    struck = [line for line in lines if is_town and _is_struck(face, line)]
    if carries is Carries.ROUTE or bool(struck) != is_exit:
        return Finding()
    tallest = max((line.height for line in struck or lines), default=0)
    parts = []
    for line in [line for line in struck or lines if line.height >= _AS_TALL * tallest][:3]:
        views = map(recognize, line.strips(_VIEWS))
        if is_town and country in spelling.COUNTRIES:
            views = map(spelling.as_place_names, views)
        result = vote(views, words.names, least_views=2)
        if words.is_district(result.likeliest_text):
            continue
        read = (p for text, p in result.guesses if result.winner in dict(words.names(text)))
        if not result.winner or sum(read) < (_LEAST_IF_STRUCK if is_exit else _LEAST_PROBABILITY):
            return Finding()
        parts.append(result.winner)
    return Finding(Reading(words.joined(parts))) if words.is_one_name(parts) else Finding()


def _lines(crop: Pixels, is_exit: bool) -> tuple[list[Line], Pixels]:
    """Those of the sign's face, whether they are dark or light, and that face in colour."""
    red, gray = cv2.extractChannel(crop, 0), cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)
    # In red, an exit's stripe all but vanishes, and a blue or green ground is darkest.
    for each in map(as_pixels, (red if is_exit else gray, 255 - red)):
        corners = find_panel(each)
        if corners is not None and _is_dark_on_light(panel_view(each, corners)):
            return panel_lines(each, corners), panel_view(crop, corners)
    return [], crop


def _is_dark_on_light(face: Pixels) -> bool:
    """Letters cover less of a face than its ground does."""
    rim = len(face) // 7
    inner = face[rim:-rim:2, rim:-rim:2].astype(np.float32)
    relief = inner - cv2.blur(inner, (len(inner) // 2,) * 2)
    return bool((relief**3).mean() < 0)


def _is_struck(face: Pixels, line: Line) -> bool:
    red, green, _ = cv2.split(face.astype(np.float32) + 1)
    is_red = (green / red < 0.62 * np.median(green / red)) & (red > 0.6 * np.median(red))
    return bool(is_red[line.top : line.bottom, line.left : line.right].mean() > _STRIPE)
