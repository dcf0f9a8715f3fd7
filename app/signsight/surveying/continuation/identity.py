"""Recognize the signs of earlier clips among those of this clip, so that each keeps one id.

Signs are paired by their places, as duplicates within one survey are, and by an optimal assignment.
On a cut, one clip may have had only a glimpse of a sign and misread it, so their classes may differ
there. The sign then takes what the better of the two sightings shows.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from signsight.surveying.describing.sightings import Sighting
from signsight.surveying.describing.signs import placement_of
from signsight.surveying.geometry.earth import Plane
from signsight.surveying.inventory.faces import UNSURE_CLASS, reasons_of, showing
from signsight.surveying.inventory.sign import Sign
from signsight.surveying.limits.stretches import Checkpoint
from signsight.surveying.placing.merging import MAX_MAHALANOBIS_SQ, separation_of

# When signs are paired, this is added to the squared Mahalanobis distance of two whose classes
# differ, so that the signs of one pole pair by their classes.
_OTHER_CLASS_COST = 6
# When signs are paired, this is added for each of the two that no survey lists, so that listed
# signs pair with each other first.
_UNLISTED_COST = 3
# A pair of signs whose cost reaches this is no pair. It lies above the cost of any possible pair.
_NO_PAIR_COST = 100
# Two close sightings that are further apart than this show two signs, even if a track in doubt
# makes their places very uncertain.
_MAX_CLOSE_PAIR_METRES = 25
# A sighting is on the cut if its best view lies within this many seconds of it.
_MAX_CUT_SECONDS = 2
# Without GPS, a sign on the cut is continued by an equal one whose best view follows within this
# many seconds.
_MAX_APPROACH_SECONDS = 8


class Identified(NamedTuple):
    """A clip's signs after they were paired with those of earlier clips.

    Attributes:
        signs: The clip's signs. Those that an earlier clip listed have their ids.
        sightings: The earlier sightings and this clip's. One that was paired with a better one is
            left out, unless both are listed.
    """

    signs: list[Sign]
    sightings: list[Sighting]


def identified(
    signs: Sequence[Sign],
    sightings: Sequence[Sighting],
    earlier: Sequence[Sighting],
    cut: Checkpoint | None,
) -> Identified:
    """Pair a clip's signs with the remembered ones.

    Args:
        signs: The clip's signs, which have no ids yet.
        sightings: The clip's sightings, of these signs and of unrecognized ones.
        earlier: The sightings that the state remembers.
        cut: The end of the clip before, if that has a clock.
    """
    result, outranked = list(signs), set()
    for now, before in _pairs(sightings, earlier, cut):
        if now.index is not None and before.is_listed:
            result[now.index] = _continued(now, before)
        else:
            outranked.add(min(now, before, key=lambda each: each.rank))
    return Identified(result, [each for each in (*earlier, *sightings) if each not in outranked])


def _pairs(
    sightings: Sequence[Sighting], earlier: Sequence[Sighting], cut: Checkpoint | None
) -> list[tuple[Sighting, Sighting]]:
    """Pair each sign of this clip with at most one earlier sighting, and give its best sighting."""
    groups: dict[object, list[Sighting]] = {}
    for each in sightings if earlier else ():
        groups.setdefault(each if each.index is None else each.index, []).append(each)
    costs = np.array(
        [
            [min(_cost(each, before, cut) for each in group) for before in earlier]
            for group in groups.values()
        ]
    ).reshape(len(groups), len(earlier))
    best = [max(group, key=lambda each: each.rank) for group in groups.values()]
    chosen = zip(*linear_sum_assignment(costs.clip(max=_NO_PAIR_COST)), strict=True)
    return [(best[row], earlier[at]) for row, at in chosen if costs[row, at] < _NO_PAIR_COST]


def _cost(now: Sighting, before: Sighting, cut: Checkpoint | None) -> float:
    """Return how unlikely two sightings are to show one sign. It is infinite if they cannot."""
    is_same_class = (now.sign.meaning or now.sign.name) == (before.sign.meaning or before.sign.name)
    if not (is_same_class or _may_be_misread(now, before, cut)):
        return math.inf
    if now.location and before.location:
        distance = separation_of(now.location, before.location, is_near(before, cut))
        metres = math.hypot(*Plane(*now.location.place).points(before.location.place))
        if now.is_close and before.is_close and metres > _MAX_CLOSE_PAIR_METRES:
            return math.inf
    else:
        follows = _is_on_cut(before, cut) and _is_on_cut(now, cut, _MAX_APPROACH_SECONDS)
        distance = 0 if follows and is_same_class else math.inf
    if distance >= MAX_MAHALANOBIS_SQ:
        return math.inf
    unlisted = (not now.is_listed) + (not before.is_listed)
    return distance + _OTHER_CLASS_COST * (not is_same_class) + _UNLISTED_COST * unlisted


def _may_be_misread(now: Sighting, before: Sighting, cut: Checkpoint | None) -> bool:
    """Tell whether the cut has left one of two sightings too poor a view to trust its class."""

    def is_poor(each: Sighting) -> bool:
        return not (each.is_listed and each.is_close) or UNSURE_CLASS in reasons_of(each.sign)

    return is_near(before, cut) and (is_poor(before) or (is_poor(now) and _is_on_cut(now, cut)))


def is_near(each: Sighting, cut: Checkpoint | None) -> bool:
    """Tell whether a sighting lies on the last stretch of road before a cut, or after it."""
    return bool(cut and cut.tail and each.time and each.time >= cut.tail[0][0])


def _is_on_cut(each: Sighting, cut: Checkpoint | None, seconds: float = _MAX_CUT_SECONDS) -> bool:
    return cut is not None and each.time is not None and abs(each.time - cut.end) <= seconds


def _continued(now: Sighting, before: Sighting) -> Sign:
    """Give a sign its earlier id, and its earlier reading and place if those are better."""
    sign, earlier = replace(now.sign, id=before.sign.id), before.sign
    if before.rank <= now.rank:
        return sign
    sign = replace(
        sign,
        reason=earlier.reason,
        confidence=earlier.confidence,
        **placement_of(before.location or now.location),
    )
    return showing(sign, earlier, earlier.plates)
