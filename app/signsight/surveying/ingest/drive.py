"""The drive: one camera's consecutive frames, with their detections and GPS poses.

It is what ingestion hands to tracking and triangulation, for videos and photos alike.
"""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from signsight.surveying.geometry.earth import Doubles, Plane
from signsight.surveying.geometry.lens import LensGuess
from signsight.surveying.geometry.motion import Motion
from signsight.surveying.gps.clock import time_zone_at
from signsight.surveying.gps.route import Poses
from signsight.surveying.scanning.detections import Detection


class PosedFrame(NamedTuple):
    """A video frame or photo of a drive, with its time and the signs detected in it.

    Attributes:
        source: The file that the frame comes from.
        video_seconds: The time within that video, or None for a photo.
        time: When the frame was taken, if that is known.
        detections: The signs that were detected in the frame.
        motion: The image motion since the previous frame, if it could be measured.
        doubt: The reason why signs seen in this frame need a review, if there is one.
        position_error: The metres along the route that clock error and GPS gaps add to GPS noise.
        seconds: The real seconds since the drive's first frame.
    """

    source: Path
    video_seconds: float | None
    time: datetime | None
    detections: list[Detection]
    motion: Motion | None = None
    doubt: str | None = None
    position_error: float = 0
    seconds: float = 0


@dataclass(eq=False)
class Drive:
    """One camera's consecutive frames, and where each was taken.

    Attributes:
        frames: The frames in the order of time.
        width: The width of each frame in pixels.
        height: The height of each frame in pixels.
        lens: The initial estimate of the focal length.
        poses: The position and heading at each frame.
        plane: The local plane of the poses. It is None, and the poses are NaN, if there is no GPS.
        yaw: The approximate angle in radians from the direction of travel to the camera's axis.
        is_panorama: Whether the frames are equirectangular 360-degree pictures.
        last_frame_seconds: For how long a video goes on after its last frame here.
        clock_offset: The seconds that were added to a video's clock, if GPS has confirmed them.
    """

    frames: list[PosedFrame]
    width: int
    height: int
    lens: LensGuess
    poses: Poses
    plane: Plane | None
    yaw: float = 0
    is_panorama: bool = False
    last_frame_seconds: float = 0
    clock_offset: float | None = None

    @property
    def is_video(self) -> bool:
        """Whether the frames come from video files and not from photos."""
        return self.frames[0].video_seconds is not None

    @cached_property
    def times(self) -> Doubles:
        """Each frame's time in seconds since 1970, or NaN if the camera has no clock.

        A photo's time without an offset is local time. Photos that share one whole second are
        spread over it.
        """
        zone = time_zone_at(*self.plane) if self.plane else UTC
        stamps = np.array(
            [
                time.replace(tzinfo=time.tzinfo or zone).timestamp() if time else np.nan
                for time in (frame.time for frame in self.frames)
            ]
        )
        if self.is_video:
            return stamps
        _, first, second, counts = np.unique(stamps, True, True, True)
        return np.asarray(stamps + (np.arange(len(stamps)) - first[second]) / counts[second])

    @cached_property
    def span(self) -> tuple[float, float] | None:
        """When the drive starts and ends in seconds since 1970, or None without a clock."""
        start, end = self.times[0], self.times.max() + self.last_frame_seconds
        return (float(start), float(end)) if np.isfinite(end) else None

    @property
    def route(self) -> Doubles:
        """The latitude and longitude of each frame whose position is known, one row each."""
        points = self.poses.points[np.isfinite(self.poses.points[:, 0])]
        return self.plane.places(points) if self.plane else points[:0]


def utc(seconds: float) -> datetime:
    """Convert seconds since 1970, which may be negative, to a datetime in UTC."""
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)
