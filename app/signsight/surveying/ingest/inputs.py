"""Which videos and photos a survey was given."""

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
    videos: list[Path]
    photos: list[Path]
    sidecars: dict[Path, Path]  # The GPS file beside a video.


def find_inputs(options: SurveyOptions, reporter: Reporter) -> SurveyFiles:
    """Each file once, even if it is named twice."""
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
    folders = defaultdict(list)
    for file in files:
        folders[file.parent].append(file)
    return list(folders.values())


def spread(items: Sequence[_T], most: int) -> list[_T]:
    """Some of the items, evenly from the first to the last."""
    return [items[n] for n in np.linspace(0, len(items) - 1, min(most, len(items)), dtype=int)]


def _files(options: SurveyOptions, reporter: Reporter) -> Iterator[Path]:
    def closed(error: OSError) -> None:
        reporter.cannot_read(Path(error.filename), error)

    for path in options.inputs:
        if path.is_dir():
            yield from (file for file in files_in(path, closed) if not is_output(file))
        elif path.exists():
            yield path
        else:
            raise InputError(f"There is no file or folder {path}.")


def _sidecars(videos: list[Path]) -> Iterator[tuple[Path, Path]]:
    """drive.gpx, DRIVE.NMEA or drive.mp4.gpx for drive.mp4."""
    folders = {video.parent for video in videos}
    beside = {(folder, file.name.lower()): file for folder in folders for file in folder.iterdir()}
    for video in videos:
        names = (f"{stem}{end}".lower() for end in SUFFIXES for stem in (video.stem, video.name))
        if sidecar := next(filter(None, (beside.get((video.parent, n)) for n in names)), None):
            yield video, sidecar
