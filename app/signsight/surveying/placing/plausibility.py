"""Reject false positives among the tracks, by their class votes and their geometry.

A real sign is recognized in some view, stands still, has about its class's size and is mounted
above the road. A track that fails a check is left out, or marked for review if its class is very
sure. A track that no view recognizes is kept only if triangulation shows it to be like a sign.
"""

import math
from typing import NamedTuple

import numpy as np

from signsight.catalogue import MINOR_CATEGORIES, PLATE, SignClass
from signsight.model.results.query import DEFAULT_MIN_CONFIDENCE
from signsight.surveying.placing.calibration import CameraCalibration
from signsight.surveying.placing.landmarks import Landmark
from signsight.surveying.placing.triangulation import NO_HEIGHT_PRIOR, Track, triangulate
from signsight.surveying.tracking.camera import Camera
from signsight.surveying.tracking.observations import Observation, normalized_box, searched_width

# A tracked sign's class counts as sure from this probability on. A sure sign that fails a mild
# check of its size or position is marked for review, where any other is dropped as false.
_SURE_CONFIDENCE = 0.9
# A sign that is recognized in only one frame of a video counts as recognized only if its box
# reaches this height. Real signs appear in many frames, so a small one is likely a false positive.
_MIN_SINGLE_VIEW_PIXELS = 32
# The false-positive checks use this many standard deviations as the normal range: of a triangulated
# size around the catalogue's, and of the measurement error of that size.
_MAX_USUAL_DEVIATION = 2
# A tracked sign is suspected of being a false positive beyond this many standard deviations, either
# in its size against the catalogue's or in the RMS residual of its triangulation.
_MAX_PLAUSIBLE_DEVIATION = 3
# A tracked object is dropped as a false positive if its triangulated size is more than this many
# standard deviations from the catalogue's size for its class.
_MAX_POSSIBLE_DEVIATION = 4.5
# A tracked object that no single frame recognizes may still be kept for having a sign's size and
# height, if its top class has at least this mean probability.
_MIN_WEAK_CONFIDENCE = 0.1
# Triangulation can confirm a low-confidence sign only if it measures the sign's size to within this
# relative standard deviation. That takes parallax, and so views from at least two places.
_MAX_MEASURED_SIZE_ERROR = 0.3
# Triangulation confirms a low-confidence sign only if it is higher than this, in metres above the
# camera. That is about the lowest that a sign on a pole hangs.
_MIN_SIGN_ELEVATION = -0.3
# Triangulation confirms a low-confidence sign only if it is lower than this, in metres above the
# camera. That is about the top of a gantry.
_MAX_SIGN_ELEVATION = 7
# A tracked object lower than this, in metres above the camera, is suspected of being a false
# positive on the road, such as a wheel or a manhole cover.
_ROAD_LEVEL_ELEVATION = -0.8
# The error, in radians, of a camera pitch that optical flow has estimated. It is added to an
# object's elevation angle as a margin before the object is judged too low to be a sign.
_CALIBRATED_PITCH_ERROR = math.radians(1.5)
# The error, in radians, of a camera pitch that was not measured but assumed level. It is added to
# an object's elevation angle as a margin before the object is judged too low to be a sign.
_UNKNOWN_PITCH_ERROR = math.radians(8)
# A prohibitory sign below the camera is suspected of being a sticker on a lorry if its sideways
# offset from the camera's path is under this many of its own heights. That is about one metre for a
# sticker, and three for a real sign.
_LANE_HALF_WIDTH_HEIGHTS = 4.5
# The categories of signs that traffic islands and bends carry near the ground.
_LOW_MOUNTED_CATEGORIES = ("mandatory", "device")
# Some signs, such as those on traffic islands, are exempt from the false-positive check for objects
# at road level, but only if they were seen from more camera positions than this.
_MAX_GLIMPSE_VIEWPOINTS = 2
# The false-positive check for vehicles' number plates applies to boxes with at least this width
# over height. A number plate has 4.7, and half of that from the side; a sign's plate has less.
_MIN_NUMBER_PLATE_ASPECT = 2.4
# A wide box is taken for a vehicle's number plate, and not a sign, if it lies more than this many
# of its own heights below the camera. Street name signs are as wide, but hang higher.
_MIN_NUMBER_PLATE_DROP = 2


