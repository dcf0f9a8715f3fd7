"""An observation is one detection together with its frame and its noise model.

The noise model says how exact the bounding box is, and how much the detection's class counts in
the vote over all views of a sign.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from signsight.primitives.box import Box
from signsight.surveying.ingest.drive import Drive, PosedFrame
from signsight.surveying.scanning.detections import Detection

# The standard deviation of a box that the picture's edge cuts off, relative to the box's size.
CUT_BOX_ERROR = 0.3

# Pixels along the longer side at which the detector searches a picture. Boxes in a larger picture
# are no more exact than at this size.
_MAX_SEARCHED_SIDE = 1920
# Pixels across at which the detector searches a panorama. Boxes in a larger one are no more exact.
_MAX_SEARCHED_PANORAMA_WIDTH = 4096
_EDGE_MARGIN_PIXELS = 2  # A box this near to the picture's edge is taken to be cut off by it.
_RELATIVE_HEIGHT_ERROR = 0.05  # The part of a box height's standard deviation that grows with it.
_HEIGHT_ERROR_PIXELS = 1.0  # The part of a box height's standard deviation that is constant.
# The side of the detector's smallest box, in pixels. A smaller sign gets a box of this size too.
_MIN_BOX_PIXELS = 12
# The box size in pixels at which a view gets its full vote. Larger views are classified no better.
_FULL_WEIGHT_PIXELS = 64
_CUT_BOX_WEIGHT = 0.1  # Scales down the class vote of a box that the picture's edge cuts off.


class Observation(NamedTuple):
    """One view of a sign: a detection in a frame of a drive.

    Attributes:
        drive: The drive that the frame belongs to.
        number: The frame's index in the drive.
        detection: What the scan found.
        box: (left, top, right, bottom), in picture widths from the picture's centre.
        size_error: The standard deviation of the box's height, relative to that height.
        weight: The weight of this view in the vote on the sign's class.
        is_cut: Whether the picture's edge cuts the box off.
    """

    drive: Drive
    number: int
    detection: Detection
    box: tuple[float, ...]
    size_error: float
    weight: float
    is_cut: bool

    @classmethod
    def of(cls, drive: Drive, number: int, detection: Detection) -> "Observation":
        """Wrap a detection in the drive's frame of that number, and estimate its errors."""
        box, width, height = detection.box, drive.width, drive.height
        pixel = width / searched_width(drive)
        sides = () if drive.is_panorama else (box.x, width - box.right)
        is_cut = min(box.y, height - box.bottom, *sides) < _EDGE_MARGIN_PIXELS * pixel
        # Tiny signs get boxes that are too large. That bias fades quickly as the box grows.
        size_bias = min(_MIN_BOX_PIXELS * pixel / box.size, 1) ** 4 / 2
        pixel_error = _HEIGHT_ERROR_PIXELS * pixel / box.height
        error = math.hypot(_RELATIVE_HEIGHT_ERROR, pixel_error, size_bias)
        # The weight rises with the cube of the size, or many far views would outvote a near one.
        weight = min(box.size / pixel, _FULL_WEIGHT_PIXELS) ** 3
        if is_cut:
            error, weight = CUT_BOX_ERROR, weight * _CUT_BOX_WEIGHT
        return cls(drive, number, detection, normalized_box(box, drive), error, weight, is_cut)

    @property
    def frame(self) -> PosedFrame:
        """The frame in which the sign was detected."""
        return self.drive.frames[self.number]

    @property
    def probability(self) -> float:
        """The probability of the detection's most likely class."""
        return max(self.detection.classes.values(), default=0)

    @property
    def height(self) -> float:
        """The height of the bounding box, in picture widths."""
        return self.box[3] - self.box[1]


def normalized_box(box: Box, drive: Drive) -> tuple[float, ...]:
    """Convert a pixel box to (left, top, right, bottom) in picture widths from the centre."""
    box = box.moved(-drive.width / 2, -drive.height / 2).scaled(1 / drive.width, 1 / drive.width)
    return box.x, box.y, box.right, box.bottom


def searched_width(drive: Drive) -> float:
    """Return the width in pixels at which the detector searches the drive's pictures."""
    side = _MAX_SEARCHED_PANORAMA_WIDTH if drive.is_panorama else _MAX_SEARCHED_SIDE
    return drive.width * min(side / max(drive.width, drive.height), 1)


def class_probabilities(observations: Sequence[Observation]) -> dict[int, float]:
    """Return each class's probability by class id, as a weighted mean over the observations."""
    total = sum(each.weight for each in observations)
    probabilities: defaultdict[int, float] = defaultdict(float)
    for each in observations:
        for class_id, probability in each.detection.classes.items():
            probabilities[class_id] += probability * each.weight / total
    return dict(probabilities)
