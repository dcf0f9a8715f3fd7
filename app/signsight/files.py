"""Which files in a folder are meant as pictures."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from signsight.picture.decode import format_of

_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".apng", ".webp", ".avif", ".heic"),
    *(".heif", ".hif", ".gif", ".bmp", ".tif", ".tiff", ".ppm", ".pgm", ".pbm", ".pnm"),
    # We do not read these, but their owner should hear that rather than miss them.
    *(".svg", ".jxl", ".jp2", ".psd", ".tga", ".dng", ".cr2", ".cr3", ".nef", ".arw"),
)


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "@eaDir")


def pictures_in(folder: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    """Every picture below `folder`, in the order of their names."""
    for parent, folders, names in os.walk(folder, onerror=on_error):
        folders[:] = sorted(name for name in folders if not is_hidden(name))
        names.sort()
        for name in names:
            path = Path(parent, name)
            if not is_hidden(name) and (name.lower().endswith(_SUFFIXES) or _starts_like_one(path)):
                yield path


def _starts_like_one(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return format_of(file.read(32)) is not None
    return False
