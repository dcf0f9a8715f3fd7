"""Lens models, which convert image points to bearing vectors.

An image point is (right, down) from the picture's centre, in picture widths, and focal lengths
have the same unit. A bearing vector is a unit vector (right, down, ahead) in camera coordinates.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from signsight.surveying.geometry.earth import Doubles, length_of

# Two lens models with different distortion count as equivalent if they see the same angle at this
# distance from the picture's centre, in picture widths. Most signs and keypoints lie about there.
REFERENCE_RADIUS = 0.3

# When a fisheye lens is converted to an equivalent pinhole lens, a ray's angle to the optical axis
# is clipped to this, in radians. A pinhole lens cannot see 90 degrees off its axis.
_MAX_PINHOLE_ANGLE = math.radians(89)
# The horizontal field of view, in radians, from which the calibration of an unknown camera starts.
# It lies between that of a phone held upright and that of a wide dashcam.
_DEFAULT_FOV = math.radians(80)
# The relative standard deviation of calibration's prior on the focal length, if neither the user
# nor EXIF gives one. It is wide enough to cover phones and wide dashcams.
_DEFAULT_FOCAL_ERROR = 0.35
# The relative standard deviation of calibration's prior on a focal length that comes from EXIF.
# Makers round that value, and disagree on how to state it for a cropped picture.
_EXIF_FOCAL_ERROR = 0.05
# The relative standard deviation of calibration's prior on the focal length, if the user states the
# camera's field of view.
_USER_FOCAL_ERROR = 0.03


class FlatLens(NamedTuple):
    """A pinhole or fisheye lens, with one parameter for radial distortion.

    A ray at an angle to the optical axis meets the picture at the radius
    `focal_length * tan(straightness * angle) / straightness`.

    Attributes:
        focal_length: At the picture's centre, in picture widths.
        straightness: 1 is a pinhole lens, which keeps lines straight. Towards 0 the lens becomes
            an equidistant fisheye.
    """

    focal_length: float
    straightness: float = 1

    @classmethod
    def from_fov(cls, fov: float) -> "FlatLens":
        """Return the pinhole lens with this horizontal field of view, in radians."""
        return cls(0.5 / math.tan(fov / 2))

    @property
    def fov(self) -> float:
        """The horizontal field of view, in radians."""
        return 2 * float(self.angle_at(0.5))

    def angle_at(self, radius: Doubles | float) -> Doubles:
        """Return the angle to the optical axis at `radius` picture widths from the centre."""
        scaled_angle = np.arctan(self.straightness * np.asarray(radius) / self.focal_length)
        return np.asarray(scaled_angle / self.straightness)

    def with_straightness(self, straightness: float) -> "FlatLens":
        """Return a lens with this distortion parameter (1 is a pinhole, towards 0 a fisheye).

        Its focal length is chosen so that both lenses see the same angle at `REFERENCE_RADIUS`
        from the picture's centre.
        """
        angle = straightness * float(self.angle_at(REFERENCE_RADIUS))
        return FlatLens(straightness * REFERENCE_RADIUS / math.tan(angle), straightness)

    def as_pinhole(self, radius: float) -> "FlatLens":
        """Return the pinhole lens that sees the same angle as this lens at that image radius."""
        return FlatLens(radius / math.tan(min(float(self.angle_at(radius)), _MAX_PINHOLE_ANGLE)))

    def bearings(self, points: Doubles) -> Doubles:
        """Convert image points of shape (..., 2) to unit bearing vectors of shape (..., 3)."""
        radius = length_of(points)[..., None].clip(1e-9)
        angle = self.angle_at(radius)
        return np.concatenate([points * (np.sin(angle) / radius), np.cos(angle)], axis=-1)


class SphericalLens(NamedTuple):
    """The projection of an equirectangular 360-degree picture."""

    focal_length: float = 1 / math.tau
    fov: float = math.tau

    def bearings(self, points: Doubles) -> Doubles:
        """Convert image points of shape (..., 2) to unit bearing vectors of shape (..., 3)."""
        azimuth, dip = np.moveaxis(points / self.focal_length, -1, 0)
        level = np.cos(dip)
        return np.stack([level * np.sin(azimuth), np.sin(dip), level * np.cos(azimuth)], axis=-1)


Lens: TypeAlias = FlatLens | SphericalLens


class LensGuess(NamedTuple):
    """A Gaussian prior on a lens's focal length, stated as an equivalent pinhole lens.

    Attributes:
        fov: The pinhole lens's horizontal field of view, in radians.
        error: The relative standard deviation of its focal length.
        radius: The image radius, in picture widths, at which it agrees with the true lens.
    """

    fov: float
    error: float
    radius: float = REFERENCE_RADIUS

    @classmethod
    def of(cls, degrees: float | None, focal_length: float | None = None) -> "LensGuess":
        """Return the prior from the best source that there is, or a wide default.

        Args:
            degrees: The horizontal field of view that the user gave, if any.
            focal_length: The focal length from a photo's EXIF data in picture widths, if any.
        """
        if degrees:
            return cls(math.radians(degrees), _USER_FOCAL_ERROR, radius=0.5)
        if focal_length:
            return cls(FlatLens(focal_length).fov, _EXIF_FOCAL_ERROR)
        return cls(_DEFAULT_FOV, _DEFAULT_FOCAL_ERROR)

    def mahalanobis_sq(self, lens: FlatLens) -> float:
        """Return the squared number of standard deviations between a lens and this prior."""
        guessed = FlatLens.from_fov(self.fov).focal_length
        return (math.log(lens.as_pinhole(self.radius).focal_length / guessed) / self.error) ** 2
