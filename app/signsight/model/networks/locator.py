"""The networks that find signs of any class. Each cell of 8x8 pixels votes for a box.

A small one searches the whole picture. The refiner sees only patches, and so can be larger.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from signsight.picture.picture import Picture
from signsight.primitives.arrays import Floats, Pixels, as_pixels, logit, sigmoid
from signsight.primitives.box import Box
from signsight.runtime.session import Network, run_in_batches

STRIDE = 8  # Input pixels per output cell.
SIGN_SIZES = (12, 72)  # What the network answers for, in input pixels; other scales do the rest.
SIDE_MULTIPLE = 2 * STRIDE  # The network halves the picture once more than its output shows.

_LOG_SIDES = (-1, 4)  # Of a box, in cells: far beyond what the network was trained on.
_PATCH_SIDE = 64
_PATCH_SIGN_SIZE, _PATCH_SIGN_LENGTH = 32, 56  # The second keeps a long sign inside its patch.
_MOST_ENLARGED = 2  # Beyond that, a patch is blurrier than any that the network has learned from.
_MIDDLE = slice(3, 5)  # The four cells round a patch's centre.
_AGREEMENT = (0.5, 0.75)  # IoU from which the network's outline begins to be a box's, and fully is.


class Proposal(NamedTuple):
    box: Box
    score: float


class Patch(NamedTuple):
    """A box and its surroundings, at the size at which the network sees best."""

    box: Box
    frame: Box  # The part of the picture that `pixels` show.
    pixels: Pixels

    @classmethod
    def cut(cls, picture: Picture, box: Box) -> "Patch":
        longest = max(box.width, box.height)
        scale = min(_PATCH_SIGN_SIZE / box.size, _PATCH_SIGN_LENGTH / longest, _MOST_ENLARGED)
        frame = Box.around(*box.centre, _PATCH_SIDE / scale, _PATCH_SIDE / scale).rounded()
        return cls(box, frame, picture.square(frame, _PATCH_SIDE))


class Locator:
    def __init__(self, network: Network, refiner: Network | None = None) -> None:
        self._network, self._refiner = network, refiner or network

    def votes(self, rgb: Pixels, min_score: float) -> Floats:
        """Each cell that sees a sign, as a row of score, centre x, centre y, width and height."""
        below, beside = (-side % SIDE_MULTIPLE for side in rgb.shape[:2])
        padded = as_pixels(cv2.copyMakeBorder(rgb, 0, below, 0, beside, cv2.BORDER_REPLICATE))
        cells = self._network(padded[None])[0]  # (rows, columns, 5)
        rows, columns = np.nonzero(cells[..., 0] > logit(min_score))
        return _decoded(cells[rows, columns], rows, columns)

    def patch_votes(self, patches: Sequence[Patch], min_score: float) -> Floats:
        """The votes for all that the patches show whole, in pixels of their picture."""
        cells = self._cells(patches)
        numbers, rows, columns = np.nonzero(cells[..., 0] > logit(min_score))
        votes = _decoded(cells[numbers, rows, columns], rows, columns).astype(np.float64)
        reach = abs(votes[:, 1:3] - _PATCH_SIDE / 2) + votes[:, 3:] / 2
        frames = np.array([each.frame for each in patches])[numbers]
        votes[:, 1:] *= np.tile(frames[:, 2:] / _PATCH_SIDE, 2)
        votes[:, 1:3] += frames[:, :2]
        return np.asarray(votes[reach.max(axis=1) <= (_PATCH_SIDE + STRIDE) / 2])

    def outlines(self, patches: Sequence[Patch]) -> list[Proposal]:
        """The sign in the middle of each patch, in pixels of its picture."""
        if not patches:
            return []
        middles = self._cells(patches)[:, _MIDDLE, _MIDDLE].reshape(-1, 4, 5)
        votes = _decoded(middles, *np.mgrid[_MIDDLE, _MIDDLE].reshape(2, 4))
        weights = votes[..., :1] / votes[..., :1].sum(axis=1, keepdims=True)
        shares = (votes[..., 1:] * weights).sum(axis=1) / _PATCH_SIDE
        scores = votes[..., 0].max(axis=1)
        return [
            Proposal(Box.around(*share).placed_in(patch.frame), score)
            for patch, share, score in zip(patches, shares.tolist(), scores.tolist(), strict=True)
        ]

    def objectness(self, patches: Sequence[Patch], bounds: Sequence[Box]) -> Floats:
        """How sure it is that each patch's box is the outline of a sign, as far as in `bounds`."""
        outlines = self.outlines(patches)
        overlaps = [
            patch.box.iou(outline.box.intersection(visible))
            for patch, outline, visible in zip(patches, outlines, bounds, strict=True)
        ]
        agreement = np.interp(overlaps, _AGREEMENT, (0, 1))
        return np.asarray(agreement * [each.score for each in outlines], np.float32)

    def _cells(self, patches: Sequence[Patch]) -> Floats:
        return run_in_batches(self._refiner, np.array([each.pixels for each in patches]))


def _decoded(cells: Floats, rows: np.ndarray, columns: np.ndarray) -> Floats:
    """A cell holds a logit, the centre's offset, and the logarithms of the sides, in cells."""
    votes = np.empty_like(cells)
    votes[..., 0] = sigmoid(cells[..., 0])
    votes[..., 1] = (columns + 0.5 + cells[..., 1]) * STRIDE
    votes[..., 2] = (rows + 0.5 + cells[..., 2]) * STRIDE
    votes[..., 3:] = np.exp(cells[..., 3:].clip(*_LOG_SIDES)) * STRIDE
    return votes
