"""Convert whatever a caller passes as a picture to a `Picture`.

Paths, encoded bytes, binary files, PIL images and NumPy arrays are accepted. Anything else is
refused with a message that says what to pass.
"""

import io
import os
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from signsight.errors import InputError
from signsight.picture.colours import rgb_pixels
from signsight.picture.geotag import read_place
from signsight.picture.orientation import read_orientation, upright
from signsight.picture.picture import Picture
from signsight.primitives.arrays import Pixels

PictureLike: TypeAlias = (str | os.PathLike[str] | bytes | bytearray | memoryview) | (
    IO[bytes] | Image.Image | NDArray[Any] | Picture
)

_WHITE = 255  # The level of white in an 8-bit picture.


def as_picture(picture: PictureLike, bgr: bool = False) -> Picture:
    """Wrap a path, bytes, a binary file, a PIL image or an array as a `Picture`.

    Args:
        picture: The picture in any of those forms.
        bgr: Whether an array's channels are in OpenCV's order, blue first.

    Raises:
        InputError: If the value is not a usable picture, or `bgr` is set for a non-array.
    """
    if isinstance(picture, np.ndarray):
        return Picture(_array_pixels(picture, bgr))
    if bgr:
        raise InputError("bgr=True is for arrays. A file or a PIL image knows its own colours.")
    if isinstance(picture, Picture):
        return picture
    if isinstance(picture, Image.Image):
        return Picture(_image_pixels(picture), place=read_place(picture))
    return Picture(_read_bytes(picture))


def is_one_picture(value: object) -> bool:
    """Tell a single picture from a collection of pictures.

    Being iterable does not decide it: strings, bytes, files and arrays can be iterated too.
    """
    if isinstance(value, np.ndarray):
        return value.ndim == 2 or (value.ndim == 3 and value.shape[2] <= 4)
    return isinstance(value, str | os.PathLike | bytes | io.IOBase | Image.Image | Picture)


def _read_bytes(file: object) -> bytes:
    """Return the bytes of a path, an open binary file or a bytes-like object."""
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
    """Convert a PIL image to RGB pixels, rotated upright by its EXIF orientation."""
    if not image.width * image.height:
        raise InputError(f"The PIL image is empty: its size is {image.size}.")
    try:
        image.load()  # A PNG may store its EXIF after the pixels, so load before reading it.
        pixels = rgb_pixels(image)
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(f"The PIL image cannot be read: {error}.") from error
    return upright(pixels, read_orientation(image.info.get("exif") or b""))


def _array_pixels(array: NDArray[Any], bgr: bool) -> Pixels:
    """Convert a gray, gray-alpha, RGB or RGBA array (or BGR, with `bgr`) to 8-bit RGB."""
    if not array.size:
        raise InputError(f"The array is empty: its shape is {array.shape}.")
    layers = array[..., None] if array.ndim == 2 else array
    if layers.ndim != 3 or layers.shape[2] > 4:
        raise InputError(
            f"The array's shape is {array.shape}. A picture's is (height, width, channels), "
            "with the 1 to 4 channels last, or (height, width)."
        )
    levels, channels = _to_uint8(layers), layers.shape[2]
    if bgr and channels >= 3:
        levels = levels.take([2, 1, 0, 3][:channels], axis=2)
    if channels == 3:
        return np.ascontiguousarray(levels)
    return rgb_pixels(Image.fromarray(levels[..., 0] if channels == 1 else levels))


def _to_uint8(array: NDArray[Any]) -> Pixels:
    """Scale an array to uint8. Its maximum tells whether white is 1, 255 or (in uint16) 65535."""
    if array.dtype == np.uint8:
        return array
    if array.dtype.kind not in "buif":
        raise InputError(f"The array holds {array.dtype}. A picture holds numbers, best uint8.")
    darkest, brightest = float(array.min()), float(array.max())
    whites = (1, _WHITE, 65535) if array.dtype.type is np.uint16 else (1, _WHITE)
    if not 0 <= darkest <= brightest <= whites[-1]:  # NaN fails this comparison too.
        raise InputError(
            f"The {array.dtype} array holds values from {darkest:g} to {brightest:g}. "
            "A picture's run from 0 to 255, or from 0 to 1."
        )
    white = next(each for each in whites if brightest <= each)
    return np.asarray(np.rint(array * np.float32(_WHITE / white)), np.uint8)
