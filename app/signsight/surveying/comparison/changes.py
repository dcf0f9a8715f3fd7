"""What has changed since an earlier survey."""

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

BestChance: TypeAlias = Callable[[Sign], View | None]  # Where the drive should have seen a sign.

_PLATE_NOT_SEEN = "a plate was not seen this time"


def compared(signs: list[Sign], previous: Inventory, best_chance: BestChance) -> Inventory:
    """This drive's signs, and then the earlier ones that it did not see."""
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
    """A reviewer has agreed that it is missing. If it comes back, it is a new sign."""
    return sign.change == "missing" and sign.review == "rejected"


def _seen_again(now: Sign, before: Sign) -> Sign:
    if is_same(now, before):
        sign = as_decided(now, before) if before.review else _completed(now, before)
    elif before.review and not _is_sure_change(now, before):
        sign = doubted(as_decided(now, before), f"now seen as {_label(now)}")
    else:
        views = (*now.best_views, *_earlier_views(before)[:1])
        changed = replace(now, change="changed", was=_label(before), best_views=views)
        return replace(changed, id=before.id, osm_id=before.osm_id)
    return replace(sign, id=before.id, osm_id=before.osm_id, change="same", was=None)


def _is_sure_change(now: Sign, decided: Sign) -> bool:
    """A correction in format 1 does not say which mistake it mended, so this may be that one."""
    is_blind = decided.review == "corrected" and not decided.surveyed and not is_added(decided)
    return UNSURE_CLASS not in reasons_of(now) and not is_blind


def _completed(now: Sign, before: Sign) -> Sign:
    whole = completed(now, before)
    direction = before.direction if now.direction is None else now.direction
    sign = replace(showing(now, whole, whole.plates), direction=direction)
    return doubted(sign, _PLATE_NOT_SEEN) if len(whole.plates) > len(now.plates) else sign


def _unseen(before: Sign, chance: View | None) -> Sign:
    sign = replace(before, best_views=_earlier_views(before), was=None)
    if chance is None:
        return replace(sign, change="not_passed")
    # A person who has vouched for an unseen sign since this drive knows better than the drive.
    is_vouched_for = is_added(sign) or is_settled_missing(sign)
    is_drive_older = (chance.time or "") < (sign.reviewed_at or "")
    if sign.review == "rejected" or (is_vouched_for and is_drive_older):
        return replace(sign, change="same")
    return replace(sign, change="missing", reason=NOT_SEEN, best_views=(chance, *sign.best_views))


def _earlier_views(sign: Sign) -> tuple[View, ...]:
    return tuple(replace(view, earlier=True) for view in sign.best_views if view.crop)


def _label(sign: Sign) -> str:
    name = sign.name or "?"
    return f"{name}, {sign.traffic_sign}" if sign.traffic_sign else name
