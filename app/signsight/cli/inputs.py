"""Which files the paths on the command line stand for, and what is left out."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from signsight.cli.annotate.copies import is_copy
from signsight.picture.files import files_in, is_picture, real_path
from signsight.picture.video import is_video
from signsight.text.wording import some_of


class InputFile(NamedTuple):
    file: str  # A Path would take several times the memory.
    folder: Path  # The one that was named, or else the file's own.
    is_video: bool


class FileList:
    """Listed before the first is read, so that a run never meets the copies that it writes."""

    def __init__(self, paths: list[Path], copies: Path | None) -> None:
        self.files: list[InputFile] = []
        self.closed_folders: list[OSError] = []
        self._empty_folders: list[Path] = []
        self._other_files: list[str] = []
        self._earlier_copies: list[str] = []
        self._copies = copies and real_path(copies)
        for path in paths:
            # Unlike Path's, these tests never raise: a bad path gets a row of its own.
            if not os.path.isdir(path):  # noqa: PTH112
                self.files.append(InputFile(str(path), path.parent, is_video(path)))
            elif found := list(self._search(path)):
                self.files += found
            else:
                self._empty_folders.append(path)

    def notes(self) -> Iterator[str]:
        """A sentence for each kind of thing that is not read."""
        if self._empty_folders:
            yield f"There are no pictures or videos in {', '.join(map(str, self._empty_folders))}."
        for error in self.closed_folders:
            yield f"Cannot read {error.filename}: {error.strerror}."
        if self._other_files:
            yield f"Skipped as neither picture nor video: {some_of(self._other_files)}."
        if self._earlier_copies:
            yield f"Skipped as written by --annotate: {some_of(self._earlier_copies)}."

    def _search(self, folder: Path) -> Iterator[InputFile]:
        for file in files_in(folder, self.closed_folders.append):
            if self._copies and real_path(file).is_relative_to(self._copies) and is_copy(file):
                self._earlier_copies.append(str(file))
            # A link that leads nowhere may stand for a whole folder of pictures.
            elif is_picture(file) or is_video(file) or not os.path.exists(file):  # noqa: PTH110
                yield InputFile(str(file), folder, is_video(file))
            else:
                self._other_files.append(str(file))
