"""A landmark is what may be a sign: its observations, its location and any reason for doubt."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from signsight.surveying.geometry.earth import Doubles
from signsight.surveying.ingest.drive import Drive
from signsight.surveying.tracking.observations import Observation, class_shares

GPS_ERROR = 2.5  # Metres, for a phone or a dashcam under an open sky.
AT_THE_CAMERA = "at the camera's place"


class Location(NamedTuple):
    place: Doubles  # Latitude and longitude.
    covariance: Doubles  # In metres east and north, without the usual error of GPS.
    facing: float | None = None  # Radians from north.
    course: float | None = None  # The way that the camera went past it.
    beside: float = 0  # Metres to the right of the camera's path. GPS drift leaves it be.


@dataclass(eq=False)
class Landmark:
    observations: list[Observation]
    location: Location | None = None
    doubts: set[str] = field(default_factory=set)

    @cached_property
    def shares(self) -> dict[int, float]:
        """Each class's probability, by its id."""
        return class_shares(self.observations)

    @cached_property
    def class_id(self) -> int:
        return max(self.shares, key=self.shares.__getitem__)

    @property
    def confidence(self) -> float:
        return self.shares[self.class_id]

    @cached_property
    def drives(self) -> set[Drive]:
        return {each.drive for each in self.observations}
