"""Where and how closely to look for signs in a picture."""

import math
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from signsight.model import panorama
from signsight.model.networks.locator import SIGN_SIZES
from signsight.model.thresholds import Thresholds
from signsight.picture.picture import Picture
from signsight.primitives.box import Box

WELL_SEEN = 17  # In pixels. A smaller sign has a better outline at the next finer scale.

_CROP_SIDE = 256  # A picture up to this size may well be a tight crop.
_COARSE_SIDES = (160, 64)  # Short sides. At 64, a sign that fills the frame is in range.
_SCALE_STEP = SIGN_SIZES[1] / WELL_SEEN  # At most, or some sizes would fall between two scales.
_WIDEST = 4  # A panorama gets no more pixels than a picture of this aspect ratio.
_POLE_LENGTH = 3  # To either side of a box, in its widths: enough for five plates.

COARSE_REACH = SIGN_SIZES[0] / _COARSE_SIDES[0]  # The smallest coarse sign, by the short side.


class Depth(Enum):
    FRAME = auto()  # The locator does not look: the frame is taken for a crop.
    COARSE = auto()  # The large signs, for a small part of the cost of FINE.
    FINE = auto()  # Every scale, up to the model's `search_pixels`.
    ZOOMED = auto()  # The scales that suit a named box, however small it is in its picture.


class Search(NamedTuple):
    picture: Picture
    depths: tuple[Depth, ...]  # The first is to be tried now, the others if it settles nothing.
    box: Box | None = None  # The client's, if it names one.

    @classmethod
    def for_subject(cls, picture: Picture) -> "Search":
        return cls(picture, (Depth.FRAME if may_be_crop(picture) else Depth.COARSE, Depth.FINE))

    @classmethod
    def for_scene(cls, picture: Picture) -> "Search":
        picture.expect_detail()
        return cls(picture, (Depth.FINE,))

    @classmethod
    def for_box(cls, picture: Picture, box: Box) -> "Search":
        """It begins as a search of the whole scene does, and so finds the same plates."""
        return cls.for_scene(picture)._replace(depths=(Depth.FINE, Depth.ZOOMED), box=box)

    @property
    def depth(self) -> Depth:
        return self.depths[0]

    @property
    def frame(self) -> Box:
        """What is classified as it stands, in case no sign is located in it."""
        return self.box or self.picture.bounds

    @property
    def region(self) -> Box:
        """The frame and its pole: a named sign's plates hang below, a named plate's sign above."""
        if self.picture.is_panorama and not self.box:
            return panorama.horizon_band(self.picture)
        frame = self.frame
        pole = Box.around(*frame.centre, frame.width, frame.height + 2 * _POLE_LENGTH * frame.width)
        return pole.intersection(panorama.extent(self.picture))

    def deeper(self) -> "Search":
        return self._replace(depths=self.depths[1:])

    def scales(self, thresholds: Thresholds) -> list[float]:
        """Those at which the locator is shown the picture, the finest first."""
        subject = self.frame if self.depth is Depth.ZOOMED else self.picture.bounds
        near, far = (_scale_for(subject, side) for side in _COARSE_SIDES)
        finest = min(near, 1)
        if self.depth is Depth.FINE:
            area = subject.area * (panorama.BAND if self.picture.is_panorama else 1)
            searched = min(math.sqrt(thresholds.search_pixels / area), 1)
            finest = max(searched * thresholds.proposal_scale, finest)
        # Enlarging a small picture costs little, but a large one would not fit in memory.
        far = min(far, max(_scale_for(self.picture.bounds, _COARSE_SIDES[-1]), 1))
        steps = max(math.ceil(math.log(finest / far, _SCALE_STEP)), 0)
        return [float(scale) for scale in np.geomspace(far, finest, steps + 1)[::-1]]


def may_be_crop(picture: Picture) -> bool:
    return max(picture.bounds.width, picture.bounds.height) <= _CROP_SIDE


def _scale_for(bounds: Box, short_side: int) -> float:
    return short_side / max(min(bounds.width, bounds.height), math.sqrt(bounds.area / _WIDEST))
