"""Follow each sign from frame to frame.

In the picture, a sign that nears grows and speeds up. Measured in its own heights, though, it
just moves along a straight line: right, down and ahead of the vehicle. A Kalman filter follows it
there, whatever the lens.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from signsight.surveying.geometry.earth import Doubles
from signsight.surveying.ingest.drive import Drive
from signsight.surveying.tracking.camera import Camera, rotation
from signsight.surveying.tracking.observations import CUT_ERROR, Observation, class_shares
from signsight.surveying.tracking.odometry import Odometry
from signsight.surveying.tracking.steps import STANDING, Step, steps_of

_MOST_DEPTH_ERROR = 0.15  # With more, a far sign would pass for the near one that has just left.
_CENTRE_ERROR = 0.12  # In heights of the sign.
_USUAL_HEIGHT = 0.65  # Metres.
# The sign's motion for each metre driven: towards us, unless it drives too or the yaw is wrong.
_APPROACH = np.array([0, 0, -1]) / _USUAL_HEIGHT
_APPROACH_ERROR = np.array([0.4, 0.15, 1]) / _USUAL_HEIGHT
_APPROACH_DRIFT = np.array([0.03, 0.015, 0.1]) / _USUAL_HEIGHT
_DRIFT_METRES = 3  # Longer steps are between photos, and there the GPS knows the speed.
_TILT_ERROR = math.radians(0.6)
_GATE = 16  # Squared standard deviations: a sign's own view lies within it 999 times in 1,000.
_NEW_TRACK_COST = 13  # A match that is less likely than this starts a track of its own.
_MISREAD, _UNREAD = 0.005, 0.3  # How likely a view is to show another class, or none.
_RECENT_VIEWS = 5
_MOST_SHRINKING = 1.4  # Beyond what was expected. What is smaller still is a sign further on.
_BEYOND_THE_EDGE = math.radians(10)  # Room for a wrong turn, before a sign has left the picture.
_LOST_AFTER = 30  # Metres without a view.


def track_signs(
    drive: Drive, camera: Camera | None = None, seen: Odometry | None = None
) -> list[list[Observation]]:
    """The observations of each sign. One that is hidden for long may come out as two."""
    camera = camera or Camera.assumed_for(drive)
    found: list[list[Observation]] = []
    tracks: list[KalmanTrack] = []
    for number, step in enumerate(steps_of(drive, camera, seen)):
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
    return found


class Measurement(NamedTuple):
    observation: Observation
    place: Doubles  # Right, down and ahead, in heights of the sign.
    covariance: Doubles


class KalmanTrack:
    """The state is the sign's place, and its motion for each metre driven."""

    def __init__(self, first: Measurement) -> None:
        self.observations = [first.observation]
        self._last_distance = _distance(first.place)
        self._state = np.concatenate([first.place, _APPROACH])
        self._covariance = np.diag(np.concatenate([np.zeros(3), _APPROACH_ERROR**2]))
        self._covariance[:3, :3] = first.covariance
        self._classes = class_shares(self.observations)
        self._unseen_metres, self._unseen_frames = 0.0, 0

    def is_lost(self, camera: Camera) -> bool:
        right, _, ahead = self._state[:3] @ rotation(camera.yaw, 0)
        doubt = 0 if self._unseen_frames > 1 else math.sqrt(self._covariance[2, 2])
        has_left = math.atan2(abs(right), ahead + doubt) > camera.lens.fov / 2 + _BEYOND_THE_EDGE
        was_a_flicker = self._unseen_frames > 2 * len(self.observations) + 1
        return has_left or was_a_flicker or self._unseen_metres > _LOST_AFTER

    def predict(self, step: Step) -> None:
        if step is STANDING:  # What is hidden while we wait at a junction is there afterwards.
            return
        self._unseen_frames += 1
        self._unseen_metres += abs(step.metres)
        half_turn = rotation(step.turn / 2, step.tilt / 2).T
        change = np.eye(6)
        change[:3, :3], change[:3, 3:] = half_turn @ half_turn, half_turn * step.metres
        self._state = change @ self._state
        self._covariance = change @ self._covariance @ change.T + self._process_noise(step)

    def costs(self, measurements: list[Measurement]) -> Doubles:
        """How unlikely it is that each shows this sign, as a negative logarithm."""
        places = np.array([each.place for each in measurements])
        noises = np.array([each.covariance for each in measurements])
        misses, spreads = places - self._state[:3], self._covariance[:3, :3] + noises
        mahalanobis_sq = np.vecdot(misses, np.linalg.solve(spreads, misses[..., None])[..., 0])
        log_det_ratio = np.log(np.linalg.det(spreads) / np.linalg.det(noises))
        affinities = [_class_affinity(self._classes, each.observation) for each in measurements]
        furthest = _MOST_SHRINKING * max(self._last_distance, _distance(self._state[:3]))
        fits = (mahalanobis_sq < _GATE) & (np.linalg.norm(places, axis=1) < furthest)
        return np.where(fits, (mahalanobis_sq + log_det_ratio) / 2 - np.log(affinities), np.inf)

    def update(self, measurement: Measurement) -> None:
        spread = self._covariance[:3, :3] + measurement.covariance
        gain = self._covariance[:, :3] @ np.linalg.inv(spread)
        self._state = self._state + gain @ (measurement.place - self._state[:3])
        self._covariance = self._covariance - gain @ spread @ gain.T
        self.observations.append(measurement.observation)
        self._last_distance = max(_distance(self._state[:3]), _distance(measurement.place))
        self._classes = class_shares(self.observations[-_RECENT_VIEWS:])
        self._unseen_metres, self._unseen_frames = 0, 0

    def _process_noise(self, step: Step) -> Doubles:
        right, _, ahead = self._state[:3]
        errors = np.zeros((6, 6))  # Each row is one independent source of error.
        errors[0, :3] = np.array([ahead, 0, -right]) * step.turn_error
        errors[1, 1] = math.hypot(right, ahead) * _TILT_ERROR
        errors[2, :3] = self._state[3:] * step.metres_error
        errors[3:, 3:] = np.diag(_APPROACH_DRIFT) * math.sqrt(min(abs(step.metres), _DRIFT_METRES))
        errors[3:, :3] = errors[3:, 3:] * step.metres / 2
        return errors.T @ errors


