"""A drive: one camera's pictures, one after the other, and where each was taken."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np

from signsight.surveying.geometry.earth import Doubles, Plane
from signsight.surveying.geometry.lens import LensGuess
from signsight.surveying.geometry.motion import Motion
from signsight.surveying.gps.route import Poses
from signsight.surveying.scanning.detections import Detection


class PosedFrame(NamedTuple):
    source: Path
    video_seconds: float | None
    time: datetime | None
    detections: list[Detection]
    motion: Motion | None = None  # Since the frame before.
    doubt: str | None = None  # Why the signs that are seen here need a review.
    position_error: float = 0  # Metres along the route, beyond the usual error of GPS.
    seconds: float = 0  # On the drive's own steady clock, in real seconds.


@dataclass(eq=False)
class Drive:
    frames: list[PosedFrame]
    width: int
    height: int
    lens: LensGuess
    poses: Poses
    plane: Plane | None  # With None, there is no GPS and the poses are unknown.
    yaw: float = 0  # Radians from the way ahead to where the camera looks, roughly.
    is_panorama: bool = False

    @property
    def is_video(self) -> bool:
        return self.frames[0].video_seconds is not None

    @property
    def route(self) -> Doubles:
        """The places of its frames."""
        points = self.poses.points[np.isfinite(self.poses.points[:, 0])]
        return self.plane.places(points) if self.plane else points[:0]


def utc(seconds: float) -> datetime:
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)
