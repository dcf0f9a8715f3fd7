"""Phrases that several messages and outputs share."""

import json
from collections.abc import Collection, Mapping
from itertools import islice


def some_of(names: Collection[object], most: int = 3) -> str:
    """List the first `most` names and count the rest, as in "a, b, c and 12 more"."""
    rest = len(names) - most
    return ", ".join(map(str, islice(names, most))) + (f" and {rest:,} more" if rest > 0 else "")


def as_text(field: object) -> str:
    """Return a field of a result's JSON as text: empty for None, and JSON for a list or mapping."""
    if field is None or isinstance(field, str):
        return field or ""
    return f"{field:g}" if isinstance(field, float) else json.dumps(field, ensure_ascii=False)


def what_it_says(sign: Mapping[str, object]) -> str:
    """Return what was read on a sign or plate: its figure and hours, or else its words.

    `sign` is the JSON of a result. The text is empty if nothing was read.
    """
    figure = f"{as_text(sign.get('value'))} {as_text(sign.get('unit'))}".strip()
    figure_and_hours = ", ".join(filter(None, (figure, as_text(sign.get("hours")))))
    return figure_and_hours or as_text(sign.get("text"))
