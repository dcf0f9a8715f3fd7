"""Worker processes that never outlive the command.

ProcessPoolExecutor cannot stop a busy worker. It, loky and Pebble also lock their shared queues
with named semaphores, which leak with a warning when the command is killed.
"""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Generic, Self, TypeVar

from signsight.cli.process import prepare_process
from signsight.errors import SignSightError
from signsight.runtime.parallel import on_parent_exit, ordered_map

Item = TypeVar("Item")
Output = TypeVar("Output")

_AHEAD = 3  # Tasks for each worker: enough to work on while the oldest is slow.


class Pool(Generic[Item, Output]):
    """Each process has a pipe of its own, and a thread here waits at the other end."""

    def __init__(self, work: Callable[[Item], Output], size: int) -> None:
        self._threads = ThreadPoolExecutor(size)
        self._workers = [_Worker(work) for _ in range(size)]
        self._idle: SimpleQueue[_Worker[Item, Output]] = SimpleQueue()
        for worker in self._workers:
            self._idle.put(worker)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._workers:
            worker.process.kill()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers:
            worker.process.join()

    def map(self, items: Iterable[Item]) -> Iterator[Output]:
        """In order, and taking only a few items ahead."""
        return ordered_map(self._threads, self._run, items, _AHEAD * len(self._workers))

    def _run(self, item: Item) -> Output:
        worker = self._idle.get()
        try:
            return worker.run(item)
        except (EOFError, OSError) as error:
            raise SignSightError(
                "A worker process was killed, perhaps for lack of memory. Try fewer --workers."
            ) from error
        finally:
            self._idle.put(worker)


class _Worker(Generic[Item, Output]):
    def __init__(self, work: Callable[[Item], Output]) -> None:
        # The work goes with the first item: as an argument, it would hold up the start.
        self._unsent = [work]
        context = multiprocessing.get_context("spawn")
        self._pipe, other_end = context.Pipe()
        self.process = context.Process(target=_serve, args=[other_end], daemon=True)
        # Ctrl-C reaches the whole group. The child inherits this, and so leaves it to us.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        self.process.start()
        signal.signal(signal.SIGINT, handler)
        other_end.close()

    def run(self, item: Item) -> Output:
        if self._unsent:
            self._pipe.send(self._unsent.pop())
        self._pipe.send(item)
        output: Output | SignSightError = self._pipe.recv()
        if isinstance(output, SignSightError):
            raise output
        return output


def _serve(pipe: Connection) -> None:
    prepare_process()
    on_parent_exit(lambda: os._exit(1))
    with suppress(EOFError, OSError):  # The parent is gone.
        work = pipe.recv()
        while True:
            try:
                pipe.send(work(pipe.recv()))
            except SignSightError as error:  # Its message is for the user.
                pipe.send(error)
