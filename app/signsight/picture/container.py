"""What a video's container says, and OpenCV does not pass on: its length in bytes, and its date."""

import os
import struct
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

_HEAD_BYTES = 8192
_MP4_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"free", b"wide")
_MP4_EPOCH = datetime(1904, 1, 1, tzinfo=UTC).timestamp()
_FAR_FUTURE = datetime(2200, 1, 1, tzinfo=UTC).timestamp()
_MKV_START, _MKV_SEGMENT, _MKV_DATE = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67", b"\x44\x61\x88"
_MKV_EPOCH = datetime(2001, 1, 1, tzinfo=UTC).timestamp()
_TS_SYNC_BYTE = 0x47
_TS_PACKETS = {188: 0, 192: 4}  # A packet's length, and the place of its sync byte.


def is_cut_off(path: Path) -> bool:
    """Whether the file ends before its container does."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
        if head[4:8] in _MP4_FIRST_BOXES:
            return any(end > size for _, end in _boxes(file, 0, size))
    if head.startswith(b"RIFF"):
        return 8 + int.from_bytes(head[4:8], "little") > size
    if head.startswith(_MKV_START):
        return _mkv_length(head) > size
    return any(
        set(head[sync::length]) == {_TS_SYNC_BYTE} and size % length
        for length, sync in _TS_PACKETS.items()
    )


def creation_time(path: Path) -> float | None:
    """By the camera's clock, in seconds since 1970. Only MP4, MOV and MKV have a field for it."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
        if head[4:8] in _MP4_FIRST_BOXES:
            return _mp4_date(file)
    if head.startswith(_MKV_START) and _MKV_DATE in head:
        nanoseconds = int.from_bytes(head.partition(_MKV_DATE)[2][:8], signed=True)
        return _MKV_EPOCH + nanoseconds / 1e9 if nanoseconds > 0 else None
    return None


def _boxes(file: BinaryIO, start: int, end: int) -> Iterator[tuple[bytes, int]]:
    """Each MP4 box's type and end, with the file at the box's content."""
    while start + 8 <= end:
        file.seek(start)
        length, kind = struct.unpack(">I4s", file.read(8))
        if length == 1:
            length = int.from_bytes(file.read(8))
        if length < 8 or not kind.isalnum():  # It runs to the end, or is a maker's own trailer.
            return
        start += length
        yield kind, start


def _mp4_date(file: BinaryIO) -> float | None:
    size = file.seek(0, os.SEEK_END)
    movie_end = next((end for kind, end in _boxes(file, 0, size) if kind == b"moov"), 0)
    if not any(kind == b"mvhd" for kind, _ in _boxes(file, file.tell(), min(movie_end, size))):
        return None
    header = file.read(12)
    seconds = int.from_bytes(header[4:12] if header.startswith(b"\x01") else header[4:8])
    return _MP4_EPOCH + seconds if 0 < _MP4_EPOCH + seconds < _FAR_FUTURE else None


def _mkv_length(head: bytes) -> int:
    """Where the segment ends, or 0 if its writer left that open."""
    before, _, after = head.partition(_MKV_SEGMENT)
    width = 9 - int.from_bytes(after[:1]).bit_length()  # Leading zeros count a number's bytes.
    unknown = (1 << 7 * width) - 1
    length = int.from_bytes(after[:width]) & unknown
    return 0 if length == unknown else len(before) + len(_MKV_SEGMENT) + width + length
