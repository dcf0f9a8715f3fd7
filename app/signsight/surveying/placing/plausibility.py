"""Tell signs from what only looks like one: that lies on the road, moves, or has no sign's size."""

import math
from typing import NamedTuple

import numpy as np

from signsight.catalogue import MINOR_CATEGORIES, PLATE, SignClass
from signsight.model.results.query import RECOGNIZED
from signsight.surveying.placing.calibration import CameraCalibration
from signsight.surveying.placing.landmarks import Landmark
from signsight.surveying.placing.triangulation import ANY_HEIGHT, Track, triangulate
from signsight.surveying.tracking.camera import Camera
from signsight.surveying.tracking.observations import Observation, outline_of, searched_width

_LEAST_CONFIDENCE = 0.15  # A sign's back or a window fits no class even this well.
_BEYOND_DOUBT = 0.9  # What is recognized so surely is left to a person, where geometry objects.
_GLIMPSE_PIXELS = 32  # A video shows a real sign many times, so a single view must be this large.
_USUAL, _ODD, _IMPOSSIBLE = 2, 3, 4.5  # Standard deviations.
_FAINT = 0.1  # From this confidence, geometry may confirm what no view recognizes.
_MEASURED = 0.3
_USUAL_RISE = (-0.3, 7)  # Metres above the camera, up to the top of a gantry.
_LOW = 0.8  # Metres below the camera, where wheels and manhole covers are.
_PITCH_ERROR, _UNKNOWN_PITCH_ERROR = math.radians(1.5), math.radians(8)
_LANE = 4.5  # Heights beside the camera's path: about a metre for a sticker, three for a sign.
_LOW_CATEGORIES = ("mandatory", "device")  # Traffic islands and bends carry these near the ground.
_NUMBER_PLATE_ASPECT = 2.4  # It is 4.7, and half of that from the side. Plates of signs are less.
_NUMBER_PLATE_DEPTH = 2  # Its own heights below the camera, at the least. Street names hang above.


class Objection(NamedTuple):
    left_out_as: str
    doubt: str | None = None  # The reason for a review, if a sure class may outweigh it.


NOT_RECOGNIZED = Objection("not recognized")
_LONE_PLATE = Objection("plates without a sign")
_NUMBER_PLATE = Objection("like a number plate")
_MOVES_WITH_TRAFFIC = Objection("moving with the traffic")
_MOVES = Objection("moving with the traffic", "it does not seem to stand still")
_IN_THE_LANE = Objection("moving with the traffic", "in the lane, so perhaps on a vehicle")
_WRONG_SIZE = Objection("of no sign's size")
_ODD_SIZE = Objection("of no sign's size", "unusual size")
_ON_THE_ROAD = Objection("on the road", "near the ground")


def is_recognized(landmark: Landmark, sign: SignClass) -> bool:
    """Being seen often makes nothing a sign: some views must recognize it."""
    observations, drive = landmark.observations, landmark.observations[0].drive
    views = sum(each.detection.classes.get(sign.class_id, 0) >= RECOGNIZED for each in observations)
    if drive.is_video and len(drive.frames) > 1 and views == 1:
        pixels = max(each.height for each in observations) * searched_width(drive)
        is_clear = landmark.confidence >= _BEYOND_DOUBT and pixels >= _GLIMPSE_PIXELS
        return is_clear and sign.category not in MINOR_CATEGORIES
    return views > 0 and landmark.confidence >= _LEAST_CONFIDENCE


def objections_to(
    landmark: Landmark, sign: SignClass, track: Track | None, known: CameraCalibration
) -> list[Objection]:
    """Those with no doubt are final."""
    if not (is_recognized(landmark, sign) or _is_confirmed(landmark, sign, track, known)):
        return [NOT_RECOGNIZED]
    if sign.category == PLATE:
        return [_LONE_PLATE]
    found = [] if track is None else _track_objections(track, sign, known)
    is_sure = landmark.confidence >= _BEYOND_DOUBT
    is_a_sign = is_sure and sign.category not in MINOR_CATEGORIES
    if _shows_number_plate(landmark, is_a_sign, known.camera):
        found.append(_NUMBER_PLATE)
    return found if is_sure else [Objection(each.left_out_as) for each in found]


