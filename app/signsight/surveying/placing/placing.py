"""Turn the detections of one drive into located signs.

The stages are camera calibration, tracking, rejection of false positives, and triangulation with
an estimate of its uncertainty. Duplicates within and across drives are merged afterwards.
"""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from signsight.catalogue import SignClass, meaning_of, usual_height
from signsight.catalogue.speed_law import is_lane_board
from signsight.model.results.query import DEFAULT_MIN_CONFIDENCE
from signsight.surveying.geometry.earth import Doubles, length_of, towards
from signsight.surveying.gps.route import Poses
from signsight.surveying.ingest.drive import Drive
from signsight.surveying.ingest.sync import UNCONFIRMED
from signsight.surveying.placing.calibration import CameraCalibration
from signsight.surveying.placing.countries import country_of_frame
from signsight.surveying.placing.facing import Aspect, facing_of
from signsight.surveying.placing.landmarks import AT_THE_CAMERA, ON_A_PANEL, Landmark, Location
from signsight.surveying.placing.plausibility import (
    NOT_RECOGNIZED,
    ON_A_BOARD,
    Objection,
    is_recognized,
    moves_with_traffic,
    objections_to,
)
from signsight.surveying.placing.trajectory import Trajectory, trajectory_of
from signsight.surveying.placing.triangulation import Track, triangulate
from signsight.surveying.tracking.camera import Camera
from signsight.surveying.tracking.observations import Observation
from signsight.surveying.tracking.odometry import Odometry, estimate_odometry
from signsight.surveying.tracking.tracker import track_signs

# The relative standard deviation of a sign's triangulated distance that all its views share, from
# the GPS speed and from bias in the boxes. It is added to the position's covariance.
_SHARED_RANGE_ERROR = 0.05
# In the covariance of a sign's position, the standard deviation of the camera's heading is capped
# at this, in radians, if visual odometry connects the sign's views and so steadies the heading.
_MAX_LINKED_HEADING_ERROR = math.radians(2)
# The relative standard deviation of the camera's turn from visual odometry, even with the true
# focal length. A sign is triangulated again with the turns scaled, to find its position's error.
_ODOMETRY_TURN_ERROR = 0.05
# To measure a sign's sideways offset from the camera's path, the path's closest point is searched
# for this far before and after the frame that shows the sign best.
_PATH_SEARCH_METRES = 80
# In a 360-degree picture, a low-confidence view of a tracked sign is kept only within this azimuth,
# in radians, of its best view. Further round, it probably shows the sign's back.
_MAX_FRONT_VIEW_ANGLE = math.radians(20)
# If calibration changes the camera's yaw by more than this, in radians, the signs were tracked with
# too wrong a camera and are tracked again.
_MAX_YAW_CORRECTION = math.radians(15)


class PlacedDrive(NamedTuple):
    """A drive with its calibrated camera, its refined poses and its located signs.

    Attributes:
        drive: The frames.
        camera: The calibrated camera.
        poses: The camera's pose in each frame.
        landmarks: The tracks that were accepted as signs.
        unrecognized: The tracks that were left out as not recognized. They are located too,
            because a reviewer may add them.
        focal_error: The relative standard deviation of the calibrated focal length.
    """

    drive: Drive
    camera: Camera
    poses: Poses
    landmarks: list[Landmark]
    unrecognized: list[Landmark]
    focal_error: float = 0


