"""Tell which country's signs apply at a place, and that country's units and driving side.

A place's country comes from an offline map of time zones, since those end at borders.
territories.toml has the other facts.
"""

import tomllib
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

from signsight.errors import InputError

KMH = "km/h"
MPH = "mph"

# A latitude and a longitude in degrees (WGS 84), as two numbers or as the text "45.76,4.83".
Location: TypeAlias = str | Sequence[float]

_MAX_CACHED_COUNTRIES = 256  # This many countries' conventions are kept. ISO 3166 has 249.
_MAX_LATITUDE = 90  # Degrees, at the poles.
_MAX_LONGITUDE = 180  # Degrees, at the antimeridian.
# No message quotes a location, since a caller may log it.
_LOCATION_CHOICES = (
    "Give latitude,longitude in degrees, such as 45.76,4.83, or give a country such as FR instead."
)


class Conventions(NamedTuple):
    """What a country's signs take for granted, and so do not print."""

    speed_unit: str | None  # KMH or MPH, or None where signs show either.
    has_metric_limits: bool  # Whether limits of size and weight are in metres and tonnes.
    driving_side: Literal["left", "right"] | None  # None if the country is not known.
    times_imply_days: bool  # Whether a plate's bare times hold only on certain days.


@lru_cache(_MAX_CACHED_COUNTRIES)
def conventions_of(country: str | None) -> Conventions:
    """Return the conventions of the country with this ISO 3166 code. None means metric units."""

    def is_in(name: str) -> bool:
        return country in _facts()[name].split()

    side: Literal["left", "right"] = "left" if is_in("left_hand_traffic") else "right"
    return Conventions(
        speed_unit=MPH if is_in("mph") else None if is_in("either_speed_unit") else KMH,
        has_metric_limits=not is_in("us_customary_units"),
        driving_side=side if country else None,
        times_imply_days=is_in("times_imply_days"),
    )


def country_of_signs(territory: str) -> str:
    """Return the ISO 3166 code of the country whose signs a territory has: FI for AX, DE for DE."""
    owners = _facts()["signs_of"].items()
    return next((country for country, codes in owners if territory in codes.split()), territory)


def country_at(latitude: float, longitude: float) -> str | None:
    """Return the ISO 3166 code of the country whose signs apply at a place, or None at sea.

    The place is in degrees (WGS 84). Borders are right to about 100 metres.
    """
    import tzfpy  # The map takes 35 MB, so a process loads it only when it gets a place.

    zone = tzfpy.get_tz(longitude, latitude)
    for part in _facts()["shared_zones"].get(zone, ()):
        if latitude > part["north_of"] and longitude > part["east_of"]:
            return str(part["country"])
    return _country_by_time_zone().get(zone)


@cache
def all_countries() -> tuple[str, ...]:
    """Return every ISO 3166 code of two letters, in alphabetical order."""
    return tuple(sorted(code for code, _ in _tzdata_rows("iso3166.tab")))


def country_asked(country: str | None, location: Location | None) -> str | None:
    """Return the country that the options `country` and `location` give, or None for neither.

    Raises:
        InputError: If the location is malformed, out of range, at sea or in another country.
    """
    if location is None:
        return country
    located = country_at(*_coordinates(location))
    if located is None:
        raise InputError(f"The location is at sea, where no signs apply. {_LOCATION_CHOICES}")
    if country is not None and country_of_signs(country.upper()) != located:
        raise InputError(
            f"The location is in {located}, but the country is {country[:20]!r}. Give only one."
        )
    return located


def _coordinates(location: Location) -> tuple[float, float]:
    """Return a location's latitude and longitude, or raise an InputError."""
    parts = location.split(",") if isinstance(location, str) else location
    try:
        latitude, longitude = map(float, parts)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"The location is not two numbers. {_LOCATION_CHOICES}") from None
    if not (abs(latitude) <= _MAX_LATITUDE and abs(longitude) <= _MAX_LONGITUDE):  # Or NaN.
        raise InputError(
            "The location is out of range: a latitude is from -90 to 90, and a longitude from "
            f"-180 to 180. {_LOCATION_CHOICES}"
        )
    return latitude, longitude


@cache
def _country_by_time_zone() -> dict[str, str]:
    rows = _tzdata_rows("zone.tab")
    return {zone: country_of_signs(territory) for territory, _, zone, *_ in rows}


def _tzdata_rows(table: str) -> list[list[str]]:
    lines = (files("tzdata") / "zoneinfo" / table).read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]


@cache
def _facts() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
