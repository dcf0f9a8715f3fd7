"""A lens on a vehicle: from a box in the picture to a direction and an apparent size."""

import math
from typing import NamedTuple

import numpy as np

from signsight.surveying.geometry.earth import Doubles
from signsight.surveying.geometry.lens import FlatLens, Lens, SphericalLens
from signsight.surveying.ingest.drive import Drive

# The middles of a box's sides, as weights of its left, top, right and bottom.
_SIDES = np.array(
    [
        [[0.5, 0, 0.5, 0], [0, 1, 0, 0]],
        [[0.5, 0, 0.5, 0], [0, 0, 0, 1]],
        [[1, 0, 0, 0], [0, 0.5, 0, 0.5]],
        [[0, 0, 1, 0], [0, 0.5, 0, 0.5]],
    ]
)


class Appearance(NamedTuple):
    """How upright things look. Lengths are shares of their distance over the ground."""

    azimuths: Doubles  # Radians to the right of the way ahead.
    rises: Doubles  # Of the middle, above the camera.
    heights: Doubles
    widths: Doubles


class Camera(NamedTuple):
    lens: Lens
    yaw: float = 0  # Radians to the right of the way ahead.
    pitch: float = 0  # Radians above it.

    @classmethod
    def assumed_for(cls, drive: Drive) -> "Camera":
        lens = SphericalLens() if drive.is_panorama else FlatLens.spanning(drive.lens.fov)
        return cls(lens, drive.yaw)

    def bearings(self, points: Doubles) -> Doubles:
        """In the vehicle's terms: right, down and the way ahead."""
        return self.lens.bearings(points) @ rotation(self.yaw, self.pitch).T

    def appearance(self, outlines: Doubles) -> Appearance:
        """Each outline is a box's left, top, right and bottom."""
        right, down, ahead = self.bearings(np.tensordot(outlines, _SIDES, (1, 2))).T
        level = ahead + 1j * right  # As a complex number, the azimuth has no seam at 180 degrees.
        top, bottom = -down[:2] / abs(level[:2])
        widths = 2 * np.tan(np.angle(level[3] / level[2]) / 2)
        return Appearance(np.angle(level.sum(axis=0)), (top + bottom) / 2, top - bottom, widths)


def rotation(yaw: float, pitch: float) -> Doubles:
    """Its columns are the axes of a camera that has turned to the right and then tilted up."""
    sin, cos = math.sin(yaw), math.cos(yaw)
    up, level = math.sin(pitch), math.cos(pitch)
    return np.array([[cos, sin * up, sin * level], [0, level, -up], [-sin, cos * up, cos * level]])
