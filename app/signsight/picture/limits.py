"""Limits on a picture's size, which are checked against its header before it is decoded.

They keep a small file that declares a huge picture from exhausting the memory.
"""

from dataclasses import dataclass

from signsight.errors import TooLargeError
from signsight.picture.formats.reader import Reader

_MIB = 2**20  # The bytes in a mebibyte.
_MAX_SIDE_PIXELS = 65_535  # A picture with a longer side is refused. This is JPEG's own maximum.
# The default pixel limit admits the largest phone photos, of 16320 x 12240 or a little more.
_DEFAULT_MAX_PIXELS = 210_000_000
# No picture may take more bytes of memory to decode than this, which is what a 200-megapixel phone
# photo needs as HEIC. The limit grows in proportion if the pixel limit is raised.
_DEFAULT_MAX_DECODE_BYTES = 1150 * _MIB


@dataclass(frozen=True)
class PixelLimits:
    """The largest pictures that may be decoded.

    Attributes:
        max_pixels: The limit on width times height for all formats but baseline JPEG.
        max_jpeg_pixels: The limit for a baseline JPEG, which is decoded at reduced scale.
    """

    max_pixels: int = _DEFAULT_MAX_PIXELS
    max_jpeg_pixels: int = 250_000_000

    def check(self, header: Reader, memory: int) -> None:
        """Raise `TooLargeError` if a picture has too many pixels or needs too much memory.

        `memory` is the estimated peak of decoding, in bytes.
        """
        limit, setting = self.max_pixels, "SIGNSIGHT_MAX_PIXELS"
        if header.is_streaming:
            limit, setting = self.max_jpeg_pixels, "SIGNSIGHT_MAX_JPEG_PIXELS"
        if header.pixel_count > limit:
            raise TooLargeError(
                f"{_describe_size(header)}; the limit is {limit / 1e6:g} megapixels. "
                f"Send a smaller one or raise {setting}."
            )
        if max(header.size) > _MAX_SIDE_PIXELS:
            raise TooLargeError(
                f"{_describe_size(header)}; no side may be longer than {_MAX_SIDE_PIXELS}. "
                "Send a smaller one."
            )
        max_memory = _DEFAULT_MAX_DECODE_BYTES * max(limit / _DEFAULT_MAX_PIXELS, 1)
        if memory > max_memory:
            raise TooLargeError(
                f"{_describe_size(header)}, which in this format take {memory / _MIB:.0f} MiB to "
                f"decode; the limit is {max_memory / _MIB:.0f} MiB. "
                f"Send a smaller one or raise {setting}."
            )


def _describe_size(header: Reader) -> str:
    """Word the picture's size as the start of an error message."""
    width, height = header.size
    tiles = f", in tiles of {header.pixel_count:,}" if header.pixel_count > width * height else ""
    return f"The picture is {width} x {height} pixels{tiles}"
