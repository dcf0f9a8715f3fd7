"""Read what OpenCV does not report of a video's container: date, projection and damage.

The few fields are parsed here because no library fits. PyAV's wheels are under the GPL, and
MediaInfo follows references to other files and mistakes a dashcam's trailer for truncation.
"""

import os
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from enum import Enum, auto
from typing import BinaryIO, NamedTuple

_HEAD_BYTES = 8192  # This many bytes are read from a video's start to identify its container.
_MP4_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"free", b"wide", b"skip")
# The moment from which MP4 dates count their seconds, as a Unix time.
_MP4_EPOCH = datetime(1904, 1, 1, tzinfo=UTC).timestamp()
# At most this much of an MP4's `moov` box (its index) is read. An hour of video needs about 2 MB.
_MAX_MOOV_BYTES = 64_000_000
_ZONED_DATE = re.compile(rb"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[+-]\d\d:?\d\d")
# Matches the tags that mark a video as equirectangular, in Spherical Video V1 (XMP) or V2 (sv3d).
_SPHERICAL = re.compile(rb"ProjectionType>\s*equirectangular|sv3d.{1,500}equi", re.DOTALL)
# Matches the start of a track's table of data references, up to its first entry.
_DATA_REFERENCES = re.compile(rb"dinf.{4}dref.{8}", re.DOTALL)
# An entry of that table has its length, its type and its flags, and then perhaps a location.
_DATA_REFERENCE = struct.Struct(">I4xI")
_SELF_CONTAINED_FLAG = 1  # This flag of a data reference says that the data is in the same file.
# A date in a video's header is ignored as garbage from this Unix time on.
_MAX_PLAUSIBLE_DATE = datetime(2200, 1, 1, tzinfo=UTC).timestamp()
_MKV_START = b"\x1a\x45\xdf\xa3"  # The ID of the EBML header, with which a Matroska file begins.
_MKV_SEGMENT = b"\x18\x53\x80\x67"  # The ID of Matroska's Segment element, which holds the video.
_MKV_DATE = b"\x44\x61\x88"  # The ID of Matroska's DateUTC element, followed by its length of 8.
# The moment from which Matroska dates count, as a Unix time.
_MKV_EPOCH = datetime(2001, 1, 1, tzinfo=UTC).timestamp()
_TS_SYNC_BYTE = 0x47  # Every packet of an MPEG transport stream has this byte in its header.
# This maps each MPEG-TS packet length in bytes to the offset of the sync byte within the packet.
_TS_SYNC_OFFSETS = {188: 0, 192: 4}
_TS_CHECKED_PACKETS = 5  # A file counts as MPEG-TS if this many first packets have a sync byte.


class DateMeaning(Enum):
    """Which moment of the recording the date in a video's header stands for."""

    UNSPECIFIED = auto()  # The date should be the start in UTC, but may be local time or the end.
    START = auto()  # The date is known to be the start of the recording, in UTC.
    END = auto()  # The date is the end of the recording in UTC, as Android phones write it.


class Container(NamedTuple):
    """The metadata of a video's container.

    Attributes:
        is_cut_off: Whether the file is shorter than its container declares.
        date: The header's date in seconds since 1970. AVI and MPEG-TS have none.
        date_meaning: Which moment of the recording `date` stands for.
        is_spherical: Whether the video is tagged as equirectangular.
        has_frame_timestamps: False for AVI, where a frame's time follows only from its number.
        lacks_index: Whether an MP4 or MOV file lacks a whole `moov` box, which is its index.
        refers_elsewhere: Whether an MP4 or MOV file names another file or address for its data.
    """

    is_cut_off: bool
    date: float | None = None
    date_meaning: DateMeaning = DateMeaning.UNSPECIFIED
    is_spherical: bool = False
    has_frame_timestamps: bool = True
    lacks_index: bool = False
    refers_elsewhere: bool = False


