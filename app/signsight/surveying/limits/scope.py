"""The scope of a limit: for which vehicles, weights, hours and weather it holds.

A scope is evaluated for one vehicle at one time. Whatever cannot be evaluated is returned as a term
of OpenStreetMap's conditional restrictions, such as "wet".
"""

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

import opening_hours
from opening_hours import OpeningHours

from signsight.catalogue import conventions_of
from signsight.catalogue.speed_law import VehicleKind, speed_law_of

# The permitted mass, in tonnes, above which a vehicle is heavy. A car or a motorcycle of unknown
# weight is taken to be at most this heavy, and a lorry or a bus to be heavier.
_MAX_LIGHT_TONNES = 3.5


class Vehicle(NamedTuple):
    """The vehicle for which limits are evaluated. `weight_t` is its permitted mass in tonnes."""

    kind: VehicleKind = "car"
    weight_t: float | None = None

    @property
    def is_heavy(self) -> bool:
        """Whether it is a lorry or a bus, for which most countries have a maximum speed."""
        return self.kind in ("hgv", "bus")

    def is_over(self, tonnes: float) -> bool | None:
        """Tell whether the permitted mass is above `tonnes`, or return None if that is unknown."""
        if self.weight_t is not None:
            return self.weight_t > tonnes
        if self.is_heavy:
            return True if tonnes <= _MAX_LIGHT_TONNES else None
        return False if tonnes >= _MAX_LIGHT_TONNES else None


@dataclass(frozen=True)
class Scope:
    """The restrictions of a limit, all of which must hold. By default there are none.

    Attributes:
        vehicles: The vehicles that the limit is for, each with a further condition or "".
        over_t: The permitted mass, in tonnes, above which it holds.
        hours: When it holds, in OpenStreetMap's opening_hours syntax and in local time.
        terms: Conditions that can never be evaluated, such as "wet".
    """

    vehicles: dict[VehicleKind, str] | None = None
    over_t: float = 0
    hours: str | None = None
    terms: tuple[str, ...] = ()

    def open_terms(self, vehicle: Vehicle, time: datetime, country: str | None) -> list[str] | None:
        """Evaluate the scope for a vehicle at a local time, with that country's holidays.

        Returns:
            None if the limit does not hold. Otherwise the conditions that could not be evaluated,
            so an empty list means that it surely holds.
        """
        if self.vehicles is not None and vehicle.kind not in self.vehicles:
            return None
        outcomes: dict[str, bool | None] = dict.fromkeys(self.terms)
        if self.vehicles and self.vehicles[vehicle.kind]:
            outcomes[self.vehicles[vehicle.kind]] = None
        if self.over_t:
            outcomes[f"maxweightrating>{self.over_t:g}"] = vehicle.is_over(self.over_t)
        if self.hours:
            outcomes[self.hours] = _is_within(self.hours, time, country)
        if False in outcomes.values():
            return None
        return [term for term, holds in outcomes.items() if holds is None]


def _is_within(hours: str, time: datetime, country: str | None) -> bool | None:
    """Tell whether a local time lies within the hours, or return None if that is unknown.

    School holidays are unknown, and so are public holidays that only some regions keep.
    """
    names_holidays, clock = "PH" in hours, time.replace(tzinfo=None)
    if "SH" in hours or (hours[0].isdecimal() and conventions_of(country).times_imply_days):
        return None
    if names_holidays:
        regional = _parsed(speed_law_of(country).regional_holidays or "off", None)
        if country is None or (regional and regional.is_open(clock)):
            return None
    parsed = _parsed(hours, country if names_holidays else None)
    return parsed.is_open(clock) if parsed else None


@lru_cache(maxsize=256)
def _parsed(hours: str, country: str | None) -> OpeningHours | None:
    """Parse hours. The result is None if they are invalid or the country's holidays are unknown."""
    try:
        return OpeningHours(hours, country=country)
    # The package's type stubs lack its exceptions.
    except (opening_hours.ParserError, opening_hours.UnknownCountryError):  # type: ignore[attr-defined]
        return None
