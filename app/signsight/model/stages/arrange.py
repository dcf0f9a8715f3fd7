"""Group the signs of a picture by pole, and rank them by prominence.

Whatever hangs below a sign in a supplementary plate's position counts as its plate, unless the
classifier shows that it is a sign of its own.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from signsight.catalogue import MINOR_CATEGORIES, PLATE, Carries, meaning_of
from signsight.model.results.query import MIN_PLAUSIBLE_PROBABILITY
from signsight.model.results.result import Result
from signsight.primitives.box import Box

# When signs are ranked by size, a direction board, a device or an unknown sign has its size divided
# by this, so that it must be clearly larger than a main sign to rank first.
_MINOR_SIGN_HANDICAP = 1.5
# An unrecognized sign is ranked along with the recognized ones if its size is at least this
# fraction of the picture's, since it is then probably what the photo was taken of.
_MIN_SUBJECT_SIZE = 0.25
# A box below a sign can be its supplementary plate only if it is less than this many times as wide
# as the sign. Anything wider stands behind the sign.
_MAX_PLATE_WIDTH = 3
# A box can be a sign's supplementary plate only if the vertical gap to the sign, or to the plate
# above, is less than this many sign widths.
_MAX_PLATE_GAP = 0.8
# A box can be a sign's supplementary plate only if it reaches less than this many sign widths up
# into the box of the sign, or of the plate above.
_MAX_PLATE_OVERLAP = 0.45
# A rectangle below a sign needs this class probability to count as a sign of its own. With less, it
# is taken for a supplementary plate.
_MIN_RECTANGULAR_SIGN_PROBABILITY = 0.9
# A board or town sign below another sign counts as a sign of its own only if it is more than this
# many times as wide as the upper sign. A narrower one may be a supplementary plate.
_MIN_LETTERED_SIGN_WIDTH = 1.4
# A client's box holds a sign if more than this fraction of the sign's area lies in it.
_MIN_HELD_SHARE = 0.5
_RECTANGULAR_CATEGORIES = ("information", "device")
_LETTERED = (Carries.TOWN, Carries.TOWN_EXIT)


class Prominence(NamedTuple):
    """A sort key for signs. It compares by its first field, then by the next."""

    is_main_or_board: bool  # False for a supplementary plate that hangs below no sign.
    is_subject: bool  # True if the sign is named, or is large enough to be what the photo shows.
    size: float  # In pixels, reduced for a board or an unknown sign.


def with_plates(found: list[Result]) -> list[Result]:
    """Return the signs, each with the boxes that hang below it as its `plates`."""
    if len(found) == 1:
        return found
    poles: list[list[Result]] = []  # Each holds a sign and then its plates, from the top down.
    for each in sorted(found, key=lambda each: each.box.y):
        holders = [pole for pole in poles if _holds(pole, each)]
        if holders:
            holders[-1].append(as_plate(each))
        else:
            poles.append([each])
    return [replace(sign, plates=plates) for sign, *plates in poles]


def by_prominence(signs: list[Result], frame: Box) -> list[Result]:
    """Return the signs with the most prominent one first."""
    return sorted(signs, key=lambda sign: prominence(sign, frame), reverse=True)


def prominence(sign: Result, frame: Box) -> Prominence:
    """Return a sign's sort key, by which a main sign beats a board or unknown sign of its size.

    `frame` is the whole picture, or the client's box.
    """
    is_subject = sign.has_class or sign.box.size >= _MIN_SUBJECT_SIZE * frame.size
    is_main = sign.has_class and sign.category not in MINOR_CATEGORIES
    size = sign.box.size * (1 if is_main else sign.objectness / _MINOR_SIGN_HANDICAP)
    # An unrecognized plate is told by its zero probability for every class that is no plate.
    could_be_sign = is_main or sign.probabilities[~sign.query.vocabulary.is_plate].any()
    return Prominence(bool(could_be_sign) and sign.category != PLATE, is_subject, size)


def meant_by(box: Box, signs: list[Result]) -> Result:
    """Return the sign, plate or contained sign that a client means by its box.

    That is the one with exactly this box. Otherwise it is the one that the box holds most fully and
    closely, and a plate only if the box holds no sign.
    """

    def fit(each: Result) -> tuple[bool, bool, bool, float]:
        share, is_sign = each.box.share_inside(box), any(each is sign for sign in signs)
        return each.box == box, share > _MIN_HELD_SHARE, is_sign, share**2 * each.box.iou(box)

    return max((each for sign in signs for each in sign.with_parts()), key=fit)


def hangs_below(plate: Box, above: Box, sign: Box) -> bool:
    """Tell whether a box hangs like a plate below `above`, which is `sign` or its last plate."""
    is_aligned = abs(plate.centre[0] - above.centre[0]) < max(above.width, plate.width) / 2
    is_close = -_MAX_PLATE_OVERLAP < (plate.y - above.bottom) / sign.width < _MAX_PLATE_GAP
    return is_aligned and is_close and plate.width < _MAX_PLATE_WIDTH * sign.width


def is_sign_of_its_own(thing: Result, above: Result) -> bool:
    """Tell whether the classifier shows that a box below the sign `above` is no plate.

    A round or triangular sign shows that by its shape. A rectangle needs a sure class. A board
    with only words looks just like a plate, so it must also be clearly wider than one.
    """
    likeliest = thing.query.vocabulary.classes[thing.best]
    meaning = meaning_of(likeliest)
    if likeliest.category == PLATE:
        return False
    if likeliest.category == "board" or (meaning and meaning.carries in _LETTERED):
        is_wide = thing.box.width > _MIN_LETTERED_SIGN_WIDTH * above.box.width
        return is_wide and thing.confidence >= _MIN_RECTANGULAR_SIGN_PROBABILITY
    if likeliest.category in _RECTANGULAR_CATEGORIES or thing.is_oblong:
        return thing.confidence >= _MIN_RECTANGULAR_SIGN_PROBABILITY
    return thing.confidence >= MIN_PLAUSIBLE_PROBABILITY


def as_plate(thing: Result) -> Result:
    """Return the result as a plate, with no probability left on the classes of other signs."""
    is_plate = thing.query.vocabulary.is_plate
    return replace(thing, probabilities=np.where(is_plate, thing.probabilities, 0), sign_found=True)


def _holds(pole: list[Result], thing: Result) -> bool:
    sign = pole[0]
    can_hold = sign.query.vocabulary.has_plates and sign.category != PLATE
    is_below = hangs_below(thing.box, pole[-1].box, sign.box)
    return can_hold and is_below and not is_sign_of_its_own(thing, sign)
