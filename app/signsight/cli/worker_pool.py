"""A pool of worker processes that never outlive the command.

The usual pools do not serve here. ProcessPoolExecutor cannot stop a busy worker. It, loky and
Pebble also guard their queues with named semaphores, which leak with a warning when the command is
killed.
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

from signsight.cli.lifecycle import prepare_process
from signsight.errors import SignSightError
from signsight.runtime.parallel import on_parent_exit, ordered_map

Item = TypeVar("Item")
Output = TypeVar("Output")

# How many work items the process pool queues in advance for each worker. Results are returned in
# order, so the other workers need these to stay busy while the oldest item is slow.
_ITEMS_AHEAD_PER_WORKER = 3


class WorkerPool(Generic[Item, Output]):
    """A context manager that runs the function `work` in `size` processes, and kills them on exit.

    Each process has its own pipe, on which one thread of the parent waits for its result.
    """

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
        """Yield `work(item)` for each item, in order, consuming only a few items in advance."""
        return ordered_map(
            self._threads, self._run, items, _ITEMS_AHEAD_PER_WORKER * len(self._workers)
        )

    def _run(self, item: Item) -> Output:
        """Run one item in an idle worker process, and wait for its output."""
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
    """The parent's handle on one worker process and its pipe."""

    def __init__(self, work: Callable[[Item], Output]) -> None:
        # The function holds the model, and is sent with the first item. As an argument of the
        # process, it would block `start` until the child had read it.
        self._unsent_work = [work]
        context = multiprocessing.get_context("spawn")
        self._pipe, other_end = context.Pipe()
        self.process = context.Process(target=_worker_main, args=[other_end], daemon=True)
        # Ctrl-C reaches the whole process group. The child inherits SIG_IGN, and so leaves the
        # shutdown to the parent.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        self.process.start()
        signal.signal(signal.SIGINT, handler)
        other_end.close()

    def run(self, item: Item) -> Output:
        """Send an item to the process, and return its output or raise its SignSightError."""
        if self._unsent_work:
            self._pipe.send(self._unsent_work.pop())
        self._pipe.send(item)
        output: Output | SignSightError = self._pipe.recv()
        if isinstance(output, SignSightError):
            raise output
        return output


def _worker_main(pipe: Connection) -> None:
    """Run a worker process: receive the function to call, then answer one item after another."""
    prepare_process()
    on_parent_exit(lambda: os._exit(1))
    with suppress(EOFError, OSError):  # These errors mean that the parent has closed the pipe.
        work = pipe.recv()
        while True:
            try:
                pipe.send(work(pipe.recv()))
            except SignSightError as error:  # The parent shows this error's message to the user.
                pipe.send(error)
