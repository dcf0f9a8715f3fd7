"""Multi-object tracking of signs, with a Kalman filter for each and Hungarian assignment.

In the picture, an approaching sign grows and accelerates. The tracker therefore divides the sign's
offset from the camera by its height, which a bounding box gives without knowing the distance. In
these coordinates (right, down and ahead, in sign heights) the motion is linear for every lens.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from signsight.surveying.geometry.earth import Doubles
from signsight.surveying.ingest.drive import Drive
from signsight.surveying.tracking.camera import Camera, rotation
from signsight.surveying.tracking.observations import (
    CUT_BOX_ERROR,
    Observation,
    class_probabilities,
)
from signsight.surveying.tracking.odometry import Odometry
from signsight.surveying.tracking.steps import STATIONARY, Step, steps_of
from signsight.surveying.tracking.switches import split_at_switches

# The sign tracker caps the relative standard deviation of a detection's distance at this. With a
# larger one, a distant sign would join the track of a near sign that has just left the picture.
_MAX_DEPTH_ERROR = 0.15
# The measurement noise of the sign tracker's Kalman filter: the standard deviation of a bounding
# box's centre, in box heights.
_CENTRE_ERROR = 0.12
# The height of a typical sign. The tracker's Kalman filter measures positions in sign heights, and
# its velocity constants are converted from metres with this.
_TYPICAL_SIGN_METRES = 0.65
# The velocity (right, down, ahead) with which a sign's Kalman filter starts, in sign heights per
# metre driven. It is that of a static sign of typical size, which the camera drives towards.
_INITIAL_VELOCITY = np.array([0, 0, -1]) / _TYPICAL_SIGN_METRES
# The standard deviations of the velocity (right, down, ahead) with which a sign's Kalman filter
# starts, in sign heights per metre driven. They are wide, since the object may move or the camera's
# yaw may be wrong.
_INITIAL_VELOCITY_ERROR = np.array([0.4, 0.15, 1]) / _TYPICAL_SIGN_METRES
# The process noise of a sign's Kalman filter: the standard deviations by which its velocity (right,
# down, ahead; in sign heights per metre) changes at random over one metre driven.
_VELOCITY_DRIFT = np.array([0.03, 0.015, 0.1]) / _TYPICAL_SIGN_METRES
# The velocity noise of a sign's Kalman filter grows with the distance between two frames, up to
# this distance. Longer steps lie between photos, and there GPS measures the distance.
_MAX_DRIFT_METRES = 3
# In the process noise of a sign's Kalman filter, the standard deviation in radians of the change in
# the camera's pitch between two frames.
_TILT_ERROR = math.radians(0.6)
# The sign tracker lets a detection join a track only if the negative log-likelihood of its position
# and class is below this. Otherwise the detection starts a new track.
_NEW_TRACK_COST = 13
# The floor of the class likelihood when the sign tracker matches a detection to a track. It is the
# chance that one view of a sign is given a wrong class.
_MISCLASSIFIED_LIKELIHOOD = 0.005
# The class likelihood that the sign tracker uses for matching a detection to a track when either is
# unrecognized. It is the chance that one view of a sign is given no class at all.
_UNRECOGNIZED_LIKELIHOOD = 0.3
# The sign tracker compares a detection's class with the mean of this many of a track's latest
# detections, so that each update stays cheap.
_RECENT_VIEWS = 5
# The sign tracker does not let a detection join a track if it is this many times as far from the
# camera as the track's sign. It is then another sign, further down the road.
_MAX_DISTANCE_RATIO = 1.4
# The tracker ends a sign's track once the sign is predicted to be this many radians outside the
# field of view. The margin allows for errors in the camera's measured turn.
_FOV_MARGIN = math.radians(10)


def track_signs(
    drive: Drive, camera: Camera | None = None, odometry: Odometry | None = None
) -> list[list[Observation]]:
    """Group a drive's detections into tracks, ideally one for each physical sign.

    Args:
        drive: The frames with their detections.
        camera: The calibrated camera. By default, the initial guess for the drive.
        odometry: Visual odometry, which refines a video's turns.

    Returns:
        Each track's observations in frame order. A sign that is hidden for long may give two.
    """
    camera = camera or Camera.assumed_for(drive)
    found: list[list[Observation]] = []
    tracks: list[KalmanTrack] = []
    for number, step in enumerate(steps_of(drive, camera, odometry)):
        for track in tracks:
            track.predict(step)
        tracks = [track for track in tracks if not track.is_lost(camera)]
        measurements = _measurements(drive, number, camera)
        matches = _assign(measurements, tracks)
        for index, measurement in enumerate(measurements):
            if index in matches:
                matches[index].update(measurement)
            else:
                tracks.append(KalmanTrack(measurement))
                found.append(tracks[-1].observations)
    return [part for track in found for part in split_at_switches(track)]


class Measurement(NamedTuple):
    """An observation converted to the Kalman filter's coordinates."""

    observation: Observation
    position: Doubles  # (right, down, ahead) from the camera, in sign heights.
    covariance: Doubles


