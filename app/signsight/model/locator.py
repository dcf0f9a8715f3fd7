"""Find signs of any class. One small network looks at the picture at several scales."""

import math
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from signsight.arrays import Floats, Pixels
from signsight.box import Box
from signsight.picture.picture import Picture

STRIDE = 8  # Input pixels per output cell.
SIGN_SIZES = (12, 72)  # What the network answers for, in input pixels; other scales do the rest.
SURE = 0.5  # Training shifts the scores so that this best separates signs from the rest.

_WORTH_A_LOOK = 0.3
_WELL_SEEN = 17
_COARSE_SIDES = (64, 160)  # Short sides: signs from the whole frame down to 1/13 of it.
_FINE_SIDES = (400, 1200)
_MOST_PIXELS = 2_100_000  # A Full HD frame is searched at its own size.
_MOST_SIGHTINGS = 100


class Sighting(NamedTuple):
    box: Box
    score: float


class Locator:
    def __init__(self, network: Callable[[Floats], Floats], floor: float = _WORTH_A_LOOK) -> None:
        self._network = network
        self._least_logit = math.log(floor / (1 - floor))

    def coarse(self, picture: Picture) -> list[Sighting]:
        return self._search(picture, _COARSE_SIDES)

    def fine(self, picture: Picture) -> list[Sighting]:
        return self._search(picture, _COARSE_SIDES + _FINE_SIDES)

    def _search(self, picture: Picture, short_sides: tuple[int, ...]) -> list[Sighting]:
        bounds = picture.bounds
        votes: list[Floats] = []
        for scale in _scales(bounds, short_sides):
            found = self._votes(picture.resized(scale), bounds)
            # A finer scale has outlined the smallest signs better.
            sizes = np.sqrt(found[:, 3] * found[:, 4]) * scale
            votes.append(found[sizes >= _WELL_SEEN] if votes else found)
        return _merge(np.concatenate(votes), bounds)

    def _votes(self, rgb: Pixels, bounds: Box) -> Floats:
        """Each cell that sees a sign, as a row of score, centre x, centre y, width, height."""
        height, width = rgb.shape[:2]
        padded = cv2.copyMakeBorder(rgb, 0, -height % 16, 0, -width % 16, cv2.BORDER_REPLICATE)
        cells = self._network(padded[None].astype(np.float32))[0]  # (rows, columns, 5)
        rows, columns = np.nonzero(cells[..., 0] > self._least_logit)
        logit, across, down, log_width, log_height = cells[rows, columns].T
        x, y = STRIDE * bounds.width / width, STRIDE * bounds.height / height
        return np.stack(
            [
                1 / (1 + np.exp(-logit)),
                (columns + 0.5 + across) * x,
                (rows + 0.5 + down) * y,
                np.exp(log_width.clip(-1, 4)) * x,
                np.exp(log_height.clip(-1, 4)) * y,
            ],
            axis=1,
        )


def _scales(bounds: Box, short_sides: tuple[int, ...]) -> list[float]:
    """Finest first, so that a JPEG is decoded once."""
    scales = set()
    for side in short_sides:
        pixels = min(4 * side * side, _MOST_PIXELS)  # Bounds the work on a panorama.
        scale = min(side / min(bounds.width, bounds.height), math.sqrt(pixels / bounds.area))
        scales.add(scale if side == _COARSE_SIDES[0] else min(scale, 1.0))
    return sorted(scales, reverse=True)


def _merge(votes: Floats, bounds: Box) -> list[Sighting]:
    """Average the votes for each sign, surest sign first."""
    votes = votes[np.argsort(-votes[:, 0])]
    sightings: list[Sighting] = []
    while len(votes) and len(sightings) < _MOST_SIGHTINGS:
        agreeing = _iou_with_first(votes[:, 1:])
        close = votes[agreeing > 0.6]
        box = Box.around(*np.average(close[:, 1:], axis=0, weights=close[:, 0] ** 2).tolist())
        if box.share_inside(bounds) > 0.4:
            sightings.append(Sighting(box, float(votes[0, 0])))
        votes = votes[agreeing < 0.4]
    return sightings


def _iou_with_first(boxes: Floats) -> Floats:
    centres, sizes = boxes[:, :2], boxes[:, 2:]
    starts, ends = centres - sizes / 2, centres + sizes / 2
    shared = (np.minimum(ends, ends[0]) - np.maximum(starts, starts[0])).clip(0).prod(axis=1)
    areas = sizes.prod(axis=1)
    overlap: Floats = shared / (areas + areas[0] - shared)
    return overlap
