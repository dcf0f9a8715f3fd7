"""Find a data set's files.

A data set may be a folder or a ZIP file, which is unpacked temporarily. `FileIndex` resolves the
picture names in label files, which often carry another machine's paths or another suffix.
"""

import tempfile
import unicodedata
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PureWindowsPath
from typing import NoReturn

from signsight.picture.files import files_in, is_hidden, pictures_in
from signsight_train.errors import TrainingError


def picture_files(folder: Path) -> list[Path]:
    """List the picture files in `folder` and its subfolders, without hidden ones."""
    return list(pictures_in(folder, _raise_unreadable))


def all_files(folder: Path) -> list[Path]:
    """List all files in `folder` and its subfolders, without hidden ones."""
    return list(files_in(folder, _raise_unreadable))


def subfolders(folder: Path) -> list[Path]:
    """List the folders directly inside `folder`, sorted and without hidden ones."""
    return sorted(path for path in folder.iterdir() if path.is_dir() and not is_hidden(path.name))


def unwrap(root: Path) -> Path:
    """Descend through single wrapper folders, such as the GTSRB/ that an archive unpacks to."""
    while len(inner := subfolders(root)) == 1 and subfolders(inner[0]):
        root = inner[0]
    return root


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """Yield `path` itself or, for a ZIP file, a temporary folder with the archive's content."""
    if not path.exists():
        raise TrainingError(f"{path} does not exist.")
    if path.is_dir() or not (path.suffix.casefold() == ".zip" or zipfile.is_zipfile(path)):
        yield path
        return
    with tempfile.TemporaryDirectory() as parent:
        unzip(path, Path(parent, path.name))
        yield Path(parent, path.name)


@contextmanager
def all_unpacked(paths: list[Path] | None) -> Iterator[list[Path]]:
    """Yield `paths` with each ZIP file replaced by a temporary folder with its content."""
    with ExitStack() as archives:
        yield [archives.enter_context(unpacked(path)) for path in paths or []]


def unzip(file: Path, folder: Path) -> None:
    """Extract a ZIP file into `folder`, or raise a TrainingError if it is damaged."""
    folder.mkdir(exist_ok=True)
    try:
        with zipfile.ZipFile(file) as archive:
            archive.extractall(folder)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise TrainingError(f"{file} is damaged, or no ZIP file that we read ({error}).") from error


def folded(name: str) -> str:
    """Normalize a name's case and Unicode form, both of which differ between file systems."""
    return unicodedata.normalize("NFC", name.casefold())


class FileIndex:
    """Finds the file that a label file refers to, even if its folder, case or suffix differs."""

    def __init__(self, files: Iterable[Path]) -> None:
        self._by_stem = defaultdict(list)
        for file in files:
            self._by_stem[folded(file.stem)].append((file, _reversed_parts(file.parts)))

    def find(self, reference: str, near: Iterable[str] = ()) -> Path | None:
        """Return the file with the stem of `reference` whose path matches it best, or None.

        Args:
            reference: A file name or path, as a label file gives it.
            near: Folder names that break a tie between files of the same name.

        Raises:
            TrainingError: If two files match equally well.
        """
        path = PureWindowsPath(reference)  # A Windows path accepts both / and \ as separators.
        wanted, hints = _reversed_parts(path.parts), set(map(folded, near))
        candidates = self._by_stem.get(folded(path.stem)) or self._by_stem.get(folded(path.name))
        qualities = {file: _match_quality(parts, wanted, hints) for file, parts in candidates or []}
        ranked = sorted(qualities, key=qualities.__getitem__, reverse=True)
        if len(ranked) > 1 and qualities[ranked[0]] == qualities[ranked[1]]:
            raise TrainingError(
                f"The labels name {reference}, which could be {ranked[0]} or {ranked[1]}. "
                "Name it with its folder."
            )
        return ranked[0] if ranked else None


def _match_quality(parts: list[str], wanted: list[str], hints: set[str]) -> tuple[int, int, bool]:
    """Return a sort key for how well a file's path matches a wanted path. Higher is better.

    Both paths are given as components, the file name first. The key holds the number of parent
    folders that agree, the number of `hints` in the path, and whether the file names are equal.
    """
    folders = zip(parts[1:], wanted[1:], strict=False)
    same = [ours == theirs for ours, theirs in folders]
    return [*same, False].index(False), len(hints.intersection(parts)), parts[0] == wanted[0]


def _reversed_parts(parts: tuple[str, ...]) -> list[str]:
    """Return a path's components normalized for comparison, starting with the file name."""
    return [folded(part) for part in reversed(parts)]


def _raise_unreadable(error: OSError) -> NoReturn:
    raise TrainingError(f"Cannot read the folder {error.filename} ({error.strerror}).")
