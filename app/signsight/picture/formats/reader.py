"""What every format's reader offers, and the reader that leaves the work to Pillow."""

import io
from abc import ABC, abstractmethod
from typing import ClassVar

from PIL.ImageFile import ImageFile

from signsight.errors import TooLargeError
from signsight.picture.colours import rgb_pixels
from signsight.picture.orientation import read_orientation
from signsight.primitives.arrays import Pixels

# Python walks a file's chunks, blocks or strips one by one. A file of 32 MiB needs some thousands.
MOST_PARTS = 100_000


class Reader(ABC):
    """Creating one reads the header. A reader may raise anything if the file is damaged."""

    size: tuple[int, int]  # As stored, before turning.
    orientation = 1
    bytes_per_pixel: float = 14  # At the peak of decoding, with the copies for colour and turning.
    reduces = False  # Whether it can decode at 1/2, 1/4 and 1/8 of the size.
    streams = False  # Whether it then needs memory only for the reduced size.

    @property
    def pixel_count(self) -> int:
        """How many pixels the decoder has to produce."""
        return self.size[0] * self.size[1]

    @abstractmethod
    def decode(self, reduction: int) -> Pixels:
        """The first frame, not yet turned."""


class PillowReader(Reader):
    """Names Pillow's class for the format, since `Image.open` depends on the host's settings."""

    plugin: ClassVar[type[ImageFile]]

    def __init__(self, data: bytes) -> None:
        self._data = data
        header = self._open()
        self._unread = [header]  # For the first decode, which takes it out to free its memory.
        self.size = header.size
        self.orientation = read_orientation(header.info.get("exif", b""))

    def decode(self, reduction: int) -> Pixels:
        return rgb_pixels(self._image())

    def _image(self) -> ImageFile:
        return self._unread.pop() if self._unread else self._open()

    def _open(self) -> ImageFile:
        return self.plugin(io.BytesIO(self._data))


class MeteredFile(io.BytesIO):
    """For headers that Pillow reads a few bytes at a time, however long they are."""

    _reads = 0

    def read(self, size: int | None = -1, /) -> bytes:
        self._reads += 1
        if self._reads > 2 * MOST_PARTS:  # A part's length, then its content.
            raise too_many("parts", MOST_PARTS)
        return super().read(size)


def too_many(parts: str, limit: int) -> TooLargeError:
    return TooLargeError(
        f"The file is made of more than {limit:,} {parts}, which would take too long to read. "
        "Save it again with ordinary settings."
    )
