"""Find near-duplicates: one picture saved again under another name, size or format.

Each picture is described by the DCT of a tiny gray thumbnail. A k-d tree finds the nearest
descriptors, which count as duplicates if their distance is small relative to the contrast.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.spatial import KDTree

from signsight.primitives.arrays import Floats, Pixels, resize

# Side, in pixels, of the gray square thumbnails by which a data set's pictures are compared to find
# near-duplicates.
_THUMBNAIL_SIDE = 12
# Number of nearest neighbours in the k-d tree that are checked as possible near-duplicates of each
# picture. A larger cluster of duplicates is still joined through its members' neighbours.
_MAX_NEIGHBOURS = 6
# Two pictures are near-duplicates only if the L2 distance of their gray thumbnails is at most this
# fraction of the contrast (the norm of the mean-free thumbnail). Resizing and JPEG compression
# change a thumbnail by less, and another shot of the sign by more.
_MAX_RELATIVE_DISTANCE = 0.05
# Two pictures in a data set count as near-duplicates only if the root-mean-square difference of
# their gray thumbnails is below this many levels (of 255).
_MAX_RMS_DIFFERENCE = 3


def descriptor(pixels: Pixels) -> Floats:
    """Return the vector by which near-duplicates are found: the DCT of a gray thumbnail.

    The DCT keeps distances, and its first few coefficients already separate most pictures, which
    suits a k-d tree.
    """
    gray = resize(pixels, _THUMBNAIL_SIDE, _THUMBNAIL_SIDE).mean(axis=2, dtype=np.float32)
    return np.asarray(cv2.dct(gray), np.float32).ravel()


def duplicate_pairs(
    descriptors: Sequence[Floats], among: Sequence[Floats]
) -> list[tuple[int, int]]:
    """Return (index in `descriptors`, index in `among`) for each pair of near-duplicates."""
    if not (descriptors and among):
        return []
    points, max_distance = np.array(descriptors), _MAX_RMS_DIFFERENCE * _THUMBNAIL_SIDE
    distances, others = KDTree(among).query(
        points, _MAX_NEIGHBOURS, distance_upper_bound=max_distance
    )
    contrast = np.linalg.norm(points[:, 1:], axis=1, keepdims=True)
    close = np.argwhere(distances <= _MAX_RELATIVE_DISTANCE * contrast)
    return [(int(one), int(others[one, rank])) for one, rank in close]


def duplicated_indices(descriptors: Sequence[Floats], among: Sequence[Floats]) -> set[int]:
    """Return the indices of those `descriptors` that have a near-duplicate in `among`."""
    return {one for one, _ in duplicate_pairs(descriptors, among)}
