"""Queue the requests' pictures, and hand them to the worker's thread in groups."""

import asyncio
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice
from typing import TypeVar

from starlette.types import Message, Receive

from signsight.api.answering import Answerer, Reply
from signsight.api.problems import ClientLeftError, OverloadedError
from signsight.api.questions import Question

Value = TypeVar("Value")

_SMALL_FILE_BYTES = 64 * 1024
_SMALL_FILES_PER_LARGE = 64  # About so many crops take as long as one photo.
_WATCH_AFTER = 0.1  # Seconds. Most answers come too soon to be worth watching for the client.
_STEPS_TO_QUEUE = 4  # Of the event loop, from a reply to the next request in the queue.
_LARGEST_GROUP = 16  # Beyond this, a batch's activations no longer fit the CPU's cache.


@dataclass(eq=False)
class _Job:
    """One request's pictures."""

    question: Question
    files: list[bytes]
    replies: list[Reply] = field(default_factory=list)
    ended: asyncio.Future[None] = field(default_factory=asyncio.Future)
    waiting_since: float = field(default_factory=time.perf_counter)
    departure: asyncio.Future[Message] | None = None

    @property
    def answered(self) -> bool:
        return len(self.replies) == len(self.files)

    def end(self, _: object = None) -> None:
        if not self.ended.done():
            self.ended.set_result(None)

    def end_with_client(self, receive: Receive) -> None:
        """The only message after the body is the disconnect, at the latest after the reply."""
        self.departure = asyncio.ensure_future(receive())
        self.departure.add_done_callback(self.end)


class Scheduler:
    """Small and large files queue apart and take turns, so that crops do not wait behind photos."""

    def __init__(self, answerer: Answerer, max_queue: int) -> None:
        # A worker has one core. A second thread would only double the memory of decoding.
        self._thread = ThreadPoolExecutor(1, "pictures")
        self._large = _Queue(max_queue, answerer, self._thread)
        self._small = _Queue(max_queue * _SMALL_FILES_PER_LARGE, answerer, self._thread)

    def check_room(self, file_size: int) -> None:
        self._queue_for(file_size).check_room()

    async def answer(self, question: Question, files: list[bytes], receive: Receive) -> list[Reply]:
        """A reply for each file. The work stops if the client leaves."""
        queue, job = self._queue_for(max(map(len, files))), _Job(question, files)
        queue.add(job)
        watch = asyncio.get_running_loop().call_later(_WATCH_AFTER, job.end_with_client, receive)
        try:
            await job.ended
        finally:
            watch.cancel()
            queue.remove(job)
        if not job.answered:
            raise ClientLeftError
        return job.replies

    async def run(self, work: Callable[[], Value]) -> Value:
        """Do something that is too slow for the event loop, between two groups of pictures."""
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    def _queue_for(self, file_size: int) -> "_Queue":
        return self._small if file_size <= _SMALL_FILE_BYTES else self._large


class _Queue:
    """It never waits for more pictures, so a lone request loses nothing."""

    def __init__(self, capacity: int, answerer: Answerer, thread: ThreadPoolExecutor) -> None:
        self._capacity, self._answerer, self._thread = capacity, answerer, thread
        self._jobs: dict[_Job, None] = {}  # An ordered set.
        self._runner: asyncio.Task[None] | None = None

    def check_room(self) -> None:
        if len(self._jobs) >= self._capacity:
            raise OverloadedError

    def add(self, job: _Job) -> None:
        self.check_room()
        self._jobs[job] = None
        if self._runner is None or self._runner.done():
            self._runner = asyncio.create_task(self._run())

    def remove(self, job: _Job) -> None:
        self._jobs.pop(job, None)

    async def _run(self) -> None:
        while self._jobs:
            await self._take_turn()
            # Send the replies and read what has arrived first, so that the next group is full.
            for _ in range(_STEPS_TO_QUEUE):
                await asyncio.sleep(0)

    async def _take_turn(self) -> None:
        first = next(iter(self._jobs))
        jobs, files = zip(*islice(self._pictures_for(first.question), _LARGEST_GROUP), strict=True)
        replies = await asyncio.get_running_loop().run_in_executor(
            self._thread, self._answerer.answer_some, first.question, files, first.waiting_since
        )
        for job, reply in zip(jobs, replies, strict=False):
            job.replies.append(reply)
        for job in dict.fromkeys(jobs[: len(replies)]):
            self._finish_or_requeue(job)

    def _pictures_for(self, question: Question) -> Iterator[tuple[_Job, bytes]]:
        for job in self._jobs:
            if job.question == question:
                yield from ((job, file) for file in job.files[len(job.replies) :])

    def _finish_or_requeue(self, job: _Job) -> None:
        """A batch goes to the back after each turn, and keeps its place however full the queue."""
        self.remove(job)
        if job.answered:
            job.end()
        elif not job.ended.done():
            job.waiting_since = time.perf_counter()
            self._jobs[job] = None
