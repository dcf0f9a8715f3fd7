"""Read a photo's GPS position, time, compass heading and focal length from its EXIF and XMP.

Cameras often write blank or damaged tags. Each field is therefore parsed on its own, and one that
is invalid is left out without affecting the others.
"""

import io
import math
import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta, timezone
from typing import Any, NamedTuple, TypeAlias, TypeVar
from xml.etree import ElementTree

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from signsight.picture.decode import format_of

_T = TypeVar("_T")
_Tags: TypeAlias = Mapping[int, Any]
_Xmp: TypeAlias = Mapping[str, str]

# The diagonal of 35 mm film, to which EXIF's equivalent focal length refers.
_FILM_DIAGONAL_MM = math.hypot(36, 24)
# A 2:1 picture with no panorama tag and no focal length counts as a 360-degree panorama from this
# width in pixels on.
_MIN_UNTAGGED_PANORAMA_WIDTH = 3000
# A picture can be a 360-degree panorama only if its width is within this many pixels of twice its
# height.
_MAX_ASPECT_ERROR_PIXELS = 2
# Every time zone's UTC offset is a multiple of this step. The difference between a photo's camera
# time and its GPS time is rounded to it, to find the zone.
_ZONE_STEP = timedelta(minutes=15)
# No time zone is further from UTC. If a photo's camera time and GPS time differ by more, they are
# not used to find its zone.
_MAX_UTC_OFFSET = timedelta(hours=14)
# A photo's GPS time gives its time zone only if the camera's clock agrees with it this closely,
# apart from a UTC offset. Otherwise the GPS time may be that of an old fix.
_MAX_FIX_AGE = timedelta(minutes=2)
# A photo's GPS date before this year is ignored, since a receiver with no fix writes 1970 or 1980.
_MIN_GPS_YEAR = 2000


class Geotag(NamedTuple):
    """Where, when and with what lens a photo was taken. A field is None if it is unknown.

    Attributes:
        place: The latitude and longitude in degrees.
        time: The time of capture. It is naive if the photo does not reveal its time zone.
        heading: The direction of the picture's centre, in degrees clockwise from north.
        focal_length: The focal length as a multiple of the picture's diagonal.
        is_panorama: Whether the photo shows the whole sphere in equirectangular projection.
    """

    place: tuple[float, float] | None = None
    time: datetime | None = None
    heading: float | None = None
    focal_length: float | None = None
    is_panorama: bool = False


def read_geotag(data: bytes) -> Geotag:
    """Read the geotag of an encoded photo. Missing or invalid tags give None and never raise."""
    if not (metadata := _first_valid(lambda: _metadata(data))):
        return Geotag()
    size, tags, packet = metadata
    exif = _first_valid(lambda: tags.get_ifd(IFD.Exif)) or {}
    gps = _first_valid(lambda: tags.get_ifd(IFD.GPSInfo)) or {}
    xmp = _first_valid(lambda: _xmp_fields(packet)) or {}
    camera_time = _first_valid(
        lambda: _camera_time(exif), lambda: datetime.fromisoformat(xmp["DateTimeOriginal"])
    )
    focal_length = _first_valid(lambda: _focal_length(exif))
    is_tagged = xmp.get("ProjectionType", "").lower() == "equirectangular"
    is_panorama = (is_tagged or not focal_length) and is_equirectangular(*size, is_tagged)
    return Geotag(
        place=_place(tags, packet),
        time=_with_time_zone(camera_time, _first_valid(lambda: _gps_time(gps))),
        heading=_first_valid(
            # A pose heading of exactly 0 is ignored: panorama cameras with no compass write that.
            lambda: (_heading(xmp["PoseHeadingDegrees"]) or None) if is_panorama else None,
            lambda: _heading(gps[GPS.GPSImgDirection]),
            lambda: _heading(xmp["GPSImgDirection"]),
        ),
        # A flat view exported from a panorama keeps the 360-degree camera's focal length, which
        # does not describe the view.
        focal_length=None if is_tagged else focal_length,
        is_panorama=is_panorama,
    )


