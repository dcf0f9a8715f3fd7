"""Phrases that several messages and outputs share."""

import json
from collections.abc import Collection, Mapping
from itertools import islice


def some_of(names: Collection[object], most: int = 3) -> str:
    """The first few, and how many more there are: "a, b, c and 12 more"."""
    rest = len(names) - most
    return ", ".join(map(str, islice(names, most))) + (f" and {rest:,} more" if rest > 0 else "")


def as_text(field: object) -> str:
    """A field of a result, for an output that holds only text. What is absent is empty."""
    if field is None or isinstance(field, str):
        return field or ""
    return f"{field:g}" if isinstance(field, float) else json.dumps(field, ensure_ascii=False)


def what_it_says(sign: Mapping[str, object]) -> str:
    """The figure and the hours that were read on a sign or plate, or else its words."""
    figure = f"{as_text(sign.get('value'))} {as_text(sign.get('unit'))}".strip()
    return ", ".join(filter(None, (figure, as_text(sign.get("hours"))))) or as_text(
        sign.get("text")
    )
