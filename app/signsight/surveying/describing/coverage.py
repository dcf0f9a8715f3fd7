"""Tell whether the drives would have seen a sign at a given place, had it been there.

That separates a sign that is missing from one that was not passed. The sign is projected into the
nearby frames, and must be large enough, within the field of view and facing the camera.
"""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from signsight.surveying.describing.views import view_of
from signsight.surveying.geometry.earth import (
    Doubles,
    bearing_of,
    earth_centred,
    length_of,
    towards,
)
from signsight.surveying.inventory.sign import View
from signsight.surveying.placing.placing import PlacedDrive
from signsight.surveying.tracking.observations import searched_width

# To decide whether a drive should have seen a sign of an earlier survey, only frames within this
# distance of the sign count. From further away, it may be occluded.
_MAX_DISTANCE_METRES = 45
# A frame should have shown a sign of an earlier survey only if the sign would be at least this many
# pixels tall in it. The detector cannot be relied on to find a smaller one.
_MIN_SIGN_PIXELS = 20
# A frame should have shown a sign of an earlier survey only if the camera is within this angle, in
# radians, of straight in front of it. A more oblique sign is often not recognized.
_MAX_VIEWING_ANGLE = math.radians(55)
# A drive is not expected to see a sign of an earlier survey that is further than this to the side
# of the camera's path, since the sign then stands in another street.
_MAX_LATERAL_METRES = 15
# A sign of an earlier survey is reported as missing only if a video had a good view of its place in
# this many frames, since the tracker needs several detections.
_MIN_VIDEO_FRAMES = 3
# A sign of an earlier survey is reported as missing only if this many photos had a good view of its
# place. One is enough, since photos are taken far apart.
_MIN_PHOTOS = 1
# A sign of an earlier survey is reported as missing only if the camera came this close to its
# place. Otherwise a drive that ends short of the sign would count as having passed it.
_MAX_CLOSEST_APPROACH_METRES = 20


class Coverage:
    """The places and directions in which a survey's drives looked."""

    def __init__(self, drives: Sequence[PlacedDrive]) -> None:
        self._drives = [each for each in drives if each.drive.plane]

    def best_chance(
        self, latitude: float, longitude: float, direction: float | None, height_m: float
    ) -> View | None:
        """Return the view that would have shown a sign best, or None if no drive passed it.

        Args:
            latitude: The sign's latitude in degrees.
            longitude: The sign's longitude in degrees.
            direction: Where its face points, in degrees from north. A sign of unknown direction is
                taken to face the traffic that has it on its right.
            height_m: The height of its face in metres.
        """
        tree, frames = self._index
        near = frames[
            tree.query_ball_point(
                earth_centred((latitude, longitude)), _MAX_DISTANCE_METRES, return_sorted=True
            )
        ]
        chances = []
        for index in np.unique(near[:, 0]):
            placed, numbers = self._drives[index], near[near[:, 0] == index, 1]
            pixels = _heights_in_pixels(placed, numbers, (latitude, longitude), direction, height_m)
            fewest = _MIN_VIDEO_FRAMES if placed.drive.is_video else _MIN_PHOTOS
            if (pixels >= _MIN_SIGN_PIXELS).sum() >= fewest:
                chances.append((pixels.max(), index, numbers[pixels.argmax()]))
        if not chances:
            return None
        _, index, number = max(chances)
        return view_of(self._drives[index].drive, int(number))

    @cached_property
    def _index(self) -> tuple[KDTree, np.ndarray]:
        """A k-d tree of the frames whose camera pose can be trusted, and what each point is.

        The array has a row for each point of the tree: the drive's index and the frame's number.
        """
        places, frames = [np.empty((0, 2))], []
        for index, (drive, _, poses, *_) in enumerate(self._drives):
            assert drive.plane
            is_sure = np.array([not frame.doubt for frame in drive.frames])
            numbers = np.flatnonzero(np.isfinite(poses.points[:, 0] + poses.headings) & is_sure)
            places.append(drive.plane.places(poses.points[numbers]))
            frames += [(index, number) for number in numbers]
        return KDTree(earth_centred(np.concatenate(places))), np.array(frames, int).reshape(-1, 2)


def _heights_in_pixels(
    placed: PlacedDrive,
    numbers: np.ndarray,
    place: tuple[float, float],
    direction: float | None,
    height_m: float,
) -> Doubles:
    """Return how many pixels tall a sign would be in each of the frames with these numbers.

    The result is 0 for a frame that would not show the sign's face. `place` is the sign's latitude
    and longitude, and `direction` is where its face points, in degrees from north.
    """
    drive, camera, poses, *_ = placed
    assert drive.plane
    offsets, headings = drive.plane.points(place) - poses.points[numbers], poses.headings[numbers]
    distances, bearings = length_of(offsets), bearing_of(offsets)
    lateral = np.vecdot(offsets, towards(headings + math.pi / 2))
    facing = headings + math.pi * (lateral > 0) if direction is None else math.radians(direction)
    shows = (
        (np.cos(bearings - headings - camera.yaw) > math.cos(camera.lens.fov / 2))
        & (-np.cos(bearings - facing) > math.cos(_MAX_VIEWING_ANGLE))
        & (abs(lateral) < _MAX_LATERAL_METRES)
        & (distances.min() < _MAX_CLOSEST_APPROACH_METRES)
    )
    focal_pixels = camera.lens.focal_length * searched_width(drive)
    return np.where(shows, focal_pixels * height_m / distances.clip(1), 0)
