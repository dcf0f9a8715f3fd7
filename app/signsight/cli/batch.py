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
from signsight.cli.inputs import Input, Inputs
from signsight.cli.job import Job, Report, Task
from signsight.cli.pool import Pool
from signsight.cli.process import describe
from signsight.errors import InputError
from signsight.picture.video import Video
from signsight.text import printable

Frames: TypeAlias = Callable[[Input], Iterator[Task]]

_CHUNK = 16  # Small pictures are faster together, and share one message to a worker.
_FEW = 8  # So few pictures are done before a pool of processes has started.


def predict_paths(paths: list[Path], job: Job, output: str, fps: float | None) -> bool:
    """Print a result for each picture and frame, and say whether everything could be read."""
    inputs = Inputs(paths, job.annotate)
    if not inputs.files:
        raise InputError(" ".join(inputs.notes()))
    if job.annotate:
        job.annotate.mkdir(parents=True, exist_ok=True)
    writer, failed = WRITERS[output](job, inputs.files), set()
    frames = partial(_frames, fps=fps) if writer.takes_videos else _no_frames
    with _reports(inputs.files, job, frames) as reports, _progress_bar() as bar:
        for report in _tracked(reports, bar, len(inputs.files)):
            writer.write(report)
            sys.stdout.flush()
            if report.error:
                failed.add(report.file)
    writer.finish()
    sys.stdout.flush()
    for note in inputs.notes():
        print(printable(note), file=sys.stderr)
    if failed:
        print(f"{len(failed)} of {len(inputs.files)} files could not be read.", file=sys.stderr)
    return not failed and not inputs.closed_folders


@contextmanager
def _reports(files: list[Input], job: Job, frames: Frames) -> Iterator[Iterable[Report]]:
    workers = job.settings.workers_on(job.model.provider)
    size = max(min(_CHUNK, len(files) // (4 * workers)), 1)
    chunks = _chunks(files, size, frames)
    if workers == 1 or (len(files) <= _FEW and not any(each.is_video for each in files)):
        yield itertools.chain.from_iterable(map(job, chunks))
        return
    with Pool(job, workers) as pool:
        yield itertools.chain.from_iterable(pool.map(chunks))


def _chunks(files: list[Input], size: int, frames: Frames) -> Iterator[list[Task]]:
    """Workers read pictures themselves. Frames are decoded here, and are too large to bundle."""
    for are_videos, group in itertools.groupby(files, lambda each: each.is_video):
        if are_videos:
            yield from ([task] for video in group for task in frames(video))
        else:
            while chunk := [Task(each) for each in itertools.islice(group, size)]:
                yield chunk


def _frames(source: Input, fps: float | None) -> Iterator[Task]:
    try:
        video = Video(Path(source.file))
        yield from (Task(source, frame) for frame in video.frames(fps))
        if video.damage:
            yield Task(source, error=video.damage)
    except (InputError, OSError) as error:
        yield Task(source, error=describe(error))


def _no_frames(source: Input) -> Iterator[Task]:
    yield Task(source, error="This format takes no videos. Save the frames as pictures first.")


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


def _tracked(reports: Iterable[Report], bar: Progress, total: int) -> Iterator[Report]:
    task = bar.add_task("Files", total=total)
    for _, of_one_file in itertools.groupby(reports, lambda report: report.file):
        for report in of_one_file:
            place = "Files" if report.seconds is None else f"Video at {report.seconds:.0f} s"
            bar.update(task, description=place)
            yield report
        bar.advance(task)
