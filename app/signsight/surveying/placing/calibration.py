"""Learn the lens, and the way the camera is mounted, from the drive itself.

The scenery's motion gives a first estimate. The signs refine it: each stands still, and most have
their usual height. The right camera makes both true.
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
from signsight.surveying.placing.scenery import (
    Mounting,
    lens_by_bends,
    mounting_of,
    straightness_by_bends,
)
from signsight.surveying.placing.triangulation import Track, triangulate
from signsight.surveying.tracking.camera import Camera

_YAW_ERROR = math.radians(10)  # Most cameras look ahead.
_LEAST_YAW_ERROR = math.radians(0.5)
_TURNED_COST = 20  # But one that looks to the side or the rear is believed with this much evidence.
_TRIAL_TURNS = np.radians(np.arange(0, 360, 45))
_ENOUGH_SIGNS, _VIEWS_THAT_COUNT = 12, 15
_MOST_ALIKE = 3  # More signs of one usual size than this are of several kinds.
_LOCAL_SIZE = 0.08  # The share by which all the signs of one road may be small or large together.
_STRAIGHTNESS_ERROR, _SEEN_STRAIGHTNESS_ERROR = 0.4, 0.15
_BULGE_ERROR = 0.3  # Of the square of the straightness, with which the distortion goes.
_STRAIGHT_FOV, _STRAIGHT_FOV_ERROR = np.radians([100, 15])  # Few wider lenses keep lines straight.
# What is fitted: the yaw in its errors, the logarithm of the focal length, and the straightness.
_BOUNDS = [(None, None), (math.log(0.04), math.log(6)), (0.1, 1)]
_STRIDES = np.diag([1, 0.2, -0.3])
_TOLERANCES = {"xatol": 0.04, "fatol": 0.1}


class CameraCalibration(NamedTuple):
    camera: Camera
    lenses: tuple[LensGuess, ...]  # What is known of a flat lens, apart from the signs.
    mounting: Mounting | None = None  # If the scenery has shown it.
    straightness: float | None = None  # If the bends have shown it.
    focal_error: float = 0  # As a share of the focal length.

    @classmethod
    def by_scenery(cls, drive: Drive) -> "CameraCalibration":
        guesses = () if drive.is_panorama else (drive.lens,)
        camera = cls(Camera.assumed_for(drive), guesses).refined().camera
        mounting = mounting_of(drive, camera)
        known = cls(mounting.camera if mounting else camera, guesses, mounting).refined()
        if mounting and guesses and drive.plane:
            for _ in range(2):  # A turn is only nearly in proportion to the focal length.
                straightness = straightness_by_bends(drive, known.camera)
                known = known._replace(straightness=straightness).refined()
                if lens := lens_by_bends(drive, known.camera):
                    known = known._replace(lenses=(*guesses, lens)).refined()
        return known

    def refined(self, signs: Sequence[Track] = ()) -> "CameraCalibration":
        """With the camera that best fits all that is known, and these signs."""
        telling = sorted(signs, key=lambda track: -track.shares.sum())[:_ENOUGH_SIGNS]
        spreads = _spreads(telling)

        def cost(numbers: Doubles) -> float:
            camera = self._camera(numbers)
            misfits = (_cost(*each, camera) for each in zip(telling, spreads, strict=True))
            return self._prior_cost(numbers[0], camera) + sum(misfits)

        lens = self.camera.lens
        optics = [math.log(lens.focal_length), lens[1]] if isinstance(lens, FlatLens) else []
        turns = [0] if self.mounting else _TRIAL_TURNS / _YAW_ERROR
        start = min((np.array([turn, *optics]) for turn in turns), key=cost)
        strides, bounds = _STRIDES[: len(start), : len(start)], _BOUNDS[: len(start)]
        options = {"initial_simplex": [start, *(start + strides)], **_TOLERANCES}
        best = minimize(cost, start, method="Nelder-Mead", bounds=bounds, options=options)
        if not optics:
            return self._replace(camera=self._camera(best.x))
        # The cost is twice a negative log-likelihood, so it rises by 1 at one standard deviation.
        rise = (cost(best.x + strides[1]) + cost(best.x - strides[1])) / 2 - best.fun
        errors = [strides[1, 1] / math.sqrt(max(rise, 1e-3)), *(each.error for each in self.lenses)]
        return self._replace(camera=self._camera(best.x), focal_error=min(errors))

    def alternatives(self) -> list[Camera]:
        """Cameras that are each one standard deviation away, in one respect."""
        cameras = [self.camera._replace(yaw=self.camera.yaw + _LEAST_YAW_ERROR)]
        lens = self.camera.lens
        if isinstance(lens, FlatLens):
            longer = lens._replace(focal_length=lens.focal_length * (1 + self.focal_error))
            rounder = lens.bent(math.sqrt(abs(lens.straightness**2 - _BULGE_ERROR)) or 1)
            cameras += [self.camera._replace(lens=each) for each in (longer, rounder)]
        return cameras

    def _camera(self, numbers: Doubles) -> Camera:
        turn, *optics = numbers.tolist()
        camera = self.mounting.camera if self.mounting else self.camera
        if optics:
            lens = FlatLens(math.exp(optics[0]), optics[1])
            camera = self.mounting.with_lens(lens) if self.mounting else camera._replace(lens=lens)
        return camera._replace(yaw=camera.yaw + turn * self._yaw_error)

    @property
    def _yaw_error(self) -> float:
        return self.mounting.yaw_error if self.mounting else _YAW_ERROR

    def _prior_cost(self, turn: float, camera: Camera) -> float:
        cost = min(math.remainder(turn, math.tau / self._yaw_error) ** 2, _TURNED_COST)
        if isinstance(camera.lens, FlatLens):
            cost += sum(each.mahalanobis_sq(camera.lens) for each in self.lenses)
            error = _SEEN_STRAIGHTNESS_ERROR if self.straightness else _STRAIGHTNESS_ERROR
            cost += (((self.straightness or 1) - camera.lens.straightness) / error) ** 2
            excess = max(camera.lens.straightness * camera.lens.fov - _STRAIGHT_FOV, 0)
            cost += (excess / _STRAIGHT_FOV_ERROR) ** 2
        return cost


def _spreads(signs: Sequence[Track]) -> list[float]:
    """Widened, since signs of one kind and of one road tend to be of one size."""
    alike = Counter(track.usual for track in signs)
    shared = len(signs) * _LOCAL_SIZE**2
    return [
        math.sqrt(min(alike[each.usual], _MOST_ALIKE) ** 0.5 * each.usual.spread**2 + shared)
        for each in signs
    ]


def _cost(track: Track, spread: float, camera: Camera) -> float:
    """Damped, or a sticker that is followed for a mile would outvote every sign."""
    allowance = _VIEWS_THAT_COUNT * 2  # A view has two errors.
    share = min(_VIEWS_THAT_COUNT / track.shares.sum(), 1)
    return allowance * math.log1p(share * triangulate(track, camera, spread).misfit / allowance)
