"""Where the drives looked: whether they would have seen a sign, had it been there."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from signsight.surveying.describing.views import view_of
from signsight.surveying.geometry.earth import Doubles, bearing_of, in_space, length_of, towards
from signsight.surveying.inventory.sign import View
from signsight.surveying.placing.placing import PlacedDrive
from signsight.surveying.tracking.observations import searched_width

_REACH = 45  # Metres. From further away, too much may stand in between.
_SURELY_FOUND = 20  # Pixels of height.
_FACE_ON = math.radians(55)  # From further to the side, a sign is often not recognized.
_WITHIN_VIEW = 0.95  # Of the field of view.
_WIDEST_ROAD = 15  # Metres beside the path. What is further stands in another street.
_FEWEST_VIDEO_FRAMES, _FEWEST_PHOTOS = 3, 1
_PASSED_WITHIN = 20  # Metres, or a drive that ends short of a sign would miss it.


class Coverage:
    def __init__(self, drives: Sequence[PlacedDrive]) -> None:
        self._drives = [each for each in drives if each.drive.plane]

    def best_chance(
        self, latitude: float, longitude: float, direction: float | None, height_m: float
    ) -> View | None:
        """The moment at which such a sign would have shown best, or None if it was not passed.

        One whose direction is unknown is taken to face the traffic that has it on its right.
        """
        tree, frames = self._index
        near = frames[
            tree.query_ball_point(in_space((latitude, longitude)), _REACH, return_sorted=True)
        ]
        chances = []
        for index in np.unique(near[:, 0]):
            placed, numbers = self._drives[index], near[near[:, 0] == index, 1]
            pixels = _pixels(placed, numbers, (latitude, longitude), direction, height_m)
            fewest = _FEWEST_VIDEO_FRAMES if placed.drive.is_video else _FEWEST_PHOTOS
            if (pixels >= _SURELY_FOUND).sum() >= fewest:
                chances.append((pixels.max(), index, numbers[pixels.argmax()]))
        if not chances:
            return None
        _, index, number = max(chances)
        return view_of(self._drives[index].drive, int(number))

    @cached_property
    def _index(self) -> tuple[KDTree, np.ndarray]:
        """The places of the frames that can be trusted, and each one's drive and number."""
        places, frames = [np.empty((0, 2))], []
        for index, (drive, _, poses, *_) in enumerate(self._drives):
            assert drive.plane
            is_sure = np.array([not frame.doubt for frame in drive.frames])
            numbers = np.flatnonzero(np.isfinite(poses.points[:, 0] + poses.headings) & is_sure)
            places.append(drive.plane.places(poses.points[numbers]))
            frames += [(index, number) for number in numbers]
        return KDTree(in_space(np.concatenate(places))), np.array(frames, int).reshape(-1, 2)


def _pixels(
    placed: PlacedDrive,
    numbers: np.ndarray,
    place: tuple[float, float],
    direction: float | None,
    height_m: float,
) -> Doubles:
    """How tall the sign would be in these frames. 0 where they would not show its face."""
    drive, camera, poses, *_ = placed
    assert drive.plane
    offsets, headings = drive.plane.points(place) - poses.points[numbers], poses.headings[numbers]
    distances, bearings = length_of(offsets), bearing_of(offsets)
    beside = np.vecdot(offsets, towards(headings + math.pi / 2))
    facing = headings + math.pi * (beside > 0) if direction is None else math.radians(direction)
    shows = (
        (np.cos(bearings - headings - camera.yaw) > math.cos(_WITHIN_VIEW * camera.lens.fov / 2))
        & (-np.cos(bearings - facing) > math.cos(_FACE_ON))
        & (abs(beside) < _WIDEST_ROAD)
        & (distances.min() < _PASSED_WITHIN)
    )
    focal_pixels = camera.lens.focal_length * searched_width(drive)
    return np.where(shows, focal_pixels * height_m / distances.clip(1), 0)