class KalmanTrack:
    """A Kalman filter that follows one sign.

    The state is the sign's position (right, down, ahead) in sign heights, followed by the change
    of that position per metre driven.
    """

    def __init__(self, first: Measurement) -> None:
        self.observations = [first.observation]
        self._last_distance = _distance(first.position)
        self._state = np.concatenate([first.position, _INITIAL_VELOCITY])
        self._covariance = np.diag(np.concatenate([np.zeros(3), _INITIAL_VELOCITY_ERROR**2]))
        self._covariance[:3, :3] = first.covariance
        self._classes = class_probabilities(self.observations)
        self._unseen_frames = 0

    def is_lost(self, camera: Camera) -> bool:
        """Return whether the track should end: its sign is out of view or has long been missing."""
        right, _, ahead = self._state[:3] @ rotation(camera.yaw, 0)
        depth_error = 0 if self._unseen_frames > 1 else math.sqrt(self._covariance[2, 2])
        has_left = math.atan2(abs(right), ahead + depth_error) > camera.lens.fov / 2 + _FOV_MARGIN
        # A track that is missing for twice as long as it was seen is probably a false positive.
        was_spurious = self._unseen_frames > 2 * len(self.observations) + 1
        return has_left or was_spurious

    def predict(self, step: Step) -> None:
        """Advance the state by the camera's motion to the next frame."""
        # Tracks do not age while the camera stands, so a sign that a bus hides keeps its track.
        if step is STATIONARY:
            return
        self._unseen_frames += 1
        half_turn = rotation(step.turn / 2, step.tilt / 2).T
        transition = np.eye(6)
        transition[:3, :3], transition[:3, 3:] = half_turn @ half_turn, half_turn * step.metres
        self._state = transition @ self._state
        self._covariance = transition @ self._covariance @ transition.T + self._process_noise(step)

    def costs(self, measurements: list[Measurement]) -> Doubles:
        """Return each measurement's cost of joining this track.

        The cost is a negative log-likelihood of position and class. It is infinite for a
        measurement that is much further away than the sign can be.
        """
        positions = np.array([each.position for each in measurements])
        noises = np.array([each.covariance for each in measurements])
        innovations, covariances = positions - self._state[:3], self._covariance[:3, :3] + noises
        mahalanobis_sq = np.vecdot(
            innovations, np.linalg.solve(covariances, innovations[..., None])[..., 0]
        )
        log_det_ratio = np.log(np.linalg.det(covariances) / np.linalg.det(noises))
        affinities = [_class_affinity(self._classes, each.observation) for each in measurements]
        max_distance = _MAX_DISTANCE_RATIO * max(self._last_distance, _distance(self._state[:3]))
        costs = (mahalanobis_sq + log_det_ratio) / 2 - np.log(affinities)
        return np.where(np.linalg.norm(positions, axis=1) < max_distance, costs, np.inf)

    def update(self, measurement: Measurement) -> None:
        """Correct the state with a matched measurement, and add its observation to the track."""
        innovation_covariance = self._covariance[:3, :3] + measurement.covariance
        gain = self._covariance[:, :3] @ np.linalg.inv(innovation_covariance)
        self._state = self._state + gain @ (measurement.position - self._state[:3])
        self._covariance = self._covariance - gain @ innovation_covariance @ gain.T
        self.observations.append(measurement.observation)
        self._last_distance = max(_distance(self._state[:3]), _distance(measurement.position))
        self._classes = class_probabilities(self.observations[-_RECENT_VIEWS:])
        self._unseen_frames = 0

    def _process_noise(self, step: Step) -> Doubles:
        """Return the covariance that one step adds to the state: turn, tilt, distance and drift."""
        right, _, ahead = self._state[:3]
        errors = np.zeros((6, 6))  # Each row is one independent source of error.
        errors[0, :3] = np.array([ahead, 0, -right]) * step.turn_error
        errors[1, 1] = math.hypot(right, ahead) * _TILT_ERROR
        errors[2, :3] = self._state[3:] * step.metres_error
        drift_metres = min(abs(step.metres), _MAX_DRIFT_METRES)
        errors[3:, 3:] = np.diag(_VELOCITY_DRIFT) * math.sqrt(drift_metres)
        errors[3:, :3] = errors[3:, 3:] * step.metres / 2
        return errors.T @ errors


