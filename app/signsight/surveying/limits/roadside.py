"""Pick the signs that face the vehicle on its own road, and find where it passed them.

A sign is judged at the nearest point of the course: by how far to the side it stands, and by which
way it faces. So a sign just beyond a turn is judged against the new road. A sign that may be ours
or another road's is kept as doubtful.
"""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from signsight.catalogue import conventions_of
from signsight.catalogue.speed_law import Role, sign_effect
from signsight.surveying.describing.sightings import Sighting
from signsight.surveying.geometry.earth import bearing_of, length_of, shortest_turn, towards
from signsight.surveying.inventory.faces import UNSURE_CLASS, reasons_of
from signsight.surveying.limits.course import Leg
from signsight.surveying.placing.landmarks import AT_THE_CAMERA, ON_A_PANEL, Location
from signsight.surveying.placing.plausibility import (
    IN_THE_LANE,
    MOVES,
    NEAR_THE_GROUND,
    UNUSUAL_SIZE,
)

# A sign is on our road if it stands at most this far to the side of the camera's path. That is a
# lane and a half, and a verge. Wider roads have their limits on both sides.
_MAX_OWN_LATERAL_METRES = 7
# A sign that stands further than this to the side of the camera's path is on another road, such as
# an exit. One between the two distances is doubtful if nothing else speaks against it.
_MAX_DOUBTFUL_LATERAL_METRES = 8
# A sign within this distance to the side stands at the kerb of the vehicle's own lane, and is taken
# to face it unless its boxes show otherwise. A further one may stand in a side road's mouth.
_MAX_KERB_LATERAL_METRES = 5
# A sign is doubtful if its distance to the side has a larger standard deviation than this.
_MAX_LATERAL_ERROR_METRES = 3
# Two equal signs are a pair for one carriageway only if neither is further than this to the side.
# That is three lanes, a hard shoulder and a verge.
_MAX_PAIR_LATERAL_METRES = 17
# Two equal signs are a pair only if they stand at least this far apart across the road.
_MIN_PAIR_WIDTH_METRES = 3
# Two equal signs are a pair only if they are passed within this distance of each other.
_MAX_PAIR_OFFSET_METRES = 15
# A sign faces the vehicle if its face points within this angle, in radians, of straight against
# the direction of travel.
_MAX_OWN_FACING_ANGLE = math.radians(40)
# A sign whose face points further than this angle, in radians, from straight against the direction
# of travel is for other traffic. One between the two angles is doubtful.
_MAX_DOUBTFUL_FACING_ANGLE = math.radians(55)
# The nearest point of the course is searched up to this many times the sign's distance from its
# best view. The limit keeps the way back after a U-turn out of the search.
_SEARCH_DISTANCE_FACTOR = 1.5
# Tracks of one sign whose best views are further apart than this along the course are two passes.
_MAX_SAME_PASS_METRES = 150
# An uncertain sign is taken for a poor view of a clear one, or for its partner across the road, if
# they are passed within this distance of each other.
_MAX_DUPLICATE_METRES = 25
# Two signs on one side of the road share a pole if their best views are at most this far apart.
_MAX_SAME_POLE_SECONDS = 1
# A sign of uncertain class may be a speed sign if such meanings have this probability together.
_MIN_SPEED_SIGN_PROBABILITY = 0.15
# A listed sign of unsure class is an end sign if such signs have more than this share of the
# probability of its likeliest meanings.
_MIN_END_SIGN_SHARE = 0.9

# A sign with all reasons for review of one of these sets is on a vehicle. Seeming to move is not
# enough, since a track that took in a view of another sign seems so too.
_VEHICLE_REASONS = ({IN_THE_LANE}, {MOVES, NEAR_THE_GROUND}, {MOVES, UNUSUAL_SIZE})
# A sign with one of these reasons for review may be no sign, or may stand elsewhere.
_PLACE_REASONS = frozenset((MOVES, UNUSUAL_SIZE, NEAR_THE_GROUND, AT_THE_CAMERA))


