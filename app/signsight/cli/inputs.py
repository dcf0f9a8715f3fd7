"""Expand the paths on the command line into picture and video files, and note what is skipped."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from signsight.cli.annotate.copies import is_copy
from signsight.picture.files import files_in, is_picture, real_path
from signsight.picture.video import is_video
from signsight.text.wording import some_of


class InputFile(NamedTuple):
    """A picture or video to read."""

    file: str  # The path is a string, because a Path object takes several times the memory.
    folder: Path  # The folder named on the command line, or the parent of a file named there.
    is_video: bool


class FileList:
    """The files that some paths stand for, with folders searched recursively.

    The list is complete before any file is read, so that a run never reads its own annotated
    copies.

    Args:
        paths: The files and folders on the command line.
        copies: The folder for annotated copies. Copies that an earlier run left there are skipped.
    """

    def __init__(self, paths: list[Path], copies: Path | None) -> None:
        self.files: list[InputFile] = []
        self.folder_errors: list[OSError] = []
        self._empty_folders: list[Path] = []
        self._other_files: list[str] = []
        self._earlier_copies: list[str] = []
        self._copies = copies and real_path(copies)
        for path in paths:
            # Unlike Path.is_dir, os.path.isdir never raises, so a bad path gets an error row later.
            if not os.path.isdir(path):  # noqa: PTH112
                self.files.append(InputFile(str(path), path.parent, is_video(path)))
            elif found := list(self._search(path)):
                self.files += found
            else:
                self._empty_folders.append(path)

    def notes(self) -> Iterator[str]:
        """Yield a sentence for each kind of file or folder that was skipped."""
        if self._empty_folders:
            yield f"There are no pictures or videos in {', '.join(map(str, self._empty_folders))}."
        for error in self.folder_errors:
            yield f"Cannot read {error.filename}: {error.strerror}."
        if self._other_files:
            yield f"Skipped as neither picture nor video: {some_of(self._other_files)}."
        if self._earlier_copies:
            yield f"Skipped as written by --annotate: {some_of(self._earlier_copies)}."

    def _search(self, folder: Path) -> Iterator[InputFile]:
        """Yield the pictures and videos below `folder`, and remember the files that are skipped."""
        for file in files_in(folder, self.folder_errors.append):
            if self._copies and real_path(file).is_relative_to(self._copies) and is_copy(file):
                self._earlier_copies.append(str(file))
            # A broken link is listed so that it gets an error, since it may stand for many
            # pictures.
            elif is_picture(file) or is_video(file) or not os.path.exists(file):  # noqa: PTH110
                yield InputFile(str(file), folder, is_video(file))
            else:
                self._other_files.append(str(file))
