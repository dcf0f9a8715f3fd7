"""The locator: an anchor-free, two-stage detector of signs of any class.

In both networks, each cell of 8x8 pixels predicts a score and a bounding box, which we call its
vote. The small proposal network searches the whole picture. The refiner sees only a patch around
each proposal, and so can be larger.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from signsight.picture.picture import Picture
from signsight.primitives.arrays import Floats, Pixels, as_pixels, logit, sigmoid
from signsight.primitives.box import Box
from signsight.runtime.session import Network, run_in_batches

STRIDE = 8  # The side of one output cell of the sign detector's networks, in input pixels.
# The smallest and largest sign, in input pixels, that the sign detector's proposal network finds.
# Other sizes are found at other levels of the image pyramid.
SIGN_SIZES = (12, 72)
# The sides of the sign detector's input must be multiples of this many pixels, which is its deepest
# stride.
SIDE_MULTIPLE = 2 * STRIDE

# The sign detector predicts a box's width and height as natural logarithms, in output cells. They
# are clipped to this range, so that `exp` cannot overflow.
_LOG_SIDE_RANGE = (-1, 4)
# The side in pixels of the square input of the refiner, the sign detector's second stage.
_PATCH_SIDE = 64
# The input of the refiner (the sign detector's second stage) is scaled so that the proposed box has
# this size in pixels, at which the network works best.
_PATCH_SIGN_SIZE = 32
# In the input of the refiner (the sign detector's second stage), a proposed box's longer side gets
# at most this many pixels, so that an oblong sign fits.
_MAX_PATCH_SIGN_LENGTH = 56
# The input of the refiner (the sign detector's second stage) is upscaled by at most this factor.
# With more, it would be blurrier than any training image.
_MAX_ENLARGEMENT = 2
# The rows, and also the columns, of the central 2x2 output cells of the refiner (the sign
# detector's second stage). Their boxes are averaged for the sign in the middle of its input.
_CENTRAL_CELLS = slice(3, 5)
# A box's objectness rises from zero to the refiner's full score as its IoU with the refiner's own
# box rises from the first value to the second.
_AGREEMENT_IOU_RANGE = (0.5, 0.75)


class Proposal(NamedTuple):
    """A detected bounding box, with the network's probability that it holds a sign."""

    box: Box
    score: float


class Patch(NamedTuple):
    """A box with its surroundings, cut out and resized as input for the refiner."""

    box: Box
    frame: Box  # The part of the picture that `pixels` show.
    pixels: Pixels

    @classmethod
    def cut(cls, picture: Picture, box: Box) -> "Patch":
        """Cut out the refiner's square input, with `box` in its middle."""
        longest = max(box.width, box.height)
        scale = min(_PATCH_SIGN_SIZE / box.size, _MAX_PATCH_SIGN_LENGTH / longest, _MAX_ENLARGEMENT)
        frame = Box.around(*box.centre, _PATCH_SIDE / scale, _PATCH_SIDE / scale).rounded()
        return cls(box, frame, picture.square(frame, _PATCH_SIDE))


