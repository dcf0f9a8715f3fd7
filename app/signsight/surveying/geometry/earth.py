"""Degrees on the Earth, and metres on a flat plan of a small part of it."""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Doubles: TypeAlias = NDArray[np.float64]

DECIMALS = 7  # Of the degrees that are written: a centimetre.

_EQUATOR_RADIUS, _ECCENTRICITY_SQUARED = 6_378_137, 0.006_694_38  # WGS 84.


class Plane(NamedTuple):
    """Touches the Earth at one place. Points are (east, north), places (latitude, longitude)."""

    latitude: float
    longitude: float

    def points(self, places: ArrayLike) -> Doubles:
        return (_wrapped(np.asarray(places) - self) * self._metres_per_degree)[..., ::-1]

    def places(self, points: ArrayLike) -> Doubles:
        return _wrapped(np.asarray(points)[..., ::-1] / self._metres_per_degree + self)

    @property
    def _metres_per_degree(self) -> Doubles:
        latitude = math.radians(self.latitude)
        squeeze = 1 - _ECCENTRICITY_SQUARED * math.sin(latitude) ** 2
        radii: Doubles = np.array([(1 - _ECCENTRICITY_SQUARED) / squeeze, math.cos(latitude)])
        return radii * math.radians(_EQUATOR_RADIUS / math.sqrt(squeeze))


def in_space(places: ArrayLike) -> Doubles:
    """Metres from the Earth's centre, on a sphere: good for finding neighbours anywhere."""
    latitude, longitude = np.moveaxis(np.radians(places), -1, 0)
    axes = (
        np.cos(latitude) * np.cos(longitude),
        np.cos(latitude) * np.sin(longitude),
        np.sin(latitude),
    )
    return np.asarray(np.stack(axes, axis=-1) * _EQUATOR_RADIUS)


def towards(bearing: ArrayLike) -> Doubles:
    """The unit vector, east and north, for a bearing in radians."""
    return np.stack([np.sin(bearing), np.cos(bearing)], axis=-1)


def bearing_of(vector: Doubles) -> Doubles:
    return np.arctan2(vector[..., 0], vector[..., 1])


def length_of(vector: Doubles) -> Doubles:
    return np.hypot(vector[..., 0], vector[..., 1])


def shortest_turn(radians: float) -> float:
    return math.remainder(radians, math.tau)


def _wrapped(degrees: Doubles) -> Doubles:
    return (degrees + 180) % 360 - 180
