"""The files in a folder, and which of them are meant as pictures."""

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
    *(".raf", ".orf", ".rw2", ".pef", ".insp"),
)


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "@eaDir")


def is_picture(path: Path) -> bool:
    """Whether the file is named like a picture, or starts like one."""
    if path.name.lower().endswith(_SUFFIXES):
        return True
    with suppress(OSError):
        if path.is_file():  # Opening a pipe would wait for ever.
            with path.open("rb") as file:
                return format_of(file.read(32)) is not None
    return False


def pictures_in(folder: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    return filter(is_picture, files_in(folder, on_error))


def files_in(folder: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    """Every file below `folder` that is not hidden, in the order of their names.

    Linked folders come last, and only if they lead somewhere new: never back, nor further up.
    """
    visited = set(real_path(folder).parents)
    tops = [folder]
    while tops:
        for parent, folders, names in os.walk(tops.pop(0), onerror=on_error):
            if real_path(parent) in visited:
                folders.clear()
                continue
            visited.add(real_path(parent))
            folders[:] = sorted(name for name in folders if not is_hidden(name))
            tops += filter(Path.is_symlink, (Path(parent, name) for name in folders))
            yield from (Path(parent, name) for name in sorted(names) if not is_hidden(name))


def real_path(path: str | Path) -> Path:
    """Like Path.resolve, which before Python 3.13 raises for a link that leads to itself."""
    return Path(os.path.realpath(path))
