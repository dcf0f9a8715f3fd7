"""Pillow's side of reading a picture: formats, orientation, bit depth and transparency."""

import io
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, UnidentifiedImageError

from signsight.arrays import Pixels
from signsight.errors import InputError, UnsupportedFormatError

FORMAT_NAMES = "JPEG, PNG, WebP, AVIF, HEIC, GIF, BMP, TIFF or PPM"
_FORMATS = ("PNG", "JPEG", "WEBP", "AVIF", "HEIF", "GIF", "BMP", "TIFF", "PPM")
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
Image.init()
# Pillow's own limit is below a 200-megapixel phone photo; Picture applies ours before decoding.
Image.MAX_IMAGE_PIXELS = None
# Broken metadata is the uploader's business, and must not reach our logs.
warnings.filterwarnings("ignore", module=r"PIL\.")


def open_header(data: bytes) -> Image.Image:
    """Read the format and size, but no pixels."""
    if not data:
        raise InputError("The file is empty. Send the picture's bytes.")
    name = format_of(data[:32])
    if name is None:
        raise UnsupportedFormatError(
            f"The file is not a picture that we read. Send {FORMAT_NAMES}."
        )
    with _reporting_damage(name):
        return Image.open(io.BytesIO(data), formats=[name])


def upright_rgb(image: Image.Image) -> Image.Image:
    """Decode the first frame as a viewer would show it on a white page."""
    with _reporting_damage(image.format):
        image.load()
        turn = _UPRIGHT.get(orientation(image))
        rgb = _to_rgb(image)
        if rgb is not image:
            image.close()  # Free its pixels before turning makes one more copy.
        return rgb if turn is None else rgb.transpose(turn)


def image_pixels(image: Image.Image) -> Pixels:
    turn = _UPRIGHT.get(orientation(image))
    rgb = _to_rgb(image)
    return np.asarray(rgb if turn is None else rgb.transpose(turn))


def orientation(image: Image.Image) -> int:
    if not image.info:
        return 1  # No metadata. TIFF keeps its own apart, but turns itself as it loads.
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # Broken EXIF fails in many ways, and the pixels are still good.
        return 1


def is_baseline_jpeg(data: bytes) -> bool:
    """Whether one scan holds everything: only then does a small decode take little memory."""
    position, channels = 2, None
    while data.startswith(b"\xff\xd8") and position + 10 <= len(data) and data[position] == 0xFF:
        marker, length = struct.unpack_from(">BH", data, position + 1)
        if marker == 0xDA:  # Start of scan.
            return data[position + 4] == channels
        if marker in (0xC0, 0xC1):  # Start of a sequential frame.
            channels = data[position + 9]
        position += 1 if marker == 0xFF else 2 + length
    return False


def format_of(start: bytes) -> str | None:
    """The format that a file's first bytes announce, if it is one that we read."""
    for name in _FORMATS:
        accepts = Image.OPEN[name][1]
        if accepts and accepts(start) is True:
            return name
    return None


@contextmanager
def _reporting_damage(format_name: str | None) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Decoders raise anything from OSError to struct.error.
        cause = "bad header" if isinstance(error, UnidentifiedImageError) else str(error).strip()
        raise InputError(
            f"The {format_name} file is damaged or incomplete: {cause[:100]}. "
            "Save it again and send the whole file."
        ) from error


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        image = _to_8_bits(image)
    if image.has_transparency_data:
        layer = image if image.mode == "RGBA" else image.convert("RGBA")
        page = Image.new("RGB", image.size, "white")
        page.paste(layer, mask=layer)
        return page
    return image if image.mode == "RGB" else image.convert("RGB")


def _to_8_bits(image: Image.Image) -> Image.Image:
    """Scale deep gray down; Pillow's `convert` would clip it to white."""
    levels = np.nan_to_num(np.array(image, dtype=np.float32), copy=False, posinf=0, neginf=0)
    peak = float(levels.max())
    white = next((depth for depth in (1, 255, 4095, 65535) if peak <= depth), peak)
    if "transparency" in image.info:
        levels[levels == image.info["transparency"]] = white
    levels.clip(0, white, out=levels)
    levels *= 255 / white
    return Image.fromarray(levels.round(out=levels).astype(np.uint8))
