"""Merge the landmarks that show one physical sign.

A sign gets several tracks if it is hidden for a while, spans two files or is passed twice. Nearby
landmarks of compatible classes are clustered greedily by the Mahalanobis distance between their
positions. In a video with no GPS, tracks are joined by their timing and size instead.
"""

import math
from collections import defaultdict

import numpy as np
from scipy.spatial import KDTree

from signsight.surveying.geometry.earth import Plane, earth_centred, shortest_turn, towards
from signsight.surveying.ingest.drive import Drive
from signsight.surveying.placing.landmarks import GPS_ERROR, Landmark, Location

# Two triangulated signs are merged as duplicates only if the squared Mahalanobis distance between
# their positions is below this.
MAX_MAHALANOBIS_SQ = 12
# Duplicates of a triangulated sign are searched for within this radius. A sign that was seen only
# from afar can be misplaced this far.
_MAX_MERGE_METRES = 100
# Signs from different drives never merge across more than this, however uncertain their positions
# are, so that equal signs 25 m apart stay separate.
_MAX_CROSS_DRIVE_METRES = 18
# Two tracked signs are not merged as duplicates if both appear in more than this share of their
# frames. The share is above 0 because a few views in a track may really show a neighbouring sign.
_MAX_SHARED_FRAME_SHARE = 0.05
# Two tracked signs can be merged as duplicates only if some class has, in both, at least this
# fraction of the top class's probability. Two passes may rank a sign's classes differently.
_MIN_RUNNER_UP_RATIO = 0.25
# When duplicate signs are merged, two directions count as different beyond this angle, in radians.
# It applies to the way the signs face, and to the way the camera drove past them.
_MAX_SAME_DIRECTION_ANGLE = math.radians(75)
# The standard deviation of the sideways offset between two passes along one road, as from using
# another lane. Merging of duplicates allows for it when comparing signs' offsets from the path.
_LANE_ERROR_METRES = 1.8
# In a video with no GPS, two tracks are joined as one sign only if the gap between them is at most
# this long. A sign that is hidden for longer is listed twice.
_MAX_HIDDEN_SECONDS = 25
# In a video with no GPS, a hidden sign must reappear at least as tall as it was to count as the
# same sign. Its bounding box may fall short by this fraction, to allow for noise.
_BOX_HEIGHT_TOLERANCE = 0.1


def merged(landmarks: list[Landmark]) -> list[Landmark]:
    """Return the landmarks with the duplicates of each sign merged into one.

    The closest pairs merge first, so that a sign joins its own duplicate and not its neighbour's.
    """
    landmarks = _rejoin_unplaced(landmarks)
    groups = {each: [each] for each in landmarks}
    costs = {pair: _mahalanobis_sq(*pair) for pair in _near_pairs(landmarks)}
    likely = [pair for pair, cost in costs.items() if cost < MAX_MAHALANOBIS_SQ]
    for first, second in sorted(likely, key=costs.__getitem__):
        one, other = groups[first], groups[second]
        if one is not other and _mahalanobis_sq(_joined(one), _joined(other)) < MAX_MAHALANOBIS_SQ:
            one += other
            groups |= dict.fromkeys(other, one)
    return [_joined(group) for first, group in groups.items() if group[0] is first]


def _rejoin_unplaced(landmarks: list[Landmark]) -> list[Landmark]:
    """In videos with no GPS, join each track to a recent one of its class that it continues."""
    kept: list[Landmark] = []
    recent: defaultdict[tuple[Drive, int], list[int]] = defaultdict(list)
    for later in landmarks:
        first = later.observations[0]
        candidates = recent[first.drive, later.class_id]
        since = first.frame.seconds - _MAX_HIDDEN_SECONDS
        candidates[:] = [
            at for at in candidates if kept[at].observations[-1].frame.seconds >= since
        ]
        at = next((at for at in reversed(candidates) if _is_reappearance(kept[at], later)), None)
        if at is None:
            candidates.append(len(kept))
            kept.append(later)
        else:
            kept[at] = Landmark(kept[at].observations + later.observations, None, later.doubts)
    return kept


def _is_reappearance(earlier: Landmark, later: Landmark) -> bool:
    """Return whether a later track continues an earlier one, in a video with no GPS.

    The camera approaches a hidden sign, so the sign must reappear at least as large as before.
    """
    last, first = earlier.observations[-1], later.observations[0]
    return (
        first.drive.is_video  # Photos in a folder need not be neighbours.
        and not first.drive.plane
        and first.number > last.number
        and first.height >= last.height * (1 - _BOX_HEIGHT_TOLERANCE)
    )


