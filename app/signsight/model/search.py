"""Plan where, and at which scales of an image pyramid, the locator looks for signs.

A search has a list of depths, from cheap to thorough. The pipeline tries the next one only if the
answer so far could still change.
"""

import math
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from signsight.model import panorama
from signsight.model.networks.locator import SIGN_SIZES
from signsight.model.thresholds import Thresholds
from signsight.picture.picture import Picture
from signsight.primitives.box import Box

# In pixels of a pyramid level. A smaller sign gets a more exact box from the next finer level.
MIN_SIZE_PER_LEVEL = 17

_MAX_CROP_SIDE = 256  # A picture with no longer side, in pixels, may be a tight crop of one sign.
# The short sides in pixels of the two levels of a coarse search. At 64, even a sign that fills the
# picture is small enough for the locator.
_COARSE_SIDES = (160, 64)
# The largest factor between two pyramid levels. With more, some sign sizes would suit neither.
_MAX_SCALE_STEP = SIGN_SIZES[1] / MIN_SIZE_PER_LEVEL
_MAX_ASPECT = 4  # A longer picture gets only as many pixels as one of this width over height.
_POLE_REACH = 3  # The search extends this many box widths above and below a box: five plates.

# The smallest sign that a coarse search finds, as a fraction of the picture's short side.
MIN_COARSE_SIGN_SIZE = SIGN_SIZES[0] / _COARSE_SIDES[0]


class Depth(Enum):
    """How thoroughly a picture is searched."""

    FRAME = auto()  # The locator does not run, and the whole frame is classified as a crop.
    COARSE = auto()  # Two small pyramid levels find the large signs, far more cheaply than FINE.
    FINE = auto()  # Every pyramid level is searched, up to the model's `search_pixels`.
    ZOOMED = auto()  # The levels are chosen to suit the client's box, however small that is.


class Search(NamedTuple):
    """One picture, and how it is to be searched."""

    picture: Picture
    depths: tuple[Depth, ...]  # The first is tried now, and the others if it gives no clear answer.
    box: Box | None = None  # The bounding box that the client has given, if any.

    @classmethod
    def for_subject(cls, picture: Picture) -> "Search":
        """Plan the search for the most prominent sign, which tries a cheap depth first."""
        return cls(picture, (Depth.FRAME if may_be_crop(picture) else Depth.COARSE, Depth.FINE))

    @classmethod
    def for_scene(cls, picture: Picture) -> "Search":
        """Plan the search for every sign, at all scales."""
        picture.expect_detail()
        return cls(picture, (Depth.FINE,))

    @classmethod
    def for_box(cls, picture: Picture, box: Box) -> "Search":
        """Plan the search in a client's box. It starts like a scene's, to find the same plates."""
        return cls.for_scene(picture)._replace(depths=(Depth.FINE, Depth.ZOOMED), box=box)

    @property
    def depth(self) -> Depth:
        """The depth that is to be tried now."""
        return self.depths[0]

    @property
    def frame(self) -> Box:
        """The client's box or the whole picture, which is classified if no sign is located."""
        return self.box or self.picture.bounds

    @property
    def region(self) -> Box:
        """The area to search: the frame, and the pole with its other signs above and below it."""
        if self.picture.is_panorama and not self.box:
            return panorama.horizon_band(self.picture)
        frame = self.frame
        pole = Box.around(*frame.centre, frame.width, frame.height + 2 * _POLE_REACH * frame.width)
        return pole.intersection(panorama.extent(self.picture))

    def deeper(self) -> "Search":
        """Return the same search at its next depth."""
        return self._replace(depths=self.depths[1:])

    def scales(self, thresholds: Thresholds) -> list[float]:
        """Return the scale factor of each pyramid level, the finest first."""
        subject = self.frame if self.depth is Depth.ZOOMED else self.picture.bounds
        coarse, coarsest = (_scale_for(subject, side) for side in _COARSE_SIDES)
        finest = min(coarse, 1)
        if self.depth is Depth.FINE:
            area = subject.area * (panorama.BAND_HEIGHT if self.picture.is_panorama else 1)
            searched = min(math.sqrt(thresholds.search_pixels / area), 1)
            finest = max(searched * thresholds.proposal_scale, finest)
        # Enlarging a small picture costs little, but a large one would not fit in memory.
        coarsest = min(coarsest, max(_scale_for(self.picture.bounds, _COARSE_SIDES[-1]), 1))
        steps = max(math.ceil(math.log(finest / coarsest, _MAX_SCALE_STEP)), 0)
        return [float(scale) for scale in np.geomspace(coarsest, finest, steps + 1)[::-1]]


def may_be_crop(picture: Picture) -> bool:
    """Tell whether the picture is small enough to be a client's crop of a single sign."""
    return max(picture.bounds.width, picture.bounds.height) <= _MAX_CROP_SIDE


def _scale_for(bounds: Box, short_side: int) -> float:
    """Return the factor that brings a box's short side to `short_side` pixels."""
    return short_side / max(min(bounds.width, bounds.height), math.sqrt(bounds.area / _MAX_ASPECT))
