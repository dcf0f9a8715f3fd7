"""A frame as a person can find it again: its file, its moment, and where the camera was."""

import math
from datetime import datetime, timedelta

from signsight.surveying.geometry.earth import DECIMALS
from signsight.surveying.ingest.drive import Drive, PosedFrame
from signsight.surveying.inventory.sign import View


def view_of(drive: Drive, number: int, jpeg: bytes = b"") -> View:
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
        jpeg=jpeg,
    )


def compass_degrees(radians: float | None) -> int | None:
    return None if radians is None or math.isnan(radians) else round(math.degrees(radians)) % 360


def _time(frame: PosedFrame) -> str | None:
    if frame.time:
        return frame.time.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    if frame.video_seconds is None:
        return None
    return (datetime.min + timedelta(seconds=frame.video_seconds)).time().isoformat("milliseconds")
