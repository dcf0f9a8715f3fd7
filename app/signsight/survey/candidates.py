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
from signsight.model.recognition import RECOGNIZED
from signsight.survey.calibration import calibrate
from signsight.survey.drive import Drive
from signsight.survey.earth import Doubles, length_of, towards
from signsight.survey.lens import Lens
from signsight.survey.placing import Sights, drives_along, place
from signsight.survey.scan import LOOKS_PER_SECOND
from signsight.survey.sizes import usual_height
from signsight.survey.tracking import follow
from signsight.survey.views import View, class_shares

GPS_ERROR = 2.5  # Metres, for a phone or a dashcam under an open sky.
AT_THE_CAMERA = "at the camera's place"

_WORTH_A_LOOK = 0.1  # A sign's back or a window fits no class even this well.
_SURE_AT_A_GLANCE = 0.9  # A video shows a real sign many times, so a single view needs this.
_LANE = 4.5  # Heights beside the camera's path: about a metre for a sticker, three for a sign.
_LONGEST_ABSENCE = 25 * LOOKS_PER_SECOND
_SIZE_NOISE = 0.1  # Between two boxes round one sign.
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
    for candidate in (Candidate(views, {drive}) for views in follow(drive)):
        if not _is_credible(candidate, drive):
            left_out["not recognized"] += 1
        elif (sign := classes[candidate.verdict[0]]).category == PLATE:
            left_out["plates without a sign"] += 1
        else:
            found[candidate] = Sights.of(candidate.views, drive.poses, usual_height(sign))
    telling = [sights for sights in found.values() if sights and len(sights.views) > 1]
    lens = calibrate(telling, drive.lens) if drive.plane else Lens(drive.lens.fov)
    standing = {
        each: sights
        for each, sights in found.items()
        if not (sights and drives_along(sights, lens))
    }
    left_out += Counter({"moving with the traffic": len(found) - len(standing)})
    if not drive.plane:
        return _rejoined(list(standing))
    for candidate, sights in standing.items():
        sign = classes[candidate.verdict[0]]
        if sights and len(drive.shots) > 1:
            _place(candidate, sign, sights, drive, lens)
        else:
            _place_at_camera(candidate, sign, drive, lens)
    return list(standing)


def _is_credible(candidate: Candidate, drive: Drive) -> bool:
    """The more often something was seen, the vaguer its class may be."""
    is_glimpse = drive.is_video and len(candidate.views) == 1 and len(drive.shots) > 1
    least = max(_WORTH_A_LOOK, RECOGNIZED / len(candidate.views))
    return candidate.verdict[1] >= (_SURE_AT_A_GLANCE if is_glimpse else least)


def _rejoined(candidates: list[Candidate]) -> list[Candidate]:
    """With no places to compare: a sign that vanished is the one that comes back no smaller."""
    kept: list[Candidate] = []
    for later in candidates:
        earlier = next((each for each in reversed(kept) if _comes_back(each, later)), None)
        if earlier:
            kept[kept.index(earlier)] = Candidate(earlier.views + later.views, earlier.drives)
        else:
            kept.append(later)
    return kept


def _comes_back(earlier: Candidate, later: Candidate) -> bool:
    last, first = earlier.views[-1], later.views[0]
    return (
        0 < first.number - last.number <= _LONGEST_ABSENCE
        and earlier.verdict[0] == later.verdict[0]
        and first.height >= last.height * (1 - _SIZE_NOISE)
        and last.shot.video_seconds is not None  # Photos in a folder need not be neighbours.
    )


def _place(candidate: Candidate, sign: SignClass, sights: Sights, drive: Drive, lens: Lens) -> None:
    assert drive.plane
    fit, nearest = place(sights, lens), sights.views[sights.nearest]
    beside = _beside_the_path(fit.point, drive, nearest.number)
    where = drive.plane.places(fit.point)
    candidate.spot = Spot(where, fit.covariance, sights.facing(lens), beside)
    if sign.category == "prohibitory" and _is_low_in_the_lane(nearest, lens):
        candidate.doubts.add("in the lane, so perhaps on a vehicle")
    if drive.has_doubtful_clock:
        candidate.doubts.add("the video does not match the GPS track")


def _is_low_in_the_lane(view: View, lens: Lens) -> bool:
    """A sticker on a lorry that we catch up with nears just as a larger sign does, but there."""
    angle, distance = lens.sight(np.array(view.x), np.array(view.height))
    return view.y > 0 and bool(abs(np.sin(angle)) * distance < _LANE)


def _beside_the_path(point: Doubles, drive: Drive, number: int) -> float:
    """How far to the right of the camera's path the point lies, from that shot on."""
    points, headings, _, travel = drive.poses
    path = points[number : np.searchsorted(travel, travel[number] + _PASSING)]
    closest = number + int(np.nanargmin(length_of(path - point)))
    return float(towards(headings[closest] + math.pi / 2) @ (point - points[closest]))


def _place_at_camera(candidate: Candidate, sign: SignClass, drive: Drive, lens: Lens) -> None:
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
