"""Add the supplementary plates that the locator has missed or doubted.

A missed plate would leave its sign with a wrong rule that looks complete. So the plate finder
looks below every named sign, and below its last plate, for one more.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import TypeAlias

from signsight.catalogue import PLAIN_CATEGORIES
from signsight.model.networks.locator import Proposal
from signsight.model.results.query import MIN_PLAUSIBLE_PROBABILITY
from signsight.model.results.result import Result
from signsight.model.stages.arrange import as_plate, hangs_below, with_plates
from signsight.primitives.box import Box

# A supplementary plate is added below a sign if the plate-finding network's probability, plus a
# fraction of the sign detector's objectness, reaches this value. The limit is low, because a false
# plate only makes a sign incomplete, while a missed one gives it a wrong rule.
_MIN_PLATE_EVIDENCE = 0.2
# To decide whether a box below a sign is a supplementary plate, the sign detector's objectness is
# multiplied by this and added to the plate-finding network's probability.
_OBJECTNESS_WEIGHT = 0.23
# A sign whose class has at least this probability is never reinterpreted as a supplementary plate
# of the sign above it.
_SURE_SIGN_PROBABILITY = 0.9
# The plate-finding network needs this probability to turn a detected sign, whose class is plausible
# but not sure, into a supplementary plate of the sign above it.
_MIN_OVERRULING_SCORE = 0.8
# A box of the sign detector and one of the plate-finding network show the same supplementary plate
# if their IoU reaches this value.
_MIN_SAME_PLATE_IOU = 0.3
# A proposed supplementary plate is dropped as a duplicate if this fraction of its box lies inside a
# sign or plate that is already listed.
_MIN_COVERED_SHARE = 0.5
# The search for missed supplementary plates runs at most this often, each time below the plate that
# it last found.
_MAX_ROUNDS = 2
# Two supplementary plates are one if their boxes overlap vertically by more than this fraction of
# the smaller box's height.
_MAX_PLATE_OVERLAP = 0.2
# Below this objectness from the sign detector, a box that touches a supplementary plate from below
# is taken for the rest of that plate.
_MIN_OWN_OUTLINE_OBJECTNESS = 0.1

FindBelow: TypeAlias = Callable[[Sequence[Box]], list[Proposal]]


def with_missed_plates(
    signs: list[Result],
    faint: Sequence[Result],
    find_below: FindBelow,
    result_at: Callable[[Box], Result],
) -> list[Result]:
    """Return `signs`, with the further plates that hang below them.

    Args:
        signs: The signs and plates that the locator found, in a flat list.
        faint: The locator's boxes that were not taken for signs.
        find_below: Runs the plate finder below each box.
        result_at: Classifies a box that the locator did not propose.
    """
    searched: set[Box] = set()
    for _ in range(_MAX_ROUNDS):
        poles = [each for each in with_plates(signs) if _may_have_plates(each)]
        taken = [s.box for s in signs if s.confidence >= _SURE_SIGN_PROBABILITY]
        taken += [plate.box for sign in poles for plate in sign.plates]
        sign_above = {(each.plates or [each])[-1].box: each.box for each in poles}
        holders = [box for box in sign_above if box not in searched]
        if not holders:
            break
        searched.update(holders)
        for holder, found in zip(holders, find_below(holders), strict=True):
            free = partial(_is_free, holder=holder, sign=sign_above[holder], taken=taken)
            located = [each for each in (*signs, *faint) if free(each.box)]
            if not free(found.box):
                found = found._replace(score=0)
            plate = _likeliest(located, found)
            is_listed = any(found.box.share_inside(s.box) >= _MIN_COVERED_SHARE for s in signs)
            if plate is None and found.score >= _MIN_PLATE_EVIDENCE and not is_listed:
                plate = result_at(found.box)
            if plate:
                signs = [each for each in signs if each is not plate] + [as_plate(plate)]
    return _with_split_plates_joined(signs, result_at)


def _with_split_plates_joined(
    signs: list[Result], result_at: Callable[[Box], Result]
) -> list[Result]:
    """Replace two halves of one plate by the box around both.

    The locator often outlines only the upper lines of a tall plate, and its rest is then found as a
    second plate. Read apart, the two halves would say something else than the whole.
    """
    for pole in with_plates(signs):
        for upper, lower in pairwise(pole.plates):
            if _is_continuation(lower, upper.box):
                whole = result_at(upper.box.union(lower.box).rounded())
                others = [each for each in signs if each.box not in (upper.box, lower.box)]
                return _with_split_plates_joined([*others, as_plate(whole)], result_at)
    return signs


def _is_continuation(lower: Result, upper: Box) -> bool:
    """Tell whether a box is the rest of the plate above it, and no plate of its own.

    It is if the two overlap, or if they touch and the locator sees no outline of a sign there.
    """
    overlap = (upper.bottom - lower.box.y) / min(upper.height, lower.box.height)
    has_own_outline = lower.objectness >= _MIN_OWN_OUTLINE_OBJECTNESS
    return overlap > (_MAX_PLATE_OVERLAP if has_own_outline else -_MAX_PLATE_OVERLAP)


def _may_have_plates(sign: Result) -> bool:
    return sign.has_class and sign.category not in PLAIN_CATEGORIES


def _is_free(box: Box, holder: Box, sign: Box, taken: list[Box]) -> bool:
    """Tell whether a box could be a new plate of `sign`: well placed, and in no `taken` box.

    `holder` is the lowest box on the pole so far, which is the sign or its last plate.
    """
    return hangs_below(box, holder, sign) and all(
        box.share_inside(each) < _MIN_COVERED_SHARE for each in taken
    )


def _likeliest(located: list[Result], found: Proposal) -> Result | None:
    """Return the detection that best matches the plate finder's box, if a plate is likely.

    A box of the locator is preferred to the plate finder's own, because it is more exact.
    """

    def is_plate(each: Result) -> bool:
        score = found.score if each.box.iou(found.box) >= _MIN_SAME_PLATE_IOU else 0
        if each.confidence >= MIN_PLAUSIBLE_PROBABILITY and each.sign_found:
            return score >= _MIN_OVERRULING_SCORE
        return score + _OBJECTNESS_WEIGHT * each.objectness >= _MIN_PLATE_EVIDENCE

    enough = filter(is_plate, located)
    return max(enough, key=lambda each: each.box.iou(found.box) + each.objectness, default=None)