def read_container(file: BinaryIO) -> Container | None:
    """Read the metadata of an MP4, MOV, AVI, Matroska or MPEG-TS file.

    Returns:
        None if the file has none of these signatures, as is the case for a playlist or a script.
    """
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    head = file.read(_HEAD_BYTES)
    if head[4:8] in _MP4_FIRST_BOXES:
        return _read_mp4(file, size)
    if head.startswith(b"RIFF") and head[8:11] == b"AVI":
        return Container(8 + int.from_bytes(head[4:8], "little") > size, has_frame_timestamps=False)
    if head.startswith(_MKV_START):
        nanoseconds = int.from_bytes(head.partition(_MKV_DATE)[2][:8], signed=True)
        date = _MKV_EPOCH + nanoseconds / 1e9 if nanoseconds > 0 else None
        return Container(_mkv_length(head) > size, date)
    for length, sync in _TS_SYNC_OFFSETS.items():
        if head[sync::length].startswith(bytes([_TS_SYNC_BYTE]) * _TS_CHECKED_PACKETS):
            return Container(size % length > 0)
    return None


def _read_mp4(file: BinaryIO, size: int) -> Container:
    """Read the metadata of an MP4 or MOV file of `size` bytes from its `moov` box."""
    moov, end, lacks_index = b"", 0, True
    for kind, end in _mp4_boxes(file, size):
        if kind == b"moov":
            moov, lacks_index = file.read(min(end - file.tell(), _MAX_MOOV_BYTES)), end > size
    return Container(
        end > size,
        *_mp4_date(moov),
        is_spherical=bool(_SPHERICAL.search(moov)),
        lacks_index=lacks_index,
        refers_elsewhere=_refers_elsewhere(moov),
    )


def _refers_elsewhere(moov: bytes) -> bool:
    """Tell whether a track in an MP4's `moov` box names another file or address for its data."""
    for table in _DATA_REFERENCES.finditer(moov, 0, len(moov) - _DATA_REFERENCE.size):
        length, flags = _DATA_REFERENCE.unpack_from(moov, table.end())
        has_location = length > _DATA_REFERENCE.size + 1  # An empty one may be a zero byte.
        if has_location and not flags & _SELF_CONTAINED_FLAG:
            return True
    return False


def _mp4_boxes(file: BinaryIO, size: int) -> Iterator[tuple[bytes, int]]:
    """Yield each top-level MP4 box's type and end offset, with `file` positioned at its content."""
    start = 0
    while start + 8 <= size:
        file.seek(start)
        length, kind = struct.unpack(">I4s", file.read(8))
        if length == 1:  # The true length follows as a 64-bit number.
            length = int.from_bytes(file.read(8))
        # Stop at a box that extends to the end of the file, or at a dashcam's proprietary trailer.
        if length < 8 or not kind.isalnum():
            return
        start += length
        yield kind, start


def _mp4_date(moov: bytes) -> tuple[float | None, DateMeaning]:
    """Return the Unix time in an MP4's `moov` box, or None, and whether it is the start or end."""
    # Exporting from an iPhone overwrites the header's date, but Apple's own tag keeps the start.
    if b"com.apple.quicktime.creationdate" in moov and (found := _ZONED_DATE.search(moov)):
        with suppress(ValueError):
            return datetime.fromisoformat(found[0].decode()).timestamp(), DateMeaning.START
    header = moov.partition(b"mvhd")[2][:12]
    date = _MP4_EPOCH + int.from_bytes(header[4:12] if header.startswith(b"\x01") else header[4:8])
    meaning = DateMeaning.END if b"com.android.version" in moov else DateMeaning.UNSPECIFIED
    return date if 0 < date < _MAX_PLAUSIBLE_DATE else None, meaning


def _mkv_length(head: bytes) -> int:
    """Return the file length in bytes that a Matroska header declares, or 0 if it is left open."""
    before, _, after = head.partition(_MKV_SEGMENT)
    # The length is a variable-width integer: its leading zero bits plus one give its byte count.
    width = 9 - int.from_bytes(after[:1]).bit_length()
    unknown = (1 << 7 * width) - 1
    length = int.from_bytes(after[:width]) & unknown
    return 0 if length == unknown else len(before) + len(_MKV_SEGMENT) + width + length
