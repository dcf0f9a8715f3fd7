"""Tell whether one sign means the opposite of another, from the catalogue's facts about them.

The facts are each meaning's mirror image, kind, category, key and Mapillary label. opposites.toml
says how they are compared.
"""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from signsight.catalogue import Meaning


@cache
def are_opposites(one: Meaning, other: Meaning) -> bool:
    """Tell whether a driver who took one of these signs for the other would do the reverse."""
    return one != other and (
        one.mirror_image == other.key
        or _are_on_opposite_sides(one, other)
        or _differ_by_a_reversing_word(one, other)
    )


def _are_on_opposite_sides(one: Meaning, other: Meaning) -> bool:
    first, second = ({each.key, each.kind, each.category} for each in (one, other))
    return any(
        first.intersection(this) and second.intersection(that)
        for sides in _rules()["sides"]
        for this, that in (sides, sides[::-1])
    )


def _differ_by_a_reversing_word(one: Meaning, other: Meaning) -> bool:
    if {one.category, other.category}.intersection(_rules()["categories_without_rule"]):
        return False
    reversing = set(_rules()["reversing_words"])
    return any(
        first != second and first ^ second <= reversing
        for first in _word_sets(one)
        for second in _word_sets(other)
    )


def _word_sets(meaning: Meaning) -> list[set[str]]:
    """Return the words that count in a meaning's key, and those in its Mapillary label."""
    labels = filter(None, (meaning.key, meaning.mapillary))
    return [
        set(re.findall("[a-z]+", each)).difference(_rules()["neutral_words"]) for each in labels
    ]


@cache
def _rules() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
