"""Convert between latitude and longitude and metric coordinates.

A *place* is (latitude, longitude) in degrees. A *point* is (east, north) in metres on a local
tangent plane. A *bearing* is an angle in radians, clockwise from north. Arrays hold their
coordinates in the last axis.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Doubles: TypeAlias = NDArray[np.float64]

# A survey rounds the latitudes and longitudes that it writes to this many decimals: about 1 cm.
DECIMALS = 7

_EQUATOR_RADIUS_METRES = 6_378_137  # The semi-major axis of the WGS 84 ellipsoid.
_ECCENTRICITY_SQUARED = 0.006_694_38  # The squared first eccentricity of the WGS 84 ellipsoid.


class Plane(NamedTuple):
    """A local east-north plane that is tangent to the Earth at this latitude and longitude."""

    latitude: float
    longitude: float

    def points(self, places: ArrayLike) -> Doubles:
        """Convert (latitude, longitude) in degrees to (east, north) in metres from the origin."""
        return (_wrap_degrees(np.asarray(places) - self) * self._metres_per_degree)[..., ::-1]

    def places(self, points: ArrayLike) -> Doubles:
        """Convert (east, north) in metres from the origin to (latitude, longitude) in degrees."""
        return _wrap_degrees(np.asarray(points)[..., ::-1] / self._metres_per_degree + self)

    @property
    def _metres_per_degree(self) -> Doubles:
        """The lengths of a degree of latitude and of longitude at the plane's origin."""
        latitude = math.radians(self.latitude)
        w_squared = 1 - _ECCENTRICITY_SQUARED * math.sin(latitude) ** 2
        prime_vertical_radius = _EQUATOR_RADIUS_METRES / math.sqrt(w_squared)
        ratios: Doubles = np.array([(1 - _ECCENTRICITY_SQUARED) / w_squared, math.cos(latitude)])
        return ratios * math.radians(prime_vertical_radius)


def earth_centred(places: ArrayLike) -> Doubles:
    """Convert (latitude, longitude) to Earth-centred (x, y, z) in metres, on a spherical Earth.

    A k-d tree of these coordinates finds neighbours anywhere, also across the 180th meridian.
    """
    latitude, longitude = np.moveaxis(np.radians(places), -1, 0)
    axes = (
        np.cos(latitude) * np.cos(longitude),
        np.cos(latitude) * np.sin(longitude),
        np.sin(latitude),
    )
    return np.asarray(np.stack(axes, axis=-1) * _EQUATOR_RADIUS_METRES)


def towards(bearing: ArrayLike) -> Doubles:
    """Return the (east, north) unit vector of a bearing in radians, clockwise from north."""
    return np.stack([np.sin(bearing), np.cos(bearing)], axis=-1)


def bearing_of(vector: Doubles) -> Doubles:
    """Return the bearing of an (east, north) vector in radians, clockwise from north."""
    return np.arctan2(vector[..., 0], vector[..., 1])


def length_of(vector: Doubles) -> Doubles:
    """Return the Euclidean length of each two-dimensional vector in the last axis."""
    return np.hypot(vector[..., 0], vector[..., 1])


def shortest_turn(radians: float) -> float:
    """Wrap an angle into the range from -pi to pi."""
    return math.remainder(radians, math.tau)


def _wrap_degrees(degrees: Doubles) -> Doubles:
    return (degrees + 180) % 360 - 180
