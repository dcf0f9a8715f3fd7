"""The signs of one drive, each in its place, before those that were seen twice are merged."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from signsight.catalogue import SignClass, meaning_of, usual_height
from signsight.model.results.query import RECOGNIZED
from signsight.surveying.geometry.earth import Doubles, length_of, towards
from signsight.surveying.gps.route import Poses
from signsight.surveying.ingest.drive import Drive
from signsight.surveying.placing.calibration import CameraCalibration
from signsight.surveying.placing.facing import facing_of
from signsight.surveying.placing.landmarks import AT_THE_CAMERA, Landmark, Location
from signsight.surveying.placing.plausibility import (
    NOT_RECOGNIZED,
    is_recognized,
    moves_with_traffic,
    objections_to,
)
from signsight.surveying.placing.trajectory import Trajectory, trajectory_of
from signsight.surveying.placing.triangulation import Track, triangulate
from signsight.surveying.tracking.camera import Camera
from signsight.surveying.tracking.observations import Observation
from signsight.surveying.tracking.odometry import Odometry, odometry
from signsight.surveying.tracking.tracker import track_signs

_RANGE_ERROR = 0.05  # What views share, and so do not average out: the speed, the outlines' bias.
_LINKED_HEADING_ERROR = math.radians(2)  # At most, where the pictures steady the heading.
_TURN_ERROR = 0.05  # As a share of a turn that the pictures give, even with the right lens.
_PASSING = 80  # Metres of travel after its nearest view within which a sign is passed.
_SAME_SIDE = math.radians(20)  # From its best view, within which a sign still shows its face.
_WRONG_YAW = math.radians(15)  # With a camera turned further than was thought, tracks fall apart.


class PlacedDrive(NamedTuple):
    drive: Drive
    camera: Camera
    poses: Poses
    landmarks: list[Landmark]
    unrecognized: list[Landmark]  # Left out, but placed too, since a reviewer may add them.


def place_signs(
    drive: Drive, classes: Mapping[int, SignClass], left_out: Counter[str]
) -> PlacedDrive:
    """`left_out` counts what was followed but is no sign, by the reason."""
    known, path, landmarks = _calibrated(drive, classes)
    standing: list[Landmark] = []
    unrecognized: list[Landmark] = []
    for landmark in landmarks:
        sign = classes[landmark.class_id]
        track = Track.of(landmark.observations, path, known.camera, usual_height(sign))
        objections = objections_to(landmark, sign, track, known)
        if final := [each for each in objections if not each.doubt]:
            left_out[final[0].left_out_as] += 1
            if final[0] != NOT_RECOGNIZED:
                continue
        landmark.doubts |= {each.doubt for each in objections if each.doubt}
        if drive.plane and track:
            _place(landmark, sign, track, path.poses, known)
        elif drive.plane:
            _place_at_camera(landmark, sign, known.camera)
        (unrecognized if final else standing).append(landmark)
    return PlacedDrive(drive, known.camera, path.poses, standing, unrecognized)


def _calibrated(
    drive: Drive, classes: Mapping[int, SignClass]
) -> tuple[CameraCalibration, Trajectory, list[Landmark]]:
    """Calibrate on the tracked signs. If that turns the camera far, track them again."""
    known = CameraCalibration.by_scenery(drive)
    for _ in range(2):
        seen = _odometry(drive, known)
        followed = (Landmark(_fronts(each)) for each in track_signs(drive, known.camera, seen))
        landmarks = [each for each in followed if each.shares]
        path = trajectory_of(drive, seen)
        tracks = (
            Track.of(each.observations, path, known.camera, usual_height(classes[each.class_id]))
            for each in landmarks
            if len(each.observations) > 1 and is_recognized(each, classes[each.class_id])
        )
        if not (drive.plane and (telling := list(filter(None, tracks)))):
            return known, path, landmarks
        # To a camera that looks another way than was thought, nothing seems to stand.
        standing = [each for each in telling if not moves_with_traffic(each, known.camera)]
        enough = known.mounting or 2 * len(standing) > len(telling)
        assumed, known = known.camera, known.refined(standing if enough else telling)
        if math.cos(known.camera.yaw - assumed.yaw) > math.cos(_WRONG_YAW):
            break
    return known, trajectory_of(drive, _odometry(drive, known)), landmarks


def _odometry(drive: Drive, known: CameraCalibration) -> Odometry:
    """Unknown throughout, unless the camera is fixed to its vehicle."""
    motions = [each.motion if known.mounting else None for each in drive.frames]
    return odometry(motions, known.camera)


def _fronts(observations: list[Observation]) -> list[Observation]:
    """A panorama follows a sign all the way past, and its back says nothing of its class."""
    if not observations[0].drive.is_panorama:
        return observations
    best = max(observations, key=lambda each: each.weight * each.probability)
    return [
        each
        for each in observations
        if each.probability >= RECOGNIZED
        or math.cos(math.tau * (each.outline[0] - best.outline[0])) > math.cos(_SAME_SIDE)
    ]


def _place(
    landmark: Landmark, sign: SignClass, track: Track, poses: Poses, known: CameraCalibration
) -> None:
    nearest, meaning = track.observations[track.nearest], meaning_of(sign)
    assert nearest.drive.plane
    fit = triangulate(track, known.camera)
    landmark.location = Location(
        place=nearest.drive.plane.places(fit.point),
        covariance=fit.covariance + _shared_covariance(track, fit.point, known),
        facing=facing_of(track, known.camera, meaning.aspect if meaning else None),
        course=float(poses.headings[nearest.number]),
        beside=_beside_the_path(fit.point, poses, nearest.number),
    )
    if nearest.frame.doubt:
        landmark.doubts.add(nearest.frame.doubt)


def _shared_covariance(track: Track, point: Doubles, known: CameraCalibration) -> Doubles:
    """Of the errors that move all the views alike: range, heading, clock and lens."""
    camera_point, heading, heading_error, _ = (each[track.nearest] for each in track.poses)
    if track.is_linked:
        heading_error = min(heading_error, _LINKED_HEADING_ERROR)
    offset = point - camera_point
    shifts = [
        offset * _RANGE_ERROR,
        offset[::-1] * (1, -1) * heading_error,
        towards(heading) * track.observations[track.nearest].frame.position_error,
    ]
    if track.is_linked:  # A turn that is misjudged looks like parallax.
        turns = (track.poses.headings - heading) * (1 + math.hypot(known.focal_error, _TURN_ERROR))
        turned = replace(track, poses=track.poses._replace(headings=heading + turns))
        shifts.append(triangulate(turned, known.camera).point - point)
    shifts += [triangulate(track, camera).point - point for camera in known.alternatives()]
    return np.array(shifts).T @ np.array(shifts)


def _beside_the_path(point: Doubles, poses: Poses, number: int) -> float:
    """How far to the right of the camera's path the point lies, near that frame."""
    points, headings, _, travel = poses
    first, last = np.searchsorted(travel, travel[number] + np.array([-_PASSING, _PASSING]))
    closest = first + int(np.nanargmin(length_of(points[first:last] - point)))
    return float(towards(headings[closest] + math.pi / 2) @ (point - points[closest]))


def _place_at_camera(landmark: Landmark, sign: SignClass, camera: Camera) -> None:
    """For a camera that has no compass and never moved, and so has no heading."""
    (drive,) = landmark.drives
    assert drive.plane
    points = drive.poses.points
    placed = [each for each in landmark.observations if np.isfinite(points[each.number, 0])]
    if not placed:
        landmark.doubts.add("no GPS at that time")
        return
    nearest = max(placed, key=lambda each: each.height)
    distance = usual_height(sign).metres / camera.appearance(np.array([nearest.outline])).heights[0]
    variance = distance**2 + nearest.frame.position_error**2
    landmark.location = Location(
        drive.plane.places(points[nearest.number]), np.eye(2) * variance / 2
    )
    landmark.doubts |= {AT_THE_CAMERA, *filter(None, [nearest.frame.doubt])}
