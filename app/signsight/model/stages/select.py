"""Choose which of a picture's classified boxes are listed as signs.

It drops boxes that are parts of other signs, and the cut-off neighbours in a close-up. The signs on
a board or a panel move into its `contains`. If no box gives a better answer than the whole search
frame does, the frame is the result.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from signsight.catalogue import MINOR_CATEGORIES
from signsight.model.panorama import extent
from signsight.model.results.query import MIN_PLAUSIBLE_PROBABILITY
from signsight.model.results.result import Result
from signsight.model.search import Search
from signsight.primitives.arrays import shared_areas
from signsight.primitives.box import Box

# A detection counts as nested in a larger one, and so may be only a part of that sign, if more than
# this fraction of its area lies inside the larger box.
_MIN_NESTED_SHARE = 0.7
# A detection nested in another is dropped as the inner area of the same sign if its size exceeds
# this fraction of the outer box's size.
_MIN_FACE_SIZE = 0.45
# A box counts as lying in another, such as a sign in the client's box or in the picture, if more
# than this fraction of its area does.
_MIN_FRAMED_SHARE = 0.5
# A detection is listed only if more than this fraction of its box lies in the searched region
# around the client's box. The limit is low, since a plate may be much wider than its sign.
_MIN_SHARE_IN_REGION = 0.25
# A sign is the subject of a close-up if it covers most of a central box, whose sides are this
# fraction of the picture's.
_MIDDLE_SIZE = 0.3
# In a close-up, a box within this fraction of the picture's height from the top or bottom edge may
# be a neighbouring sign that is cut off.
_MAX_EDGE_DISTANCE = 0.05
# In a close-up, a box at the top or bottom edge is taken for a cut-off neighbouring sign if its
# ratio of height to width is below this.
_MAX_CUT_OFF_ASPECT = 0.75


def select(
    search: Search,
    frame: Result,
    located: list[Result],
    add_plates: Callable[[list[Result]], list[Result]],
) -> list[Result]:
    """Return the located signs, or else the search's frame. The list is never empty.

    Args:
        search: The search that gave the results.
        frame: The result for the whole picture, or for the client's box, classified as it stands.
        located: The results for the locator's boxes.
        add_plates: Adds the plates that the locator has missed to a list of signs.
    """
    if not located:
        return [frame]
    signs = add_plates(_without_parts([each for each in located if each.sign_found]))
    if not search.box:
        signs = _without_cut_off_neighbours(signs, frame)
    signs = [each for each in signs if each.box.share_inside(search.region) > _MIN_SHARE_IN_REGION]
    framed = [each for each in signs if _is_framed(each, search)]
    # A small picture is often framed better than the locator's box. A client's box does not compete
    # in that way, since a listed box must give the same result when it is sent back.
    is_better = not search.box and frame.has_class and all(_overrules(frame, s) for s in framed)
    return [frame] if is_better or not framed else signs


def meant_by(box: Box, signs: list[Result]) -> Result:
    """Return the sign, plate or contained sign that a client means by its box.

    That is the one with exactly this box. Otherwise it is the one that the box holds most fully and
    closely, and a plate only if the box holds no sign.
    """

    def fit(each: Result) -> tuple[bool, bool, bool, float]:
        share, is_sign = each.box.share_inside(box), any(each is sign for sign in signs)
        return each.box == box, share > _MIN_FRAMED_SHARE, is_sign, share**2 * each.box.iou(box)

    return max((each for sign in signs for each in sign.with_parts()), key=fit)


def _is_framed(sign: Result, search: Search) -> bool:
    """Tell whether most of the sign lies in the client's box, or else in the picture."""
    return sign.box.share_inside(search.box or extent(search.picture)) > _MIN_FRAMED_SHARE


def _overrules(frame: Result, sign: Result) -> bool:
    """Tell whether classifying the whole picture (`frame`) gave a better answer than a detection.

    If both have the same class, the located sign wins, because its box is tighter.
    """
    return not sign.has_class or (frame.best != sign.best and frame.confidence > sign.confidence)


def _without_cut_off_neighbours(signs: list[Result], frame: Result) -> list[Result]:
    """In a close-up of a plate or a board, drop the signs that the picture's edge cuts off.

    They share the subject's pole, and as main signs they would otherwise rank before it.
    """
    middle = frame.box.grown(_MIDDLE_SIZE)
    subjects = (s for s in (frame, *signs) if middle.share_inside(s.box) > _MIN_FRAMED_SHARE)
    if not any(each.category in MINOR_CATEGORIES for each in subjects):
        return signs
    whole = [each for each in signs if not _is_cut_off(each.box, frame.box, middle)]
    # Below a whole main sign, a cut-off box is one of its plates and affects its rule, so it stays.
    has_main_sign = any(each.has_class and each.category not in MINOR_CATEGORIES for each in whole)
    return signs if has_main_sign else whole


def _is_cut_off(box: Box, frame: Box, middle: Box) -> bool:
    """Tell whether a box is a flat strip at the picture's top or bottom, away from its middle."""
    is_at_edge = min(box.y, frame.bottom - box.bottom) < _MAX_EDGE_DISTANCE * frame.height
    is_flat = box.height < _MAX_CUT_OFF_ASPECT * box.width
    return is_at_edge and is_flat and middle.share_inside(box) < _MIN_FRAMED_SHARE


def _without_parts(found: list[Result]) -> list[Result]:
    """Drop loose duplicates and parts of signs, such as a zone's disc. A board keeps its signs."""
    nested = _nested_pairs(found)
    dropped = {outer for inner, outer in nested if _is_loose_duplicate(found[outer], found[inner])}
    found = found.copy()
    for inner, outer in nested:
        if not {inner, outer} & dropped and _is_part(found[inner], found[outer]):
            dropped.add(inner)
            found[outer] = _showing(found[outer], found[inner])
    return [each for index, each in enumerate(found) if index not in dropped]


def _showing(outer: Result, part: Result) -> Result:
    """Add a part to the `contains` of a board or an unnamed panel, if that part is a main sign."""
    named = (each for each in (part, *part.contains) if each.has_class)
    shown = [each for each in named if each.category not in MINOR_CATEGORIES]
    is_board = not outer.has_class or outer.category == "board"
    return replace(outer, contains=outer.contains + shown) if is_board else outer


def _nested_pairs(found: list[Result]) -> list[tuple[int, int]]:
    """Return the indices (inner, outer) of each box that lies in a larger one, largest first."""
    order = sorted(range(len(found)), key=lambda index: -found[index].box.area)
    boxes = np.array([found[index].box for index in order]).reshape(-1, 4)
    shares = shared_areas(boxes, boxes) / boxes[:, 2:].prod(axis=1)
    outers, inners = np.nonzero(np.triu(shares > _MIN_NESTED_SHARE, 1))
    return [(order[inner], order[outer]) for inner, outer in zip(inners, outers, strict=True)]


def _is_loose_duplicate(outer: Result, inner: Result) -> bool:
    """Tell whether `outer` is a wider box of lower objectness around the same sign as `inner`."""
    is_same_class = inner.best == outer.best and outer.confidence >= MIN_PLAUSIBLE_PROBABILITY
    return inner.has_class and is_same_class and inner.objectness > outer.objectness


def _is_part(inner: Result, outer: Result) -> bool:
    """Tell whether a nested box is a part of the sign around it, and no sign of its own."""
    is_face = inner.box.size > _MIN_FACE_SIZE * outer.box.size
    is_printed = bool(inner.contains)  # The refiner has seen it on a board.
    return is_face or is_printed or outer.has_class or outer.objectness > inner.objectness
