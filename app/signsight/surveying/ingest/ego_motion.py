"""The camera's own motion as its pictures show it, for comparison with a GPS track.

Optical flow gives the horizontal pan (turning), the expansion of the image (speed) and the halts.
The growth of signs' bounding boxes gives distances travelled. The rates are resampled to sliding
windows on a regular time grid, whose steps are called ticks.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from signsight.surveying.geometry.earth import Doubles
from signsight.surveying.scanning.detections import FrameResult

# To synchronize the camera's clock with GPS, the motion in the pictures and the motion along the
# GPS track are both sampled at this interval, called a tick.
TICK_SECONDS = 0.2
# To synchronize the camera's clock with GPS, turns and speeds are measured over a sliding window of
# this many 0.2-second samples. GPS resolves nothing finer.
WINDOW_TICKS = 10
# If optical flow shows the image expanding faster than this, in log zoom factor per second, the
# camera is clearly moving. A GPS track that shows a halt then contradicts the video.
MIN_MOVING_GROWTH = 0.1

# When the camera's motion is compared with GPS, a sliding time window is used only if optical flow
# succeeded for at least this share of its duration.
_MIN_MEASURED_SHARE = 0.7
# Clock synchronization estimates distances driven from the growth of signs' bounding boxes. A box
# is used only if its height is at least this share of the picture's width.
_MIN_BOX_HEIGHT_SHARE = 0.015
# Clock synchronization estimates a distance driven from a sign only if its bounding box grew or
# shrank by more than this factor while it was in view.
_MIN_SIZE_RATIO = 1.3
# Clock synchronization compares GPS distances with the growth of at most this many signs' bounding
# boxes, which bounds its run time.
_MAX_APPROACHES = 40
# A typical sign's height times a typical focal length in picture widths. Dividing it by a box's
# height in picture widths gives the sign's distance.
_TYPICAL_DISTANCE_SCALE_METRES = 0.42


class Approach(NamedTuple):
    """The distance that the camera travelled, estimated from how much one sign's box grew.

    Attributes:
        first: The seconds into the recording at which the sign was first seen.
        last: The seconds into the recording at which it was last seen.
        metres: The distance travelled in between, assuming a typical sign size and lens.
    """

    first: float
    last: float
    metres: float


class EgoMotion(NamedTuple):
    """The camera's motion from each frame's predecessor to that frame. NaN means not measured.

    Attributes:
        seconds: Each frame's time from the start of the recording.
        pans: The camera's turn to the right, as the image shift in picture widths.
        growths: The logarithm of the factor by which the image expanded.
        stands: 1 where the camera stood still, and 0 where it moved.
        approaches: The distances travelled towards or away from single signs.
    """

    seconds: Doubles
    pans: Doubles
    growths: Doubles
    stands: Doubles
    approaches: list[Approach]

    @classmethod
    def of(cls, seconds: Doubles, frames: Sequence[FrameResult], width: int) -> "EgoMotion":
        """Collect the motion from scanned `frames`, taken at `seconds` and `width` pixels wide."""
        motions = [
            (-each.right, each.growth, each.stands) if each else (math.nan,) * 3
            for each in (frame.motion for frame in frames)
        ]
        pans, growths, stands = np.array(motions, float).T
        seconds = np.maximum.accumulate(seconds)  # Time must not run back where files overlap.
        approaches = list(_approaches(seconds, frames, width))
        stride = math.ceil(len(approaches) / _MAX_APPROACHES) or 1
        return cls(seconds, pans, growths, stands, approaches[::stride])

    @property
    def looks_back(self) -> bool:
        """Whether the camera faces backwards: the image mostly contracts while it moves."""
        growths = self.growths[self.stands == 0]
        return bool(growths.sum() < -max(abs(growths).sum() / 2, MIN_MOVING_GROWTH))

    def sped_up(self, speedup: float) -> "EgoMotion":
        """Return the motion with all times multiplied by a timelapse's `speedup`."""
        approaches = [Approach(a * speedup, b * speedup, each) for a, b, each in self.approaches]
        return self._replace(seconds=self.seconds * speedup, approaches=approaches)

    def rate(self, changes: Doubles, ticks: int) -> Doubles:
        """Convert per-frame `changes` to a rate per second in each of `ticks` sliding windows.

        A window's rate is NaN if the changes are unknown for too much of it.
        """
        is_known = np.isfinite(changes)
        intervals = np.diff(self.seconds, prepend=self.seconds[0])
        moments = np.arange(ticks + WINDOW_TICKS) * TICK_SECONDS
        change, known = (
            window_differences(
                np.interp(moments, self.seconds, np.cumsum(np.where(is_known, each, 0)))
            )
            for each in (changes * (intervals > 0), intervals)
        )
        is_measured = known >= _MIN_MEASURED_SHARE * WINDOW_TICKS * TICK_SECONDS
        return change / np.where(is_measured, known, np.nan)


class Windows(NamedTuple):
    """The image motion in sliding time windows, one of which begins at each tick.

    Attributes:
        turns: The pan over the whole window, in picture widths.
        growths: How fast the image expands or contracts, in log scale per second.
        standing: The share of the window during which the camera stood still.
    """

    turns: Doubles
    growths: Doubles
    standing: Doubles

    @classmethod
    def of(cls, motion: EgoMotion, ticks: int) -> "Windows":
        """Resample per-frame motion to sliding windows, one starting at each of `ticks` steps."""
        intervals = np.diff(motion.seconds, prepend=motion.seconds[0])
        growths = abs(motion.growths) * (1 - motion.stands)
        changes = (motion.pans * WINDOW_TICKS * TICK_SECONDS, growths, motion.stands * intervals)
        return cls(*(motion.rate(each, ticks) for each in changes))


def window_differences(values: Doubles) -> Doubles:
    """Return how much an evenly sampled series changes over a sliding window from each sample."""
    return values[WINDOW_TICKS:] - values[:-WINDOW_TICKS]


def _approaches(seconds: Doubles, frames: Sequence[FrameResult], width: int) -> Iterator[Approach]:
    """Yield the distance travelled while each sign stayed in view, from the growth of its box.

    The survey's tracker cannot be used, because it needs the speed that is not yet known here. So a
    sign is followed only through consecutive frames in which it is the only one of its class.
    """
    runs: dict[int, list[tuple[float, float]]] = {}
    for second, frame in zip([*seconds.tolist(), math.inf], [*frames, None], strict=True):
        heights = _lone_signs(frame, width) if frame else {}
        for class_id in [each for each in runs if each not in heights]:
            run = runs.pop(class_id)
            (first, before), (last, after) = run[0], run[-1]
            if max(before / after, after / before) > _MIN_SIZE_RATIO:
                metres = _TYPICAL_DISTANCE_SCALE_METRES * abs(1 / before - 1 / after)
                yield Approach(first, last, metres)
        for class_id, height in heights.items():
            runs.setdefault(class_id, []).append((second, height))


def _lone_signs(frame: FrameResult, width: int) -> dict[int, float]:
    """Map each class that occurs once in the frame to its box's height in picture widths.

    Boxes that are too small to give a distance are left out.
    """
    signs = [
        (max(each.classes, key=each.classes.__getitem__), each.box.height / width)
        for each in frame.detections
        if each.classes
    ]
    counts = Counter(class_id for class_id, _ in signs)
    return {
        key: height for key, height in signs if counts[key] == 1 and height >= _MIN_BOX_HEIGHT_SHARE
    }
