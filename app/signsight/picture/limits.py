"""How large a picture may be."""

from dataclasses import dataclass

from signsight.errors import TooLargeError
from signsight.picture.formats.reader import Reader

_MIB = 2**20
_LONGEST_SIDE = 65_535
_PHONE_PIXELS = 210_000_000  # The largest phone cameras give 16320 x 12240 or a little more.
_PHONE_MEMORY = 1150 * _MIB  # What such a photo takes as HEIC. No other picture may take more.


@dataclass(frozen=True)
class PixelLimits:
    max_pixels: int = _PHONE_PIXELS
    max_jpeg_pixels: int = 250_000_000  # For a baseline JPEG, which is decoded at reduced scale.

    def check(self, header: Reader, memory: int) -> None:
        limit, setting = self.max_pixels, "SIGNSIGHT_MAX_PIXELS"
        if header.streams:
            limit, setting = self.max_jpeg_pixels, "SIGNSIGHT_MAX_JPEG_PIXELS"
        if header.pixel_count > limit:
            raise TooLargeError(
                f"{_size(header)}; the limit is {limit / 1e6:g} megapixels. "
                f"Send a smaller one or raise {setting}."
            )
        if max(header.size) > _LONGEST_SIDE:
            raise TooLargeError(
                f"{_size(header)}; no side may be longer than {_LONGEST_SIDE}. Send a smaller one."
            )
        most = _PHONE_MEMORY * max(limit / _PHONE_PIXELS, 1)
        if memory > most:
            raise TooLargeError(
                f"{_size(header)}, which in this format take {memory / _MIB:.0f} MiB to decode; "
                f"the limit is {most / _MIB:.0f} MiB. Send a smaller one or raise {setting}."
            )


def _size(header: Reader) -> str:
    width, height = header.size
    tiles = f", in tiles of {header.pixel_count:,}" if header.pixel_count > width * height else ""
    return f"The picture is {width} x {height} pixels{tiles}"
