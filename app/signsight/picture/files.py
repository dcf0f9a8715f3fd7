"""List the files below a folder, and tell which of them are pictures.

The walk is sorted, skips hidden files and follows symbolic links without looping.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from signsight.picture.decode import format_of

_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".apng", ".webp", ".avif", ".heic"),
    *(".heif", ".hif", ".gif", ".bmp", ".tif", ".tiff", ".ppm", ".pgm", ".pbm", ".pnm"),
    # These formats are unsupported. They are listed so that they get an error, not a silent skip.
    *(".svg", ".jxl", ".jp2", ".psd", ".tga", ".dng", ".cr2", ".cr3", ".nef", ".arw"),
    *(".raf", ".orf", ".rw2", ".pef", ".insp"),
)
_SIGNATURE_BYTES = 32  # This many bytes are read from a file's start to identify its format.


def is_hidden(name: str) -> bool:
    """Tell whether a name is a dot file, or a metadata folder of macOS or a Synology NAS."""
    return name.startswith(".") or name in ("__MACOSX", "@eaDir")


def is_picture(path: Path) -> bool:
    """Tell whether a file has a picture's extension, or starts with a picture's signature."""
    if path.name.lower().endswith(_SUFFIXES):
        return True
    with suppress(OSError):
        if path.is_file():  # Opening a named pipe would block for ever.
            with path.open("rb") as file:
                return format_of(file.read(_SIGNATURE_BYTES)) is not None
    return False


def pictures_in(folder: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    """Yield the pictures below `folder`. `on_error` is called for each unreadable subfolder."""
    return filter(is_picture, files_in(folder, on_error))


def files_in(folder: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    """Yield every file below `folder` that is not hidden, sorted by name within each folder.

    Symbolic links to folders are followed last. A link is skipped if it leads to a folder that was
    already visited or to an ancestor of `folder`. `on_error` is called for each unreadable folder.
    """
    visited = set(real_path(folder).parents)
    roots = [folder]
    while roots:
        for parent, folders, names in os.walk(roots.pop(0), onerror=on_error):
            if real_path(parent) in visited:
                folders.clear()
                continue
            visited.add(real_path(parent))
            folders[:] = sorted(name for name in folders if not is_hidden(name))
            roots += filter(Path.is_symlink, (Path(parent, name) for name in folders))
            yield from (Path(parent, name) for name in sorted(names) if not is_hidden(name))


def real_path(path: str | Path) -> Path:
    """Resolve symbolic links. Unlike `Path.resolve` before Python 3.13, a loop does not raise."""
    return Path(os.path.realpath(path))