def place_signs(
    drive: Drive,
    classes: Mapping[int, SignClass],
    left_out: Counter[str],
    country: str | None = None,
) -> PlacedDrive:
    """Track, check and locate the signs of one drive.

    Args:
        drive: The frames with their detections and GPS poses.
        classes: The model's classes by id.
        left_out: A counter that is incremented for each rejected track, under its reason.
        country: The ISO 3166 code of all signs. Without it, each sign's place tells its country.
    """
    calibration, trajectory, landmarks = _calibrate_and_track(drive, classes)
    accepted: list[Landmark] = []
    unrecognized: list[Landmark] = []
    for landmark in landmarks:
        sign = classes[landmark.class_id]
        track = Track.of(landmark.observations, trajectory, calibration.camera, usual_height(sign))
        objections = _as_part_of_a_board(landmark, classes)
        objections += objections_to(landmark, sign, track, calibration)
        if final := [each for each in objections if not each.doubt]:
            left_out[final[0].left_out_as] += 1
            if final[0] != NOT_RECOGNIZED:
                continue
        landmark.doubts |= {each.doubt for each in objections if each.doubt}
        if drive.plane and track:
            where = country_of_frame(drive, track.observations[track.best].number, country)
            _place(
                landmark, Aspect.of(meaning_of(sign), where), track, trajectory.poses, calibration
            )
        elif drive.plane:
            _place_at_camera(landmark, sign, calibration.camera)
        (unrecognized if final else accepted).append(landmark)
    camera, focal_error = calibration.camera, calibration.focal_error
    return PlacedDrive(drive, camera, trajectory.poses, accepted, unrecognized, focal_error)


def _as_part_of_a_board(landmark: Landmark, classes: Mapping[int, SignClass]) -> list[Objection]:
    """Object to a sign that most views, by weight, show on a board or a panel.

    A sign on a direction board tells of another road, and is left out. Any other is marked.
    """
    weights: dict[int | None, float] = {}
    for each in landmark.observations:
        weights[each.detection.shown_on] = weights.get(each.detection.shown_on, 0) + each.weight
    alone = weights.pop(None, 0)
    if alone >= sum(weights.values()):
        return []
    board = classes.get(max(weights, key=weights.__getitem__) or 0)
    meaning = meaning_of(board) if board else None
    if meaning and meaning.category == "board" and not is_lane_board(meaning.key):
        return [ON_A_BOARD]
    return [Objection(ON_A_BOARD.left_out_as, ON_A_PANEL)]


def _calibrate_and_track(
    drive: Drive, classes: Mapping[int, SignClass]
) -> tuple[CameraCalibration, Trajectory, list[Landmark]]:
    """Track the signs, and refine the camera's calibration on them.

    If that changes the yaw a lot, the signs are tracked once more with the corrected camera.
    """
    calibration = CameraCalibration.from_scenery(drive)
    for _ in range(2):
        camera, odometry = calibration.camera, _odometry(drive, calibration)
        tracked = (Landmark(_front_views(each)) for each in track_signs(drive, camera, odometry))
        landmarks = [each for each in tracked if each.probabilities]
        trajectory = trajectory_of(drive, odometry)
        tracks = (
            Track.of(each.observations, trajectory, camera, usual_height(classes[each.class_id]))
            for each in landmarks
            if len(each.observations) > 1 and is_recognized(each, classes[each.class_id])
        )
        if not (drive.plane and (usable := list(filter(None, tracks)))):
            return calibration, trajectory, landmarks
        # Moving objects are kept out of the calibration. But if the assumed yaw is far off, most
        # signs seem to move, and then all tracks are needed to correct it.
        static = [each for each in usable if not moves_with_traffic(each, camera)]
        is_yaw_trusted = calibration.mounting or 2 * len(static) > len(usable)
        calibration = calibration.refined(static if is_yaw_trusted else usable)
        if math.cos(calibration.camera.yaw - camera.yaw) > math.cos(_MAX_YAW_CORRECTION):
            break
    return calibration, trajectory_of(drive, _odometry(drive, calibration)), landmarks


def _odometry(drive: Drive, calibration: CameraCalibration) -> Odometry:
    """Run visual odometry. Its results are all NaN unless the camera is fixed to the vehicle."""
    motions = [each.motion if calibration.mounting else None for each in drive.frames]
    return estimate_odometry(motions, calibration.camera)


