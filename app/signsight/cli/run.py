"""Spread files over the cores, and report on them in order."""

import itertools
import signal
import sys
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from signsight.cli.formats import WRITERS
from signsight.cli.job import Job, Report, Task, check_job, run_tasks
from signsight.errors import InputError
from signsight.files import pictures_in
from signsight.text import printable

_CHUNK = 16
_FEW = 8  # So few files are done before a pool of processes has started.


def predict_paths(paths: list[Path], job: Job, output: str) -> bool:
    """Print a result for each picture, and say whether every one could be read."""
    check_job(job)
    total = sum(1 for _ in _tasks(paths, job, []))
    if not total:
        raise InputError(f"There are no pictures in {', '.join(map(str, paths))}.")
    closed_folders: list[OSError] = []
    write, failures = WRITERS[output](), 0
    console = Console(stderr=True)
    bar = Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        disable=not console.is_terminal,
    )
    with bar:
        reports = _reports(_tasks(paths, job, closed_folders), job, total)
        for report in bar.track(reports, total, description="Pictures"):
            write(report)
            failures += "error" in report
    for error in closed_folders:
        print(printable(f"Cannot read {error.filename}: {error.strerror}."), file=sys.stderr)
    if failures:
        print(f"{failures} of {total} files could not be read.", file=sys.stderr)
    return not failures and not closed_folders


def _tasks(paths: list[Path], job: Job, closed_folders: list[OSError]) -> Iterator[Task]:
    copies = job.annotate and job.annotate.resolve()
    for path in paths:
        if not path.is_dir():
            yield Task(path, Path(path.name))
            continue
        for file in pictures_in(path, closed_folders.append):
            if not (copies and copies != path.resolve() and file.resolve().is_relative_to(copies)):
                yield Task(file, file.relative_to(path))


def _reports(tasks: Iterator[Task], job: Job, total: int) -> Iterator[Report]:
    workers = job.settings.workers
    size = max(min(_CHUNK, total // (4 * workers)), 1)
    chunks = iter(lambda: list(itertools.islice(tasks, size)), [])
    if workers == 1 or total <= _FEW:
        for chunk in chunks:
            yield from run_tasks(job, chunk)
        return
    leave_interrupts_to_us = (signal.SIGINT, signal.SIG_IGN)
    with ProcessPoolExecutor(
        workers, get_context("spawn"), signal.signal, leave_interrupts_to_us
    ) as pool:
        # `pool.map` would queue every file at once.
        pending: deque[Future[list[Report]]] = deque()
        for chunk in chunks:
            pending.append(pool.submit(run_tasks, job, chunk))
            if len(pending) > 4 * workers:
                yield from pending.popleft().result()
        for future in pending:
            yield from future.result()
