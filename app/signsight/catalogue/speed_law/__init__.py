"""Load the law on speed: what signs and plates do to the limit, and each country's general limits.

signs.toml holds in every country, and countries.toml adds the national law. Whatever these files
leave out is unknown, so one country's law is never taken for another's. docs/reference/limits.md
explains how a survey applies them.
"""

import tomllib
from functools import cache
from pathlib import Path
from typing import Literal, TypeAlias, get_args

from pydantic import BaseModel, ConfigDict, TypeAdapter

from signsight.catalogue.table import meanings

VehicleKind: TypeAlias = Literal["car", "hgv", "bus", "motorcycle"]
RoadKind: TypeAlias = Literal["town", "rural", "motor_road", "motorway"]
# What a sign does. Signs that stand together take effect in this order. A `road` sign begins a kind
# of road, and a `street` sign begins a street with a limit of its own, such as a home zone.
Role: TypeAlias = Literal[
    "road_end", "zone_end", "street_end", "limit_end", "road", "zone", "street", "limit", "junction"
]

VEHICLES: tuple[VehicleKind, ...] = get_args(VehicleKind)
ROLES: tuple[Role, ...] = get_args(Role)

_FOLDER = Path(__file__).parent


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class SignEffect(_Record):
    """What a sign does to the limit.

    Attributes:
        role: Which part of the situation it changes.
        road: The kind of road that follows the sign, if the sign tells that.
        plate: The key of a plate whose restriction is printed on the sign itself.
        is_unconditional: Whether no plate can restrict the sign, so that an unread one is harmless.
    """

    role: Role
    road: RoadKind | None = None
    plate: str | None = None
    is_unconditional: bool = False


class PlateEffect(_Record):
    """What a supplementary plate does to the speed sign above it.

    Attributes:
        effect: `elsewhere` means that the sign sets no limit here, and `end` that it ends one.
            `length` and `weight` restrict it by the plate's figure.
        term: For a `condition`, its name.
        vehicles: For `only` and `exception`, the vehicles to which the sign then applies. Each
            has the name of a further condition, or an empty string.
    """

    effect: Literal[
        "remark", "elsewhere", "end", "length", "weight", "condition", "only", "exception"
    ]
    term: str = ""
    vehicles: dict[VehicleKind, str] = {}


class Cap(_Record):
    """A maximum speed that holds for some vehicles, whatever the signs allow.

    Attributes:
        speed: The speed, in the country's unit.
        vehicles: The vehicles for which it holds.
        over_t: It holds only above this permitted mass, in tonnes.
        when: A condition that must hold too, and that a survey cannot evaluate.
        raises: Whether it replaces a lower cap when that condition holds.
    """

    speed: int
    vehicles: tuple[VehicleKind, ...] = VEHICLES
    over_t: float = 0
    when: str = ""
    raises: bool = False


class Road(_Record):
    """The general limits on one kind of road.

    Attributes:
        speed: The limit where no sign sets one, or None if it is unknown or there is none.
        is_unlimited: Whether there is none.
        caps: The vehicles' maximum speeds on this kind of road.
    """

    speed: int | None = None
    is_unlimited: bool = False
    caps: tuple[Cap, ...] = ()


class SpeedLaw(_Record):
    """One country's law on speed. The defaults say that nothing is known.

    Attributes:
        roads: The general limits by kind of road.
        caps: The vehicles' maximum speeds on every road, or None if they are unknown.
        streets: The speeds that signs without a figure set, by the sign's meaning.
        junction: Whether a signposted limit ends at the next junction, or continues.
        ends_with_hazard: Whether a limit on one pole with a warning ends where the hazard does.
        limit_at_town_sign_is_zone: Whether a limit at a town's entrance holds in all of the town.
        regional_holidays: The days that are public holidays in some regions only, in
            OpenStreetMap's opening_hours syntax.
    """

    roads: dict[RoadKind, Road] = {}
    caps: tuple[Cap, ...] | None = None
    streets: dict[str, int] = {}
    junction: Literal["ends", "continues"] | None = None
    ends_with_hazard: bool = False
    limit_at_town_sign_is_zone: bool = False
    regional_holidays: str | None = None

    def road(self, kind: RoadKind | None) -> Road:
        """Return the general limits on a kind of road. They are empty for an unknown kind."""
        return self.roads.get(kind, Road()) if kind else Road()


class _Signs(_Record):
    """The content of signs.toml."""

    lane_boards: frozenset[str]
    kinds: dict[str, SignEffect]
    signs: dict[str, SignEffect]
    plates: dict[str, PlateEffect]


def speed_law_of(country: str | None) -> SpeedLaw:
    """Return the law of the country with this ISO 3166 code, which is empty if it is unknown."""
    return _countries().get(country or "") or SpeedLaw()


def sign_effect(key: str | None) -> SignEffect | None:
    """Return what the sign with this meaning does to the limit, or None if it does nothing."""
    meaning = meanings().get(key or "")
    if meaning is None:
        return None
    return _signs().signs.get(meaning.key) or _signs().kinds.get(meaning.kind or "")


def plate_effect(key: str | None) -> PlateEffect | None:
    """Return what the plate with this meaning does to a speed sign, or None if it is not listed."""
    return _signs().plates.get(key or "")


def is_lane_board(key: str) -> bool:
    """Tell whether the signs on the board with this meaning hold for lanes of our own road."""
    return key in _signs().lane_boards


@cache
def _signs() -> _Signs:
    return _Signs.model_validate(tomllib.loads((_FOLDER / "signs.toml").read_text("utf-8")))


@cache
def _countries() -> dict[str, SpeedLaw]:
    content = tomllib.loads((_FOLDER / "countries.toml").read_text("utf-8"))
    return TypeAdapter(dict[str, SpeedLaw]).validate_python(content)