class Objection(NamedTuple):
    """A reason to think that a track is not a real sign.

    Attributes:
        left_out_as: The heading under which the track is counted if it is left out.
        doubt: The reason for review if the track is kept. None makes the objection final.
    """

    left_out_as: str
    doubt: str | None = None


# These are the reasons for review that the checks give.
MOVES = "it does not seem to stand still"
IN_THE_LANE = "in the lane, so perhaps on a vehicle"
UNUSUAL_SIZE = "unusual size"
NEAR_THE_GROUND = "near the ground"

NOT_RECOGNIZED = Objection("not recognized")
ON_A_BOARD = Objection("shown on a direction board")
_LONE_PLATE = Objection("plates without a sign")
_NUMBER_PLATE = Objection("like a number plate")
_MOVES_WITH_TRAFFIC = Objection("moving with the traffic")
_MOVES = Objection("moving with the traffic", MOVES)
_IN_THE_LANE = Objection("moving with the traffic", IN_THE_LANE)
_WRONG_SIZE = Objection("of no sign's size")
_ODD_SIZE = Objection("of no sign's size", UNUSUAL_SIZE)
_ON_THE_ROAD = Objection("on the road", NEAR_THE_GROUND)


def is_recognized(landmark: Landmark, sign: SignClass) -> bool:
    """Return whether enough views of a track recognize its class on their own.

    Many low-confidence views do not add up to a recognition. A video needs two recognized views,
    or one of a main sign that is large and sure. Photos need one.
    """
    observations, drive = landmark.observations, landmark.observations[0].drive
    views = sum(
        each.detection.classes.get(sign.class_id, 0) >= DEFAULT_MIN_CONFIDENCE
        for each in observations
    )
    if drive.is_video and len(drive.frames) > 1 and views == 1:
        pixels = max(each.height for each in observations) * searched_width(drive)
        is_clear = landmark.confidence >= _SURE_CONFIDENCE and pixels >= _MIN_SINGLE_VIEW_PIXELS
        return is_clear and sign.category not in MINOR_CATEGORIES
    return views > 0


def objections_to(
    landmark: Landmark, sign: SignClass, track: Track | None, calibration: CameraCalibration
) -> list[Objection]:
    """Return the reasons to think that a track is not a real sign.

    Args:
        landmark: The track's observations.
        sign: Its most likely class.
        track: Its views that have camera poses, if any.
        calibration: The drive's camera.

    Returns:
        The objections. If any of them has no `doubt`, the track is to be left out.
    """
    if not (
        is_recognized(landmark, sign)
        or _is_confirmed_by_geometry(landmark, sign, track, calibration)
    ):
        return [NOT_RECOGNIZED]
    if sign.category == PLATE:
        return [_LONE_PLATE]
    found = [] if track is None else _geometric_objections(track, sign, calibration)
    is_sure = landmark.confidence >= _SURE_CONFIDENCE
    is_main_sign = is_sure and sign.category not in MINOR_CATEGORIES
    if _shows_number_plate(landmark, is_main_sign, calibration.camera):
        found.append(_NUMBER_PLATE)
    return found if is_sure else [Objection(each.left_out_as) for each in found]


def moves_with_traffic(track: Track, camera: Camera) -> bool:
    """Return whether an object nears too slowly to be a static sign of any possible size."""
    measured = triangulate(track, camera, NO_HEIGHT_PRIOR)
    min_static_scale = math.exp(-_MAX_POSSIBLE_DEVIATION * track.usual_height.spread)
    return measured.scale + _MAX_USUAL_DEVIATION * measured.scale_error < min_static_scale


