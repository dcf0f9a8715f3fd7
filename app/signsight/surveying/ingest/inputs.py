"""Find the videos, photos and GPS sidecar files among a survey's inputs.

Folders are searched recursively. The output of earlier surveys is ignored, and any other file that
is not used is reported.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from signsight.errors import InputError
from signsight.picture.files import files_in, is_picture, real_path
from signsight.picture.video import is_video
from signsight.surveying.gps.files import SUFFIXES
from signsight.surveying.inventory.ownership import is_output
from signsight.surveying.job import Reporter, SurveyOptions
from signsight.text.wording import some_of

_T = TypeVar("_T")


class SurveyFiles(NamedTuple):
    """A survey's input files. `sidecars` maps a video to the GPS file of the same name."""

    videos: list[Path]
    photos: list[Path]
    sidecars: dict[Path, Path]


def find_inputs(options: SurveyOptions, reporter: Reporter) -> SurveyFiles:
    """Collect the survey's videos, photos and GPS sidecars, each once, and report other files.

    Raises:
        InputError: If an input does not exist, or there is no video or photo at all.
    """
    files = list({real_path(file): file for file in _files(options, reporter)}.values())
    videos = [file for file in files if is_video(file)]
    photos = [file for file in files if not is_video(file) and is_picture(file)]
    if not videos and not photos:
        raise InputError(f"There are no videos or photos in {', '.join(map(str, options.inputs))}.")
    sidecars = dict(_sidecars(videos))
    named = filter(None, [*options.gps, options.previous])
    used = set(map(real_path, [*videos, *photos, *sidecars.values(), *named]))
    if others := [file for file in files if real_path(file) not in used]:
        reporter.note(f"Skipped, as no video, photo or GPS file of a video: {some_of(others)}.")
    return SurveyFiles(videos, photos, sidecars)


def by_folder(files: list[Path]) -> list[list[Path]]:
    """Group files by their parent folder, keeping their order."""
    folders = defaultdict(list)
    for file in files:
        folders[file.parent].append(file)
    return list(folders.values())


def spread(items: Sequence[_T], most: int) -> list[_T]:
    """Pick up to `most` items, evenly spaced from the first to the last."""
    return [items[n] for n in np.linspace(0, len(items) - 1, min(most, len(items)), dtype=int)]


def _files(options: SurveyOptions, reporter: Reporter) -> Iterator[Path]:
    """Yield the input files, and all files in the input folders but an earlier survey's output."""

    def report_unreadable(error: OSError) -> None:
        reporter.cannot_read(Path(error.filename), error)

    for path in options.inputs:
        if path.is_dir():
            yield from (file for file in files_in(path, report_unreadable) if not is_output(file))
        elif path.exists():
            yield path
        else:
            raise InputError(f"There is no file or folder {path}.")


def _sidecars(videos: list[Path]) -> Iterator[tuple[Path, Path]]:
    """Yield each video with the GPS file of the same name beside it, if there is one.

    For drive.mp4 that may be drive.gpx, DRIVE.NMEA or drive.mp4.gpx, for example.
    """
    folders = {video.parent for video in videos}
    beside = {(folder, file.name.lower()): file for folder in folders for file in folder.iterdir()}
    for video in videos:
        names = (f"{stem}{end}".lower() for end in SUFFIXES for stem in (video.stem, video.name))
        if sidecar := next(filter(None, (beside.get((video.parent, n)) for n in names)), None):
            yield video, sidecar
