"""Identify a picture's format from its first bytes, and decode it with that format's reader.

Whatever a decoder raises is converted to an `InputError` that tells the user what to do.
"""

import re
from collections.abc import Callable

from PIL.Image import DecompressionBombError

from signsight.errors import InputError, TooLargeError, UnsupportedFormatError
from signsight.picture.formats.heic import Heic
from signsight.picture.formats.jpeg import Jpeg
from signsight.picture.formats.netpbm import Netpbm
from signsight.picture.formats.others import Avif, Bmp, Gif, WebP
from signsight.picture.formats.png import SIGNATURE, Png
from signsight.picture.formats.reader import Reader
from signsight.picture.formats.tiff import Tiff
from signsight.picture.orientation import upright
from signsight.primitives.arrays import Pixels

FORMAT_NAMES = "JPEG, PNG, WebP, AVIF, HEIC, GIF, BMP, TIFF or PPM"
FOR_VIDEOS = (
    "For a video, use POST /survey or `signsight survey`, or `signsight predict` for each frame."
)

# AVIF and HEIC files both start with an `ftyp` box, which lists four-letter brands. This pattern
# skips up to 12 brands, because any of them may be the one that names the codec.
_BRANDS = rb"....ftyp(?:....){0,12}?"
_FORMATS: dict[str, tuple[bytes, Callable[[bytes], Reader]]] = {
    "JPEG": (rb"\xff\xd8\xff", Jpeg),
    "PNG": (SIGNATURE, Png),
    "WEBP": (rb"RIFF....WEBP", WebP),
    "AVIF": (_BRANDS + rb"avi[fs]", Avif),
    "HEIC": (_BRANDS + rb"(?:he[iv][cxms]|m[is]f1)", Heic),
    "GIF": (rb"GIF8[79]a", Gif),
    "BMP": (rb"BM", Bmp),
    "TIFF": (rb"II[*+]\x00|MM\x00[*+]", Tiff),
    "PPM": (rb"P[1-6f]\s", Netpbm),
}
_SIGNATURES = {name: re.compile(start, re.DOTALL) for name, (start, _) in _FORMATS.items()}
_VIDEO_STARTS = (
    rb"....(?:ftyp(?!crx )|moov|mdat|wide)",  # MP4 and MOV, but not Canon's CR3 raw files.
    rb"\x1a\x45\xdf\xa3",  # MKV and WebM.
    rb"RIFF....AVI ",
    rb"(?:(?:....)?G.{187}){3}",  # MPEG-TS: three packets that each have the sync byte G.
    rb"\x00\x00\x01\xba|FLV\x01|\x30\x26\xb2\x75",  # MPEG-PS, FLV and WMV.
)
_VIDEO = re.compile(b"|".join(_VIDEO_STARTS), re.DOTALL)


def format_of(start: bytes) -> str | None:
    """Return the name of the supported format whose signature begins `start`, or None."""
    for name, signature in _SIGNATURES.items():
        if signature.match(start):
            return name
    return None


class PictureFile:
    """An encoded picture. Creating it parses only the header, and may raise `InputError`."""

    def __init__(self, data: bytes) -> None:
        if not data:
            raise InputError("The file is empty. Send the picture's bytes.")
        name = format_of(data)
        if name is None and _VIDEO.match(data):
            raise UnsupportedFormatError(f"The file is a video, not a picture. {FOR_VIDEOS}")
        if name is None:
            raise UnsupportedFormatError(
                f"The file is not a picture that we read. Send {FORMAT_NAMES}."
            )
        self._format = name
        try:
            self.header = _FORMATS[name][1](data)
            if not self.header.pixel_count:
                raise ValueError("it has no pixels")
        except Exception as error:  # Decoders raise anything from OSError to struct.error.
            raise self._refusal(error) from None

    def decode(self, reduction: int) -> Pixels:
        """Decode the first frame to upright RGB pixels at 1/`reduction` of the full size."""
        try:
            return upright(self.header.decode(reduction), self.header.orientation)
        except Exception as error:
            raise self._refusal(error) from None

    def _refusal(self, error: Exception) -> InputError:
        """Convert any exception of a decoder to an `InputError` with a message for the user."""
        if isinstance(error, InputError):
            return type(error)(str(error))
        if isinstance(error, DecompressionBombError):
            return TooLargeError(f"The {self._format} picture is too large. Send a smaller one.")
        cause = str(error).strip() if isinstance(error, OSError | ValueError) else "bad header"
        return InputError(
            f"The {self._format} file is damaged or incomplete: {cause[:100]}. "
            "Save it again and send the whole file."
        )
