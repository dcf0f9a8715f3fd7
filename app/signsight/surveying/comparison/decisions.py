"""Carry a reviewer's decisions over to the signs of a later survey.

A decision is a sign's `review` (confirmed, corrected or rejected) together with the attributes that
the reviewer left it with. It is applied to the sign that the later survey finds in the same place.
"""

from dataclasses import replace

from signsight.surveying.comparison.agreement import completed
from signsight.surveying.comparison.matching import Matching
from signsight.surveying.inventory.faces import doubted, showing
from signsight.surveying.inventory.sign import Inventory, Sign

# The reason for review of an earlier sign that was not found again.
NOT_SEEN = "not seen this time"
# The reason for review of a confirmed sign below which a new, unread plate was found.
_FURTHER_PLATE = "a further plate was seen"


def as_decided(now: Sign, decided: Sign) -> Sign:
    """Return the sign as the reviewer left it, with the views of the present survey.

    A sign that was only confirmed also gains the figures and plates that are read only now.
    """
    sign = replace(
        decided,
        confidence=decided.confidence and now.confidence,
        views=now.views,
        best_views=now.best_views,
        # A sign into which the reviewer only merged a duplicate has no `review`, and so keeps its
        # reasons for review.
        reason=None if decided.review else decided.reason,
    )
    if sign.review == "confirmed":
        whole = completed(sign, now)
        sign = replace(showing(sign, whole, whole.plates), reason=None)
        return doubted(sign, _FURTHER_PLATE) if len(whole.plates) > len(decided.plates) else sign
    return sign


def is_added(sign: Sign) -> bool:
    """Tell whether a reviewer added this sign by hand, and no survey has seen it since."""
    return sign.review == "corrected" and not sign.views and sign.osm_id is None


def is_settled_missing(sign: Sign) -> bool:
    """Tell whether a reviewer has answered that this missing sign is gone, or is still there."""
    return sign.change == "missing" and bool(sign.review) and not sign.needs_review


def with_decisions(inventory: Inventory, reviewed: Inventory) -> Inventory | None:
    """Apply to an inventory the decisions that were made about the survey which it replaces.

    No changes are looked for: each sign's `change` stays as the comparison with `--previous` has
    set it, if there was one. The result is None if the two have no sign in common.
    """
    matching = Matching(inventory.signs, reviewed.signs)
    if not matching.pairs:
        return None
    signs, taken = list(inventory.signs), {sign.id for sign in inventory.signs}

    def id_if_free(sign: Sign) -> int:
        return 0 if sign.id in taken else sign.id

    for index, partner in matching.pairs.items():
        now, before = signs[index], reviewed.signs[partner]
        sign = as_decided(now, before) if _applies(before, now) else now
        id_ = now.id or id_if_free(before)
        signs[index] = replace(sign, id=id_, change=now.change, was=now.was)
    is_compared = any(sign.change for sign in signs)
    for before in (reviewed.signs[index] for index in matching.unpaired()):
        if is_added(before) or (before.review and not is_compared):
            sign = replace(before, id=id_if_free(before), change="new" if is_compared else None)
            is_settled = is_added(sign) or sign.review == "rejected"
            signs.append(sign if is_settled else doubted(sign, NOT_SEEN))
    return Inventory(signs, max(inventory.last_id, reviewed.last_id))


def _applies(decided: Sign, now: Sign) -> bool:
    """Tell whether a decision is newer than the sign's own, and answers the same question.

    Confirming a sign that was seen says nothing about it once it is missing, and "gone" or "still
    there" says nothing about a sign that is seen again.
    """
    if (decided.reviewed_at or "") <= (now.reviewed_at or ""):
        return False
    if is_settled_missing(decided):
        return now.change == "missing"
    return now.change != "missing" or is_settled_missing(now)
