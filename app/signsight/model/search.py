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

# On every level of the detector's image pyramid but the finest, detections smaller than this many
# of the level's pixels are dropped. The next finer level gives them a more exact box.
MIN_SIZE_PER_LEVEL = 17

# A picture whose longer side has at most this many pixels may be a tight crop of one sign, so it is
# first classified whole.
MAX_CROP_SIDE = 256
# The picture's short side, in pixels, at the two pyramid levels of the sign detector's cheap first
# pass. At 64, even a sign that fills the picture is small enough to be detected.
_COARSE_SIDES = (160, 64)
# The largest scale factor between two levels of the sign detector's image pyramid. With more, some
# sign sizes would suit neither level.
_MAX_SCALE_STEP = SIGN_SIZES[1] / MIN_SIZE_PER_LEVEL
# A picture whose long side exceeds this many short sides is shrunk further for the sign detector's
# low-resolution pass, to the area that a picture of this aspect ratio would get.
_MAX_ASPECT = 4
# When a client gives a sign's box, the detector also searches this many box widths above and below
# it, for the rest of the pole. That is room for five supplementary plates.
_POLE_REACH = 3

# The smallest sign that a coarse search finds, as a fraction of the picture's short side.
MIN_COARSE_SIGN_SIZE = SIGN_SIZES[0] / _COARSE_SIDES[0]


class Depth(Enum):
    """How thoroughly a picture is searched."""

    FRAME = auto()  # The locator does not run, and the whole frame is classified as a crop.
    COARSE = auto()  # Two small pyramid levels find the large signs, far more cheaply than FINE.
    FINE = auto()  # Every pyramid level is searched, up to the model's `search_pixels`.
    ZOOMED = auto()  # The levels are chosen to suit the client's box, however small that is.


class Search(NamedTuple):
    """One picture, with the passes in which the sign detector is to search it."""

    picture: Picture
    # The search passes that remain, from cheap to thorough. Each runs only if the one before it
    # gives no clear answer.
    depths: tuple[Depth, ...]
    box: Box | None = None  # The bounding box that the client has given, if any.

    @classmethod
    def for_subject(cls, picture: Picture) -> "Search":
        """Plan the search for the most prominent sign: a cheap pass, then a full one if needed."""
        return cls(picture, (Depth.FRAME if may_be_crop(picture) else Depth.COARSE, Depth.FINE))

    @classmethod
    def for_scene(cls, picture: Picture) -> "Search":
        """Plan the search for every sign, at all scales."""
        picture.expect_detail()
        return cls(picture, (Depth.FINE,))

    @classmethod
    def for_box(cls, picture: Picture, box: Box) -> "Search":
        """Plan the search in a client's box: first at a whole scene's scales, then zoomed in.

        Starting with those scales finds the same plates as a search of the whole picture does.
        """
        return cls.for_scene(picture)._replace(depths=(Depth.FINE, Depth.ZOOMED), box=box)

    @property
    def depth(self) -> Depth:
        """How thoroughly the current pass searches for signs: the first of the passes left."""
        return self.depths[0]

    @property
    def is_rough(self) -> bool:
        """Whether each box is classified from one crop. A video's other frames make up for that."""
        return False

    @property
    def frame(self) -> Box:
        """The client's box or the whole picture, which is classified if no sign is located."""
        return self.box or self.picture.bounds

    @property
    def is_frame_a_crop(self) -> bool:
        """Whether the client has cut out or marked the sign, so that the frame is taken as one."""
        return self.depths[0] is Depth.FRAME or bool(self.box) or may_be_crop(self.picture)

    @property
    def region(self) -> Box:
        """The area to search for signs: the client's box or the picture, extended up and down.

        The extension takes in the other signs on the pole. In a panorama without a box, the area is
        the band around the horizon.
        """
        if self.picture.is_panorama and not self.box:
            return panorama.horizon_band(self.picture)
        frame = self.frame
        pole = Box.around(*frame.centre, frame.width, frame.height + 2 * _POLE_REACH * frame.width)
        return pole.intersection(panorama.extent(self.picture))

    def deeper(self) -> "Search":
        """Return this search advanced to its next, more thorough pass."""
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
    return max(picture.bounds.width, picture.bounds.height) <= MAX_CROP_SIDE


def _scale_for(bounds: Box, short_side: int) -> float:
    """Return the factor that brings a box's short side to `short_side` pixels."""
    return short_side / max(min(bounds.width, bounds.height), math.sqrt(bounds.area / _MAX_ASPECT))
