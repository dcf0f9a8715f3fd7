"""Find a data set's files: in a folder or a ZIP file, and by the names that label files use."""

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
    return list(pictures_in(folder, _refuse))


def all_files(folder: Path) -> list[Path]:
    return list(files_in(folder, _refuse))


def subfolders(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_dir() and not is_hidden(path.name))


def unwrap(root: Path) -> Path:
    """Step through the lone folders that unpacking an archive leaves, such as GTSRB/."""
    while len(inner := subfolders(root)) == 1 and subfolders(inner[0]):
        root = inner[0]
    return root


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """`path` itself or, for a ZIP file, a temporary folder of the same name."""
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
    with ExitStack() as archives:
        yield [archives.enter_context(unpacked(path)) for path in paths or []]


def unzip(file: Path, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    try:
        with zipfile.ZipFile(file) as archive:
            archive.extractall(folder)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise TrainingError(f"{file} is damaged, or no ZIP file that we read ({error}).") from error


def folded(name: str) -> str:
    """The same for names that differ in case or Unicode form, as they do between systems."""
    return unicodedata.normalize("NFC", name.casefold())


class FileIndex:
    """Label files name pictures by paths from other machines, and re-uploads change formats."""

    def __init__(self, files: Iterable[Path]) -> None:
        self._by_stem = defaultdict(list)
        for file in files:
            self._by_stem[folded(file.stem)].append((file, _backwards(file.parts)))

    def find(self, reference: str, near: Iterable[str] = ()) -> Path | None:
        """The file whose path ends most like `reference`; of several, the one in folders `near`."""
        path = PureWindowsPath(reference)  # It takes either slash.
        wanted, hints = _backwards(path.parts), set(map(folded, near))
        candidates = self._by_stem.get(folded(path.stem)) or self._by_stem.get(folded(path.name))
        fits = {file: _fit(parts, wanted, hints) for file, parts in candidates or []}
        ranked = sorted(fits, key=fits.__getitem__, reverse=True)
        if len(ranked) > 1 and fits[ranked[0]] == fits[ranked[1]]:
            raise TrainingError(
                f"The labels name {reference}, which could be {ranked[0]} or {ranked[1]}. "
                "Name it with its folder."
            )
        return ranked[0] if ranked else None


def _fit(parts: list[str], wanted: list[str], hints: set[str]) -> tuple[int, int, bool]:
    folders = zip(parts[1:], wanted[1:], strict=False)
    same = [ours == theirs for ours, theirs in folders]
    return [*same, False].index(False), len(hints.intersection(parts)), parts[0] == wanted[0]


def _backwards(parts: tuple[str, ...]) -> list[str]:
    return [folded(part) for part in reversed(parts)]


def _refuse(error: OSError) -> NoReturn:
    raise TrainingError(f"Cannot read the folder {error.filename} ({error.strerror}).")
