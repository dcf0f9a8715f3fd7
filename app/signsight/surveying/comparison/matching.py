"""Pair the signs of two surveys by their places."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import KDTree

from signsight.surveying.comparison.agreement import agrees, completed
from signsight.surveying.geometry.earth import in_space
from signsight.surveying.inventory.sign import Attributes, Sign

Fits: TypeAlias = Callable[[Sign, Sign], bool]

# Gates are squared distances in units of both signs' uncertainty together.
_SAME_GATE = 6.25  # About one true pair in 500 lies further apart.
_REPLACED_GATE = 4  # Only the place speaks for a replacement, so it has to be nearer.
_OTHER_CLASS = 0.5  # On one pole, a height limit rather replaces the height limit.
_ASSUMED_ERROR = 5  # Metres, for a place that a person chose, as in OpenStreetMap.
_FURTHEST = 30  # Metres. However vague their places, signs further apart are two.
_SAME_FACE = 75  # Degrees.


class Matching:
    """`pairs` maps the index of a sign in `now` to that of its partner in `before`."""

    def __init__(self, now: Sequence[Sign], before: Sequence[Sign]) -> None:
        self.pairs: dict[int, int] = {}
        self._now, self._before = now, before
        self._distances = _distances(now, before)
        # A rejected double must not take the partner of the sign that it was merged into.
        self._pair(_SAME_GATE, lambda new, old: old.review != "rejected" and is_same(new, old))
        self._pair(_SAME_GATE, is_same)
        self._pair_without_places()

    def unpaired(self) -> list[int]:
        """The indices in `before` that have no partner."""
        return sorted(set(range(len(self._before))) - set(self.pairs.values()))

    def pair_replaced(self, may_be_replaced: Callable[[Sign], bool]) -> None:
        self._pair(_REPLACED_GATE, lambda new, old: may_be_replaced(old))

    def _pair(self, gate: float, fits: Fits) -> None:
        taken, costs = set(self.pairs.values()), {}
        for (one, two), distance in self._distances.items():
            new, old = self._now[one], self._before[two]
            if distance < gate and one not in self.pairs and two not in taken and fits(new, old):
                costs[one, two] = distance + _OTHER_CLASS * (new.name != old.name)
        self.pairs |= _assignment(costs, len(self._now), len(self._before), gate + _OTHER_CLASS)

    def _pair_without_places(self) -> None:
        """With no GPS, a sign is known only by the moment in which the same file shows it."""
        waiting: dict[object, list[int]] = {}
        for index in self.unpaired():
            old = self._before[index]
            waiting.setdefault((old.source, old.time), []).append(index)
        for index, new in enumerate(self._now):
            others = waiting.get((new.source, new.time), []) if new.place is None else []
            if same := [other for other in others if is_same(new, self._before[other])]:
                self.pairs[index] = same[0]
                others.remove(same[0])


def is_same(now: Sign, before: Sign) -> bool:
    """A model that repeats the mistake which a person corrected has seen no change."""
    mistaken = before.surveyed and completed(before.surveyed, before)
    return agrees(now, before) or bool(mistaken and agrees(now.surveyed or now, mistaken))


def _distances(now: Sequence[Sign], before: Sequence[Sign]) -> dict[tuple[int, int], float]:
    """For each pair that is near and faces the same way, in the units of the gates."""
    news, olds = list(_places(now)), list(_places(before))
    if not news or not olds:
        return {}
    trees = [KDTree(in_space([place for _, place in places])) for places in (news, olds)]
    near = trees[0].sparse_distance_matrix(trees[1], _FURTHEST, output_type="ndarray")
    distances: dict[tuple[int, int], float] = {}
    for row, column, metres in sorted(near.tolist()):
        pair = one, two = news[row][0], olds[column][0]
        if _face_alike(now[one], before[two]):
            errors = (sign.uncertainty_m or _ASSUMED_ERROR for sign in (now[one], before[two]))
            distance = (metres / math.hypot(*errors)) ** 2
            distances[pair] = min(distance, distances.get(pair, math.inf))
    return distances


def _places(signs: Sequence[Sign]) -> Iterator[tuple[int, tuple[float, float]]]:
    """A moved sign also has the place where it was surveyed."""
    for index, sign in enumerate(signs):
        yield from {(index, each.place) for each in _versions(sign) if each.place}


def _face_alike(one: Sign, other: Sign) -> bool:
    return any(
        first.direction is None
        or second.direction is None
        or abs(math.remainder(first.direction - second.direction, 360)) <= _SAME_FACE
        for first, second in itertools.product(_versions(one), _versions(other))
    )


def _versions(sign: Sign) -> list[Attributes]:
    return [sign, sign.surveyed] if sign.surveyed else [sign]


def _assignment(
    costs: Mapping[tuple[int, int], float], rows: int, columns: int, alone: float
) -> dict[int, int]:
    """The cheapest pairs. Each row has a further column of its own, where it stays alone."""
    if not costs:
        return {}
    edges = {**costs, **{(row, columns + row): alone for row in range(rows)}}
    weights = np.array(list(edges.values())) + 1  # The solver takes a weight of 0 for no edge.
    graph = coo_array((weights, np.array(list(edges), np.int32).T)).tocsr()
    matched = zip(*min_weight_full_bipartite_matching(graph), strict=True)
    return {int(row): int(column) for row, column in matched if column < columns}
