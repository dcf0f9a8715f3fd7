"""The camera model: a lens, and its yaw and pitch on the vehicle.

The model converts bounding boxes to directions and angular sizes in vehicle coordinates, whose
axes are right, down and ahead. Later stages therefore work alike for every kind of lens.
"""

import math
from typing import NamedTuple

import numpy as np

from signsight.surveying.geometry.earth import Doubles
from signsight.surveying.geometry.lens import FlatLens, Lens, SphericalLens
from signsight.surveying.ingest.drive import Drive

# Matrices that map a box's (left, top, right, bottom) to the (x, y) midpoints of its top, bottom,
# left and right edges.
_EDGE_MIDPOINTS = np.array(
    [
        [[0.5, 0, 0.5, 0], [0, 1, 0, 0]],
        [[0.5, 0, 0.5, 0], [0, 0, 0, 1]],
        [[1, 0, 0, 0], [0, 0.5, 0, 0.5]],
        [[0, 0, 1, 0], [0, 0.5, 0, 0.5]],
    ]
)


class AngularBoxes(NamedTuple):
    """The direction and apparent size of upright objects, with one entry for each box.

    Attributes:
        azimuths: Radians to the right of the direction of travel.
        elevations: The height of the box's centre above the camera, divided by the object's
            horizontal distance.
        heights: The object's height, divided by its horizontal distance.
        widths: The object's width, divided by its horizontal distance.
    """

    azimuths: Doubles
    elevations: Doubles
    heights: Doubles
    widths: Doubles


class Camera(NamedTuple):
    """A lens and the way it is mounted on the vehicle."""

    lens: Lens
    yaw: float = 0  # Radians to the right of the direction of travel.
    pitch: float = 0  # Radians above the direction of travel.

    @classmethod
    def assumed_for(cls, drive: Drive) -> "Camera":
        """Return the initial guess of a drive's camera, before any calibration."""
        lens = SphericalLens() if drive.is_panorama else FlatLens.from_fov(drive.lens.fov)
        return cls(lens, drive.yaw)

    def bearings(self, points: Doubles) -> Doubles:
        """Convert image points to unit vectors (right, down, ahead) in vehicle coordinates."""
        return self.lens.bearings(points) @ rotation(self.yaw, self.pitch).T

    def angular_boxes(self, boxes: Doubles) -> AngularBoxes:
        """Convert bounding boxes to directions and apparent sizes.

        Args:
            boxes: Rows of (left, top, right, bottom), in picture widths from the picture's centre.
        """
        right, down, ahead = self.bearings(np.tensordot(boxes, _EDGE_MIDPOINTS, (1, 2))).T
        # Horizontal directions are complex numbers here, so that they need no wrapping at 180°.
        level = ahead + 1j * right
        top, bottom = -down[:2] / abs(level[:2])
        widths = 2 * np.tan(np.angle(level[3] / level[2]) / 2)
        return AngularBoxes(np.angle(level.sum(axis=0)), (top + bottom) / 2, top - bottom, widths)


def rotation(yaw: float, pitch: float) -> Doubles:
    """Return the camera-to-vehicle rotation matrix for a yaw to the right, then a pitch up.

    The tracker calls this for every track in every frame, and SciPy's `Rotation` is far slower.
    """
    sin, cos = math.sin(yaw), math.cos(yaw)
    up, level = math.sin(pitch), math.cos(pitch)
    return np.array([[cos, sin * up, sin * level], [0, level, -up], [-sin, cos * up, cos * level]])
