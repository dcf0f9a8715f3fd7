"""Self-calibration: estimate the lens and the camera's mounting from the drive itself.

The scenery's optical flow gives a first estimate. A Nelder-Mead search then refines the yaw, focal
length and distortion, so that the tracked signs triangulate as static objects of usual size.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from signsight.surveying.geometry.earth import Doubles
from signsight.surveying.geometry.lens import FlatLens, LensGuess
from signsight.surveying.ingest.drive import Drive
from signsight.surveying.placing.scenery import Mounting, estimate_mounting, lens_from_bends
from signsight.surveying.placing.triangulation import Track, triangulate
from signsight.surveying.tracking.camera import Camera

# Camera calibration's prior on the yaw has this standard deviation, in radians, if optical flow
# gave no estimate. It is small because most cameras look straight ahead.
_YAW_PRIOR_ERROR = math.radians(10)
# The standard deviation, in radians, assumed for the camera's yaw after calibration. Each sign is
# triangulated again with the yaw off by this, and the shift adds to its position's uncertainty.
_CALIBRATED_YAW_ERROR = math.radians(0.5)
# In camera calibration, the yaw prior's cost (squared standard deviations) is capped at this, so
# that enough evidence can still show that a camera looks to the side or the rear.
_MAX_YAW_PRIOR_COST = 20
# If optical flow did not give the camera's yaw on the vehicle, calibration scores these yaw
# offsets, in radians, and starts its search from the best one.
_TRIAL_YAWS = np.radians(np.arange(0, 360, 45))
# Camera calibration uses only this many of the best-observed signs, which bounds its run time.
_MAX_CALIBRATION_SIGNS = 12
# In camera calibration, one sign's cost is scaled down to that of at most this many views, so that
# a sign which is tracked for long cannot dominate.
_MAX_EFFECTIVE_VIEWS = 15
# In camera calibration, signs with one catalogue height are not independent evidence of scale.
# Their height prior's variance is multiplied by the square root of their count, capped at this.
_MAX_CORRELATED_SIGNS = 3
# The relative standard deviation by which all the signs of one road are smaller or larger than the
# catalogue says. Camera calibration widens each sign's height prior to allow for it.
_ROAD_SIZE_ERROR = 0.08
# The standard deviation of camera calibration's prior on the lens distortion parameter
# `straightness` (1 is a pinhole, 0 a fisheye). The prior is centred on 1.
_STRAIGHTNESS_PRIOR_ERROR = 0.4
# The standard deviation assumed for a calibrated lens's distortion, in `straightness` squared (1 is
# a pinhole, 0 a fisheye). Each sign is triangulated again with the lens off by this, and the shift
# adds to its position's uncertainty.
_DISTORTION_ERROR = 0.3
# Camera calibration penalizes a distortion-free lens whose horizontal field of view exceeds this
# angle, in radians, since real lenses so wide nearly always distort.
_MAX_PINHOLE_FOV = math.radians(100)
# Camera calibration penalizes a lens that is implausibly wide for how little it distorts. The cost
# is the square of the excess field of view divided by this angle, in radians.
_EXCESS_FOV_ERROR = math.radians(15)
# The (lower, upper) bounds on each parameter that camera calibration optimizes.
_PARAMETER_BOUNDS = [
    (None, None),  # The offset of the yaw is unbounded.
    (math.log(0.04), math.log(6)),  # The log of the focal length in picture widths.
    (0.1, 1),  # The lens's straightness: 1 is a pinhole, and 0 a fisheye.
]
# The steps that span the first Nelder-Mead simplex of camera calibration: in the yaw (in standard
# deviations), the log focal length, and the lens's straightness (1 is a pinhole, 0 a fisheye).
_INITIAL_STEPS = np.diag([1, 0.2, -0.3])
# Camera calibration's Nelder-Mead search stops once its parameters vary by less than `xatol`, and
# its cost by less than `fatol`, across the simplex.
_TOLERANCES = {"xatol": 0.04, "fatol": 0.1}


class CameraCalibration(NamedTuple):
    """The current estimate of a drive's camera, with the evidence that does not come from signs.

    Attributes:
        camera: The best estimate so far.
        lens_priors: Focal lengths from the user, EXIF or bends. A panorama has none.
        mounting: The yaw and pitch from optical flow, if that gave them.
        focal_error: The relative standard deviation of the focal length.
    """

    camera: Camera
    lens_priors: tuple[LensGuess, ...]
    mounting: Mounting | None = None
    focal_error: float = 0

    @classmethod
    def from_scenery(cls, drive: Drive) -> "CameraCalibration":
        """Calibrate a drive's camera from optical flow and GPS alone, before signs are tracked."""
        priors = () if drive.is_panorama else (drive.lens,)
        camera = cls(Camera.assumed_for(drive), priors).refined().camera
        mounting = estimate_mounting(drive, camera)
        calibration = cls(mounting.camera if mounting else camera, priors, mounting).refined()
        if mounting and priors and drive.plane:
            # The focal length is rescaled so that the turns from optical flow match those from GPS.
            # A measured turn is only roughly inversely proportional to it, so two rounds are run.
            for _ in range(2):
                calibration = calibration.refined()  # Nelder-Mead may stop early, so it restarts.
                if lens := lens_from_bends(drive, calibration.camera):
                    calibration = calibration._replace(lens_priors=(*priors, lens)).refined()
        return calibration

    def refined(self, signs: Sequence[Track] = ()) -> "CameraCalibration":
        """Return the calibration whose camera best fits the priors and these sign tracks."""
        tracks = sorted(signs, key=lambda track: -track.view_weights.sum())[:_MAX_CALIBRATION_SIGNS]
        height_errors = _height_errors(tracks)

        def cost(parameters: Doubles) -> float:
            camera = self._camera(parameters)
            track_costs = (
                _track_cost(*each, camera) for each in zip(tracks, height_errors, strict=True)
            )
            return self._prior_cost(parameters[0], camera) + sum(track_costs)

        lens = self.camera.lens
        optics = []
        if isinstance(lens, FlatLens):
            optics = [math.log(lens.focal_length), lens.straightness]
        yaw_offsets = [0] if self.mounting else _TRIAL_YAWS / _YAW_PRIOR_ERROR
        start = min((np.array([yaw_offset, *optics]) for yaw_offset in yaw_offsets), key=cost)
        steps, bounds = _INITIAL_STEPS[: len(start), : len(start)], _PARAMETER_BOUNDS[: len(start)]
        options = {"initial_simplex": [start, *(start + steps)], **_TOLERANCES}
        best = minimize(cost, start, method="Nelder-Mead", bounds=bounds, options=options)
        if not optics:
            return self._replace(camera=self._camera(best.x))
        # The cost is twice a negative log-likelihood, so it rises by 1 at one standard deviation.
        # Its curvature therefore gives the focal length's error.
        rise = (cost(best.x + steps[1]) + cost(best.x - steps[1])) / 2 - best.fun
        fitted_error = steps[1, 1] / math.sqrt(max(rise, 1e-3))
        focal_error = min(fitted_error, *(each.error for each in self.lens_priors))
        return self._replace(camera=self._camera(best.x), focal_error=focal_error)

    def perturbed_cameras(self) -> list[Camera]:
        """Return cameras that are each off by one standard deviation in one parameter.

        Triangulating with them shows how far calibration errors move a sign.
        """
        cameras = [self.camera._replace(yaw=self.camera.yaw + _CALIBRATED_YAW_ERROR)]
        lens = self.camera.lens
        if isinstance(lens, FlatLens):
            longer = lens._replace(focal_length=lens.focal_length * (1 + self.focal_error))
            distorted = lens.with_straightness(
                math.sqrt(abs(lens.straightness**2 - _DISTORTION_ERROR)) or 1
            )
            cameras += [self.camera._replace(lens=each) for each in (longer, distorted)]
        return cameras

    def _camera(self, parameters: Doubles) -> Camera:
        """Build the camera that the optimizer's parameters describe.

        They are the yaw offset in standard deviations and, unless the camera is a panorama, the
        log focal length and the straightness.
        """
        yaw_offset, *optics = parameters.tolist()
        camera = self.mounting.camera if self.mounting else self.camera
        if optics:
            lens = FlatLens(math.exp(optics[0]), optics[1])
            camera = self.mounting.with_lens(lens) if self.mounting else camera._replace(lens=lens)
        return camera._replace(yaw=camera.yaw + yaw_offset * self._yaw_error)

    @property
    def _yaw_error(self) -> float:
        return self.mounting.yaw_error if self.mounting else _YAW_PRIOR_ERROR

    def _prior_cost(self, yaw_offset: float, camera: Camera) -> float:
        """Return twice the negative log prior of a camera.

        `yaw_offset` is its deviation from the expected yaw, in standard deviations.
        """
        cost = min(math.remainder(yaw_offset, math.tau / self._yaw_error) ** 2, _MAX_YAW_PRIOR_COST)
        if isinstance(camera.lens, FlatLens):
            cost += sum(each.mahalanobis_sq(camera.lens) for each in self.lens_priors)
            cost += ((1 - camera.lens.straightness) / _STRAIGHTNESS_PRIOR_ERROR) ** 2
            excess = max(camera.lens.straightness * camera.lens.fov - _MAX_PINHOLE_FOV, 0)
            cost += (excess / _EXCESS_FOV_ERROR) ** 2
        return cost


def _height_errors(signs: Sequence[Track]) -> list[float]:
    """Return the relative error of each sign's height prior, widened for correlation.

    Signs of one kind, and signs on one road, tend to be small or large together, so they are not
    independent evidence of the focal length.
    """
    heights = [track.usual_height for track in signs]
    counts = Counter(heights)
    road_variance = len(signs) * _ROAD_SIZE_ERROR**2
    variances = (
        min(counts[height], _MAX_CORRELATED_SIGNS) ** 0.5 * height.spread**2 for height in heights
    )
    return [math.sqrt(variance + road_variance) for variance in variances]


def _track_cost(track: Track, height_error: float, camera: Camera) -> float:
    """Return a track's triangulation cost for a camera, damped to limit its influence.

    Undamped, a sticker on a lorry that is followed for a mile would outvote every real sign.
    """
    equations = _MAX_EFFECTIVE_VIEWS * 2  # Each view gives a bearing and a distance.
    share = min(_MAX_EFFECTIVE_VIEWS / track.view_weights.sum(), 1)
    return equations * math.log1p(share * triangulate(track, camera, height_error).cost / equations)