class Passing(NamedTuple):
    """The vehicle's passing of a sign that faces it.

    Attributes:
        sighting: The sign.
        metres: The odometer's reading abreast of it.
        lateral: How many metres to the right of the camera's path it stands.
        is_ours: Whether it surely stands on the vehicle's road. If not, it is doubtful.
    """

    sighting: Sighting
    metres: float
    lateral: float
    is_ours: bool

    @property
    def is_legible(self) -> bool:
        """Whether what the sign does can be trusted. A reviewer's decision settles that."""
        sighting, reasons = self.sighting, reasons_of(self.sighting.sign)
        is_seen_well = sighting.is_close or bool(sighting.sign.review)
        is_sure = UNSURE_CLASS not in reasons or _surely_ends_a_limit(sighting)
        return sighting.is_listed and is_seen_well and is_sure and ON_A_PANEL not in reasons

    @property
    def meaning(self) -> str | None:
        """The key of the sign's meaning or, if it is illegible, of its likeliest speed sign."""
        sighting = self.sighting
        if self.is_legible or (sighting.is_listed and _is_speed_sign(sighting.sign.meaning)):
            return sighting.sign.meaning
        return likeliest_speed_sign(sighting)

    @property
    def role(self) -> Role | None:
        """What the sign does to the limit, if anything."""
        effect = sign_effect(self.meaning)
        return effect.role if effect else None


def passings_of(leg: Leg, sightings: Iterable[Sighting]) -> list[Passing]:
    """Return the signs that are, or may be, meant for the vehicle on a leg, in order.

    A pair of equal signs on both sides of the road is returned once.
    """
    passings = filter(None, (_passing(leg, each) for each in _one_for_each_pass(leg, sightings)))
    facing = sorted(passings, key=lambda each: each.metres)
    near = [
        each._replace(is_ours=each.is_ours and abs(each.lateral) <= _MAX_OWN_LATERAL_METRES)
        for each in _paired(facing)
        if abs(each.lateral)
        <= (_MAX_DOUBTFUL_LATERAL_METRES if each.is_ours else _MAX_OWN_LATERAL_METRES)
    ]
    clear = [each for each in facing if each.is_legible and each.role]
    return [each for each in near if each.is_legible or not _is_explained(each, clear)]


def likeliest_speed_sign(sighting: Sighting) -> str | None:
    """Return the key of the speed sign that an uncertain sign may be, or None if it is none."""
    chances = {key: chance for key, chance in sighting.meanings.items() if _is_speed_sign(key)}
    if sum(chances.values()) < _MIN_SPEED_SIGN_PROBABILITY:
        return None
    return max(chances, key=chances.__getitem__)


def _surely_ends_a_limit(sighting: Sighting) -> bool:
    """Tell whether a sign is an end sign, even if it is unsure which figure is struck out."""
    effect, chances = sign_effect(sighting.sign.meaning), sighting.meanings
    alike = sum(chance for key, chance in chances.items() if sign_effect(key) == effect)
    is_end = effect is not None and effect.role in ("limit_end", "zone_end")
    return is_end and alike > _MIN_END_SIGN_SHARE * sum(chances.values())


def _is_speed_sign(key: str | None) -> bool:
    effect = sign_effect(key)
    return effect is not None and effect.role != "junction"


def _one_for_each_pass(leg: Leg, sightings: Iterable[Sighting]) -> Iterator[Sighting]:
    """Yield the sightings that belong to a leg. Of several in one pass of a sign, the best."""
    passes: dict[int, list[float]] = {}
    first, last = leg.times[[0, -1]].tolist()
    own = (each for each in sightings if each.time is not None and first <= each.time <= last)
    for each in sorted(own, key=lambda each: each.rank, reverse=True):
        metres = leg.metres_at(each.time or 0)
        taken = passes.setdefault(each.sign.id, []) if each.is_listed else []
        if all(abs(metres - other) > _MAX_SAME_PASS_METRES for other in taken):
            taken.append(metres)
            yield each


def _passing(leg: Leg, sighting: Sighting) -> Passing | None:
    """Find where a sign was passed. The result is None if it was not, or faces other traffic."""
    location, reasons = sighting.location, set(reasons_of(sighting.sign))
    is_no_sign = sighting.sign.review == "rejected" or any(
        map(reasons.issuperset, _VEHICLE_REASONS)
    )
    if location is None or sighting.time is None or is_no_sign:
        return None
    point, seen_at = leg.point_of(location.place, sighting.time), leg.metres_at(sighting.time)
    to_camera = leg.points_at(seen_at) - point
    reach = _SEARCH_DISTANCE_FACTOR * float(length_of(to_camera)) + 1
    window = leg.grid[slice(*np.searchsorted(leg.grid, [seen_at - reach, seen_at + reach]))]
    nearest = float(window[length_of(leg.points_at(window) - point).argmin()])
    heading = float(leg.headings_at(nearest))
    ahead, lateral = towards([heading, heading + math.pi / 2]) @ (point - leg.points_at(nearest))
    metres = float(np.clip(nearest, leg.metres[0], leg.metres[-1]) + ahead)
    is_ours = _is_ours(location, heading, lateral, float(bearing_of(to_camera)))
    if is_ours is None or not leg.metres[0] <= metres <= leg.metres[-1]:
        return None
    return Passing(sighting, metres, float(lateral), is_ours and not _PLACE_REASONS & reasons)