def _near_pairs(landmarks: list[Landmark]) -> list[tuple[Landmark, Landmark]]:
    """Return the pairs of landmarks that are near each other and may be of one class."""
    placed = [each for each in landmarks if each.location]
    tree = KDTree(earth_centred(np.reshape([_location(each).place for each in placed], (-1, 2))))
    pairs = [(placed[a], placed[b]) for a, b in sorted(tree.query_pairs(_MAX_MERGE_METRES))]
    return [pair for pair in pairs if _share_a_class(*pair)]


def _share_a_class(first: Landmark, second: Landmark) -> bool:
    """Return whether some sign class is reasonably probable for both candidate signs."""
    one, other = (
        {
            key
            for key, share in each.probabilities.items()
            if share >= _MIN_RUNNER_UP_RATIO * each.confidence
        }
        for each in (first, second)
    )
    return bool(one & other)


def _mahalanobis_sq(first: Landmark, second: Landmark) -> float:
    """Return the squared Mahalanobis distance between two landmarks' positions.

    The result is infinite if they are too far apart, face different ways or were seen together.
    """
    if _seen_together(first, second):
        return math.inf
    return separation_of(_location(first), _location(second), bool(first.drives & second.drives))


def separation_of(one: Location, other: Location, is_one_drive: bool) -> float:
    """Return the squared Mahalanobis distance between two locations of signs.

    The result is infinite if they are too far apart or face different ways. `is_one_drive` tells
    whether one recording, and so one clock, gave both.
    """
    offset = Plane(*one.place).points(other.place)
    max_metres = _MAX_MERGE_METRES if is_one_drive else _MAX_CROSS_DRIVE_METRES
    if math.hypot(*offset) > max_metres or _directions_differ(one.facing, other.facing):
        return math.inf
    covariance = one.covariance + other.covariance
    if is_one_drive and not _directions_differ(one.camera_heading, other.camera_heading):
        covariance = one.own_covariance + other.own_covariance
    cost = float(offset @ np.linalg.solve(covariance + np.eye(2) * 2 * GPS_ERROR**2, offset))
    if (
        one.camera_heading is not None
        and other.camera_heading is not None
        and not _directions_differ(one.camera_heading, other.camera_heading)
    ):
        # GPS may be off by the road's width, but the offset from the camera's own path is not.
        # That offset keeps the signs on the left and the right of the road apart.
        right = towards(one.camera_heading + math.pi / 2)
        cost += (one.lateral_offset - other.lateral_offset) ** 2 / float(
            right @ covariance @ right + _LANE_ERROR_METRES**2
        )
    return cost


def _seen_together(first: Landmark, second: Landmark) -> bool:
    """Return whether two tracked signs appear in the same frames, and so cannot be duplicates."""
    one, other = ({id(each.frame) for each in own.observations} for own in (first, second))
    return len(one & other) > _MAX_SHARED_FRAME_SHARE * len(one | other)


def _directions_differ(one: float | None, other: float | None) -> bool:
    """Return whether two directions, in radians, are both known and clearly different."""
    return (
        one is not None
        and other is not None
        and abs(shortest_turn(one - other)) > _MAX_SAME_DIRECTION_ANGLE
    )


def _joined(group: list[Landmark]) -> Landmark:
    """Merge duplicates of a sign, keeping the reasons for review of the member that has fewest."""
    if len(group) == 1:
        return group[0]
    ranked = sorted(
        group, key=lambda each: (len(each.doubts), np.trace(_location(each).covariance))
    )
    # A member with further reasons for review is not averaged in, lest it move a trusted position.
    locations = [_location(each) for each in ranked if each.doubts <= ranked[0].doubts]
    observations = [each for member in group for each in member.observations]
    return Landmark(observations, _mean_location(locations), ranked[0].doubts, list(group))


def _mean_location(locations: list[Location]) -> Location:
    """Average positions by their inverse covariances.

    The locations are sorted best first. The other fields come from the best one that has them.
    """
    plane = Plane(*locations[0].place)
    weights = [
        np.linalg.inv(location.covariance + np.eye(2) * GPS_ERROR**2) for location in locations
    ]
    weighted_points = [
        each @ plane.points(location.place)
        for each, location in zip(weights, locations, strict=True)
    ]
    point = np.linalg.solve(np.sum(weights, axis=0), np.sum(weighted_points, axis=0))
    facing = next((location.facing for location in locations if location.facing is not None), None)
    return locations[0]._replace(place=plane.places(point), facing=facing)


def _location(landmark: Landmark) -> Location:
    """Return the location of a landmark that is known to have one."""
    assert landmark.location
    return landmark.location
