"""The pinhole and 360-degree cameras with which synthetic drives are drawn.

A camera projects points, given in metres to its right, above it and ahead of it, to pixels.
"""

import math
from typing import NamedTuple

import numpy as np

from signsight import Box

_MIN_DRAWN_METRES = 1.5  # Nearer objects are not drawn, since they would fill the picture.
_MAX_DRAWN_METRES = 150  # More distant objects are not drawn, since they would be a few pixels.


class Camera(NamedTuple):
    """A level camera on a vehicle. Its width and height are in pixels."""

    width: int = 960
    height: int = 540
    fov: float = 70  # Horizontal field of view in degrees. 360 makes the picture equirectangular.
    yaw: float = 0  # Degrees to the right of the direction of travel.

    @property
    def is_panorama(self) -> bool:
        """Whether the camera takes equirectangular 360-degree pictures."""
        return self.fov == 360

    @property
    def focal_length(self) -> float:
        """The focal length in pixels. For a panorama, that is the pixels per radian."""
        if self.is_panorama:
            return self.width / math.tau
        return self.width / 2 / math.tan(math.radians(self.fov) / 2)

    def pixel(self, right: float, up: float, ahead: float) -> tuple[float, float]:
        """Project a point, in metres from the camera, to its (x, y) in the picture."""
        if self.is_panorama:
            across, above = np.arctan2(right, ahead), np.arctan2(up, np.hypot(right, ahead))
        else:
            across, above = right / ahead, up / ahead
        return (
            self.width / 2 + across * self.focal_length,
            self.height / 2 - above * self.focal_length,
        )

    def box(self, right: float, up: float, ahead: float, side: float, turn: float) -> Box | None:
        """Return the bounding box of an upright square, or None if the square is out of range.

        The box's width is negative if the camera sees the square's back.

        Args:
            right: Metres from the camera to the square's centre, to the right.
            up: Metres from the camera to the square's centre, upwards.
            ahead: Metres from the camera to the square's centre, along the optical axis.
            side: The length of the square's side, in metres.
            turn: Radians by which the square is turned clockwise from facing along that axis.
        """
        distance = math.hypot(right, ahead) if self.is_panorama else ahead
        if not _MIN_DRAWN_METRES < distance < _MAX_DRAWN_METRES:
            return None
        (x, top), (_, bottom) = (self.pixel(right, up + end * side, ahead) for end in (0.5, -0.5))
        foreshortening = (ahead * math.cos(turn) + right * math.sin(turn)) / distance
        width = foreshortening * side * self.focal_length / distance
        return Box.around(x, (top + bottom) / 2, width, bottom - top)
