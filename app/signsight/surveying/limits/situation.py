"""The situation: all that the signs and turns so far tell about the road, for any vehicle.

It has four layers. The kind of road gives a default, a zone overrides that, a street such as a home
zone overrides the zone, and the limits that are posted along this road override them all. Each
event returns a new situation. Where an event is doubtful, whatever it would change becomes unknown.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from signsight.catalogue.speed_law import ROLES, RoadKind, speed_law_of
from signsight.surveying.inventory.stretch import Basis
from signsight.surveying.limits.orders import Order
from signsight.surveying.limits.scope import Scope

# At most this many posted limits with different scopes are kept, which bounds a state's size. One
# more makes the oldest unknown.
_MAX_POSTED = 6
# Where a junction ends a limit, the limit is unknown for this far after a sign for a junction,
# since such a warning stands up to this far before it.
_MAX_JUNCTION_WARNING_METRES = 250
# Where a junction ends a limit, a limit that is not repeated for this far becomes unknown, since
# the camera does not see a junction that has no signs.
_MAX_UNREPEATED_METRES = 1000
# Where a limit ends with the hazard that its pole warns of, it becomes unknown after this far.
_MAX_HAZARD_METRES = 400
# A posted limit of more than this many times a town's default shows that the town has ended unseen.
# Towns with a default of 50 have main roads with up to 80.
_MAX_TOWN_LIMIT_RATIO = 1.6


@dataclass(frozen=True)
class Limit:
    """A limit that a sign has set.

    Attributes:
        speed: The speed, or None if it is unknown.
        basis: Where the speed comes from, or why it is unknown.
        unit: The speed's unit.
        sign_id: The sign's id, if the survey lists it.
        scope: For whom and when the limit holds.
        ends_m: The odometer reading at which it ends.
        lapses_m: The odometer reading from which it is no longer known to hold.
        conditions: What an unclear sign says, for the user to judge.
    """

    speed: int | None
    basis: Basis
    unit: str | None = None
    sign_id: int | None = None
    scope: Scope = Scope()  # noqa: RUF009
    ends_m: float | None = None
    lapses_m: float | None = None
    conditions: tuple[str, ...] = ()

    @property
    def rule(self) -> tuple[object, ...]:
        """What the limit says, whichever sign has set it."""
        return self.speed, self.unit, self.scope, self.ends_m


@dataclass(frozen=True)
class Situation:
    """What is known of the road at one point of the course.

    Attributes:
        country: The ISO 3166 code of the country whose law applies.
        basis: Why the limit is unknown if no layer gives one.
        road: The kind of road, if it is known.
        road_sign_id: The id of the sign that told it.
        zone: The limit of the zone that the vehicle is in.
        street: The limit of a home zone or a shared zone that the vehicle is in.
        posted: The limits along this road. A later one overrides the earlier ones in its scope.
    """

    country: str | None = None
    basis: Basis = "no_sign_yet"
    road: RoadKind | None = None
    road_sign_id: int | None = None
    zone: Limit | None = None
    street: Limit | None = None
    posted: tuple[Limit, ...] = ()

    @property
    def limits(self) -> list[Limit]:
        """All limits that signs have set, the overriding ones first."""
        return [*reversed(self.posted), *filter(None, (self.street, self.zone))]

    @property
    def next_expiry(self) -> float:
        """The odometer reading at which a posted limit next ends or lapses, or infinity."""
        marks = (mark for each in self.posted for mark in (each.ends_m, each.lapses_m))
        return min((mark for mark in marks if mark is not None), default=math.inf)

    def expired(self, metres: float) -> Self:
        """Return the situation without the limits that have ended or lapsed by this reading."""
        posted = [
            Limit(None, "lapsed", scope=each.scope, ends_m=each.ends_m)
            if each.lapses_m is not None and each.lapses_m <= metres
            else each
            for each in self.posted
            if each.ends_m is None or each.ends_m > metres
        ]
        basis = self.basis if len(posted) == len(self.posted) else "no_default"
        return replace(self, posted=tuple(posted), basis=basis)

    def after_turn(self, is_sure: bool) -> Self:
        """Return the situation on another road. Only a town or a zone tells that road's limit."""
        is_covered = self.road == "town" or self.zone or self.street
        turned = replace(self, posted=() if is_covered else (Limit(None, "turn"),), basis="turn")
        if self.road in ("motorway", "motor_road"):
            turned = replace(turned, road=None, road_sign_id=None)
        return turned if is_sure else self._or(turned, Limit(None, "turn"))

    def after_signs(self, orders: Sequence[Order], metres: float, warns: bool = False) -> Self:
        """Return the situation behind signs that stand together.

        Args:
            orders: What the signs say.
            metres: The odometer's reading there.
            warns: Whether a warning of a hazard stands with them.
        """
        law, situation = speed_law_of(self.country), self
        enters_town = any(each.road == "town" for each in orders)
        for order in sorted(_reconciled(orders), key=_precedence):
            if order.role == "limit" and enters_town and law.limit_at_town_sign_is_zone:
                order = order._replace(role="zone")
            after = situation._obeying(order, metres, warns)
            unknown = Limit(None, "unclear_sign", None, order.sign_id, conditions=order.conditions)
            is_sure = order.is_ours and (order.is_clear or order.role == "limit")
            # Only a limit, a zone or a street can begin for some vehicles or hours alone.
            is_sure &= order.scope == Scope() or order.role in ("limit", "zone", "street")
            situation = after if is_sure else situation._or(after, unknown)
        return situation

    def _obeying(self, order: Order, metres: float, warns: bool) -> Self:
        """Return the situation behind one sign, supposing that it is meant for the vehicle."""
        cleared = replace(self, posted=(), basis="no_default")
        match order.role:
            case "road" | "road_end":
                # A motor road may lie within a town, whose law then still applies.
                road = None if (self.road, order.road) == ("town", "motor_road") else order.road
                sign_id = order.sign_id if road else None
                return replace(cleared, road=road, road_sign_id=sign_id, zone=None, street=None)
            case "zone":
                return replace(cleared, zone=_limit_of(order, "zone"), street=None)
            case "zone_end":
                return replace(cleared, zone=None, street=None)
            case "street":
                return replace(cleared, street=_limit_of(order, "zone"))
            case "street_end":
                return replace(cleared, street=None)
            case "limit_end":
                return replace(cleared, posted=self._left_by_end_of(order.speed))
            case "limit":
                return self._with_posted(order, metres, warns)
            case "junction":
                return self._at_junction(metres)

    def _with_posted(self, order: Order, metres: float, warns: bool) -> Self:
        """Return the situation behind a speed limit sign."""
        law = speed_law_of(self.country)
        reaches = {
            _MAX_UNREPEATED_METRES: law.junction == "ends" and self._may_have_junctions,
            _MAX_HAZARD_METRES: law.ends_with_hazard and warns,
        }
        lapses_m = min((metres + reach for reach, holds in reaches.items() if holds), default=None)
        limit = _limit_of(order, "sign")
        kept = [each for each in self.posted if limit.scope not in (Scope(), each.scope)]
        if order.length_m:
            limit = replace(limit, ends_m=metres + order.length_m)
            # After that length, a limit that this sign replaced may hold again, or the default.
            kept = kept if len(kept) == len(self.posted) else [Limit(None, "lapsed"), *kept]
        else:
            limit = replace(limit, lapses_m=lapses_m)
        if len(kept) >= _MAX_POSTED:
            kept = [Limit(None, "lapsed"), *kept[2:]]
        situation = replace(self, posted=(*kept, limit), street=None)
        return situation._consistent_with(limit.speed) if limit.speed else situation

    def _consistent_with(self, speed: int) -> Self:
        """Forget a zone or a kind of road in which a limit of this speed would not be posted."""
        situation, default = self, speed_law_of(self.country).road(self.road).speed
        if self.zone and self.zone.speed and speed > self.zone.speed:
            situation = replace(situation, zone=Limit(None, "no_default"))
        if default and speed > default * (_MAX_TOWN_LIMIT_RATIO if self.road == "town" else 1):
            situation = replace(situation, road=None, road_sign_id=None)
        return situation

    def _left_by_end_of(self, speed: int | None) -> tuple[Limit, ...]:
        """Return the limits that outlast an end sign: none, unless it names a restricted one."""
        ended = [each for each in self.posted if speed and each.speed == speed]
        if ended and all(each.scope != Scope() for each in ended):
            return tuple(each for each in self.posted if each not in ended)
        return ()

    def _at_junction(self, metres: float) -> Self:
        """Return the situation behind a sign for a junction at which the vehicle goes straight."""
        rule = speed_law_of(self.country).junction
        is_posted = any(each.basis != "turn" for each in self.posted)
        if rule == "continues" or not (is_posted and self._may_have_junctions):
            return self
        ends_m = metres + _MAX_JUNCTION_WARNING_METRES if rule == "ends" else None
        return replace(self, posted=(Limit(None, "junction", ends_m=ends_m),))

    @property
    def _may_have_junctions(self) -> bool:
        return self.road != "motorway"

    def _or(self, other: Self, unknown: Limit) -> Self:
        """Keep what this situation and another agree on, and put `unknown` in place of the rest."""

        def agree(one: Sequence[Limit | None], two: Sequence[Limit | None]) -> bool:
            return [each and each.rule for each in one] == [each and each.rule for each in two]

        is_same_road = self.road == other.road
        return replace(
            self,
            basis=self.basis if is_same_road else unknown.basis,
            road=self.road if is_same_road else None,
            road_sign_id=self.road_sign_id if is_same_road else None,
            zone=self.zone if agree([self.zone], [other.zone]) else unknown,
            street=self.street if agree([self.street], [other.street]) else unknown,
            posted=self.posted if agree(self.posted, other.posted) else (unknown,),
        )


def _limit_of(order: Order, basis: Basis) -> Limit:
    """Return the limit that an order sets. It is unknown if the order has no speed."""
    if order.speed is None:
        basis = "no_default" if order.is_clear else "unclear_sign"
    return Limit(
        order.speed, basis, order.unit, order.sign_id, order.scope, conditions=order.conditions
    )


def _precedence(order: Order) -> tuple[int, bool, bool, int]:
    """Sort signs that stand together so that each overrides the ones before it.

    Among limits, a restricted one overrides a general one, and the lowest overrides the others.
    """
    return ROLES.index(order.role), not order.is_clear, order.scope != Scope(), -(order.speed or 0)


def _reconciled(orders: Sequence[Order]) -> list[Order]:
    """Make limits unclear that stand together with one scope and two speeds, as over two lanes."""
    limits = [each for each in orders if each.role == "limit" and each.speed]
    return [
        order._replace(speed=None, is_clear=False)
        if order in limits
        and any(each.scope == order.scope and each.speed != order.speed for each in limits)
        else order
        for order in orders
    ]
