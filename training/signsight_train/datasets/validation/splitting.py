"""Choose a validation set that shares no near-duplicate with the training set.

Pictures are first joined into clusters: near-duplicates, and members of one group such as a track.
Whole clusters are then held out, stratified by class.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from signsight.primitives.arrays import Floats
from signsight_train.datasets.validation.duplicates import duplicate_pairs

_ROBOFLOW_INFIX = ".rf."  # Roboflow names each augmented copy of NAME.jpg as NAME_jpg.rf.HASH.jpg.


def source_key(file: Path) -> str:
    """Return a key that Roboflow's augmented copies of one picture share, or else the path."""
    name, mark, _ = file.name.partition(_ROBOFLOW_INFIX)
    return name if mark else str(file)


def cluster_pictures(groups: Sequence[object], descriptors: Sequence[Floats]) -> list[set[int]]:
    """Cluster the pictures that share a group or are near-duplicates, as sets of their indices.

    Args:
        groups: Each picture's group key, such as its track.
        descriptors: Each picture's near-duplicate descriptor.
    """
    joined = DisjointSet(range(len(groups)))
    first_in: dict[object, int] = {}
    for item, group in enumerate(groups):
        joined.merge(item, first_in.setdefault(group, item))
    for pair in duplicate_pairs(descriptors, among=descriptors):
        joined.merge(*pair)
    return sorted(joined.subsets(), key=min)


def choose_held_out(
    clusters: list[set[int]],
    labels: Sequence[Iterable[int]],
    share: float,
    seed: int,
    at_least: int = 1,
) -> set[int]:
    """Choose whole clusters for validation, and return the indices of their pictures.

    Every class keeps at least one cluster for training.

    Args:
        clusters: Sets of picture indices that must stay together.
        labels: The labels in each picture.
        share: The fraction of each class's clusters to hold out.
        seed: The seed of the random choice.
        at_least: The fewest clusters to hold out for each class, where that is possible.
    """
    cluster_labels = [{label for item in cluster for label in labels[item]} for cluster in clusters]
    by_label = defaultdict(list)
    for cluster, its_labels in enumerate(cluster_labels):
        for label in its_labels:
            by_label[label].append(cluster)
    rng = np.random.default_rng(seed)
    shuffled = {label: rng.permutation(by_label[label]).tolist() for label in sorted(by_label)}
    in_training = Counter({label: len(members) for label, members in shuffled.items()})
    is_held: dict[int, bool] = {}
    # The rarest classes choose first, since they have the fewest clusters to choose from.
    for label, members in sorted(shuffled.items(), key=lambda item: len(item[1])):
        to_keep = len(members) - max(round(share * len(members)), at_least)
        for cluster in members:
            if cluster not in is_held:
                is_held[cluster] = in_training[label] > to_keep and all(
                    in_training[n] > 1 for n in cluster_labels[cluster]
                )
                in_training.subtract(cluster_labels[cluster] if is_held[cluster] else ())
    return {item for cluster, held in is_held.items() if held for item in clusters[cluster]}
