"""Label each sign as same, new, changed, missing or not passed, against an earlier inventory.

Signs are paired by place and direction. A pair is `same` or `changed`, by what the two show. An
earlier sign without a partner is `missing` if the drive had a good view of its place, and
`not_passed` if it had none. So `same` says of a valid sign that this drive saw it.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import TypeAlias

from signsight.surveying.comparison.agreement import completed
from signsight.surveying.comparison.decisions import (
    NOT_SEEN,
    as_decided,
    is_added,
    is_settled_missing,
)
from signsight.surveying.comparison.matching import Matching, is_same
from signsight.surveying.inventory.faces import UNSURE_CLASS, doubted, reasons_of, showing
from signsight.surveying.inventory.sign import Inventory, Sign, View
from signsight.surveying.inventory.times import in_utc, parse_time

# Gives the view in which the drive should have seen an earlier sign best, or None if it had none.
BestChance: TypeAlias = Callable[[Sign], View | None]

# The reason for review of a sign that had a supplementary plate more in the earlier survey.
_PLATE_NOT_SEEN = "a plate was not seen this time"


def compared(signs: list[Sign], previous: Inventory, best_chance: BestChance) -> Inventory:
    """Return this drive's signs and then the earlier ones it did not see, with `change` set."""
    earlier = [sign for sign in previous.signs if not _is_gone(sign)]
    best_chance = cache(best_chance)
    matching = Matching(signs, earlier)
    matching.pair_replaced(lambda sign: sign.review != "rejected" and bool(best_chance(sign)))
    seen = [
        _seen_again(sign, earlier[matching.pairs[index]])
        if index in matching.pairs
        else replace(sign, change="new")
        for index, sign in enumerate(signs)
    ]
    unseen = [_unseen(earlier[index], best_chance(earlier[index])) for index in matching.unpaired()]
    return Inventory(seen + unseen, previous.last_id)


def _is_gone(sign: Sign) -> bool:
    """Tell whether a reviewer agreed that a missing sign is gone. If it returns, it is new."""
    return sign.change == "missing" and sign.review == "rejected"


def _seen_again(now: Sign, before: Sign) -> Sign:
    """Merge a sign of this drive with the earlier sign in its place, whose ids it takes."""
    if is_same(now, before):
        sign = as_decided(now, before) if before.review else _filled_in(now, before)
    elif before.review and not _overrules_review(now, before):
        sign = doubted(as_decided(now, before), f"now seen as {_label(now)}")
    else:
        views = (*now.best_views, *_earlier_views(before)[:1])
        changed = replace(now, change="changed", was=_label(before), best_views=views)
        return replace(changed, id=before.id, osm_id=before.osm_id)
    return replace(sign, id=before.id, osm_id=before.osm_id, change="same", was=None)


def _overrules_review(now: Sign, decided: Sign) -> bool:
    """Tell whether a sign that contradicts a reviewer's decision is sure enough to be a change.

    A correction without `surveyed` does not record which mistake the model had made. The model may
    be repeating that very mistake now, so such a correction is never overruled.
    """
    mistake_is_unknown = (
        decided.review == "corrected" and not decided.surveyed and not is_added(decided)
    )
    return UNSURE_CLASS not in reasons_of(now) and not mistake_is_unknown


def _filled_in(now: Sign, before: Sign) -> Sign:
    """Add to a sign the figure, plates and direction that only its earlier record has."""
    whole = completed(now, before)
    direction = before.direction if now.direction is None else now.direction
    sign = replace(showing(now, whole, whole.plates), direction=direction)
    if not before.complete and any(not p.name and p not in now.plates for p in whole.plates):
        # The earlier record has a plate that was not understood, and this drive did not read it.
        sign = replace(sign, complete=False, osm_tags=None)
    return doubted(sign, _PLATE_NOT_SEEN) if len(whole.plates) > len(now.plates) else sign


def _unseen(before: Sign, chance: View | None) -> Sign:
    """Return an earlier sign that this drive did not detect, with its `change` set.

    `chance` is the frame that should have shown it best, or None if the drive did not pass it.
    """
    sign = replace(before, best_views=_earlier_views(before), was=None)
    if chance is None:
        return replace(sign, change="not_passed")
    if sign.review == "rejected":  # A false positive that is not found again is no change.
        return replace(sign, change="same")
    # A reviewer who has vouched for the sign since this drive knows better, and is not asked again.
    is_answered = (is_added(sign) or is_settled_missing(sign)) and _is_reviewed_after(sign, chance)
    views = (chance, *sign.best_views)
    return replace(
        sign, change="missing", reason=None if is_answered else NOT_SEEN, best_views=views
    )


def _is_reviewed_after(sign: Sign, view: View) -> bool:
    """Tell whether a sign is known to have been reviewed later than the view was taken."""
    reviewed, taken = parse_time(sign.reviewed_at), parse_time(view.time)
    return bool(reviewed and taken and in_utc(taken) < in_utc(reviewed))


def _earlier_views(sign: Sign) -> tuple[View, ...]:
    """Return those of a sign's views that have a crop, marked as from an earlier survey."""
    return tuple(replace(view, earlier=True) for view in sign.best_views if view.crop)


def _label(sign: Sign) -> str:
    """Describe a sign by its name and its OpenStreetMap value, such as "Yield, DE:205"."""
    name = sign.name or "?"
    return f"{name}, {sign.traffic_sign}" if sign.traffic_sign else name
