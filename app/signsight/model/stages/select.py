"""Which of a picture's decided candidates are signs of their own."""

from dataclasses import replace

import numpy as np

from signsight.catalogue import MINOR_CATEGORIES
from signsight.model.panorama import extent
from signsight.model.results.query import PLAUSIBLE
from signsight.model.results.result import Result
from signsight.model.search import Search
from signsight.model.stages.arrange import hangs_below
from signsight.primitives.arrays import shared_areas
from signsight.primitives.box import Box

_INSIDE = 0.7  # The share of a box that lies within the sign that it is part of.
_FACE = 0.45  # From this share of its size, a shape in a sign is its face, like a zone's disc.
_IN_FRAME = 0.5  # The share of a sign that a named box must hold.
_ON_POLE = 0.25  # The same for its region: a plate may be much wider than its sign.
_FAINT_PLATE = 0.55  # Its objectness, at the least.
_MIDDLE, _AT_EDGE = 0.3, 0.05  # As shares of the frame.
_SLIVER = 0.75  # Height over width, below which a sign at the top or bottom edge is cut off.


def select(search: Search, frame: Result, located: list[Result]) -> list[Result]:
    """The located signs or, where they offer no better answer, the search's frame."""
    if not located:
        return [frame]
    signs = _without_parts([each for each in located if each.sign_found])
    signs += _faint_plates(signs, located)
    if not search.box:
        signs = _without_neighbours(signs, frame)
    framed = [each for each in signs if is_framed(each, search)]
    # A small picture is often cut better than our box, but a named box must repeat its verdict.
    is_better = not search.box and frame.is_named and all(_overrules(frame, s) for s in framed)
    if is_better or not framed:
        return [frame]
    return [each for each in signs if each.box.share_inside(search.region) > _ON_POLE]


def is_framed(sign: Result, search: Search) -> bool:
    return sign.box.share_inside(search.box or extent(search.picture)) > _IN_FRAME


def _overrules(frame: Result, sign: Result) -> bool:
    """Where both agree, the sign has the better box."""
    return not sign.is_named or (frame.best != sign.best and frame.confidence > sign.confidence)


def _faint_plates(signs: list[Result], located: list[Result]) -> list[Result]:
    """Right below a sign, a doubtful box is a plate. To drop one would change the sign's rule."""
    faint = [each for each in located if each.objectness >= _FAINT_PLATE and not each.sign_found]
    plates: list[Result] = []
    for each in sorted(faint, key=lambda each: each.box.y):
        holders = [sign for sign in signs if sign.is_named] + plates
        is_free = all(each.box.share_inside(other.box) < _IN_FRAME for other in signs + plates)
        if each.may_be_plate and is_free and any(hangs_below(each.box, s.box) for s in holders):
            plates.append(replace(each, sign_found=True))
    return plates


def _without_neighbours(signs: list[Result], frame: Result) -> list[Result]:
    """A close-up of a plate or a board shows slivers of what shares its pole, which would lead."""
    middle = frame.box.grown(_MIDDLE)
    subjects = [each for each in (frame, *signs) if middle.share_inside(each.box) > _IN_FRAME]
    if not any(each.category in MINOR_CATEGORIES for each in subjects):
        return signs
    whole = [each for each in signs if not _is_sliver(each.box, frame.box, middle)]
    # Below a whole main sign, a sliver is one of its plates and bears on its rule.
    has_main_sign = any(each.is_named and each.category not in MINOR_CATEGORIES for each in whole)
    return signs if has_main_sign else whole


def _is_sliver(box: Box, frame: Box, middle: Box) -> bool:
    is_at_edge = min(box.y, frame.bottom - box.bottom) < _AT_EDGE * frame.height
    is_flat = box.height < _SLIVER * box.width
    return is_at_edge and is_flat and middle.share_inside(box) < _IN_FRAME


def _without_parts(found: list[Result]) -> list[Result]:
    """The 30 of a zone is no sign of its own, and the 0 of a 30 is round too."""
    nested = _nested(found)
    loose = {outer for inner, outer in nested if _is_loose(found[outer], found[inner])}
    dropped = set(loose)
    for inner, outer in nested:
        if outer not in dropped and _is_part(found[inner], found[outer]):
            dropped.add(inner)
    return [each for index, each in enumerate(found) if index not in dropped]


def _nested(found: list[Result]) -> list[tuple[int, int]]:
    """The index of each box that lies within a larger one, and that one's, largest first."""
    order = sorted(range(len(found)), key=lambda index: -found[index].box.area)
    boxes = np.array([found[index].box for index in order]).reshape(-1, 4)
    shares = shared_areas(boxes, boxes) / boxes[:, 2:].prod(axis=1)
    outers, inners = np.nonzero(np.triu(shares > _INSIDE, 1))
    return [(order[inner], order[outer]) for inner, outer in zip(inners, outers, strict=True)]


def _is_loose(outer: Result, inner: Result) -> bool:
    """A wider and less sure box round the same sign."""
    is_same = inner.is_named and inner.best == outer.best and outer.confidence >= PLAUSIBLE
    return is_same and inner.objectness > outer.objectness


def _is_part(inner: Result, outer: Result) -> bool:
    is_face = inner.box.size > _FACE * outer.box.size
    return is_face or outer.is_named or outer.objectness > inner.objectness