def _front_views(observations: list[Observation]) -> list[Observation]:
    """Drop the views of a sign's back from a track in a panorama.

    A panorama follows a sign all the way past, and the back would dilute the vote on its class.
    """
    if not observations[0].drive.is_panorama:
        return observations
    best = max(observations, key=lambda each: each.weight * each.probability)
    return [
        each
        for each in observations
        if each.probability >= DEFAULT_MIN_CONFIDENCE
        or math.cos(math.tau * (each.box[0] - best.box[0])) > math.cos(_MAX_FRONT_VIEW_ANGLE)
    ]


def _place(
    landmark: Landmark, aspect: Aspect, track: Track, poses: Poses, calibration: CameraCalibration
) -> None:
    """Triangulate a sign's location, and mark it for review if its best frame's GPS is in doubt."""
    best = track.observations[track.best]
    assert best.drive.plane
    fit = triangulate(track, calibration.camera)
    facing, is_facing_measured = facing_of(track, calibration.camera, aspect)
    landmark.location = Location(
        place=best.drive.plane.places(fit.point),
        covariance=fit.covariance + _shared_covariance(track, fit.point, calibration),
        facing=facing,
        is_facing_measured=is_facing_measured,
        camera_heading=float(poses.headings[best.number]),
        lateral_offset=_lateral_offset(fit.point, poses, best.number),
        clock_error=best.frame.position_error if best.frame.doubt == UNCONFIRMED else 0,
    )
    if best.frame.doubt:
        landmark.doubts.add(best.frame.doubt)


def _shared_covariance(track: Track, point: Doubles, calibration: CameraCalibration) -> Doubles:
    """Return the covariance of a sign's position from the errors that all its views share.

    These are errors in range, heading, clock and calibration. Each is expressed as the shift of
    the sign's `point`, in metres, that one standard deviation causes.
    """
    camera_point, heading, heading_error, _ = (each[track.best] for each in track.poses)
    if track.is_linked:
        heading_error = min(heading_error, _MAX_LINKED_HEADING_ERROR)
    offset = point - camera_point
    shifts = [
        offset * _SHARED_RANGE_ERROR,
        offset[::-1] * (1, -1) * heading_error,
        towards(heading) * track.observations[track.best].frame.position_error,
    ]
    if track.is_linked:  # An error in the odometry's turn looks like parallax, and moves the sign.
        turn_error = math.hypot(calibration.focal_error, _ODOMETRY_TURN_ERROR)
        turns = (track.poses.headings - heading) * (1 + turn_error)
        turned = replace(track, poses=track.poses._replace(headings=heading + turns))
        shifts.append(triangulate(turned, calibration.camera).point - point)
    shifts += [
        triangulate(track, camera).point - point for camera in calibration.perturbed_cameras()
    ]
    return np.array(shifts).T @ np.array(shifts)


def _lateral_offset(point: Doubles, poses: Poses, number: int) -> float:
    """Return how many metres to the right of the camera's path a point lies, near a given frame."""
    points, headings, _, travel = poses
    window = travel[number] + np.array([-_PATH_SEARCH_METRES, _PATH_SEARCH_METRES])
    first, last = np.searchsorted(travel, window)
    closest = first + int(np.nanargmin(length_of(points[first:last] - point)))
    return float(towards(headings[closest] + math.pi / 2) @ (point - points[closest]))


def _place_at_camera(landmark: Landmark, sign: SignClass, camera: Camera) -> None:
    """Give a landmark the camera's own position, with the sign's distance as its uncertainty.

    This is the fallback for a camera with no heading: it has no compass and never moved.
    """
    (drive,) = landmark.drives
    assert drive.plane
    points = drive.poses.points
    placed = [each for each in landmark.observations if np.isfinite(points[each.number, 0])]
    if not placed:
        landmark.doubts.add("no GPS at that time")
        return
    best = max(placed, key=lambda each: each.height)
    distance = usual_height(sign).metres / camera.angular_boxes(np.array([best.box])).heights[0]
    variance = distance**2 + best.frame.position_error**2
    landmark.location = Location(drive.plane.places(points[best.number]), np.eye(2) * variance / 2)
    landmark.doubts |= {AT_THE_CAMERA, *filter(None, [best.frame.doubt])}
