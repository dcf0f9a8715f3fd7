"""Sum a survey up for the command line, by counting its signs, doubts and changes."""

from collections import Counter

from signsight.surveying.inventory.sign import Change, Sign

# The values of `change`, in the order in which the summary counts them.
_CHANGES: tuple[Change, ...] = ("new", "changed", "missing", "same", "not_passed")


def summary(signs: list[Sign]) -> str:
    """Return sentences such as "5 signs, 1 marked for review. Changes: 1 new, 0 changed, ..."."""
    listed = [sign for sign in signs if sign.review != "rejected"]
    doubtful = sum(sign.needs_review for sign in listed)
    changes = Counter(sign.change for sign in listed if sign.change)
    counts = ", ".join(f"{changes[change]} {change.replace('_', ' ')}" for change in _CHANGES)
    rejected = len(signs) - len(listed)
    sentences = (
        f"{len(listed)} {'sign' if len(listed) == 1 else 'signs'}, {doubtful} marked for review.",
        f"Changes: {counts}." if changes else "",
        f"Still rejected: {rejected}." if rejected else "",
    )
    return " ".join(filter(None, sentences))
