"""Whatever a program holds as a picture."""

import io
import os
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from signsight.errors import InputError
from signsight.picture.colours import rgb_pixels
from signsight.picture.orientation import read_orientation, upright
from signsight.picture.picture import Picture
from signsight.primitives.arrays import Pixels

PictureLike: TypeAlias = (str | os.PathLike[str] | bytes | bytearray | memoryview) | (
    IO[bytes] | Image.Image | NDArray[Any] | Picture
)

_WHITE = 255


def as_picture(picture: PictureLike, bgr: bool = False) -> Picture:
    if isinstance(picture, np.ndarray):
        return Picture(_array_pixels(picture, bgr))
    if bgr:
        raise InputError("bgr=True is for arrays. A file or a PIL image knows its own colours.")
    if isinstance(picture, Picture):
        return picture
    if isinstance(picture, Image.Image):
        return Picture(_image_pixels(picture))
    return Picture(_content(picture))


def is_one_picture(value: object) -> bool:
    """These can be iterated too, but give letters, bytes, lines or rows."""
    if isinstance(value, np.ndarray):
        return value.ndim == 2 or (value.ndim == 3 and value.shape[2] <= 4)
    return isinstance(value, str | os.PathLike | bytes | io.IOBase | Image.Image | Picture)


def _content(file: object) -> bytes:
    if isinstance(file, str | os.PathLike):
        try:
            return Path(file).read_bytes()
        except OSError as error:
            raise InputError(f"Cannot read {str(file)[:200]} ({error.strerror}).") from error
    if isinstance(file, io.TextIOBase):
        raise InputError('The file is open as text. Open it with "rb".')
    content = file.read() if hasattr(file, "read") else file
    if not isinstance(content, bytes | bytearray | memoryview):
        raise InputError(
            f"A {type(file).__name__} is no picture. "
            "Give a path, bytes, a binary file, a PIL image or an array."
        )
    return bytes(content)


def _image_pixels(image: Image.Image) -> Pixels:
    if not image.width * image.height:
        raise InputError(f"The PIL image is empty: its size is {image.size}.")
    try:
        image.load()  # A PNG may have its EXIF behind the pixels.
        pixels = rgb_pixels(image)
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(f"The PIL image cannot be read: {error}.") from error
    return upright(pixels, read_orientation(image.info.get("exif") or b""))


def _array_pixels(array: NDArray[Any], bgr: bool) -> Pixels:
    if not array.size:
        raise InputError(f"The array is empty: its shape is {array.shape}.")
    layers = array[..., None] if array.ndim == 2 else array
    if layers.ndim != 3 or layers.shape[2] > 4:
        raise InputError(
            f"The array's shape is {array.shape}. A picture's is (height, width, channels), "
            "with the 1 to 4 channels last, or (height, width)."
        )
    levels, channels = _to_bytes(layers), layers.shape[2]
    if bgr and channels >= 3:
        levels = levels.take([2, 1, 0, 3][:channels], axis=2)
    if channels == 3:
        return np.ascontiguousarray(levels)
    return rgb_pixels(Image.fromarray(levels[..., 0] if channels == 1 else levels))


def _to_bytes(array: NDArray[Any]) -> Pixels:
    if array.dtype == np.uint8:
        return array
    if array.dtype.kind not in "buif":
        raise InputError(f"The array holds {array.dtype}. A picture holds numbers, best uint8.")
    darkest, brightest = float(array.min()), float(array.max())
    whites = (1, _WHITE, 65535) if array.dtype.type is np.uint16 else (1, _WHITE)
    if not 0 <= darkest <= brightest <= whites[-1]:  # Also if either is NaN.
        raise InputError(
            f"The {array.dtype} array holds values from {darkest:g} to {brightest:g}. "
            "A picture's run from 0 to 255, or from 0 to 1."
        )
    white = next(each for each in whites if brightest <= each)
    return np.asarray(np.rint(array * np.float32(_WHITE / white)), np.uint8)
