"""Training images for the locator, and the ways in which inference presents a sign to it.

A `Frame` is one square image with its bounding boxes. A `Framing` gives the image's side, and the
sizes and positions that signs have in it, for one of the situations that arise at inference.
"""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import cv2
import numpy as np

from signsight.model.folder import LOCATOR, REFINER
from signsight.primitives.arrays import Pixels, as_pixels
from signsight.primitives.box import Box
from signsight_train.locator.targets import MAX_SIGN_SIZE, MIN_SIGN_SIZE
from signsight_train.synthesis.rng import Rng

# Pixels by which the detector's target box extends past the picture's edge if that edge cuts off
# the sign, so that the predicted box is sure to reach the edge.
_BOX_OVERHANG = 2
# When augmentation rotates a training image for the detector, a sign stays a positive example only
# if more than this fraction of its box lay inside the image before. The loss ignores the others.
_MIN_VISIBLE_FOR_ROLL = 0.8


@dataclass
class Frame:
    """One square RGB training image, with its signs' bounding boxes in pixels."""

    pixels: Pixels
    signs: list[Box] = field(default_factory=list)
    # The loss ignores these regions, since they may hold unlabelled signs.
    unchecked: list[Box] = field(default_factory=list)
    on_board: bool = False  # Whether the signs are printed on a direction board.

    def cut_to(self, box: Box) -> "Frame":
        """Imitate a picture that ends at `box`, by repeating its edge pixels as inference does.

        Signs that lie mostly outside the box are dropped, and the others' boxes are clipped.
        """
        side = len(self.pixels)
        left, top, right, bottom = box.intersection(Box(0, 0, side, side)).corners()
        rows, columns = np.arange(side).clip(top, bottom - 1), np.arange(side).clip(left, right - 1)
        reach = Box.around(
            *box.centre, box.width + 2 * _BOX_OVERHANG, box.height + 2 * _BOX_OVERHANG
        )
        signs = [each.intersection(reach) for each in self.signs if each.share_inside(box) > 0.5]
        return replace(self, pixels=self.pixels[rows][:, columns], signs=signs)

    def rolled(self, degrees: float) -> "Frame":
        """Rotate the image anticlockwise about its centre, as a tilted phone does, with its boxes.

        A sign's new box bounds the rotated ellipse inside its old box, which is exact for a disc.
        """
        side = len(self.pixels)
        turn = cv2.getRotationMatrix2D(((side - 1) / 2, (side - 1) / 2), degrees, 1)
        pixels = cv2.warpAffine(self.pixels, turn, (side, side), borderMode=cv2.BORDER_REPLICATE)
        cos, sin = turn[0, :2].tolist()

        def rolled(box: Box) -> Box:
            x, y = (each - side / 2 for each in box.centre)
            return Box.around(
                side / 2 + x * cos + y * sin,
                side / 2 - x * sin + y * cos,
                math.hypot(box.width * cos, box.height * sin),
                math.hypot(box.width * sin, box.height * cos),
            )

        frame = Box(0, 0, side, side)
        # A sign that the image's edge cut off stays incomplete, even if the rotation moves its box
        # into the image. The loss therefore ignores it.
        whole = [box for box in self.signs if box.share_inside(frame) > _MIN_VISIBLE_FOR_ROLL]
        unchecked = self.unchecked + [box for box in self.signs if box not in whole]
        return Frame(
            as_pixels(pixels), [*map(rolled, whole)], [*map(rolled, unchecked)], self.on_board
        )

    def mirrored(self) -> "Frame":
        """Return the image and its boxes flipped horizontally."""
        side = self.pixels.shape[1]
        signs, unchecked = (
            [box._replace(x=side - box.right) for box in boxes]
            for boxes in (self.signs, self.unchecked)
        )
        return Frame(self.pixels[:, ::-1], signs, unchecked, self.on_board)


class Framing(NamedTuple):
    """The geometry of one kind of training image.

    Attributes:
        side: The image's side, in pixels.
        sizes: The smallest and the largest size of a sign, in pixels.
        is_patch: Whether the image imitates the refiner's input, which may be upsampled, and padded
            with repeated edge pixels.
        is_centred: Whether the sign lies near the image's centre.
    """

    side: int
    sizes: tuple[float, float]
    is_patch: bool = False
    is_centred: bool = False

    def off_centre(self) -> "Framing":
        """Return a copy of this image geometry in which a sign need not lie near the centre."""
        return self._replace(is_centred=False)

    def pole_count(self, rng: Rng) -> int:
        """Choose how many sign poles a synthetic image gets. A larger image gets more."""
        return rng.choice((1, 1, 1, 2) if self.side < SEARCH.side else (1, 2, 3, 4))

    def size(self, rng: Rng, at_most: float = math.inf) -> float:
        """Choose a sign's size in pixels, log-uniformly from the framing's range.

        `at_most` caps the size, though never below the smallest size that the detector learns.
        """
        smallest, largest = (min(each, max(at_most, MIN_SIGN_SIZE)) for each in self.sizes)
        return rng.log_uniform(smallest, largest)

    def random_box(self, width: float, height: float, rng: Rng) -> Box:
        """Place a box of this size at random in the image. The box may stick out a little."""
        x, y = (
            rng.spread(6 if self.is_centred else abs(self.side - each) / 2 + 0.1 * each)
            for each in (width, height)
        )
        return Box.around(self.side / 2 + x, self.side / 2 + y, width, height)

    def place(self, elongation: float, rng: Rng) -> Box:
        """Choose a random box for a synthetic sign. `elongation` is sqrt(width / height)."""
        size = self.size(rng)
        # Oversized signs teach the network that a part of a sign is not itself a sign.
        if self == SEARCH and rng.chance(0.07):
            size = rng.uniform(1.4, 2.4) * MAX_SIGN_SIZE
        return self.random_box(size * elongation, size / elongation, rng)


# Geometry of the proposal network's main training images: a side of 96 pixels, and the range of
# sign sizes in pixels, which is all that the detector covers. They imitate a part of a picture at
# any level of the image pyramid.
SEARCH = Framing(96, (MIN_SIGN_SIZE, 1.05 * MAX_SIGN_SIZE))
# Geometry of the proposal network's close-up training images: a side of 64 pixels, and a sign of 28
# to 68 pixels. They imitate a tightly cropped picture at the coarsest level of the image pyramid.
FILLED = Framing(64, (28, 68))
# Geometry of the training patches in which the refiner (the detector's second stage) learns to
# correct a rough proposal: a side of 64 pixels, and a sign of 15 to 58 pixels that may lie far from
# the centre.
ROUGH = Framing(64, (15, 58), is_patch=True)
# Geometry of the training patches in which the refiner (the detector's second stage) learns to
# score an accurate box: a side of 64 pixels, and a sign of 22 to 42 pixels near the centre.
PATCH = Framing(64, (22, 42), is_patch=True, is_centred=True)

# For each network, the kinds of training batch to choose from. A kind lists the framings that its
# images may have, which all share one side. Repeated entries are chosen more often.
BATCHES: dict[str, list[tuple[Framing, ...]]] = {
    LOCATOR: [(SEARCH,), (SEARCH,), (SEARCH,), (SEARCH,), (FILLED,)],
    REFINER: [(PATCH, PATCH, ROUGH)],
}


def batch_size(side: int) -> int:
    """Return the batch size for images of `side` pixels.

    A batch of small images is twice as large, so that both kinds take about the same time.
    """
    return 32 if side >= SEARCH.side else 64
