"""Evaluate a situation for one vehicle at one time, which gives the limit in force.

The first limit whose scope surely holds decides, or else the road's default. The vehicle's own
maximum then caps it. A limit or cap whose scope cannot be evaluated is reported as a condition.
"""

import math
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from signsight.catalogue import conventions_of
from signsight.catalogue.speed_law import Cap, speed_law_of
from signsight.catalogue.territories import KMH, MPH
from signsight.surveying.inventory.stretch import Basis
from signsight.surveying.limits.scope import Scope, Vehicle
from signsight.surveying.limits.situation import Situation

# Where the maximum speeds of lorries and buses are unknown, a limit up to this speed is taken to
# hold for them too, by unit. No maximum in the catalogue is lower.
_MAX_UNCAPPED_SPEEDS = {KMH: 60, MPH: 40}


class InForce(NamedTuple):
    """The limit in force. `Stretch` describes the fields."""

    basis: Basis
    maxspeed: int | None = None
    unit: str | None = None
    sign_id: int | None = None
    conditions: tuple[str, ...] = ()


def in_force(situation: Situation, vehicle: Vehicle, time: datetime) -> InForce:
    """Return the limit for a vehicle in a situation. `time` is the local time."""
    country = situation.country
    law, legal_unit = speed_law_of(country), conventions_of(country).speed_unit
    general, alternatives = _by_signs(situation, vehicle, time)
    is_unlimited = general.basis == situation.road and general.maxspeed is None
    allowed = math.inf if is_unlimited else general.maxspeed
    has_caps = law.caps is not None and general.unit in (None, legal_unit)
    caps = list(_caps(situation, vehicle, time)) if has_caps else []
    maximum = min((cap.speed for cap, terms in caps if not terms), default=math.inf)
    limit = general
    if allowed is None or min(allowed, maximum) == math.inf:
        limit = general._replace(unit=None, basis="no_default" if is_unlimited else general.basis)
    elif maximum < allowed:
        limit = general._replace(maxspeed=int(maximum), basis="vehicle")
    elif vehicle.is_heavy and not has_caps and allowed > _MAX_UNCAPPED_SPEEDS[general.unit or KMH]:
        limit = InForce("unknown_law", sign_id=general.sign_id)
    alternatives = [(int(min(speed, maximum)), terms) for speed, terms in alternatives]
    if allowed is not None:
        alternatives += [
            (int(min(cap.speed, allowed)), terms)
            for cap, terms in caps
            if terms and (cap.raises or cap.speed < min(allowed, maximum))
        ]
    worded = [_worded(speed, terms) for speed, terms in alternatives if speed != limit.maxspeed]
    return limit._replace(conditions=(*worded, *limit.conditions))


def _by_signs(
    situation: Situation, vehicle: Vehicle, time: datetime
) -> tuple[InForce, list[tuple[int, list[str]]]]:
    """Return the limit by the signs or the road's default, before the vehicle's own maximum.

    The second result has the speed and the open conditions of each limit that may override it.
    """
    alternatives: list[tuple[int, list[str]]] = []
    for limit in situation.limits:
        terms = limit.scope.open_terms(vehicle, time, situation.country)
        if terms and limit.speed:
            alternatives.append((limit.speed, terms))
        elif terms is not None:
            found = InForce(limit.basis, limit.speed, limit.unit, limit.sign_id, limit.conditions)
            return found, alternatives
    road = speed_law_of(situation.country).road(situation.road)
    if situation.road is None or not (road.speed or road.is_unlimited):
        return InForce(situation.basis), alternatives
    unit = conventions_of(situation.country).speed_unit
    return InForce(situation.road, road.speed, unit, situation.road_sign_id), alternatives


def _caps(
    situation: Situation, vehicle: Vehicle, time: datetime
) -> Iterator[tuple[Cap, list[str]]]:
    """Yield the maximum speeds that hold or may hold for a vehicle, with their open conditions.

    On an unknown kind of road, those of a rural road may hold.
    """
    law = speed_law_of(situation.country)
    local = law.road(situation.road or "rural").caps
    for cap in (*(law.caps or ()), *local):
        terms = (cap.when, "rural" if cap in local and not situation.road else "")
        scope = Scope(dict.fromkeys(cap.vehicles, ""), cap.over_t, None, tuple(filter(None, terms)))
        if (open_terms := scope.open_terms(vehicle, time, situation.country)) is not None:
            yield cap, open_terms


def _worded(speed: int, terms: list[str]) -> str:
    """Write a conditional limit as OpenStreetMap does: "80 @ wet", "60 @ (wet AND trailer)"."""
    condition = " AND ".join(terms)
    return f"{speed} @ {condition if condition.isidentifier() else f'({condition})'}"