def _is_confirmed_by_geometry(
    landmark: Landmark, sign: SignClass, track: Track | None, calibration: CameraCalibration
) -> bool:
    """Return whether triangulation confirms a track that no view recognizes.

    The model must see some evidence of a sign: a weak class, or a sure detection whose class is
    unclear, as when a small sign is seen obliquely. The object must then be measured to have
    its class's size, and to hang at a sign's height.
    """
    is_located = any(each.detection.sign_found for each in landmark.observations)
    if not track or not (is_located or landmark.confidence >= _MIN_WEAK_CONFIDENCE):
        return False
    best = track.observations[track.best]
    if sign.category in MINOR_CATEGORIES or best.frame.doubt or not best.drive.plane:
        return False
    measured = triangulate(track, calibration.camera, NO_HEIGHT_PRIOR)
    if measured.scale_error > _MAX_MEASURED_SIZE_ERROR * measured.scale:
        return False
    elevation = calibration.camera.angular_boxes(track.boxes).elevations[track.best]
    above = elevation * math.dist(measured.point, track.poses.points[track.best])
    has_its_size = abs(math.log(measured.scale)) < _MAX_USUAL_DEVIATION * track.usual_height.spread
    return has_its_size and bool(_MIN_SIGN_ELEVATION < above < _MAX_SIGN_ELEVATION)


def _geometric_objections(
    track: Track, sign: SignClass, calibration: CameraCalibration
) -> list[Objection]:
    """Check that a track stands still, has a sign's size, and is off the road and the lane."""
    best, usual = track.observations[track.best], track.usual_height
    if best.frame.doubt:  # The camera's poses may be wrong, and the sign is already marked for it.
        return []
    if moves_with_traffic(track, calibration.camera):
        return [_MOVES_WITH_TRAFFIC]
    if not best.drive.plane:  # With no GPS, sizes and heights cannot be measured.
        return []
    # The size's deviation is taken at the end of its error bar that is nearest to the usual size.
    measured = triangulate(track, calibration.camera, NO_HEIGHT_PRIOR)
    scale, error = measured.scale, measured.scale_error
    if scale + error <= 0:  # A negative size means that the object recedes, which no sign does.
        return [_MOVES_WITH_TRAFFIC]
    size_deviation = abs(math.log(np.clip(1, scale - error, scale + error))) / usual.spread
    fit = triangulate(track, calibration.camera)
    angular = calibration.camera.angular_boxes(track.boxes)
    azimuth, elevation, height, _ = np.array(angular)[:, track.best]
    distance = math.dist(fit.point, track.poses.points[track.best])
    pitch_error = _CALIBRATED_PITCH_ERROR if calibration.mounting else _UNKNOWN_PITCH_ERROR
    highest = distance * (elevation + pitch_error)
    is_in_lane = elevation < 0 and abs(math.sin(azimuth)) < _LANE_HALF_WIDTH_HEIGHTS * height
    is_well_seen = track.view_weights.sum() > _MAX_GLIMPSE_VIEWPOINTS
    may_be_low = sign.category in _LOW_MOUNTED_CATEGORIES and is_well_seen
    objections = {
        _WRONG_SIZE: size_deviation > _MAX_POSSIBLE_DEVIATION,
        _ODD_SIZE: size_deviation > _MAX_PLAUSIBLE_DEVIATION,
        _MOVES: fit.rms_residual > _MAX_PLAUSIBLE_DEVIATION,
        _ON_THE_ROAD: highest < _ROAD_LEVEL_ELEVATION and not may_be_low,
        # A speed sticker on a slower lorry approaches just as a larger static sign would, so only
        # its position in the lane gives it away.
        _IN_THE_LANE: sign.category == "prohibitory" and is_in_lane,
    }
    return [objection for objection, holds in objections.items() if holds]


def _shows_number_plate(landmark: Landmark, is_main_sign: bool, camera: Camera) -> bool:
    """Return whether most views, by weight, show something like a vehicle's number plate."""
    votes = [
        _is_like_number_plate(each, is_main_sign, camera) * each.weight
        for each in landmark.observations
    ]
    return 2 * sum(votes) >= sum(each.weight for each in landmark.observations)


def _is_like_number_plate(observation: Observation, is_main_sign: bool, camera: Camera) -> bool:
    """Return whether a view has a box as wide and as low as a vehicle's number plate.

    The boxes of its supplementary plates are checked, and its own box unless it is surely a main
    sign.
    """
    detection = observation.detection
    boxes = [plate.box for plate in detection.plates] + ([] if is_main_sign else [detection.box])
    wide = [box for box in boxes if box.width >= _MIN_NUMBER_PLATE_ASPECT * box.height]
    if not wide:
        return False
    angular = camera.angular_boxes(
        np.array([normalized_box(box, observation.drive) for box in wide])
    )
    return bool((angular.elevations < -_MIN_NUMBER_PLATE_DROP * angular.heights).any())
