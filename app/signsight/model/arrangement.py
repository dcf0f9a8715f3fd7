"""How the signs of a picture belong together: parts of signs, plates, and which one leads."""

from collections.abc import Sequence

from signsight.model.folder import SignClass
from signsight.model.recognition import Recognition

PLATE = "plate"
PLAIN_CATEGORIES = frozenset(("board", "device"))  # Any shop front or awning looks like one.
MINOR_CATEGORIES = PLAIN_CATEGORIES | {PLATE}  # All others are main signs.

_INSIDE = 0.7  # The share of a box that lies within the sign that it is part of.
_FACE = 0.45  # From this share of its size, a shape in a sign is its face, like a zone's disc.
_CLEARLY_LARGER = 1.5  # In width and height.
_OBLONG = 1.25  # Width over height. No main sign but the one-way arrow is as wide.
_PLATE_GAP = 0.45  # At most, as a share of the width: on one pole they nearly touch.


def arrange(found: list[Recognition], classes: Sequence[SignClass]) -> list[Recognition]:
    """Each sign once and with its plates, the most prominent first."""
    has_plates = any(each.category == PLATE for each in classes)

    def category(sign: Recognition) -> str | None:
        return classes[sign.best].category if sign.recognized else None

    def is_plate(sign: Recognition) -> bool:
        """Most plates are none of the classes, but their shape tells."""
        is_oblong = sign.box.width > _OBLONG * sign.box.height
        return category(sign) == PLATE or (is_oblong and not sign.recognized and has_plates)

    def prominence(sign: Recognition) -> tuple[bool, float]:
        """A main sign leads, unless something else is clearly larger. A plate never does."""
        is_main = sign.recognized and category(sign) not in MINOR_CATEGORIES
        return category(sign) != PLATE, sign.box.size * (_CLEARLY_LARGER if is_main else sign.score)

    signs: list[Recognition] = []
    for each in sorted(_without_parts(found), key=lambda each: each.box.y):
        holders = [sign for sign in signs if category(sign) != PLATE and _hangs_below(each, sign)]
        if holders and is_plate(each):
            holders[-1].plates.append(each)
        else:
            signs.append(each)
    return sorted(signs, key=prominence, reverse=True)


def _without_parts(found: list[Recognition]) -> list[Recognition]:
    """The 30 of a zone is no sign of its own, and the 0 of a 30 is round too."""
    wholes: list[Recognition] = []
    outlined = [each for each in found if not any(_is_loose(each, other) for other in found)]
    for each in sorted(outlined, key=lambda each: -each.box.area):
        if not any(_is_part(each, larger) for larger in wholes):
            wholes.append(each)
    return wholes


def _is_loose(outer: Recognition, inner: Recognition) -> bool:
    """A wider and less sure box round the same sign."""
    is_same = inner.best == outer.best and outer.is_plausible and inner.recognized
    is_worse = inner.score > outer.score and outer.box.area > inner.box.area
    return is_same and is_worse and inner.box.share_inside(outer.box) > _INSIDE


def _is_part(inner: Recognition, outer: Recognition) -> bool:
    is_face = inner.box.size > _FACE * outer.box.size
    is_credible = is_face or outer.recognized or outer.score > inner.score
    return is_credible and inner.box.share_inside(outer.box) > _INSIDE


def _hangs_below(plate: Recognition, sign: Recognition) -> bool:
    """Right below the sign, or below the last of its plates."""
    above, box = [sign, *sign.plates][-1].box, plate.box
    width = max(above.width, box.width)
    is_aligned = abs(box.centre[0] - above.centre[0]) < width / 2
    return is_aligned and abs(box.y - above.bottom) < _PLATE_GAP * width
