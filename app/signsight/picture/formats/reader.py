"""The interface of an image format's reader, and a base class that decodes with Pillow.

A reader parses the header when it is created and the pixels on request. In between, the caller can
refuse a picture that would take too much memory.
"""

import io
from abc import ABC, abstractmethod
from typing import ClassVar

from PIL.ImageFile import ImageFile

from signsight.errors import TooLargeError
from signsight.picture.colours import rgb_pixels
from signsight.picture.orientation import read_orientation
from signsight.primitives.arrays import Pixels

# An image file with more chunks, blocks or strips than this is refused, because Python walks them
# one by one. An ordinary file of 32 MiB has a few thousand.
MAX_FILE_PARTS = 100_000


class Reader(ABC):
    """A decoder for one file. Creating it parses the header, and damage may raise any exception.

    Attributes:
        size: The width and height as stored, before the orientation is applied.
        orientation: The EXIF orientation, from 1 (upright) to 8.
        bytes_per_pixel: The peak memory of decoding, with colour conversion and rotation.
        can_reduce: Whether `decode` can produce 1/2, 1/4 and 1/8 of the size.
        is_streaming: Whether a reduced decode needs memory only for the reduced size.
    """

    size: tuple[int, int]
    orientation = 1
    bytes_per_pixel: float = 14
    can_reduce = False
    is_streaming = False

    @property
    def pixel_count(self) -> int:
        """The number of pixels that the decoder has to produce."""
        return self.size[0] * self.size[1]

    @abstractmethod
    def decode(self, reduction: int) -> Pixels:
        """Decode the first frame to RGB, without applying the EXIF orientation.

        `reduction` (1, 2, 4 or 8) divides the size. It is always 1 unless `can_reduce` is set.
        """


class PillowReader(Reader):
    """A reader that decodes with the Pillow class in `plugin`.

    The class is called directly, because `Image.open` depends on global Pillow settings that the
    importing program may have changed.
    """

    plugin: ClassVar[type[ImageFile]]

    def __init__(self, data: bytes) -> None:
        self._data = data
        header = self._open()
        # The first decode pops this opened image, so that the reader does not keep its pixels.
        self._unread = [header]
        self.size = header.size
        self.orientation = read_orientation(header.info.get("exif", b""))

    def decode(self, reduction: int) -> Pixels:
        """Decode the first frame to RGB at full size."""
        return rgb_pixels(self._image())

    def _image(self) -> ImageFile:
        """Return an opened image, reusing the one from the header's parsing the first time."""
        return self._unread.pop() if self._unread else self._open()

    def _open(self) -> ImageFile:
        """Open the file with Pillow, which parses only the header."""
        return self.plugin(io.BytesIO(self._data))


class MeteredFile(io.BytesIO):
    """An in-memory file that raises `TooLargeError` after too many reads.

    Pillow parses some headers a few bytes at a time, so an enormous header would take very long.
    """

    _reads = 0

    def read(self, size: int | None = -1, /) -> bytes:
        """Read like `BytesIO`, and count the call against the limit on reads."""
        self._reads += 1
        if self._reads > 2 * MAX_FILE_PARTS:  # Each part takes two reads: length and content.
            raise too_many("parts", MAX_FILE_PARTS)
        return super().read(size)


def too_many(parts: str, limit: int) -> TooLargeError:
    """Build the error for a file with more than `limit` of some `parts`, such as "chunks"."""
    return TooLargeError(
        f"The file is made of more than {limit:,} {parts}, which would take too long to read. "
        "Save it again with ordinary settings."
    )
