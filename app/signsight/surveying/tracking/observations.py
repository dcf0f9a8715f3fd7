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

# The standard deviation of the height and the centre of a bounding box that the picture's edge cuts
# off, as a fraction of its height. The sign tracker and triangulation trust such a box less.
CUT_BOX_ERROR = 0.3

# The detector searches a picture at no more than this many pixels along its longer side. A bounding
# box's error is reckoned in pixels of this size, since a larger picture gives no better.
_MAX_SEARCHED_SIDE = 1920
# The detector searches a 360-degree picture at no more than this many pixels across. A bounding
# box's error is reckoned in pixels of this size, since a larger picture gives no better.
_MAX_SEARCHED_PANORAMA_WIDTH = 4096
# A bounding box nearer than this to the picture's edge is taken to be cut off by it, and counts for
# less in tracking and triangulation.
_EDGE_MARGIN_PIXELS = 2
# In the noise model for tracking and triangulation, the standard deviation of a detected box's
# height has a term that is this fraction of the height.
_RELATIVE_HEIGHT_ERROR = 0.05
# In the noise model for tracking and triangulation, the standard deviation of a detected box's
# height has a constant term of this many pixels.
_HEIGHT_ERROR_PIXELS = 1.0
# The side of the detector's smallest box. A smaller sign gets a box of this size too, so tracking
# and triangulation distrust the size of any box that is barely larger.
_MIN_BOX_PIXELS = 12
# In the vote on a tracked sign's class, a view's weight grows with its box's size up to this many
# pixels. Larger views are classified no better.
_FULL_WEIGHT_PIXELS = 64
# In the vote on a tracked sign's class, a view's weight is multiplied by this if the picture's edge
# cuts its box off.
_CUT_BOX_WEIGHT = 0.1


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
    """Return the width in pixels of the drive's pictures as the detector sees them, downscaled."""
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
