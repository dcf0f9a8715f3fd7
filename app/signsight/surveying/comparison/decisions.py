"""Make a reviewer's decisions last."""

from dataclasses import replace

from signsight.surveying.comparison.agreement import completed
from signsight.surveying.comparison.matching import Matching
from signsight.surveying.inventory.faces import doubted, showing
from signsight.surveying.inventory.sign import Inventory, Sign

NOT_SEEN = "not seen this time"
_FURTHER_PLATE = "a further plate was seen"


def as_decided(now: Sign, decided: Sign) -> Sign:
    """The sign as the reviewer left it, with this survey's pictures."""
    sign = replace(
        decided,
        confidence=decided.confidence and now.confidence,
        views=now.views,
        best_views=now.best_views,
        reason=None,
    )
    if sign.review == "confirmed":
        whole = completed(sign, now)
        sign = replace(showing(sign, whole, whole.plates), reason=None)
        return doubted(sign, _FURTHER_PLATE) if len(whole.plates) > len(decided.plates) else sign
    return sign


def is_added(sign: Sign) -> bool:
    """Whether only a reviewer has ever seen it."""
    return sign.review == "corrected" and not sign.views and sign.osm_id is None


def is_settled_missing(sign: Sign) -> bool:
    """Whether a reviewer has answered that it is gone, or still there."""
    return sign.change == "missing" and bool(sign.review) and not sign.needs_review


def with_decisions(inventory: Inventory, reviewed: Inventory) -> Inventory | None:
    """Repeat what was decided about the survey that this one replaces. None if no sign is in both.

    This compares nothing: `change` stays as `--previous` has set it, if that was given.
    """
    matching = Matching(inventory.signs, reviewed.signs)
    if not matching.pairs:
        return None
    signs, taken = list(inventory.signs), {sign.id for sign in inventory.signs}

    def free_id(sign: Sign) -> int:
        return 0 if sign.id in taken else sign.id

    for index, partner in matching.pairs.items():
        now, before = signs[index], reviewed.signs[partner]
        sign = as_decided(now, before) if _applies(before, now) else now
        signs[index] = replace(sign, id=now.id or free_id(before), change=now.change, was=now.was)
    is_compared = any(sign.change for sign in signs)
    for before in (reviewed.signs[index] for index in matching.unpaired()):
        if is_added(before) or (before.review and not is_compared):
            sign = replace(before, id=free_id(before), change="new" if is_compared else None)
            is_settled = is_added(sign) or sign.review == "rejected"
            signs.append(sign if is_settled else doubted(sign, NOT_SEEN))
    return Inventory(signs, max(inventory.last_id, reviewed.last_id))


def _applies(decided: Sign, now: Sign) -> bool:
    """That a sign was confirmed while it was seen says nothing now that it is missing."""
    is_later = (decided.reviewed_at or "") > (now.reviewed_at or "")
    return is_later and is_settled_missing(decided) == (now.change == "missing")
