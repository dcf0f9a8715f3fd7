"""Spread pictures and frames over the cores, and report on them in order."""

import itertools
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TypeAlias

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from signsight.cli.formats import WRITERS
from signsight.cli.inputs import FileList, InputFile
from signsight.cli.pool import Pool
from signsight.cli.predictor import Predictor, Record, WorkItem
from signsight.cli.process import describe
from signsight.errors import InputError
from signsight.picture.batches import MOST_PICTURES
from signsight.picture.video import Video
from signsight.text.escaping import printable
from signsight.text.wording import some_of

Frames: TypeAlias = Callable[[InputFile], Iterator[WorkItem]]

_FEW = 8  # So few pictures are done before a pool of processes has started.


def predict_paths(paths: list[Path], predictor: Predictor, output: str, fps: float | None) -> bool:
    """Print a result for each picture and frame, and say whether everything could be read."""
    inputs = FileList(paths, predictor.annotate)
    if not inputs.files:
        raise InputError(" ".join(inputs.notes()))
    if predictor.annotate:
        predictor.annotate.mkdir(parents=True, exist_ok=True)
    writer = WRITERS[output](predictor.task, inputs.files)
    failed, crowded = set(), set()
    frames = partial(_frames, fps=fps) if writer.takes_videos else _no_frames
    with _records(inputs.files, predictor, frames) as records, _progress_bar() as bar:
        for record in _tracked(records, bar, len(inputs.files)):
            writer.write(record)
            sys.stdout.flush()
            if record.error:
                failed.add(record.file)
            if record.truncated:
                crowded.add(record.file)
    writer.finish()
    sys.stdout.flush()
    for note in inputs.notes():
        print(printable(note), file=sys.stderr)
    if crowded:
        note = (
            f"Too crowded to search in full, so signs may be missing: {some_of(sorted(crowded))}."
        )
        print(printable(note), file=sys.stderr)
    if failed:
        print(f"{len(failed)} of {len(inputs.files)} files could not be read.", file=sys.stderr)
    return not failed and not inputs.closed_folders


@contextmanager
def _records(
    files: list[InputFile], predictor: Predictor, frames: Frames
) -> Iterator[Iterable[Record]]:
    workers = predictor.settings.workers_on(predictor.task.model.provider)
    size = max(min(MOST_PICTURES, len(files) // (4 * workers)), 1)
    chunks = _chunks(files, size, frames)
    if workers == 1 or (len(files) <= _FEW and not any(each.is_video for each in files)):
        yield itertools.chain.from_iterable(map(predictor, chunks))
        return
    with Pool(predictor, workers) as pool:
        yield itertools.chain.from_iterable(pool.map(chunks))


def _chunks(files: list[InputFile], size: int, frames: Frames) -> Iterator[list[WorkItem]]:
    """Workers read pictures themselves. Frames are decoded here, and are too large to bundle."""
    for are_videos, group in itertools.groupby(files, lambda each: each.is_video):
        if are_videos:
            yield from ([item] for video in group for item in frames(video))
        else:
            while chunk := [WorkItem(each) for each in itertools.islice(group, size)]:
                yield chunk


def _frames(source: InputFile, fps: float | None) -> Iterator[WorkItem]:
    try:
        video = Video(Path(source.file))
        for frame in video.frames(fps):
            yield WorkItem(source, frame, is_panorama=video.is_panorama)
        if video.damage:
            yield WorkItem(source, error=video.damage)
    except (InputError, OSError) as error:
        yield WorkItem(source, error=describe(error))


def _no_frames(source: InputFile) -> Iterator[WorkItem]:
    yield WorkItem(source, error="This format takes no videos. Save the frames as pictures first.")


def _progress_bar() -> Progress:
    console = Console(stderr=True)
    return Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        disable=not console.is_terminal,
    )


def _tracked(records: Iterable[Record], bar: Progress, total: int) -> Iterator[Record]:
    task = bar.add_task("Files", total=total)
    for _, of_one_file in itertools.groupby(records, lambda record: record.file):
        for record in of_one_file:
            place = "Files" if record.seconds is None else f"Video at {record.seconds:.0f} s"
            bar.update(task, description=place)
            yield record
        bar.advance(task)