def _measurements(drive: Drive, number: int, camera: Camera) -> list[Measurement]:
    observations = [Observation.of(drive, number, each) for each in drive.frames[number].detections]
    if not observations:
        return []
    azimuths, rises, heights, _ = camera.appearance(np.array([o.outline for o in observations]))
    places = np.column_stack([np.sin(azimuths), -rises, np.cos(azimuths)]) / heights[:, None]
    return [_measurement(*each) for each in zip(observations, places, strict=True)]


def _measurement(observation: Observation, place: Doubles) -> Measurement:
    across = CUT_ERROR if observation.is_cut else _CENTRE_ERROR
    # A wrong height moves the sign along its line of sight.
    along = np.outer(place, place) * min(observation.size_error, _MOST_DEPTH_ERROR) ** 2
    return Measurement(observation, place, along + np.eye(3) * across**2)


def _distance(place: Doubles) -> float:
    return math.hypot(*place)


def _class_affinity(known: dict[int, float], observation: Observation) -> float:
    classes = observation.detection.classes
    same = sum(known.get(class_id, 0) * probability for class_id, probability in classes.items())
    unread = 1 - sum(known.values()) * sum(classes.values())
    return same + _UNREAD * unread + _MISREAD


def _assign(measurements: list[Measurement], tracks: list[KalmanTrack]) -> dict[int, KalmanTrack]:
    """The track that each measurement continues, by its index. The others start their own."""
    if not measurements or not tracks:
        return {}
    costs = np.array([track.costs(measurements) for track in tracks]).clip(max=_NEW_TRACK_COST)
    pairs = zip(*linear_sum_assignment(costs), strict=True)
    return {
        int(column): tracks[row] for row, column in pairs if costs[row, column] < _NEW_TRACK_COST
    }
