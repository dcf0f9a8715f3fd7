"""Save annotated copies as JPEG files, and recognize such copies later.

Each copy carries a JPEG comment, by which a later run tells it from the original pictures.
"""

import io
import itertools
from contextlib import suppress
from pathlib import Path

from PIL import Image

from signsight.primitives.arrays import Pixels

_MARK = b"Annotated by SignSight"
# This many leading bytes of a file are searched for the JPEG comment that marks it as one of our
# annotated pictures. The comment follows the short JFIF header.
_MARK_SEARCH_BYTES = 100
# The JPEG quality of an annotated picture, on Pillow's scale of 0 to 100. It is high so that the
# labels stay legible.
_JPEG_QUALITY = 90


def save_copy(pixels: Pixels, path: Path) -> None:
    """Save RGB pixels as a JPEG named like `path`, adding a number rather than replacing a file."""
    jpeg = io.BytesIO()
    Image.fromarray(pixels).save(jpeg, "JPEG", quality=_JPEG_QUALITY, comment=_MARK)
    path.parent.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        target = path.with_name(f"{path.stem}{f'-{number}' if number > 1 else ''}.jpg")
        with suppress(FileExistsError), target.open("xb") as file:
            file.write(jpeg.getbuffer())
            return


def is_copy(path: Path) -> bool:
    """Tell whether a file is an annotated copy that `save_copy` wrote."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return _MARK in file.read(_MARK_SEARCH_BYTES)
    return False
