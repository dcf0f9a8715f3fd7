"""Find signs of any class. One small network looks at the picture at several scales."""

import math
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from signsight.arrays import Floats, Pixels, as_pixels
from signsight.box import Box
from signsight.model.thresholds import Thresholds
from signsight.picture.picture import Picture

STRIDE = 8  # Input pixels per output cell.
SIGN_SIZES = (12, 72)  # What the network answers for, in input pixels; other scales do the rest.
COARSE_REACH = 0.1  # The coarse search sees every sign from this share of the short side up.

_WELL_SEEN = 17  # A smaller sign has a better outline at the next finer scale.
_SCALE_STEP = SIGN_SIZES[1] / _WELL_SEEN  # At most, or some sizes would fall between two scales.
_COARSE_SIDES = (160, 64)  # Short sides. At 64, a sign that fills the frame is in range.
_WIDEST = 4  # A panorama gets no more pixels than a picture of this aspect ratio.
_SIDE_MULTIPLE = 2 * STRIDE  # The network halves the picture once more than its output shows.
_LOG_SIDES = (-1, 4)  # Of a box, in cells: far beyond what the network was trained on.
_LEAST_VISIBLE = 0.4  # Of a sign that the frame cuts off.
_FAINTER = 1 / 3  # For the coarsest scale, whose few cells can all afford a second look.
_SAME_OUTLINE, _SAME_SIGN = 0.6, 0.4  # IoU from which a vote is averaged in, or else dropped.


class Sighting(NamedTuple):
    box: Box
    score: float


class Locator:
    def __init__(
        self, network: Callable[[Pixels], Floats], thresholds: Thresholds | None = None
    ) -> None:
        self._network = network
        self._thresholds = thresholds or Thresholds()

    def coarse(self, picture: Picture) -> list[Sighting]:
        """The large signs, for a small part of the cost of `fine`."""
        near, far = (_scale_for(picture.bounds, side) for side in _COARSE_SIDES)
        return self._search(picture, [min(near, 1), far] if far < 1 else [far])

    def fine(self, picture: Picture) -> list[Sighting]:
        coarsest = _scale_for(picture.bounds, _COARSE_SIDES[-1])
        finest = min(math.sqrt(self._thresholds.search_pixels / picture.bounds.area), 1)
        steps = max(math.ceil(math.log(finest / coarsest, _SCALE_STEP)), 0)
        return self._search(picture, np.geomspace(coarsest, finest, steps + 1)[::-1].tolist())

    def _search(self, picture: Picture, scales: list[float]) -> list[Sighting]:
        """`scales` has the finest first."""
        votes: list[Floats] = []
        for scale in scales:
            faint = self._thresholds.faint_sighting * (_FAINTER if scale == scales[-1] else 1)
            found = self._votes(picture.resized(scale), picture.bounds, faint)
            sizes = np.sqrt(found[:, 3] * found[:, 4]) * scale
            votes.append(found[sizes >= _WELL_SEEN] if votes else found)
        return _merge(np.concatenate(votes), picture.bounds)

    def _votes(self, rgb: Pixels, bounds: Box, faint: float) -> Floats:
        """Each cell that sees a sign, as a row of score, centre x, centre y, width, height."""
        height, width = rgb.shape[:2]
        below, beside = -height % _SIDE_MULTIPLE, -width % _SIDE_MULTIPLE
        padded = as_pixels(cv2.copyMakeBorder(rgb, 0, below, 0, beside, cv2.BORDER_REPLICATE))
        cells = self._network(padded[None])[0]  # (rows, columns, 5)
        rows, columns = np.nonzero(cells[..., 0] > math.log(faint / (1 - faint)))
        logit, across, down, log_width, log_height = cells[rows, columns].T
        x, y = STRIDE * bounds.width / width, STRIDE * bounds.height / height
        return np.stack(
            [
                1 / (1 + np.exp(-logit)),
                (columns + 0.5 + across) * x,
                (rows + 0.5 + down) * y,
                np.exp(log_width.clip(*_LOG_SIDES)) * x,
                np.exp(log_height.clip(*_LOG_SIDES)) * y,
            ],
            axis=1,
            dtype=np.float32,
        )


def _scale_for(bounds: Box, short_side: int) -> float:
    return short_side / max(min(bounds.width, bounds.height), math.sqrt(bounds.area / _WIDEST))


def _merge(votes: Floats, bounds: Box) -> list[Sighting]:
    """Average the votes for each sign, surest sign first."""
    votes = votes[np.argsort(-votes[:, 0])]
    sightings: list[Sighting] = []
    while len(votes):
        overlap = _iou_with_first(votes[:, 1:])
        close = votes[overlap > _SAME_OUTLINE]
        box = Box.around(*np.average(close[:, 1:], axis=0, weights=close[:, 0] ** 2).tolist())
        if box.share_inside(bounds) > _LEAST_VISIBLE:
            sightings.append(Sighting(box, float(votes[0, 0])))
        votes = votes[overlap < _SAME_SIGN]
    return sightings


def _iou_with_first(boxes: Floats) -> Floats:
    centres, sizes = boxes[:, :2], boxes[:, 2:]
    starts, ends = centres - sizes / 2, centres + sizes / 2
    shared = (np.minimum(ends, ends[0]) - np.maximum(starts, starts[0])).clip(0).prod(axis=1)
    areas = sizes.prod(axis=1)
    overlap: Floats = shared / (areas + areas[0] - shared)
    return overlap
