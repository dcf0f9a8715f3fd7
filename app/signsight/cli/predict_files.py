"""Run `signsight predict` over files and folders, and print the results in the inputs' order.

The pictures and video frames are split into chunks. A `PredictWorker` handles each chunk, in this
process or in a pool of worker processes, and the chosen format's writer prints the records.
"""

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
from signsight.cli.lifecycle import describe
from signsight.cli.predict_worker import PredictWorker, Record, WorkItem
from signsight.cli.worker_pool import WorkerPool
from signsight.errors import InputError
from signsight.picture.batches import MAX_BATCH_PICTURES
from signsight.picture.video import Video
from signsight.text.escaping import printable
from signsight.text.wording import some_of

FrameReader: TypeAlias = Callable[[InputFile], Iterator[WorkItem]]

# `signsight predict` handles up to this many pictures in its own process, since they are done
# before a pool of worker processes could start.
_MAX_PICTURES_WITHOUT_POOL = 8
# `signsight predict` splits its files into chunks small enough for each worker process to get at
# least this many, so that all finish at about the same time.
_MIN_CHUNKS_PER_WORKER = 4


def predict_files(paths: list[Path], worker: PredictWorker, output: str, fps: float | None) -> bool:
    """Print a result for each picture and video frame, and notes on what was left out.

    Args:
        paths: Pictures, videos, and folders to search.
        worker: What to do with each picture.
        output: The name of the output format.
        fps: How many frames to read in each second of a video. None reads every frame.

    Returns:
        Whether every file and folder could be read.

    Raises:
        InputError: If the paths hold no picture or video at all.
    """
    inputs = FileList(paths, worker.annotate)
    if not inputs.files:
        raise InputError(" ".join(inputs.notes()))
    if worker.annotate:
        worker.annotate.mkdir(parents=True, exist_ok=True)
    writer = WRITERS[output](worker.task, inputs.files)
    failed, crowded = set(), set()
    frames = partial(_frames, fps=fps) if writer.takes_videos else _refuse_video
    with _records(inputs.files, worker, frames) as records, _progress_bar() as bar:
        for record in _with_progress(records, bar, len(inputs.files)):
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
    return not failed and not inputs.folder_errors


@contextmanager
def _records(
    files: list[InputFile], worker: PredictWorker, frames: FrameReader
) -> Iterator[Iterable[Record]]:
    """Provide a record for each picture and frame, in order, using a process pool if that pays."""
    processes = worker.settings.workers_on(worker.task.model.provider)
    size = max(min(MAX_BATCH_PICTURES, len(files) // (_MIN_CHUNKS_PER_WORKER * processes)), 1)
    chunks = _chunks(files, size, frames)
    has_video = any(each.is_video for each in files)
    if processes == 1 or (len(files) <= _MAX_PICTURES_WITHOUT_POOL and not has_video):
        yield itertools.chain.from_iterable(map(worker, chunks))
        return
    with WorkerPool(worker, processes) as pool:
        yield itertools.chain.from_iterable(pool.map(chunks))


def _chunks(files: list[InputFile], size: int, frames: FrameReader) -> Iterator[list[WorkItem]]:
    """Split the files into chunks of work: up to `size` pictures, or a single video frame.

    A worker reads a picture file itself. Frames are decoded here, and are too large to send in
    groups.
    """
    for are_videos, group in itertools.groupby(files, lambda each: each.is_video):
        if are_videos:
            yield from ([item] for video in group for item in frames(video))
        else:
            while chunk := [WorkItem(each) for each in itertools.islice(group, size)]:
                yield chunk


def _frames(source: InputFile, fps: float | None) -> Iterator[WorkItem]:
    """Yield a work item for each sampled frame of a video, then one for any error."""
    try:
        video = Video(Path(source.file))
        for frame in video.frames(fps):
            yield WorkItem(source, frame, is_panorama=video.is_panorama)
        if video.damage:
            yield WorkItem(source, error=video.damage)
    except (InputError, OSError) as error:
        yield WorkItem(source, error=describe(error))


def _refuse_video(source: InputFile) -> Iterator[WorkItem]:
    """Yield an error in place of a video's frames, for an output format that cannot hold them."""
    yield WorkItem(source, error="This format takes no videos. Save the frames as pictures first.")


def _progress_bar() -> Progress:
    """Return a progress bar on standard error, which is shown only in a terminal."""
    console = Console(stderr=True)
    return Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        disable=not console.is_terminal,
    )


def _with_progress(records: Iterable[Record], bar: Progress, total: int) -> Iterator[Record]:
    """Pass the records through, and advance the progress bar after each of the `total` files."""
    task = bar.add_task("Files", total=total)
    for _, of_one_file in itertools.groupby(records, lambda record: record.file):
        for record in of_one_file:
            place = "Files" if record.seconds is None else f"Video at {record.seconds:.0f} s"
            bar.update(task, description=place)
            yield record
        bar.advance(task)
