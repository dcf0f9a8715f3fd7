"""Encode bounding boxes as training targets for the locator's grid of output cells.

The detector is anchor-free. Cells near a sign's centre are positives, and regress the offset to
that centre and the box's size. A ring of cells round them is ignored, and the rest are negatives.
"""

import math

import numpy as np

from signsight.model.networks.locator import SIGN_SIZES, STRIDE
from signsight.primitives.arrays import Floats
from signsight.primitives.box import Box

# Smallest sign that the detector is trained to find, in input pixels. It corresponds to a sign of
# 13 pixels in a picture that is searched at half scale.
MIN_SIGN_SIZE = 6.5
# Largest sign that the detector is trained to find, in input pixels. Larger signs are found at a
# coarser level of the image pyramid.
MAX_SIGN_SIZE = SIGN_SIZES[1]
# Objectness target, in place of 0 (background) or 1 (sign), for a cell of the detector's output
# grid that the loss ignores.
IGNORED_CELL = -1
# A cell of the detector's output grid is a positive training target if its offset from a sign's
# centre is within this fraction of the sign's width and height.
_CENTRE_RADIUS_FRACTION = 0.16
# Smallest radius, in cells of the detector's output grid, of the region round a sign's centre whose
# cells are positive targets. It exceeds half a cell, so that even a tiny sign covers a cell's
# centre.
_MIN_CENTRE_RADIUS_CELLS = 0.6
# The detector's grid cells near a sign's centre are positive targets. Cells outside that region,
# but within this multiple of its radius, are too ambiguous to be negatives, so the loss ignores
# them.
_IGNORED_RADIUS_FACTOR = 1.9
# A sign is a positive target for the detector only if more than this fraction of its box lies
# inside the training image.
_MIN_VISIBLE_FOR_POSITIVE = 0.65
# A sign with less than this fraction of its box inside a training image counts as background for
# the detector. From this fraction on, the loss ignores the sign or takes it as a positive.
_MIN_VISIBLE_FOR_IGNORED = 0.25
# Smallest and largest size, in input pixels, at which a sign is a positive training target: the
# range that the detector covers at one pyramid level, with 10% of slack.
_POSITIVE_SIZE_RANGE = (0.9 * MIN_SIGN_SIZE, 1.1 * MAX_SIGN_SIZE)
# A sign whose size, in input pixels, lies outside this range is trained as background, because the
# detector finds it at another level of the image pyramid. Inside the range it is a positive or is
# ignored by the loss.
_IGNORED_SIZE_RANGE = (0.6 * MIN_SIGN_SIZE, 1.4 * MAX_SIGN_SIZE)


def targets(boxes: list[Box], unchecked: list[Box], side: int, on_board: bool = False) -> Floats:
    """Return the detector's targets for one square image.

    Args:
        boxes: The signs' bounding boxes, in pixels.
        unchecked: Regions that may hold unlabelled signs. The loss ignores their cells.
        side: The image's side, in pixels.
        on_board: Whether the signs are printed on a direction board.

    Returns:
        An array of shape (rows, columns, 6). Each cell holds its objectness (1, 0 or IGNORED_CELL),
        the x and y offset to the sign's centre, the logarithms of the sign's width and height, and
        `on_board`. Offsets and sizes are in cells.
    """
    cells = np.zeros((side // STRIDE, side // STRIDE, 6), np.float32)
    rows, columns = np.indices(cells.shape[:2]) + 0.5  # These are the centres of the cells.
    frame = Box(0, 0, side, side)
    # A labelled box cannot hide another sign, so its cells count even in an unchecked region.
    for objectness, parts in ((IGNORED_CELL, unchecked), (0, boxes)):
        for part in parts:
            left, top, right, bottom = (
                part.intersection(frame).scaled(1 / STRIDE, 1 / STRIDE).corners()
            )
            cells[top:bottom, left:right, 0] = objectness
    # A cell that two signs claim goes to the nearer. Distances are in radii of the positive region.
    nearest = np.ones(cells.shape[:2])
    for box in boxes:
        visible = box.share_inside(frame)
        is_in_range = _POSITIVE_SIZE_RANGE[0] <= box.size <= _POSITIVE_SIZE_RANGE[1]
        is_near_range = _IGNORED_SIZE_RANGE[0] < box.size < _IGNORED_SIZE_RANGE[1]
        if visible < _MIN_VISIBLE_FOR_IGNORED or not is_near_range:
            # The network could only guess this box, so the sign counts as background.
            continue
        in_cells = box.scaled(1 / STRIDE, 1 / STRIDE)
        offset_x, offset_y = in_cells.centre[0] - columns, in_cells.centre[1] - rows
        distance = np.maximum(
            abs(offset_x) / max(_CENTRE_RADIUS_FRACTION * in_cells.width, _MIN_CENTRE_RADIUS_CELLS),
            abs(offset_y)
            / max(_CENTRE_RADIUS_FRACTION * in_cells.height, _MIN_CENTRE_RADIUS_CELLS),
        )
        cells[(distance <= _IGNORED_RADIUS_FACTOR) & (cells[..., 0] == 0), 0] = IGNORED_CELL
        if visible > _MIN_VISIBLE_FOR_POSITIVE and is_in_range:
            near = distance <= nearest
            nearest[near] = distance[near]
            cells[near] = 1, 0, 0, math.log(in_cells.width), math.log(in_cells.height), on_board
            cells[near, 1], cells[near, 2] = offset_x[near], offset_y[near]
    return cells
