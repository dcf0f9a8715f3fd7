"""A 360-degree picture has no left or right edge. A box on its seam sticks out to the right."""

import numpy as np

from signsight.picture.picture import Picture
from signsight.primitives.arrays import Floats
from signsight.primitives.box import Box

_OVERHANG = 1 / 16  # Of the width: as wide as a sign at two metres.
BAND = 0.5  # Of the height: 45 degrees to either side of the horizon. Beyond are sky and roof.


def extent(picture: Picture) -> Box:
    """Where a sign's box may lie."""
    bounds = picture.bounds
    return bounds.scaled(1 + _OVERHANG, 1) if picture.is_panorama else bounds


def horizon_band(picture: Picture) -> Box:
    whole = extent(picture)
    return Box.around(*whole.centre, whole.width, whole.height * BAND)


def joined_at_seam(votes: Floats, width: float) -> Floats:
    """Move the votes by whole turns, so that those which touch across the seam lie together.

    A vote is a score, the middle of a box, and its width and height.
    """
    middles, halves = votes[:, 1] % width, votes[:, 3] / 2
    cut = max((middles + halves).max(initial=0) - width, 0)
    for start, end in sorted(zip(middles - halves, middles + halves, strict=True)):
        if start < cut and end < _OVERHANG * width:
            cut = max(cut, end)
    moved = votes.copy()
    moved[:, 1] = np.where((middles < cut) | (middles < halves), middles + width, middles)
    return moved
