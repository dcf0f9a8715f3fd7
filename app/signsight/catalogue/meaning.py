"""The types for one row of meanings.csv.

A meaning is what a sign shows, such as "no left turn", apart from any country's code or design.
"""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import NamedTuple, Self

PLATE = "plate"  # The category of supplementary plates, which hang below a sign.
# Direction boards and guide devices are plain shapes, which shop fronts and awnings resemble.
PLAIN_CATEGORIES = frozenset(("board", "device"))
# A sign of any category but these is a main sign, such as a speed limit or a warning.
MINOR_CATEGORIES = PLAIN_CATEGORIES | {PLATE}

# The value of the column `mirror_image` for a sign whose mirror image is clearly no sign.
_NO_SIGN = "none"


class Kind(StrEnum):
    """Families of meanings that code treats alike. Most meanings belong to none."""

    SPEED_LIMIT = auto()
    SPEED_LIMIT_END = auto()
    SPEED_ZONE = auto()
    SPEED_ZONE_END = auto()
    MINIMUM_SPEED = auto()
    MINIMUM_SPEED_END = auto()
    ZONE = auto()
    ZONE_END = auto()
    VEHICLE_LIMIT = auto()  # A limit of weight or size.
    TOWN_ENTRANCE = auto()
    TOWN_EXIT = auto()
    STREET_NAME = auto()
    ROADWORKS = auto()


class Carries(StrEnum):
    """What is written on a sign. A speed is not: each speed is a meaning of its own."""

    WEIGHT = auto()
    AXLE_LOAD = auto()
    HEIGHT = auto()
    WIDTH = auto()
    LENGTH = auto()
    SLOPE = auto()
    GAP = auto()  # The distance to keep between vehicles.
    DISTANCE = auto()  # The distance to where the sign applies.
    STRETCH = auto()  # The length of road over which the sign applies.
    HOURS = auto()
    DURATION = auto()  # The longest parking time.
    TOWN = auto()
    TOWN_EXIT = auto()
    PLACE = auto()
    STREET = auto()
    ROUTE = auto()
    WORDS = auto()
    ARROWS = auto()  # Arrows that mark the start or the end of a parking rule.

    @property
    def units(self) -> tuple[str, ...]:
        """The units that this kind of figure may have. Words, hours and arrows have none."""
        return _UNITS.get(self, ())


_UNITS: dict[Carries, tuple[str, ...]] = {
    Carries.WEIGHT: ("t",),
    Carries.AXLE_LOAD: ("t",),
    Carries.HEIGHT: ("m",),
    Carries.WIDTH: ("m",),
    Carries.LENGTH: ("m",),
    Carries.SLOPE: ("%",),
    Carries.GAP: ("m",),
    Carries.DISTANCE: ("m", "km"),
    Carries.STRETCH: ("m", "km"),
}


class Height(NamedTuple):
    """A sign's usual physical height, which is the middle one of its three standard sizes."""

    metres: float
    spread: float  # The share by which a sign may well be smaller or larger.


@dataclass(frozen=True)
class Meaning:
    """The facts about one kind of sign that hold in every country."""

    key: str
    name: str
    name_de: str
    category: str
    kind: Kind | None
    speed_kmh: int | None
    carries: Carries | None
    height: Height
    aspect: float | None  # Width over height, where all countries and makers agree on it.
    mirror_image: str | None  # The key of what it means in a mirror, if that is a known sign.
    is_no_sign_in_a_mirror: bool
    gtsign_folders: tuple[str, ...]  # The folders of the data set GTSIGN-220 that show it.
    keywords: tuple[str, ...]
    mapillary: str | None  # Its label in Mapillary's taxonomy, such as "regulatory--stop".

    def __hash__(self) -> int:
        return hash(self.key)

    @classmethod
    def from_row(cls, row: dict[str, str]) -> Self:
        """Build a meaning from a row of meanings.csv."""
        mirrored = row["mirror_image"]
        return cls(
            key=row["key"],
            name=row["name"],
            name_de=row["name_de"],
            category=row["category"],
            kind=Kind(row["kind"]) if row["kind"] else None,
            speed_kmh=int(row["speed_kmh"]) if row["speed_kmh"] else None,
            carries=Carries(row["carries"]) if row["carries"] else None,
            height=Height(float(row["height_m"]), float(row["height_spread"])),
            aspect=float(row["aspect"]) if row["aspect"] else None,
            mirror_image=None if mirrored in ("", _NO_SIGN) else mirrored,
            is_no_sign_in_a_mirror=mirrored == _NO_SIGN,
            gtsign_folders=tuple(row["gtsign_folders"].split()),
            keywords=tuple(filter(None, row["keywords"].split("|"))),
            mapillary=row["mapillary"] or None,
        )

    @property
    def is_plate(self) -> bool:
        """Whether this is a supplementary plate."""
        return self.category == PLATE

    @property
    def is_minor(self) -> bool:
        """Whether this is a plate, a direction board or a guide device, and so no main sign."""
        return self.category in MINOR_CATEGORIES

    @property
    def is_zone(self) -> bool:
        """Whether the sign begins or ends a zone, and so is a panel with a round sign on it."""
        return self.kind in (Kind.ZONE, Kind.ZONE_END, Kind.SPEED_ZONE, Kind.SPEED_ZONE_END)