class Locator:
    """The two-stage sign detector. Without a refiner, the proposal network runs both stages."""

    def __init__(self, network: Network, refiner: Network | None = None) -> None:
        self._network, self._refiner = network, refiner or network

    def votes(self, rgb: Pixels, min_score: float) -> Floats:
        """Run the proposal network, and return the vote of each cell that exceeds `min_score`.

        A vote is a row of score, centre x, centre y, width and height, in pixels of `rgb`.
        """
        below, beside = (-side % SIDE_MULTIPLE for side in rgb.shape[:2])
        padded = as_pixels(cv2.copyMakeBorder(rgb, 0, below, 0, beside, cv2.BORDER_REPLICATE))
        cells = self._network(padded[None])[0]  # The shape is (rows, columns, 5).
        rows, columns = np.nonzero(cells[..., 0] > logit(min_score))
        return _decoded(cells[rows, columns], rows, columns)

    def patch_votes(self, patches: Sequence[Patch], min_score: float) -> Floats:
        """Run the refiner, and return each cell's detection that fits inside its patch.

        A detection is a row of score, centre x, centre y, width and height, in picture pixels.
        """
        cells = self._cells(patches)
        numbers, rows, columns = np.nonzero(cells[..., 0] > logit(min_score))
        votes = _decoded(cells[numbers, rows, columns], rows, columns).astype(np.float64)
        reach = abs(votes[:, 1:3] - _PATCH_SIDE / 2) + votes[:, 3:] / 2
        frames = np.array([each.frame for each in patches])[numbers]
        votes[:, 1:] *= np.tile(frames[:, 2:] / _PATCH_SIDE, 2)
        votes[:, 1:3] += frames[:, :2]
        return np.asarray(votes[reach.max(axis=1) <= (_PATCH_SIDE + STRIDE) / 2])

    def outlines(self, patches: Sequence[Patch]) -> list[Proposal]:
        """Return the refiner's box for the sign in the middle of each patch, in picture pixels."""
        return _outlines(patches, self._middles(patches)) if patches else []

    def scores(self, patches: Sequence[Patch], bounds: Sequence[Box]) -> tuple[Floats, Floats]:
        """Return each patch's objectness, and the probability that its sign is printed on a board.

        The objectness is the probability that the patch's box is a sign's bounding box. The
        refiner's own box is first clipped to `bounds`, so that a sign may be cut off.
        """
        middles = self._middles(patches)
        outlines = _outlines(patches, middles)
        overlaps = [
            patch.box.iou(outline.box.intersection(visible))
            for patch, outline, visible in zip(patches, outlines, bounds, strict=True)
        ]
        agreement = np.interp(overlaps, _AGREEMENT_IOU_RANGE, (0, 1))
        surest = middles[np.arange(len(middles)), middles[..., 0].argmax(axis=1)]
        objectness = np.asarray(agreement * [each.score for each in outlines], np.float32)
        # A refiner with no output for "printed on a board" leaves this sum empty, and so 0.
        return objectness, sigmoid(surest[:, 5:]).sum(axis=1)

    def _middles(self, patches: Sequence[Patch]) -> Floats:
        """Return the refiner's outputs for each patch's four central cells."""
        return self._cells(patches)[:, _CENTRAL_CELLS, _CENTRAL_CELLS].reshape(len(patches), 4, -1)

    def _cells(self, patches: Sequence[Patch]) -> Floats:
        return run_in_batches(self._refiner, np.array([each.pixels for each in patches]))


def _outlines(patches: Sequence[Patch], middles: Floats) -> list[Proposal]:
    """Average the votes of each patch's central cells into one box, in picture pixels."""
    votes = _decoded(middles, *np.mgrid[_CENTRAL_CELLS, _CENTRAL_CELLS].reshape(2, 4))
    weights = votes[..., :1] / votes[..., :1].sum(axis=1, keepdims=True)
    shares = (votes[..., 1:] * weights).sum(axis=1) / _PATCH_SIDE
    scores = votes[..., 0].max(axis=1)
    return [
        Proposal(Box.around(*share).placed_in(patch.frame), score)
        for patch, share, score in zip(patches, shares.tolist(), scores.tolist(), strict=True)
    ]


def _decoded(cells: Floats, rows: np.ndarray, columns: np.ndarray) -> Floats:
    """Decode raw outputs into votes of score, centre x, centre y, width and height in pixels.

    A raw output holds a logit, the centre's offset, and the logarithms of the sides, all in cells.
    """
    votes = np.empty_like(cells[..., :5])
    votes[..., 0] = sigmoid(cells[..., 0])
    votes[..., 1] = (columns + 0.5 + cells[..., 1]) * STRIDE
    votes[..., 2] = (rows + 0.5 + cells[..., 2]) * STRIDE
    votes[..., 3:] = np.exp(cells[..., 3:5].clip(*_LOG_SIDE_RANGE)) * STRIDE
    return votes
