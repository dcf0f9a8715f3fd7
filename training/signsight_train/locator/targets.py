"""What each of the locator's output cells should say about a picture."""

import math

import numpy as np

from signsight.model.networks.locator import SIGN_SIZES, STRIDE
from signsight.primitives.arrays import Floats
from signsight.primitives.box import Box

SMALLEST = 6.5  # In input pixels: a sign of 13, in a picture that is searched at half scale.
LARGEST = SIGN_SIZES[1]


def targets(boxes: list[Box], unchecked: list[Box], side: int) -> Floats:
    """Per cell: is a sign's centre near (1, 0, or -1 to ignore), and its offset and log size.

    Parts that are `unchecked` may hold signs that have no box.
    """
    cells = np.zeros((side // STRIDE, side // STRIDE, 5), np.float32)
    centres = np.arange(side // STRIDE) + 0.5
    frame = Box(0, 0, side, side)
    for mark, parts in ((-1, unchecked), (0, boxes)):  # A sign holds no further sign.
        for part in parts:
            left, top, right, bottom = (
                part.intersection(frame).scaled(1 / STRIDE, 1 / STRIDE).corners()
            )
            cells[top:bottom, left:right, 0] = mark
    nearest = np.ones(cells.shape[:2])  # Small signs on one pole compete for a cell.
    for box in boxes:
        visible = box.share_inside(frame)
        if visible < 0.25 or not 0.6 * SMALLEST < box.size < 1.4 * LARGEST:
            continue  # Another scale's job. Here the network could only guess at the outline.
        in_cells = box.scaled(1 / STRIDE, 1 / STRIDE)
        across, down = np.meshgrid(in_cells.centre[0] - centres, in_cells.centre[1] - centres)
        distance = np.maximum(
            abs(across) / max(0.16 * in_cells.width, 0.6),
            abs(down) / max(0.16 * in_cells.height, 0.6),
        )
        cells[(distance <= 1.9) & (cells[..., 0] == 0), 0] = -1
        if visible > 0.65 and 0.9 * SMALLEST <= box.size <= 1.1 * LARGEST:
            near = distance <= nearest
            nearest[near] = distance[near]
            cells[near] = 1, 0, 0, math.log(in_cells.width), math.log(in_cells.height)
            cells[near, 1], cells[near, 2] = across[near], down[near]
    return cells
