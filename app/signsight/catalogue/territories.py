"""Tell which country's signs apply at a place, and that country's units and driving side.

A place's country comes from an offline map of time zones, since those end at borders.
territories.toml has the other facts.
"""

import tomllib
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal, NamedTuple

KMH = "km/h"
MPH = "mph"


class Conventions(NamedTuple):
    """What a country's signs take for granted, and so do not print."""

    speed_unit: str | None  # KMH or MPH, or None where signs show either.
    has_metric_limits: bool  # Whether limits of size and weight are in metres and tonnes.
    driving_side: Literal["left", "right"] | None  # None if the country is not known.
    times_imply_days: bool  # Whether a plate's bare times hold only on certain days.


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
    import tzfpy  # Only a survey needs this map, so a server does not load it.

    return _country_by_time_zone().get(tzfpy.get_tz(longitude, latitude))


@cache
def _country_by_time_zone() -> dict[str, str]:
    lines = (files("tzdata") / "zoneinfo" / "zone.tab").read_text(encoding="utf-8").splitlines()
    rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return {zone: country_of_signs(territory) for territory, _, zone, *_ in rows}


@cache
def _facts() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