def _is_ours(location: Location, heading: float, lateral: float, to_camera: float) -> bool | None:
    """Tell whether a sign surely faces the vehicle, or return None if it faces other traffic.

    Args:
        location: The sign's location.
        heading: The direction of travel abreast of it, in radians from north.
        lateral: Its distance to the right of the camera's path, in metres.
        to_camera: The bearing from the sign to the camera of its best view.
    """
    if location.facing is None:
        # The camera has seen the face. If it did so while approaching on this road, the face may
        # well point at the vehicle.
        came_from_front = math.cos(to_camera - heading) < 0
        angle = abs(shortest_turn((location.camera_heading or 0) - heading))
        faces_us = came_from_front and angle <= _MAX_OWN_FACING_ANGLE
    else:
        angle = abs(shortest_turn(location.facing - heading - math.pi))
        if angle > _MAX_DOUBTFUL_FACING_ANGLE:
            return None
        faces_us = angle <= _MAX_OWN_FACING_ANGLE
    right = towards(heading + math.pi / 2)
    is_exact = right @ location.own_covariance @ right <= _MAX_LATERAL_ERROR_METRES**2
    is_at_the_kerb = abs(lateral) <= _MAX_KERB_LATERAL_METRES
    return bool(faces_us and is_exact and (location.is_facing_measured or is_at_the_kerb))


def _paired(passings: list[Passing]) -> Iterator[Passing]:
    """Yield the passings, with each pair of equal signs as one sign midway between the two.

    So a pair astride a wide road is ours, and a pair astride an exit is not.
    """
    taken: set[int] = set()
    for index, one in enumerate(passings):
        if index in taken:
            continue
        group = [one]
        for later in range(index + 1, len(passings)):
            if passings[later].metres - one.metres > _MAX_PAIR_OFFSET_METRES:
                break
            if later not in taken and _are_a_pair(one, passings[later]):
                taken.add(later)
                group.append(passings[later])
        laterals = [each.lateral for each in group]
        # The evidence is left out of the rank, so that the choice does not depend on the cuts.
        best = max(group, key=lambda each: (each.sighting.rank[:-1], -abs(each.lateral)))
        yield best._replace(
            lateral=(min(laterals) + max(laterals)) / 2, is_ours=any(each.is_ours for each in group)
        )


def _are_a_pair(one: Passing, other: Passing) -> bool:
    return (
        one.is_legible
        and other.is_legible
        and one.meaning == other.meaning
        and abs(one.lateral - other.lateral) >= _MIN_PAIR_WIDTH_METRES
        and max(abs(one.lateral), abs(other.lateral)) <= _MAX_PAIR_LATERAL_METRES
    )


def _is_explained(uncertain: Passing, clear: list[Passing]) -> bool:
    """Tell whether an illegible sign is something else than a speed sign that went unread.

    It may be the back of a sign for oncoming traffic, or a poor view or the partner of one of the
    `clear` signs. A second sign on the pole of a clear one is neither.
    """
    sighting = uncertain.sighting
    if not sighting.is_listed:
        side = "right" if uncertain.lateral > 0 else "left"
        if not sighting.is_close or conventions_of(sighting.sign.country).driving_side != side:
            return True
    return any(
        abs(each.metres - uncertain.metres) <= _MAX_DUPLICATE_METRES
        and each.role == uncertain.role
        and abs(each.lateral) <= _MAX_DOUBTFUL_LATERAL_METRES
        and not _share_a_pole(each, uncertain)
        for each in clear
    )


def _share_a_pole(one: Passing, other: Passing) -> bool:
    seconds = abs((one.sighting.time or 0) - (other.sighting.time or 0))
    is_same_side = abs(one.lateral - other.lateral) < _MIN_PAIR_WIDTH_METRES
    return is_same_side and seconds <= _MAX_SAME_POLE_SECONDS