def moves_with_traffic(track: Track, camera: Camera) -> bool:
    """Whether it nears so slowly that it would have to be far larger than any such sign."""
    free = triangulate(track, camera, ANY_HEIGHT)
    return free.scale + 2 * free.scale_error < math.exp(-_IMPOSSIBLE * track.usual.spread)


def _is_confirmed(
    landmark: Landmark, sign: SignClass, track: Track | None, known: CameraCalibration
) -> bool:
    """Whether a faint thing is measured to have its class's size, and to hang where signs do."""
    is_located = any(each.detection.sign_found for each in landmark.observations)
    if not track or not (is_located or landmark.confidence >= _FAINT):
        return False
    nearest = track.observations[track.nearest]
    if sign.category in MINOR_CATEGORIES or nearest.frame.doubt or not nearest.drive.plane:
        return False
    free = triangulate(track, known.camera, ANY_HEIGHT)
    if free.scale_error > _MEASURED * free.scale or free.scatter > _USUAL:
        return False
    rise = known.camera.appearance(track.outlines).rises[track.nearest]
    above = rise * math.dist(free.point, track.poses.points[track.nearest])
    has_its_size = abs(math.log(free.scale)) < _USUAL * track.usual.spread
    return has_its_size and bool(_USUAL_RISE[0] < above < _USUAL_RISE[1])


def _track_objections(track: Track, sign: SignClass, known: CameraCalibration) -> list[Objection]:
    nearest, usual = track.observations[track.nearest], track.usual
    if nearest.frame.doubt:  # Its poses may be wrong, and the sign is marked for that already.
        return []
    if moves_with_traffic(track, known.camera):
        return [_MOVES_WITH_TRAFFIC]
    if not nearest.drive.plane:  # Reckoned travel is only a lower bound.
        return []
    # In spreads, from the usual size to the nearest that the views allow.
    free = triangulate(track, known.camera, ANY_HEIGHT)
    spread = math.hypot(usual.spread, known.focal_error / 2)
    likeliest = np.clip(1, free.scale - free.scale_error, free.scale + free.scale_error)
    size_deviation = abs(math.log(likeliest)) / spread
    fit = triangulate(track, known.camera)
    azimuth, rise, height, _ = np.array(known.camera.appearance(track.outlines))[:, track.nearest]
    distance = math.dist(fit.point, track.poses.points[track.nearest])
    highest = distance * (rise + (_PITCH_ERROR if known.mounting else _UNKNOWN_PITCH_ERROR))
    is_in_lane = rise < 0 and abs(math.sin(azimuth)) < _LANE * height
    may_be_low = sign.category in _LOW_CATEGORIES and track.shares.sum() > 2
    objections = {
        _WRONG_SIZE: size_deviation > _IMPOSSIBLE,
        _ODD_SIZE: size_deviation > _ODD,
        _MOVES: fit.scatter > _ODD,
        _ON_THE_ROAD: highest < -_LOW and not may_be_low,
        # A sticker on a lorry that we catch up with nears just as a larger sign does, but there.
        _IN_THE_LANE: sign.category == "prohibitory" and is_in_lane,
    }
    return [objection for objection, holds in objections.items() if holds]


def _shows_number_plate(landmark: Landmark, is_a_sign: bool, camera: Camera) -> bool:
    """Whether it, or what hangs below it, has that shape and lies that low in most views."""
    votes = [
        _is_like_number_plate(each, is_a_sign, camera) * each.weight
        for each in landmark.observations
    ]
    return 2 * sum(votes) >= sum(each.weight for each in landmark.observations)


def _is_like_number_plate(observation: Observation, is_a_sign: bool, camera: Camera) -> bool:
    detection = observation.detection
    boxes = [plate.box for plate in detection.plates] + ([] if is_a_sign else [detection.box])
    wide = [box for box in boxes if box.width >= _NUMBER_PLATE_ASPECT * box.height]
    if not wide:
        return False
    seen = camera.appearance(np.array([outline_of(box, observation.drive) for box in wide]))
    return bool((seen.rises < -_NUMBER_PLATE_DEPTH * seen.heights).any())
