"""Convert between latitude and longitude and metric coordinates.

A *place* is (latitude, longitude) in degrees. A *point* is (east, north) in metres on a local
tangent plane. A *bearing* is an angle in radians, clockwise from north. Arrays hold their
coordinates in the last axis.
"""

import math
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

Doubles: TypeAlias = NDArray[np.float64]

# A survey rounds the latitudes and longitudes that it writes to this many decimals: about 1 cm.
DECIMALS = 7

_EQUATOR_RADIUS_METRES = 6_378_137  # The semi-major axis of the WGS 84 ellipsoid.
_ECCENTRICITY_SQUARED = 0.006_694_38  # The squared first eccentricity of the WGS 84 ellipsoid.
# The Douglas-Peucker tolerance for a route that is written or drawn. The line may stray this far
# from the camera's path, which saves most of its points.
_ROUTE_TOLERANCE_METRES = 0.3


class Plane(NamedTuple):
    """A local east-north plane that is tangent to the Earth at this latitude and longitude."""

    latitude: float
    longitude: float

    def points(self, places: ArrayLike) -> Doubles:
        """Convert (latitude, longitude) in degrees to (east, north) in metres from the origin."""
        return (_wrap_degrees(np.asarray(places) - self) * _metres_per_degree(self.latitude))[
            ..., ::-1
        ]

    def places(self, points: ArrayLike) -> Doubles:
        """Convert (east, north) in metres from the origin to (latitude, longitude) in degrees."""
        return _wrap_degrees(
            np.asarray(points)[..., ::-1] / _metres_per_degree(self.latitude) + self
        )


def steps_between(places: Doubles) -> Doubles:
    """Return the metres (east, north) from each place to the next, which must lie near it."""
    degrees = _wrap_degrees(np.diff(places, axis=0))
    return (degrees * _metres_per_degree(places[1:, 0]).T)[:, ::-1]


def simplified(route: Doubles) -> list[list[float]]:
    """Thin out a route's latitudes and longitudes with the Douglas-Peucker algorithm."""
    plane = Plane(*route[0])
    points = plane.points(route)
    corners = cv2.approxPolyDP(points.astype(np.float32), _ROUTE_TOLERANCE_METRES, closed=False)
    # The ends are kept exactly, so that consecutive routes meet.
    kept = [route[0], *plane.places(corners.reshape(-1, 2)[1:-1].astype(float)), route[-1]]
    return list(np.round(kept, DECIMALS).tolist())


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


def _metres_per_degree(latitude: Doubles | float) -> Doubles:
    """Return the lengths of a degree of latitude and of longitude, along the first axis."""
    radians = np.radians(latitude)
    w_squared = 1 - _ECCENTRICITY_SQUARED * np.sin(radians) ** 2
    ratios = np.array([(1 - _ECCENTRICITY_SQUARED) / w_squared, np.cos(radians)])
    return np.asarray(ratios * np.radians(_EQUATOR_RADIUS_METRES / np.sqrt(w_squared)))


def _wrap_degrees(degrees: Doubles) -> Doubles:
    return (degrees + 180) % 360 - 180
