"""Read a passed sign and its supplementary plates as an order that changes the limit.

The catalogue says what each meaning does. A sign or plate that was not understood gives an order
with no speed, which makes the limit unknown.
"""

from collections.abc import Sequence
from typing import NamedTuple

from signsight.catalogue import conventions_of, meanings
from signsight.catalogue.osm.law import entry_of
from signsight.catalogue.speed_law import (
    PlateEffect,
    RoadKind,
    Role,
    VehicleKind,
    plate_effect,
    sign_effect,
    speed_law_of,
)
from signsight.catalogue.territories import MPH
from signsight.surveying.inventory.sign import Face, Sign
from signsight.surveying.limits.roadside import Passing
from signsight.surveying.limits.scope import Scope

_METRES_PER_UNIT = {"m": 1, "km": 1000}  # The units in which a plate may give a length.
# The role that a sign takes above a plate that says "end".
_ENDED_ROLES: dict[Role, Role] = {"limit": "limit_end", "zone": "zone_end"}


class Order(NamedTuple):
    """What one sign tells the vehicle that passes it.

    Attributes:
        role: Which part of the situation it changes.
        sign_id: The sign's id, or None if the survey does not list it.
        is_ours: Whether the sign surely stands on the vehicle's road.
        is_clear: Whether the sign and all of its plates were understood.
        road: The kind of road that follows, if the sign tells that.
        speed: The speed that the sign sets or ends, if it is known.
        unit: That speed's unit.
        scope: For whom and when the sign holds.
        length_m: For how many metres it holds, if a plate says so.
        conditions: An unclear sign's speed with the words of its plates, for the user to judge.
    """

    role: Role
    sign_id: int | None = None
    is_ours: bool = True
    is_clear: bool = True
    road: RoadKind | None = None
    speed: int | None = None
    unit: str | None = None
    scope: Scope = Scope()
    length_m: float | None = None
    conditions: tuple[str, ...] = ()


def order_of(passing: Passing) -> Order | None:
    """Return the order that a sign gives, or None if it has no bearing on the limit here."""
    sign, effect = passing.sighting.sign, sign_effect(passing.meaning)
    if effect is None:
        return None
    order = Order(effect.role, sign.id or None, passing.is_ours, road=effect.road)
    if effect.role == "junction":
        return order
    plates = [*sign.plates, *([Face(meaning=effect.plate)] if effect.plate else [])]
    effects = [_effect_of(plate, sign.country) for plate in plates]
    names = {each.effect for each in effects if each}
    if "elsewhere" in names:
        return None
    if not passing.is_legible:
        return order._replace(is_clear=False)
    if effect.is_unconditional:
        return order
    speed, unit = _speed_of(sign)
    understood = [(plate, each) for plate, each in zip(plates, effects, strict=True) if each]
    scope = _scope_of(understood) if all(effects) else None
    if scope is None:
        words = " AND ".join(f'"{plate.text}"' for plate in plates if plate.text)
        conditions = (f"{speed} @ ({words})",) if speed and words else ()
        return order._replace(is_clear=False, conditions=conditions)
    lengths = (
        (plate.value or 0) * _METRES_PER_UNIT[plate.unit or ""]
        for plate, each in understood
        if each.effect == "length"
    )
    return order._replace(
        role=_ENDED_ROLES.get(order.role, order.role) if "end" in names else order.role,
        speed=speed,
        unit=unit,
        scope=scope,
        length_m=next(lengths, None),
    )


def _speed_of(sign: Sign) -> tuple[int | None, str | None]:
    """Return a sign's speed and its unit. The speed is None if either is unknown."""
    meaning = meanings().get(sign.meaning or "")
    unit = MPH if sign.unit == MPH else conventions_of(sign.country).speed_unit
    if meaning is None or unit is None:
        return None, None
    if meaning.speed_kmh:
        return round(sign.value or meaning.speed_kmh), unit
    return speed_law_of(sign.country).streets.get(meaning.key), unit


def _effect_of(plate: Face, country: str | None) -> PlateEffect | None:
    """Return what a plate does to a speed sign, or None if it was not understood in full."""
    meaning = meanings().get(plate.meaning or "")
    if meaning is None:
        return None
    if effect := plate_effect(meaning.key):
        units = {"length": _METRES_PER_UNIT, "weight": ("t",)}.get(effect.effect)
        return effect if units is None or (plate.value and plate.unit in units) else None
    entry = entry_of(meaning, country)
    if entry.get("effect") == "condition":
        return PlateEffect(effect="condition", term=" AND ".join(entry["terms"]))
    lacks_hours = meaning.carries == "hours" and not plate.hours
    is_remark = entry.get("effect") == "remark" and not lacks_hours
    return PlateEffect(effect="remark") if is_remark else None


def _scope_of(plates: Sequence[tuple[Face, PlateEffect]]) -> Scope | None:
    """Combine a sign's plates, or return None if they can be combined in more than one way."""
    hours = [plate.hours for plate, _ in plates if plate.hours]
    weights = [plate.value or 0 for plate, each in plates if each.effect == "weight"]
    terms = tuple(each.term for _, each in plates if each.term)
    groups = [each for _, each in plates if each.effect in ("only", "exception")]
    # A plate beside an exception may restrict the sign, or just the exception.
    has_exception = any(each.effect == "exception" for each in groups)
    restrictions = len(hours) + len(weights) + len(terms) + len(groups)
    if len(hours) > 1 or len(weights) > 1 or (has_exception and restrictions > 1):
        return None
    vehicles: dict[VehicleKind, str] = {}
    for group in groups:
        vehicles |= {
            kind: term for kind, term in group.vehicles.items() if vehicles.get(kind) != ""
        }
    return Scope(vehicles if groups else None, sum(weights), next(iter(hours), None), terms)
