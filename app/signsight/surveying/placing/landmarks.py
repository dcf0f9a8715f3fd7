"""A landmark is a candidate sign: its observations, its estimated location and any doubts.

Placing makes one landmark of each track, and merging joins the landmarks that show one sign.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from signsight.surveying.geometry.earth import Doubles, towards
from signsight.surveying.ingest.drive import Drive
from signsight.surveying.tracking.observations import Observation, class_probabilities

# The standard deviation, in metres, of a phone's or dashcam's GPS position under an open sky. It is
# added to a triangulated sign's uncertainty, both for merging duplicates and for the output.
GPS_ERROR = 2.5
# The reason for review of a sign that could not be triangulated, and has the camera's position.
AT_THE_CAMERA = "at the camera's place"
# The reason for review of a sign that is part of a panel, which may restrict it.
ON_A_PANEL = "on a panel"


class Location(NamedTuple):
    """A sign's estimated position and orientation.

    Attributes:
        place: (latitude, longitude) in degrees.
        covariance: Of (east, north), in square metres. It does not include `GPS_ERROR`.
        facing: The direction in which the sign's face points, in radians clockwise from north.
        camera_heading: The camera's direction of travel as it passed, in radians from north.
        lateral_offset: Metres to the right of the camera's path. GPS drift does not affect it.
        clock_error: The metres along `camera_heading` that an unconfirmed clock adds to the
            covariance, as a standard deviation. It moves all signs of a recording alike.
        is_facing_measured: Whether the sign's boxes favour `facing`. If not, it only follows from
            the fact that most signs face the traffic.
    """

    place: Doubles
    covariance: Doubles
    facing: float | None = None
    camera_heading: float | None = None
    lateral_offset: float = 0
    clock_error: float = 0
    is_facing_measured: bool = False

    @property
    def own_covariance(self) -> Doubles:
        """The covariance without the error of an unconfirmed clock."""
        shift = towards(self.camera_heading or 0) * self.clock_error
        return self.covariance - shift[:, None] * shift


@dataclass(eq=False)
class Landmark:
    """All observations of one candidate sign, with its location and its reasons for review.

    A landmark that was merged from several keeps them, each with its own location, in `members`.
    """

    observations: list[Observation]
    location: Location | None = None
    doubts: set[str] = field(default_factory=set)
    members: list["Landmark"] = field(default_factory=list)

    @cached_property
    def probabilities(self) -> dict[int, float]:
        """Each class's probability by class id, as a weighted mean over the observations."""
        return class_probabilities(self.observations)

    @cached_property
    def class_id(self) -> int:
        """The id of the most likely class."""
        return max(self.probabilities, key=self.probabilities.__getitem__)

    @property
    def confidence(self) -> float:
        """The probability of the most likely class."""
        return self.probabilities[self.class_id]

    @cached_property
    def drives(self) -> set[Drive]:
        """The drives in which the sign was observed."""
        return {each.drive for each in self.observations}
