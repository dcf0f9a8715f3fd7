"""Find pictures that are one picture, saved again under another name, size or format."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.spatial import KDTree

from signsight.primitives.arrays import Floats, Pixels, resize

_SIDE = 12
_NEIGHBOURS = 6  # Larger families join up through their members.
# Shrinking and JPEG move a thumbnail by less than this; another shot of the sign, by more.
_SHARE_OF_CONTRAST = 0.05
_MOST_LEVELS = 3


def descriptor(pixels: Pixels) -> Floats:
    """A gray thumbnail's spectrum. Its first few numbers tell most pictures apart."""
    gray = resize(pixels, _SIDE, _SIDE).mean(axis=2, dtype=np.float32)
    return np.asarray(cv2.dct(gray), np.float32).ravel()


def copies(descriptors: Sequence[Floats], among: Sequence[Floats]) -> list[tuple[int, int]]:
    """Pairs of a place in `descriptors` and the place of a copy in `among`."""
    if not (descriptors and among):
        return []
    points, reach = np.array(descriptors), _MOST_LEVELS * _SIDE
    distances, others = KDTree(among).query(points, _NEIGHBOURS, distance_upper_bound=reach)
    contrast = np.linalg.norm(points[:, 1:], axis=1, keepdims=True)
    close = np.argwhere(distances <= _SHARE_OF_CONTRAST * contrast)
    return [(int(one), int(others[one, rank])) for one, rank in close]


def copied(descriptors: Sequence[Floats], among: Sequence[Floats]) -> set[int]:
    return {one for one, _ in copies(descriptors, among)}
