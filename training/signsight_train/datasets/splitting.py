"""Hold pictures out for validation, so that none has a copy or a near copy in training."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence

import numpy as np
from scipy.cluster.hierarchy import DisjointSet


def held_out(
    ties: Sequence[Iterable[Hashable]], labels: Sequence[Iterable[int]], share: float, seed: int
) -> set[int]:
    """Which items to hold out. Those that share a tie stay together, even across classes.

    A class never loses its last family.
    """
    families = _families(ties)
    shown = [{label for item in family for label in labels[item]} for family in families]
    by_label = defaultdict(list)
    for family, its_labels in enumerate(shown):
        for label in its_labels:
            by_label[label].append(family)
    rng = np.random.default_rng(seed)
    shuffled = {label: rng.permutation(by_label[label]).tolist() for label in sorted(by_label)}
    left = Counter({label: len(members) for label, members in shuffled.items()})
    is_held: dict[int, bool] = {}
    for label, members in sorted(shuffled.items(), key=lambda item: len(item[1])):  # Rarest first.
        to_keep = len(members) - max(round(share * len(members)), 1)
        for family in members:
            if family not in is_held:
                is_held[family] = left[label] > to_keep and all(left[n] > 1 for n in shown[family])
                left.subtract(shown[family] if is_held[family] else ())
    return {item for family, held in is_held.items() if held for item in families[family]}


def _families(ties: Sequence[Iterable[Hashable]]) -> list[set[int]]:
    joined = DisjointSet(range(len(ties)))
    first_with: dict[Hashable, int] = {}
    for item, its_ties in enumerate(ties):
        for tie in its_ties:
            joined.merge(item, first_with.setdefault(tie, item))
    return sorted(joined.subsets(), key=min)
