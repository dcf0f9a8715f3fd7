"""Hold pictures out for validation, so that none has a copy or a near copy in training."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from signsight.primitives.arrays import Floats
from signsight_train.datasets.copies import copies

_ROBOFLOW_MARK = ".rf."  # It names each augmented copy of NAME.jpg NAME_jpg.rf.HASH.jpg.


def source_of(file: Path) -> str:
    """The same for files that were made from one picture."""
    name, mark, _ = file.name.partition(_ROBOFLOW_MARK)
    return name if mark else str(file)


def families_of(groups: Sequence[object], descriptors: Sequence[Floats]) -> list[set[int]]:
    """The pictures that belong together: those of one group, and copies of each other."""
    joined = DisjointSet(range(len(groups)))
    first_in: dict[object, int] = {}
    for item, group in enumerate(groups):
        joined.merge(item, first_in.setdefault(group, item))
    for pair in copies(descriptors, among=descriptors):
        joined.merge(*pair)
    return sorted(joined.subsets(), key=min)


def held_out(
    families: list[set[int]],
    labels: Sequence[Iterable[int]],
    share: float,
    seed: int,
    at_least: int = 1,
) -> set[int]:
    """Whole families, `share` of those that show each class. A class never loses its last one."""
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
        to_keep = len(members) - max(round(share * len(members)), at_least)
        for family in members:
            if family not in is_held:
                is_held[family] = left[label] > to_keep and all(left[n] > 1 for n in shown[family])
                left.subtract(shown[family] if is_held[family] else ())
    return {item for family, held in is_held.items() if held for item in families[family]}
