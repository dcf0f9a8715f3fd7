"""How the camera moved, by its own pictures."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from signsight.surveying.geometry.earth import Doubles
from signsight.surveying.scanning.detections import FrameResult

TICK = 0.2  # Seconds between the moments that are compared.
WINDOW = 10  # Ticks over which a turn or a speed is measured. GPS shows no finer detail.

_LEAST_KNOWN = 0.7  # The share of a window for which the motion must be known.
PLAIN_GROWTH = 0.1  # Per second. Scenery that grows so fast shows that the camera moves.

_LEGIBLE = 0.015  # Of the picture's width. A smaller box tells no distance.
_CLEAR_APPROACH = 1.3  # Times by which a sign must grow or shrink to tell a distance.
_MOST_APPROACHES = 40
_METRES_AT_FULL_WIDTH = 0.42  # Of a usual sign through a usual lens: its height by focal length.


class Approach(NamedTuple):
    """A sign that stands still shows by its growth how far the camera went."""

    first: float  # Seconds.
    last: float
    metres: float


class EgoMotion(NamedTuple):
    """For each frame, what happened since the one before. NaN stands for what is not known."""

    seconds: Doubles
    pans: Doubles  # In widths of the picture, to the right.
    growths: Doubles
    stands: Doubles  # 1 or 0.
    approaches: list[Approach]

    @classmethod
    def of(cls, seconds: Doubles, frames: Sequence[FrameResult], width: int) -> "EgoMotion":
        motions = [
            (-each.right, each.growth, each.stands) if each else (math.nan,) * 3
            for each in (frame.motion for frame in frames)
        ]
        pans, growths, stands = np.array(motions, float).T
        seconds = np.maximum.accumulate(seconds)  # Two files may overlap.
        approaches = list(_approaches(seconds, frames, width))
        stride = math.ceil(len(approaches) / _MOST_APPROACHES) or 1
        return cls(seconds, pans, growths, stands, approaches[::stride])

    @property
    def looks_back(self) -> bool:
        """The scenery shrinks for most of the way."""
        growths = self.growths[self.stands == 0]
        return bool(growths.sum() < -max(abs(growths).sum() / 2, PLAIN_GROWTH))

    def sped_up(self, speedup: float) -> "EgoMotion":
        approaches = [Approach(a * speedup, b * speedup, each) for a, b, each in self.approaches]
        return self._replace(seconds=self.seconds * speedup, approaches=approaches)

    def rate(self, changes: Doubles, ticks: int) -> Doubles:
        """The change per second, in the window that begins at each tick."""
        is_known = np.isfinite(changes)
        intervals = np.diff(self.seconds, prepend=self.seconds[0])
        moments = np.arange(ticks + WINDOW) * TICK
        change, known = (
            over_windows(np.interp(moments, self.seconds, np.cumsum(np.where(is_known, each, 0))))
            for each in (changes * (intervals > 0), intervals)
        )
        return change / np.where(known >= _LEAST_KNOWN * WINDOW * TICK, known, np.nan)


class Windows(NamedTuple):
    """What the pictures show in the window that begins at each tick."""

    turns: Doubles  # In widths of the picture.
    growths: Doubles  # Per second.
    standing: Doubles  # As a share of the window.

    @classmethod
    def of(cls, motion: EgoMotion, ticks: int) -> "Windows":
        intervals = np.diff(motion.seconds, prepend=motion.seconds[0])
        growths = abs(motion.growths) * (1 - motion.stands)
        changes = (motion.pans * WINDOW * TICK, growths, motion.stands * intervals)
        return cls(*(motion.rate(each, ticks) for each in changes))


def over_windows(values: Doubles) -> Doubles:
    return values[WINDOW:] - values[:-WINDOW]


def _approaches(seconds: Doubles, frames: Sequence[FrameResult], width: int) -> Iterator[Approach]:
    """The tracker needs the speed that is sought here, so follow only what cannot be confused."""
    runs: dict[int, list[tuple[float, float]]] = {}
    for second, frame in zip([*seconds.tolist(), math.inf], [*frames, None], strict=True):
        heights = _lone_signs(frame, width) if frame else {}
        for class_id in [each for each in runs if each not in heights]:
            run = runs.pop(class_id)
            (first, before), (last, after) = run[0], run[-1]
            if max(before / after, after / before) > _CLEAR_APPROACH:
                yield Approach(first, last, _METRES_AT_FULL_WIDTH * abs(1 / before - 1 / after))
        for class_id, height in heights.items():
            runs.setdefault(class_id, []).append((second, height))


def _lone_signs(frame: FrameResult, width: int) -> dict[int, float]:
    """The heights of the signs whose class occurs once in the frame, by that class."""
    signs = [
        (max(each.classes, key=each.classes.__getitem__), each.box.height / width)
        for each in frame.detections
        if each.classes
    ]
    counts = Counter(class_id for class_id, _ in signs)
    return {key: height for key, height in signs if counts[key] == 1 and height >= _LEGIBLE}
