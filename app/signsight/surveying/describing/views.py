"""A frame as a person can find it again: its file, its moment, and where the camera was."""

import math
from datetime import datetime, timedelta

from signsight.primitives.box import Box
from signsight.surveying.geometry.earth import DECIMALS
from signsight.surveying.ingest.drive import Drive, PosedFrame
from signsight.surveying.inventory.sign import View

_BOX_DECIMALS = 4  # Of a fraction of the picture: about one pixel of a large panorama.


def view_of(drive: Drive, number: int, jpeg: bytes = b"", box: Box | None = None) -> View:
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
    return None if radians is None or math.isnan(radians) else round(math.degrees(radians)) % 360


def _time(frame: PosedFrame) -> str | None:
    if frame.time:
        return frame.time.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    if frame.video_seconds is None:
        return None
    return (datetime.min + timedelta(seconds=frame.video_seconds)).time().isoformat("milliseconds")