def _measurements(drive: Drive, number: int, camera: Camera) -> list[Measurement]:
    """Convert the detections of one frame to measurements for the Kalman filters."""
    observations = [Observation.of(drive, number, each) for each in drive.frames[number].detections]
    if not observations:
        return []
    azimuths, elevations, heights, _ = camera.angular_boxes(np.array([o.box for o in observations]))
    directions = np.column_stack([np.sin(azimuths), -elevations, np.cos(azimuths)])
    positions = directions / heights[:, None]
    return [_measurement(*each) for each in zip(observations, positions, strict=True)]


def _measurement(observation: Observation, position: Doubles) -> Measurement:
    """Attach a covariance to an observation's position, which is in sign heights."""
    across = CUT_BOX_ERROR if observation.is_cut else _CENTRE_ERROR
    # An error in the box's height moves the position along the line of sight.
    along = np.outer(position, position) * min(observation.size_error, _MAX_DEPTH_ERROR) ** 2
    return Measurement(observation, position, along + np.eye(3) * across**2)


def _distance(position: Doubles) -> float:
    return math.hypot(*position)


def _class_affinity(track_classes: dict[int, float], observation: Observation) -> float:
    """Return the likelihood of an observation's classes, given a track's class probabilities."""
    classes = observation.detection.classes
    same = sum(
        track_classes.get(class_id, 0) * probability for class_id, probability in classes.items()
    )
    unrecognized = 1 - sum(track_classes.values()) * sum(classes.values())
    return same + _UNRECOGNIZED_LIKELIHOOD * unrecognized + _MISCLASSIFIED_LIKELIHOOD


def _assign(measurements: list[Measurement], tracks: list[KalmanTrack]) -> dict[int, KalmanTrack]:
    """Match measurements to tracks at the least total cost, with the Hungarian algorithm.

    Returns:
        The track of each matched measurement, by the measurement's index.
    """
    if not measurements or not tracks:
        return {}
    costs = np.array([track.costs(measurements) for track in tracks]).clip(max=_NEW_TRACK_COST)
    pairs = zip(*linear_sum_assignment(costs), strict=True)
    return {
        int(column): tracks[row] for row, column in pairs if costs[row, column] < _NEW_TRACK_COST
    }