def read_place(photo: bytes | Image.Image) -> tuple[float, float] | None:
    """Read only the latitude and longitude of an encoded photo or a PIL image. It never raises."""
    if isinstance(photo, bytes):
        return _first_valid(lambda: _place(*_metadata(photo)[1:]))
    return _first_valid(lambda: _place(photo.getexif(), photo.info.get("xmp") or b""))


def is_equirectangular(width: int, height: int, is_tagged: bool) -> bool:
    """Tell whether a picture is a 360-degree panorama: 2:1, and tagged as one or very wide.

    The tag alone is not enough, because flat exports keep a panorama's tags and editors drop them.
    """
    is_two_to_one = abs(width - 2 * height) <= _MAX_ASPECT_ERROR_PIXELS
    return is_two_to_one and (is_tagged or width >= _MIN_UNTAGGED_PANORAMA_WIDTH)


def _metadata(data: bytes) -> tuple[tuple[int, int], Image.Exif, bytes]:
    """Return an encoded photo's size, EXIF tags and XMP packet, without decoding its pixels."""
    name = format_of(data)
    if name == "HEIC":
        import pillow_heif  # The package is optional, so it is imported only when needed.

        heif, tags = pillow_heif.open_heif(data), Image.Exif()
        tags.load(heif.info.get("exif") or b"")
        return heif.size, tags, bytes(heif.info.get("xmp") or b"")
    Image.init()
    # The plugin is called directly, since Image.open would refuse a 200-megapixel photo as too big.
    image = Image.OPEN[str(name)][0](io.BytesIO(data), "")
    # The PNG plugin would decode all pixels to look for EXIF behind them, even if there is none.
    tags = image.getexif() if name != "PNG" or b"eXIf" in data else Image.Image.getexif(image)
    return image.size, tags, bytes(image.info.get("xmp") or b"")


def _place(tags: Image.Exif, packet: bytes) -> tuple[float, float] | None:
    """Return the latitude and longitude in a photo's EXIF tags, or else in its XMP packet."""
    return _first_valid(
        lambda: _exif_place(tags.get_ifd(IFD.GPSInfo)),
        lambda: _xmp_place(_xmp_fields(packet)) if packet else None,
    )


def _first_valid(*readers: Callable[[], _T | None]) -> _T | None:
    """Call the readers in order, and return the first result that is not None, ignoring errors."""
    for read in readers:
        try:
            if (value := read()) is not None:
                return value
        except Exception:  # Damaged metadata can raise almost any type of exception.
            continue
    return None


def _xmp_fields(packet: bytes) -> _Xmp:
    """Map the name of each XMP attribute and element, without its namespace, to its text."""
    return {
        name.rpartition("}")[2]: value.strip()
        for element in ElementTree.fromstring(packet.strip(b"\0 \r\n")).iter()
        for name, value in (*element.items(), (element.tag, element.text or ""))
    }


def _exif_place(gps: _Tags) -> tuple[float, float] | None:
    """Return the latitude and longitude in EXIF's GPS tags, or None if the fix is marked void."""
    latitude = _degrees(gps[GPS.GPSLatitude], gps.get(GPS.GPSLatitudeRef))
    longitude = _degrees(gps[GPS.GPSLongitude], gps.get(GPS.GPSLongitudeRef))
    return None if gps.get(GPS.GPSStatus) == "V" else _valid_place(latitude, longitude)


def _xmp_place(xmp: _Xmp) -> tuple[float, float] | None:
    """Return the latitude and longitude in XMP fields, in decimal degrees.

    Adobe writes degrees, minutes and hemisphere, as in `51,3.25N`. Other programs write decimal
    degrees, with a sign or with the hemisphere in a field of its own.
    """

    def degrees(name: str) -> float:
        number, side = re.split(r"(?=[NSEW]?$)", xmp[name], maxsplit=1)
        return _degrees(tuple(map(float, number.split(","))), side or xmp.get(f"{name}Ref"))

    return _valid_place(degrees("GPSLatitude"), degrees("GPSLongitude"))


