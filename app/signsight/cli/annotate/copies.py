"""The files that --annotate writes. A mark tells them from the originals among which they lie."""

import io
import itertools
from contextlib import suppress
from pathlib import Path

from PIL import Image

from signsight.primitives.arrays import Pixels

_MARK = b"Annotated by SignSight"
_MARK_WITHIN = 100  # Bytes. A JPEG's comment follows its first short segment.


def save_copy(pixels: Pixels, path: Path) -> None:
    """As a JPEG named like `path`. It never replaces a file, least of all an original."""
    jpeg = io.BytesIO()
    Image.fromarray(pixels).save(jpeg, "JPEG", quality=90, comment=_MARK)
    path.parent.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        target = path.with_name(f"{path.stem}{f'-{number}' if number > 1 else ''}.jpg")
        with suppress(FileExistsError), target.open("xb") as file:
            file.write(jpeg.getbuffer())
            return


def is_copy(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return _MARK in file.read(_MARK_WITHIN)
    return False
