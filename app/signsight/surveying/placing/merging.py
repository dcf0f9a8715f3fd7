"""Merge what was seen twice: before and after it was hidden, in two files or on two passes."""

import math
from collections import defaultdict

import numpy as np
from scipy.spatial import KDTree

from signsight.surveying.geometry.earth import Plane, in_space, shortest_turn, towards
from signsight.surveying.ingest.drive import Drive
from signsight.surveying.placing.landmarks import GPS_ERROR, Landmark, Location

_GATE = 12  # Squared standard deviations.
_FURTHEST = 100  # Metres by which a sign that was seen only from afar can be misplaced.
_FURTHEST_BETWEEN_DRIVES = 18  # However vague their places, like signs 25 m apart stay two.
_STRAY_VIEWS = 0.05  # The share of a sign's views that may really show its neighbour.
_POSSIBLE_CLASS = 0.25  # Of the likeliest class's share, since two passes may rank them otherwise.
_SAME_WAY = math.radians(75)
_LANE_ERROR = 1.8  # Metres by which the paths of two passes lie apart.
_LONGEST_ABSENCE = 25  # Seconds for which a sign may be hidden, where there is no GPS.
_SIZE_NOISE = 0.1  # Between two boxes round one sign.


def merged(landmarks: list[Landmark]) -> list[Landmark]:
    """The likeliest pairs first, so that a sign joins its own twin and not its neighbour's."""
    landmarks = _rejoined(landmarks)
    groups = {each: [each] for each in landmarks}
    costs = {pair: _mahalanobis_sq(*pair) for pair in _near_pairs(landmarks)}
    likely = [pair for pair, cost in costs.items() if cost < _GATE]
    for first, second in sorted(likely, key=costs.__getitem__):
        one, other = groups[first], groups[second]
        if one is not other and _mahalanobis_sq(_joined(one), _joined(other)) < _GATE:
            one += other
            groups |= dict.fromkeys(other, one)
    return [_joined(group) for first, group in groups.items() if group[0] is first]


def _rejoined(landmarks: list[Landmark]) -> list[Landmark]:
    """In a video with no GPS, a sign that vanished is the one that comes back no smaller."""
    kept: list[Landmark] = []
    recent: defaultdict[tuple[Drive, int], list[int]] = defaultdict(list)
    for later in landmarks:
        first = later.observations[0]
        alike = recent[first.drive, later.class_id]
        since = first.frame.seconds - _LONGEST_ABSENCE
        alike[:] = [at for at in alike if kept[at].observations[-1].frame.seconds >= since]
        at = next((at for at in reversed(alike) if _comes_back(kept[at], later)), None)
        if at is None:
            alike.append(len(kept))
            kept.append(later)
        else:
            kept[at] = Landmark(kept[at].observations + later.observations, None, later.doubts)
    return kept


def _comes_back(earlier: Landmark, later: Landmark) -> bool:
    last, first = earlier.observations[-1], later.observations[0]
    return (
        first.drive.is_video  # Photos in a folder need not be neighbours.
        and not first.drive.plane
        and first.number > last.number
        and first.height >= last.height * (1 - _SIZE_NOISE)
    )


def _near_pairs(landmarks: list[Landmark]) -> list[tuple[Landmark, Landmark]]:
    placed = [each for each in landmarks if each.location]
    tree = KDTree(in_space(np.reshape([_location(each).place for each in placed], (-1, 2))))
    pairs = [(placed[a], placed[b]) for a, b in sorted(tree.query_pairs(_FURTHEST))]
    return [pair for pair in pairs if _may_be_alike(*pair)]


def _may_be_alike(first: Landmark, second: Landmark) -> bool:
    one, other = (
        {key for key, share in each.shares.items() if share >= _POSSIBLE_CLASS * each.confidence}
        for each in (first, second)
    )
    return bool(one & other)


def _mahalanobis_sq(first: Landmark, second: Landmark) -> float:
    """Between their places, or infinite if they are surely two."""
    one, other = _location(first), _location(second)
    miss = Plane(*one.place).points(other.place)
    furthest = _FURTHEST if first.drives & second.drives else _FURTHEST_BETWEEN_DRIVES
    if (
        math.hypot(*miss) > furthest
        or _differ(one.facing, other.facing)
        or _seen_together(first, second)
    ):
        return math.inf
    spread = one.covariance + other.covariance
    cost = float(miss @ np.linalg.solve(spread + np.eye(2) * 2 * GPS_ERROR**2, miss))
    if (
        one.course is not None
        and other.course is not None
        and not _differ(one.course, other.course)
    ):
        # The GPS may be off by the road's width, but left and right of the camera stay apart.
        right = towards(one.course + math.pi / 2)
        cost += (one.beside - other.beside) ** 2 / float(right @ spread @ right + _LANE_ERROR**2)
    return cost


def _seen_together(first: Landmark, second: Landmark) -> bool:
    """Two signs in one picture are two signs."""
    one, other = ({id(each.frame) for each in own.observations} for own in (first, second))
    return len(one & other) > _STRAY_VIEWS * len(one | other)


def _differ(one: float | None, other: float | None) -> bool:
    return one is not None and other is not None and abs(shortest_turn(one - other)) > _SAME_WAY


def _joined(group: list[Landmark]) -> Landmark:
    if len(group) == 1:
        return group[0]
    ranked = sorted(
        group, key=lambda each: (len(each.doubts), np.trace(_location(each).covariance))
    )
    # A doubtful place must not move one that is listed as sure.
    locations = [_location(each) for each in ranked if each.doubts <= ranked[0].doubts]
    observations = [each for member in group for each in member.observations]
    return Landmark(observations, _mean_location(locations), ranked[0].doubts)


def _mean_location(locations: list[Location]) -> Location:
    """The first is the best."""
    plane = Plane(*locations[0].place)
    weights = [
        np.linalg.inv(location.covariance + np.eye(2) * GPS_ERROR**2) for location in locations
    ]
    pulls = [
        each @ plane.points(location.place)
        for each, location in zip(weights, locations, strict=True)
    ]
    point = np.linalg.solve(np.sum(weights, axis=0), np.sum(pulls, axis=0))
    facing = next((location.facing for location in locations if location.facing is not None), None)
    return locations[0]._replace(place=plane.places(point), facing=facing)


def _location(landmark: Landmark) -> Location:
    assert landmark.location
    return landmark.location
