"""Pair the signs of two surveys by their places, their directions and what they show.

A k-d tree finds the candidate pairs. Each pair's distance is normalized by the uncertainty of both
places and gated, and an optimal assignment chooses among the pairs that remain. The review page
matches decisions to signs by the same rule, in scripts/matching/matching.js.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import KDTree

from signsight.surveying.comparison.agreement import agrees, completed
from signsight.surveying.geometry.earth import earth_centred
from signsight.surveying.inventory.pairing import PAIRING
from signsight.surveying.inventory.sign import Attributes, Sign


class Matching:
    """A one-to-one pairing of the signs seen `now` with the same signs as seen `before`.

    Attributes:
        pairs: Maps the index of a sign in `now` to the index of its partner in `before`.
    """

    def __init__(self, now: Sequence[Sign], before: Sequence[Sign]) -> None:
        self.pairs: dict[int, int] = {}
        self._now, self._before = now, before
        self._distances = _normalized_distances(now, before)
        # Rejected signs are paired last, so that a rejected duplicate cannot take the partner of
        # the sign that it was merged into.
        self._pair(
            PAIRING.same_sign_gate, lambda new, old: old.review != "rejected" and is_same(new, old)
        )
        self._pair(PAIRING.same_sign_gate, is_same)
        self._pair_by_moment()

    def unpaired(self) -> list[int]:
        """Return the indices of the signs in `before` that have no partner."""
        return sorted(set(range(len(self._before))) - set(self.pairs.values()))

    def pair_replaced(self, may_be_replaced: Callable[[Sign], bool]) -> None:
        """Pair leftover signs with the earlier signs in their places, whatever they show.

        Only the earlier signs for which `may_be_replaced` is true take part.
        """
        self._pair(PAIRING.replacement_gate, lambda new, old: may_be_replaced(old))

    def _pair(self, gate: float, fits: Callable[[Sign, Sign], bool]) -> None:
        """Add the cheapest pairs of unpaired signs that are within `gate` and satisfy `fits`."""
        taken, costs = set(self.pairs.values()), {}
        for (one, two), distance in self._distances.items():
            new, old = self._now[one], self._before[two]
            if distance < gate and one not in self.pairs and two not in taken and fits(new, old):
                costs[one, two] = distance + PAIRING.other_class_cost * (new.name != old.name)
        unpaired_cost = gate + PAIRING.other_class_cost
        self.pairs |= _cheapest_assignment(costs, len(self._now), len(self._before), unpaired_cost)

    def _pair_by_moment(self) -> None:
        """Pair the signs with no GPS position that the same file shows at the same moment."""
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
    """Tell whether `now` shows what `before` does, or repeats the mistake corrected in `before`."""
    mistaken = before.surveyed and completed(before.surveyed, before)
    return agrees(now, before) or bool(mistaken and agrees(now.surveyed or now, mistaken))


def _normalized_distances(
    now: Sequence[Sign], before: Sequence[Sign]
) -> dict[tuple[int, int], float]:
    """Measure each pair of signs that are near each other and face the same way.

    The result maps a pair's indices to its squared distance, in units of its joint uncertainty.
    """
    new_places, old_places = list(_places(now)), list(_places(before))
    if not new_places or not old_places:
        return {}
    trees = [
        KDTree(earth_centred([place for _, place in each])) for each in (new_places, old_places)
    ]
    near = trees[0].sparse_distance_matrix(
        trees[1], PAIRING.max_distance_metres, output_type="ndarray"
    )
    distances: dict[tuple[int, int], float] = {}
    for row, column, metres in sorted(near.tolist()):
        pair = one, two = new_places[row][0], old_places[column][0]
        signs = now[one], before[two]
        if _face_same_way(*signs):
            uncertainties = (
                sign.uncertainty_m or PAIRING.default_uncertainty_metres for sign in signs
            )
            distance = (metres / math.hypot(*uncertainties)) ** 2
            distances[pair] = min(distance, distances.get(pair, math.inf))
    return distances


def _places(signs: Sequence[Sign]) -> Iterator[tuple[int, tuple[float, float]]]:
    """Yield each sign's index and position, and its original position if a reviewer moved it."""
    for index, sign in enumerate(signs):
        yield from {(index, each.place) for each in _versions(sign) if each.place}


def _face_same_way(one: Sign, other: Sign) -> bool:
    """Tell whether two signs can face the same traffic. An unknown direction fits any."""
    return any(
        first.direction is None
        or second.direction is None
        or abs(math.remainder(first.direction - second.direction, 360))
        <= PAIRING.max_facing_difference_degrees
        for first, second in itertools.product(_versions(one), _versions(other))
    )


def _versions(sign: Sign) -> list[Attributes]:
    """List a sign, and its attributes as surveyed if a reviewer has corrected them."""
    return [sign, sign.surveyed] if sign.surveyed else [sign]


def _cheapest_assignment(
    costs: Mapping[tuple[int, int], float], rows: int, columns: int, unpaired_cost: float
) -> dict[int, int]:
    """Solve the sparse assignment problem, and return the column of each row that gets one.

    `costs` holds the possible pairs of a row and a column. Each row also gets a dummy column of
    its own at `unpaired_cost`, which stands for staying unpaired.
    """
    if not costs:
        return {}
    edges = {**costs, **{(row, columns + row): unpaired_cost for row in range(rows)}}
    weights = np.array(list(edges.values())) + 1  # The solver takes a weight of 0 for no edge.
    graph = coo_array((weights, np.array(list(edges), np.int32).T)).tocsr()
    matched = zip(*min_weight_full_bipartite_matching(graph), strict=True)
    return {int(row): int(column) for row, column in matched if column < columns}
