"""The signs of one drive, each in its place, before those that were seen twice are merged."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from signsight.model.arrangement import PLATE
from signsight.model.folder import SignClass
from signsight.survey.calibration import calibrate
from signsight.survey.drive import Drive
from signsight.survey.earth import Doubles, length_of, towards
from signsight.survey.lens import Lens
from signsight.survey.placing import Sights, drives_along, place
from signsight.survey.sizes import usual_height
from signsight.survey.tracking import View, class_shares, follow

GPS_ERROR = 2.5  # Metres, for a phone or a dashcam under an open sky.
AT_THE_CAMERA = "at the camera's place"

_WORTH_A_LOOK = 0.25  # A class less likely than this names a sign's back as often as a sign.
_SURE_AT_A_GLANCE = 0.9  # A video shows a real sign many times, so a single view needs this.
_LANE = 1.5  # Metres to either side of the camera's path.
_PASSING = 80  # Metres of travel after its nearest view within which a sign is passed.


class Spot(NamedTuple):
    place: Doubles  # Latitude and longitude.
    covariance: Doubles  # In metres east and north, without the error of the GPS.
    facing: float | None  # Radians from north.
    beside: float | None = None  # Metres to the right of the camera's path. GPS drift leaves it be.


@dataclass(eq=False)
class Candidate:
    views: list[View]
    drives: set[Drive]
    spot: Spot | None = None
    doubts: set[str] = field(default_factory=set)

    @cached_property
    def verdict(self) -> tuple[int, float]:
        """The likeliest class's id, and its probability."""
        return (class_shares(self.views).most_common(1) or [(0, 0)])[0]


def candidates_of(
    drive: Drive, classes: Mapping[int, SignClass], left_out: Counter[str]
) -> list[Candidate]:
    """`left_out` counts what was followed but is no sign, by the reason."""
    found: dict[Candidate, Sights | None] = {}
    for views in follow(drive):
        candidate = Candidate(views, {drive})
        class_id, confidence = candidate.verdict
        is_glimpse = drive.is_video and len(views) == 1 and len(drive.shots) > 1
        if confidence < (_SURE_AT_A_GLANCE if is_glimpse else _WORTH_A_LOOK):
            left_out["not recognized"] += 1
        elif classes[class_id].category == PLATE:
            left_out["a plate without its sign"] += 1
        else:
            found[candidate] = Sights.of(views, drive.poses, usual_height(classes[class_id]))
    lens = _lens(drive, [sights for sights in found.values() if sights])
    standing = []
    for candidate, sights in found.items():
        if sights and drives_along(sights, lens):
            left_out["moving with the traffic"] += 1
            continue
        if sights and drive.plane and len(drive.shots) > 1:
            _place(candidate, sights, drive, lens, classes[candidate.verdict[0]])
        elif drive.plane:
            _place_at_camera(candidate, drive, lens, classes[candidate.verdict[0]])
        standing.append(candidate)
    return standing


def _lens(drive: Drive, signs: list[Sights]) -> Lens:
    telling = [sights for sights in signs if len(sights.views) > 1]
    return calibrate(telling, drive.lens) if drive.plane else Lens(drive.lens.fov)


def _place(candidate: Candidate, sights: Sights, drive: Drive, lens: Lens, sign: SignClass) -> None:
    assert drive.plane
    fit, nearest = place(sights, lens), sights.views[sights.nearest]
    beside = _beside_the_path(fit.point, drive, nearest.number)
    candidate.spot = Spot(
        drive.plane.places(fit.point), fit.covariance, sights.facing(lens), beside
    )
    # A lorry that we catch up with nears just as a larger sign does. But it is low, in our lane.
    if sign.speed_kmh and beside is not None and abs(beside) < _LANE and nearest.y > 0:
        candidate.doubts.add("in the lane, so perhaps on a vehicle")
    if drive.has_doubtful_clock:
        candidate.doubts.add("the video does not match the GPS track")


def _beside_the_path(point: Doubles, drive: Drive, number: int) -> float | None:
    """How far to the right the camera passed the point. None if it never came abreast."""
    points, _, _, travel = drive.poses
    path = points[number : np.searchsorted(travel, travel[number] + _PASSING)]
    path = path[np.isfinite(path[:, 0])]
    if len(path) < 2:
        return None
    closest = int(length_of(path - point).argmin())
    heading = drive.poses.headings[number + closest]
    ahead, right = towards([heading, heading + math.pi / 2]) @ (point - path[closest])
    return float(right) if abs(ahead) < _PASSING / 2 else None


def _place_at_camera(candidate: Candidate, drive: Drive, lens: Lens, sign: SignClass) -> None:
    """For a lone photo, or a camera that never moved and so has no heading."""
    assert drive.plane
    placed = [view for view in candidate.views if np.isfinite(drive.poses.points[view.number, 0])]
    if not placed:
        candidate.doubts.add("no GPS at that time")
        return
    view = max(placed, key=lambda view: view.height)
    point, heading = drive.poses.points[view.number], drive.poses.headings[view.number]
    distance = lens.sight(np.array(view.x), np.array(view.height))[1] * usual_height(sign).metres
    facing = float(heading) + math.pi if math.isfinite(heading) else None
    candidate.spot = Spot(drive.plane.places(point), np.eye(2) * distance**2 / 2, facing)
    candidate.doubts.add(AT_THE_CAMERA)