def _valid_place(latitude: float, longitude: float) -> tuple[float, float] | None:
    """Return the coordinates, or None if they are out of range or (0, 0), which means no fix."""
    has_fix = (latitude, longitude) != (0, 0) and abs(latitude) < 90 and abs(longitude) <= 180
    return (latitude, longitude) if has_fix else None


def _degrees(parts: tuple[float, ...] | float, side: str | None) -> float:
    """Convert degrees, minutes and seconds to decimal degrees, negative if `side` is S or W."""
    parts = parts if isinstance(parts, tuple) else (parts,)
    degrees = sum(_finite(part) / 60.0**rank for rank, part in enumerate(parts))
    return -abs(degrees) if (side or "").upper().startswith(("S", "W")) else degrees


def _heading(value: object) -> float | None:
    """Parse a heading, given as a number or a fraction, to degrees from 0 to 360, or None."""
    numerator, _, denominator = str(value).partition("/")
    degrees = float(numerator) / float(denominator or 1)
    return degrees % 360 if abs(degrees) <= 360 else None


def _camera_time(exif: _Tags) -> datetime:
    """Return EXIF's time of capture, with its sub-seconds and UTC offset where those are valid."""
    stamp, fraction, zone = (
        str(exif.get(tag, "")).rstrip("\0 :")
        for tag in (Base.DateTimeOriginal, Base.SubsecTimeOriginal, Base.OffsetTimeOriginal)
    )
    fraction = fraction.replace(" ", "0")  # GoPros pad with blanks, so "  90" means .0090 s.
    time = f"{_iso_date(stamp)}T{stamp[11:19]}.{fraction if fraction.isdigit() else 0}"
    return _first_valid(lambda: datetime.fromisoformat(time + zone)) or datetime.fromisoformat(time)


def _gps_time(gps: _Tags) -> datetime | None:
    """Return the UTC time of the fix in EXIF's GPS tags, or None if its date is a placeholder."""
    day = datetime.fromisoformat(_iso_date(gps[GPS.GPSDateStamp])).replace(tzinfo=UTC)
    hours, minutes, seconds = map(_finite, gps[GPS.GPSTimeStamp])
    time = day + timedelta(hours=hours, minutes=minutes, seconds=seconds)
    return time if time.year >= _MIN_GPS_YEAR else None


def _iso_date(stamp: str) -> str:
    """Convert the date at the start of an EXIF timestamp from `2026:06:14` to `2026-06-14`."""
    return stamp[:10].replace(":", "-")


def _with_time_zone(camera_time: datetime | None, gps_time: datetime | None) -> datetime | None:
    """Return the camera's time, adding the time zone that its difference from GPS time implies.

    The camera's time is preferred because it is more precise. It stays naive if the GPS time seems
    to be that of an old fix. If only one of the two times exists, that one is returned.
    """
    if not (camera_time and gps_time) or camera_time.tzinfo:
        return camera_time or gps_time
    ahead = camera_time.replace(tzinfo=UTC) - gps_time
    zone = round(ahead / _ZONE_STEP) * _ZONE_STEP
    is_fresh = abs(zone) <= _MAX_UTC_OFFSET and abs(ahead - zone) <= _MAX_FIX_AGE
    return camera_time.replace(tzinfo=timezone(zone)) if is_fresh else camera_time


def _focal_length(exif: _Tags) -> float | None:
    """Convert EXIF's 35 mm equivalent focal length to a multiple of the picture's diagonal."""
    millimetres = _finite(exif[Base.FocalLengthIn35mmFilm])
    return millimetres / _FILM_DIAGONAL_MM if millimetres > 0 else None


def _finite(number: float) -> float:
    """Return the number as a float, or raise `ValueError` if it is NaN or infinite."""
    if not math.isfinite(number):  # Pillow reads 0/0 as NaN.
        raise ValueError(number)
    return float(number)
