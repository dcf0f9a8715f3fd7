"""Queue the requests' pictures, and hand them to the worker's thread in batches."""

import asyncio
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice
from typing import TypeVar

from starlette.types import Message, Receive

from signsight.api.problems import ClientLeftError, OverloadedError
from signsight.api.scheduling.runner import BatchRunner, Reply
from signsight.model.tasks import InferenceTask
from signsight.picture.batches import MOST_PICTURES

Value = TypeVar("Value")

_SMALL_FILE_BYTES = 64 * 1024
_SMALL_FILES_PER_LARGE = 64  # About so many crops take as long as one photo.
_WATCH_SECONDS = 0.1  # Most answers come sooner, and are not worth watching their clients for.
_STEPS_TO_QUEUE = 5  # Of the event loop, from a reply to the next request in the queue.


@dataclass(eq=False)
class _Pending:
    """One request's pictures."""

    task: InferenceTask
    files: list[bytes]
    receive: Receive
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

    def end_with_client(self) -> None:
        """The only message after the body is the disconnect, at the latest after the reply."""
        if not self.departure:
            self.departure = asyncio.ensure_future(self.receive())
            self.departure.add_done_callback(self.end)


class Scheduler:
    """Small and large files queue apart and take turns, so that crops do not wait behind photos."""

    def __init__(self, runner: BatchRunner, max_queue: int) -> None:
        # A worker has one core. A second thread would only double the memory of decoding.
        self._thread = ThreadPoolExecutor(1, "pictures")
        self._large = _Queue(max_queue, runner, self._thread)
        self._small = _Queue(max_queue * _SMALL_FILES_PER_LARGE, runner, self._thread)

    def check_room(self, file_size: int) -> None:
        self._queue_for(file_size).check_room()

    async def answer(
        self, task: InferenceTask, files: list[bytes], receive: Receive
    ) -> list[Reply]:
        """A reply for each file. The work stops if the client leaves."""
        queue, request = self._queue_for(max(map(len, files))), _Pending(task, files, receive)
        queue.add(request)
        try:
            await request.ended
        finally:
            queue.remove(request)
        if not request.answered:
            raise ClientLeftError
        return request.replies

    async def run(self, work: Callable[[], Value]) -> Value:
        """Do something that is too slow for the event loop, between two batches of pictures."""
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    def _queue_for(self, file_size: int) -> "_Queue":
        return self._small if file_size <= _SMALL_FILE_BYTES else self._large


class _Queue:
    """It never waits for more pictures, so a lone request loses nothing."""

    def __init__(self, capacity: int, runner: BatchRunner, thread: ThreadPoolExecutor) -> None:
        self._capacity, self._runner, self._thread = capacity, runner, thread
        self._requests: dict[_Pending, None] = {}  # An ordered set.
        self._turns: asyncio.Task[None] | None = None
        self._watch: asyncio.TimerHandle | None = None

    def check_room(self) -> None:
        if len(self._requests) >= self._capacity:
            raise OverloadedError

    def add(self, request: _Pending) -> None:
        self.check_room()
        self._requests[request] = None
        if self._turns is None or self._turns.done():
            self._turns = asyncio.create_task(self._run())
        if not self._watch:
            self._watch = asyncio.get_running_loop().call_later(_WATCH_SECONDS, self._watch_clients)

    def remove(self, request: _Pending) -> None:
        self._requests.pop(request, None)

    def _watch_clients(self) -> None:
        self._watch = None
        for request in self._requests:
            request.end_with_client()

    async def _run(self) -> None:
        while self._requests:
            await self._take_turn()
            # Send the replies and read what has arrived first, so that the next batch is full.
            for _ in range(_STEPS_TO_QUEUE):
                await asyncio.sleep(0)

    async def _take_turn(self) -> None:
        first = next(iter(self._requests))
        requests, files = zip(*islice(self._pictures_for(first.task), MOST_PICTURES), strict=True)
        replies = await asyncio.get_running_loop().run_in_executor(
            self._thread, self._runner.run_batch, first.task, files, first.waiting_since
        )
        for request, reply in zip(requests, replies, strict=False):
            request.replies.append(reply)
        for request in dict.fromkeys(requests[: len(replies)]):
            self._finish_or_requeue(request)

    def _pictures_for(self, task: InferenceTask) -> Iterator[tuple[_Pending, bytes]]:
        for request in self._requests:
            if request.task == task:
                yield from ((request, file) for file in request.files[len(request.replies) :])

    def _finish_or_requeue(self, request: _Pending) -> None:
        """An unfinished request goes to the back of the queue, even if that is full."""
        self.remove(request)
        if request.answered:
            request.end()
        elif not request.ended.done():
            request.waiting_since = time.perf_counter()
            self._requests[request] = None
