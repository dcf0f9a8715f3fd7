"""Bounding boxes in an equirectangular 360-degree picture.

Its left and right edges meet at a seam. A box on the seam extends past the right edge.
"""

import numpy as np

from signsight.picture.picture import Picture
from signsight.primitives.arrays import Floats
from signsight.primitives.box import Box

# In a 360-degree picture, a sign's box on the seam may extend past the right edge by this fraction
# of the picture's width. That is the width of a sign two metres away.
_MAX_OVERHANG = 1 / 16
# The fraction of a 360-degree picture's height that is searched for signs: 45 degrees above and
# below the horizon. The rest shows the sky and the vehicle's roof.
BAND_HEIGHT = 0.5


def extent(picture: Picture) -> Box:
    """Return the area in which a sign's box may lie: the picture, plus a panorama's overhang."""
    bounds = picture.bounds
    return bounds.scaled(1 + _MAX_OVERHANG, 1) if picture.is_panorama else bounds


def horizon_band(picture: Picture) -> Box:
    """Return the strip around a panorama's horizon in which signs are searched for."""
    whole = extent(picture)
    return Box.around(*whole.centre, whole.width, whole.height * BAND_HEIGHT)


def joined_at_seam(votes: Floats, width: float) -> Floats:
    """Shift detections by the panorama's width, so that those which meet at the seam overlap.

    Each row of `votes` holds a score, a box's centre x and y, and its width and height.
    """
    middles, halves = votes[:, 1] % width, votes[:, 3] / 2
    cut = max((middles + halves).max(initial=0) - width, 0)
    for start, end in sorted(zip(middles - halves, middles + halves, strict=True)):
        if start < cut and end < _MAX_OVERHANG * width:
            cut = max(cut, end)
    moved = votes.copy()
    moved[:, 1] = np.where((middles < cut) | (middles < halves), middles + width, middles)
    return moved
