"""Worker processes that never outlive the command.

ProcessPoolExecutor cannot stop a worker that is busy, and may hang if one is killed.
"""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Generic, Self, TypeVar

from signsight.cli.process import prepare_process
from signsight.errors import SignSightError

Question = TypeVar("Question")
Answer = TypeVar("Answer")

_AHEAD = 3  # Questions for each worker: enough to work on while the oldest is slow.


class Pool(Generic[Question, Answer]):
    """Each process has a pipe of its own, and a thread here waits at the other end."""

    def __init__(self, work: Callable[[Question], Answer], size: int) -> None:
        self._threads = ThreadPoolExecutor(size)
        self._workers = [_Worker(work) for _ in range(size)]
        self._idle: SimpleQueue[_Worker[Question, Answer]] = SimpleQueue()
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

    def map(self, questions: Iterable[Question]) -> Iterator[Answer]:
        """In order, and taking only a few questions ahead."""
        pending: deque[Future[Answer]] = deque()
        for question in questions:
            pending.append(self._threads.submit(self._ask, question))
            if len(pending) > _AHEAD * len(self._workers):
                yield pending.popleft().result()
        for future in pending:
            yield future.result()

    def _ask(self, question: Question) -> Answer:
        worker = self._idle.get()
        try:
            return worker.ask(question)
        except (EOFError, OSError) as error:
            raise SignSightError(
                "A worker process was killed, perhaps for lack of memory. Try fewer --workers."
            ) from error
        finally:
            self._idle.put(worker)


class _Worker(Generic[Question, Answer]):
    def __init__(self, work: Callable[[Question], Answer]) -> None:
        # The work goes with the first question: as an argument, it would hold up the start.
        self._unsent = [work]
        context = multiprocessing.get_context("spawn")
        self._pipe, other_end = context.Pipe()
        self.process = context.Process(target=_serve, args=[other_end], daemon=True)
        # Ctrl-C reaches the whole group. The child inherits this, and so leaves it to us.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        self.process.start()
        signal.signal(signal.SIGINT, handler)
        other_end.close()

    def ask(self, question: Question) -> Answer:
        if self._unsent:
            self._pipe.send(self._unsent.pop())
        self._pipe.send(question)
        answer: Answer = self._pipe.recv()
        return answer


def _serve(pipe: Connection) -> None:
    prepare_process()
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):  # The parent is gone.
        work = pipe.recv()
        while True:
            pipe.send(work(pipe.recv()))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
