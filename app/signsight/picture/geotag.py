"""Where, when and through what lens a photo was taken, as its EXIF says."""

import io
import math
from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple, TypeAlias, TypeVar

import pillow_heif
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from signsight.picture.decode import format_of

_T = TypeVar("_T")
_Tags: TypeAlias = Mapping[int, Any]

_FILM_DIAGONAL_MM = math.hypot(36, 24)


class Geotag(NamedTuple):
    place: tuple[float, float] | None = None  # Latitude and longitude.
    time: datetime | None = None  # Naive if the photo does not name its time zone.
    heading: float | None = None  # Of the camera, in degrees from north.
    focal_length: float | None = None  # In diagonals of the picture.
    is_panorama: bool = False


def read_geotag(data: bytes) -> Geotag:
    """Cameras write all kinds of nonsense, so each field that makes no sense is just left out."""
    tags, xmp = _or_none(lambda: _metadata(data)) or (Image.Exif(), b"")
    exif = _or_none(lambda: tags.get_ifd(IFD.Exif)) or {}
    gps = _or_none(lambda: tags.get_ifd(IFD.GPSInfo)) or {}
    camera_time = _or_none(lambda: _camera_time(exif))
    has_zone = camera_time and camera_time.tzinfo
    return Geotag(
        place=_or_none(lambda: _place(gps)),
        time=camera_time if has_zone else _zoned(camera_time, _or_none(lambda: _gps_time(gps))),
        heading=_or_none(lambda: _finite(gps[GPS.GPSImgDirection]) % 360),
        focal_length=_or_none(lambda: _focal_length(exif)),
        is_panorama=b"equirectangular" in xmp.lower(),
    )


def _metadata(data: bytes) -> tuple[Image.Exif, bytes]:
    name = format_of(data)
    if name == "HEIC":
        info, tags = pillow_heif.open_heif(data).info, Image.Exif()
        tags.load(info.get("exif") or b"")
    else:
        Image.init()
        # Image.open would refuse a 200-megapixel photo, though no pixel is wanted here.
        image = Image.OPEN[str(name)][0](io.BytesIO(data), "")
        info, tags = image.info, image.getexif()
    return tags, bytes(info.get("xmp") or b"")


def _or_none(read: Callable[[], _T]) -> _T | None:
    try:
        return read()
    except Exception:  # Broken EXIF fails in many ways.
        return None


def _place(gps: _Tags) -> tuple[float, float] | None:
    latitude = _degrees(gps[GPS.GPSLatitude], gps.get(GPS.GPSLatitudeRef))
    longitude = _degrees(gps[GPS.GPSLongitude], gps.get(GPS.GPSLongitudeRef))
    has_fix = gps.get(GPS.GPSStatus) != "V" and (latitude, longitude) != (0, 0)
    return (
        (latitude, longitude) if has_fix and abs(latitude) < 90 and abs(longitude) <= 180 else None
    )


def _degrees(parts: tuple[float, ...] | float, side: str | None) -> float:
    parts = parts if isinstance(parts, tuple) else (parts,)
    degrees = sum(_finite(part) / 60.0**rank for rank, part in enumerate(parts))
    return -degrees if (side or "").upper().startswith(("S", "W")) else degrees


def _camera_time(exif: _Tags) -> datetime:
    stamp, fraction, zone = (
        str(exif.get(tag, "")).strip("\0 :")
        for tag in (Base.DateTimeOriginal, Base.SubsecTimeOriginal, Base.OffsetTimeOriginal)
    )
    return datetime.fromisoformat(f"{_iso_date(stamp)}T{stamp[11:19]}.{fraction or 0}{zone}")


def _gps_time(gps: _Tags) -> datetime:
    day = datetime.fromisoformat(_iso_date(gps[GPS.GPSDateStamp])).replace(tzinfo=UTC)
    hours, minutes, seconds = map(_finite, gps[GPS.GPSTimeStamp])
    return day + timedelta(hours=hours, minutes=minutes, seconds=seconds)


def _iso_date(stamp: str) -> str:
    return stamp[:10].replace(":", "-")


def _zoned(camera_time: datetime | None, gps_time: datetime | None) -> datetime | None:
    """The camera's clock is finer, and the GPS's tells its zone, to a quarter of an hour."""
    if not (camera_time and gps_time):
        return camera_time or gps_time
    as_utc, quarter = camera_time.replace(tzinfo=UTC), timedelta(minutes=15)
    return as_utc - round((as_utc - gps_time) / quarter) * quarter


def _focal_length(exif: _Tags) -> float | None:
    millimetres = _finite(exif[Base.FocalLengthIn35mmFilm])
    return millimetres / _FILM_DIAGONAL_MM if millimetres > 0 else None


def _finite(number: float) -> float:
    if not math.isfinite(number):  # Pillow reads 0/0 as NaN.
        raise ValueError(number)
    return float(number)
