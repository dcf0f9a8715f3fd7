"""Describe a drive's frame so that a person can find it: its file, time and camera position."""

import math
from datetime import datetime, timedelta

from signsight.primitives.box import Box
from signsight.surveying.geometry.earth import DECIMALS
from signsight.surveying.ingest.drive import Drive, PosedFrame
from signsight.surveying.inventory.sign import View

# A sign's bounding box is written in fractions of the picture's sides, rounded to this many
# decimals. That is about a pixel of a 360-degree picture.
_BOX_DECIMALS = 4


def view_of(drive: Drive, number: int, jpeg: bytes = b"", box: Box | None = None) -> View:
    """Return the View of the drive's frame with this number.

    `jpeg` is a sign's crop from that frame, and `box` is its bounding box there, in pixels.
    """
    frame, point, heading = drive.frames[number], *(each[number] for each in drive.poses[:2])
    latitude = longitude = None
    if drive.plane and math.isfinite(point[0]):
        latitude, longitude = drive.plane.places(point).round(DECIMALS).tolist()
    return View(
        file=frame.source,
        time=_time(frame),
        video_seconds=frame.video_seconds and round(frame.video_seconds, 3),
        latitude=latitude,
        longitude=longitude,
        heading=compass_degrees(heading) if latitude is not None else None,
        box=box and _as_fractions(box, drive),
        jpeg=jpeg,
    )


def _as_fractions(box: Box, drive: Drive) -> tuple[float, float, float, float]:
    """Convert a bounding box from pixels to fractions of the picture's width and height."""
    scaled = box.scaled(1 / drive.width, 1 / drive.height)
    x, y, width, height = (round(float(each), _BOX_DECIMALS) for each in scaled)
    return x, y, width, height


def compass_degrees(radians: float | None) -> int | None:
    """Convert an angle from north to whole degrees from 0 to 359. None and NaN give None."""
    return None if radians is None or math.isnan(radians) else round(math.degrees(radians)) % 360


def _time(frame: PosedFrame) -> str | None:
    """Return a frame's date and time in ISO 8601 or, with no clock, its time in the video."""
    if frame.time:
        return frame.time.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    if frame.video_seconds is None:
        return None
    return (datetime.min + timedelta(seconds=frame.video_seconds)).time().isoformat("milliseconds")
