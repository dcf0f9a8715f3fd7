"""The record of one stretch of a drive, over which the speed limit in force does not change.

`import signsight` loads this module, so it imports only the standard library.
"""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, TypeAlias

# Where a stretch's limit comes from, or why it is unknown. See docs/reference/limits.md.
Basis: TypeAlias = Literal[
    "sign",
    "zone",
    "town",
    "rural",
    "motor_road",
    "motorway",
    "vehicle",
    "no_sign_yet",
    "no_default",
    "unknown_law",
    "unclear_sign",
    "turn",
    "junction",
    "lapsed",
    "border",
    "gap",
    "no_gps",
]


@dataclass(frozen=True, kw_only=True)
class Stretch:
    """A part of a drive with one speed limit. Each stretch starts when the one before it ends.

    Attributes:
        start: When the stretch begins, in local time with its offset.
        end: When it ends.
        maxspeed: The limit for the survey's vehicle, or None if it is not known. It holds unless
            one of `conditions` does.
        unit: "km/h" or "mph", or None if the limit is not known.
        sign_id: The id of the sign that the limit follows from, or of an unclear sign that makes
            it unknown. That sign may be listed in the survey of an earlier clip.
        conditions: Other limits whose conditions cannot be evaluated, as OpenStreetMap writes
            them, such as "80 @ wet".
        basis: Where the limit comes from, or why it is not known.
        route: The latitude and longitude of points along the stretch. It is empty across a gap
            in the recording, and without GPS.
    """

    start: datetime
    end: datetime
    maxspeed: int | None
    unit: str | None
    sign_id: int | None
    conditions: tuple[str, ...]
    basis: Basis
    route: tuple[tuple[float, float], ...] = field(default=(), repr=False)

    def to_dict(self) -> dict[str, Any]:
        """Return the stretch without its route, in types that JSON can hold."""
        return {
            "start": self.start.isoformat(timespec="milliseconds"),
            "end": self.end.isoformat(timespec="milliseconds"),
            "maxspeed": self.maxspeed,
            "unit": self.unit,
            "sign_id": self.sign_id,
            "conditions": list(self.conditions),
            "basis": self.basis,
        }

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        """The stretch as a GeoJSON feature, with a LineString if it has a route."""
        points = [[longitude, latitude] for latitude, longitude in self.route]
        geometry = {"type": "LineString", "coordinates": points} if points else None
        return {"type": "Feature", "geometry": geometry, "properties": self.to_dict()}
