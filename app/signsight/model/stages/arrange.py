"""How the signs of a picture belong together: which has which plates, and which one leads."""

from dataclasses import replace
from typing import NamedTuple

from signsight.catalogue import MINOR_CATEGORIES, PLATE
from signsight.model.results.result import Result
from signsight.primitives.box import Box

_CLEARLY_LARGER = 1.5  # In width and height.
_CLOSE_UP = 0.25  # Of the frame's size. A smaller unknown thing is not what the photo was taken of.
_WIDEST_PLATE = 3  # In widths of what it hangs below. Anything wider stands behind that.
_PLATE_GAP = 0.45  # At most, as a share of the width: on one pole they nearly touch.


class Prominence(NamedTuple):
    """It sorts by its first field, then by the next."""

    is_sign: bool  # And no plate.
    is_subject: bool
    size: float


def arrange(found: list[Result], frame: Box) -> list[Result]:
    """Each sign with its plates, the most prominent first."""
    if len(found) == 1:
        return found
    stacks: list[list[Result]] = []  # Each is a sign and then its plates.
    for each in sorted(found, key=lambda each: each.box.y):
        holders = [stack for stack in stacks if _holds(stack, each)] if each.may_be_plate else []
        if holders:
            holders[-1].append(each)
        else:
            stacks.append([each])
    signs = [replace(sign, plates=plates) for sign, *plates in stacks]
    return sorted(signs, key=lambda sign: prominence(sign, frame), reverse=True)


def prominence(sign: Result, frame: Box) -> Prominence:
    """A main sign leads, unless a board or an unknown close-up is clearly larger."""
    is_subject = sign.is_named or sign.box.size >= _CLOSE_UP * frame.size
    is_main = sign.is_named and sign.category not in MINOR_CATEGORIES
    size = sign.box.size * (1 if is_main else sign.objectness / _CLEARLY_LARGER)
    return Prominence(sign.category != PLATE, is_subject, size)


def hangs_below(plate: Box, above: Box) -> bool:
    width = max(above.width, plate.width)
    is_aligned = abs(plate.centre[0] - above.centre[0]) < width / 2
    is_close = abs(plate.y - above.bottom) < _PLATE_GAP * width
    return is_aligned and is_close and plate.width < _WIDEST_PLATE * above.width


def _holds(stack: list[Result], plate: Result) -> bool:
    return stack[0].category != PLATE and hangs_below(plate.box, stack[-1].box)
