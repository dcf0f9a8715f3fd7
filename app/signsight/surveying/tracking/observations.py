"""One detection in a drive's terms, and how far it can be trusted."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from signsight.primitives.box import Box
from signsight.surveying.ingest.drive import Drive, PosedFrame
from signsight.surveying.scanning.detections import Detection

CUT_ERROR = 0.3  # Of the size of a box at the picture's edge.

# A larger picture's outlines are about as exact as at this size. Pixels below are of that.
_SEARCHED_SIDE, _SEARCHED_PANORAMA = 1920, 4096
_EDGE_PIXELS = 2
_OUTLINE_ERROR, _OUTLINE_PIXELS = 0.05, 1.0  # Of a box's height: a share, and pixels.
_SMALLEST_BOX = 12  # Pixels. The locator draws about this box round any smaller sign too.
_FULL_WEIGHT = 64  # Pixels from which a larger view reads no better.
_CUT_WEIGHT = 0.1


class Observation(NamedTuple):
    drive: Drive
    number: int  # Of the frame.
    detection: Detection
    outline: tuple[float, ...]
    size_error: float  # As a share of the height.
    weight: float  # Its say in the sign's class.
    is_cut: bool

    @classmethod
    def of(cls, drive: Drive, number: int, detection: Detection) -> "Observation":
        box, width, height = detection.box, drive.width, drive.height
        pixel = width / searched_width(drive)
        sides = () if drive.is_panorama else (box.x, width - box.right)
        is_cut = min(box.y, height - box.bottom, *sides) < _EDGE_PIXELS * pixel
        overstated = min(_SMALLEST_BOX * pixel / box.size, 1) ** 4 / 2  # It fades fast with size.
        error = math.hypot(_OUTLINE_ERROR, _OUTLINE_PIXELS * pixel / box.height, overstated)
        weight = min(box.size / pixel, _FULL_WEIGHT) ** 3  # Steep, as tiny views come by the dozen.
        if is_cut:
            error, weight = CUT_ERROR, weight * _CUT_WEIGHT
        return cls(drive, number, detection, outline_of(box, drive), error, weight, is_cut)

    @property
    def frame(self) -> PosedFrame:
        return self.drive.frames[self.number]

    @property
    def probability(self) -> float:
        """That of its likeliest class."""
        return max(self.detection.classes.values(), default=0)

    @property
    def height(self) -> float:
        return self.outline[3] - self.outline[1]


def outline_of(box: Box, drive: Drive) -> tuple[float, ...]:
    """Left, top, right and bottom, in widths of the picture from its middle."""
    box = box.moved(-drive.width / 2, -drive.height / 2).scaled(1 / drive.width, 1 / drive.width)
    return box.x, box.y, box.right, box.bottom


def searched_width(drive: Drive) -> float:
    """How many pixels wide the locator sees the drive's pictures."""
    side = _SEARCHED_PANORAMA if drive.is_panorama else _SEARCHED_SIDE
    return drive.width * min(side / max(drive.width, drive.height), 1)


def class_shares(observations: Sequence[Observation]) -> dict[int, float]:
    """Each class's probability, judged from all the observations."""
    total = sum(each.weight for each in observations)
    shares: defaultdict[int, float] = defaultdict(float)
    for each in observations:
        for class_id, probability in each.detection.classes.items():
            shares[class_id] += probability * each.weight / total
    return dict(shares)
