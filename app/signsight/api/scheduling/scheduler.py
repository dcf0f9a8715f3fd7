"""Queue the requests' pictures, and hand them to the inference thread in batches.

Pictures that wait for the same task share a batch, even if different clients sent them. A request
with more pictures than fit in a batch takes turns with the others. All methods run on the event
loop, so the queues need no locks.
"""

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
from signsight.picture.batches import MAX_BATCH_PICTURES

Value = TypeVar("Value")

# An upload of up to this many bytes is assumed to be a crop of one sign. It joins the inference
# queue for small files, so that it does not wait behind large photos.
_MAX_SMALL_FILE_BYTES = 64 * 1024
# The inference queue for small files holds this many times as many requests as the queue for large
# files, because about this many crops take as long as one photo.
_SMALL_FILES_PER_LARGE = 64
# Seconds before waiting requests are watched for a disconnect. Most are answered sooner, and
# watching each from the start adds about 4% to a request for a small crop.
_DISCONNECT_WATCH_DELAY_SECONDS = 0.1
# The server yields to the event loop this many times between two inference batches. Sending the
# replies and queueing the clients' next requests takes that long, and makes the next batch fuller.
_LOOP_ITERATIONS_BETWEEN_BATCHES = 5


@dataclass(eq=False)
class _Pending:
    """A queued request: its picture files, and the replies that they have received so far."""

    task: InferenceTask
    files: list[bytes]
    receive: Receive
    replies: list[Reply] = field(default_factory=list)
    ended: asyncio.Future[None] = field(default_factory=asyncio.Future)
    waiting_since: float = field(default_factory=time.perf_counter)
    disconnect: asyncio.Future[Message] | None = None

    @property
    def answered(self) -> bool:
        """Whether every file has its reply."""
        return len(self.replies) == len(self.files)

    def end(self, _: object = None) -> None:
        """Wake the route that waits for this request. A done callback's argument is ignored."""
        if not self.ended.done():
            self.ended.set_result(None)

    def end_on_disconnect(self) -> None:
        """End the request as soon as its client disconnects.

        The body has been read by now, so the only ASGI message left to receive is the disconnect.
        """
        if not self.disconnect:
            self.disconnect = asyncio.ensure_future(self.receive())
            self.disconnect.add_done_callback(self.end)


class Scheduler:
    """Shares one inference thread between two queues, of small and of large files.

    The queues take turns, so that crops do not wait behind a backlog of photos.

    Args:
        runner: Runs a batch on the inference thread.
        max_queue: How many requests with large files may wait.
    """

    def __init__(self, runner: BatchRunner, max_queue: int) -> None:
        # A worker has one core, so a second thread would only double the memory for decoding.
        self._thread = ThreadPoolExecutor(1, "pictures")
        self._turn = asyncio.Lock()  # The calls of `run` wait here, so that batches get turns too.
        self._large = _Queue(max_queue, runner, self._thread)
        self._small = _Queue(max_queue * _SMALL_FILES_PER_LARGE, runner, self._thread)

    def check_room(self, file_size: int) -> None:
        """Raise OverloadedError if the queue for files of `file_size` bytes is full."""
        self._queue_for(file_size).check_room()

    async def answer(
        self, task: InferenceTask, files: list[bytes], receive: Receive
    ) -> list[Reply]:
        """Queue a request's files for `task`, and return a reply for each file, in order.

        Args:
            task: What to do with each picture.
            files: The encoded pictures.
            receive: The request's ASGI channel, which reports a disconnect.

        Raises:
            OverloadedError: If the queue is full.
            ClientLeftError: If the client disconnected. Its remaining files are dropped.
        """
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
        """Run `work` on the inference thread, between batches, to keep the event loop free."""
        async with self._turn:
            return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    def _queue_for(self, file_size: int) -> "_Queue":
        return self._small if file_size <= _MAX_SMALL_FILE_BYTES else self._large


class _Queue:
    """Requests that wait for the inference thread, oldest first.

    A batch takes whatever is waiting and never waits to fill up, so a lone request is not delayed.
    """

    def __init__(self, capacity: int, runner: BatchRunner, thread: ThreadPoolExecutor) -> None:
        self._capacity, self._runner, self._thread = capacity, runner, thread
        self._requests: dict[_Pending, None] = {}  # The keys serve as an ordered set.
        self._batch_loop: asyncio.Task[None] | None = None
        self._watch_timer: asyncio.TimerHandle | None = None

    def check_room(self) -> None:
        """Raise OverloadedError if the queue is full."""
        if len(self._requests) >= self._capacity:
            raise OverloadedError

    def add(self, request: _Pending) -> None:
        """Queue a request, and start the loop that runs batches unless it is running already."""
        self.check_room()
        self._requests[request] = None
        if self._batch_loop is None or self._batch_loop.done():
            self._batch_loop = asyncio.create_task(self._run())
        if not self._watch_timer:
            self._watch_timer = asyncio.get_running_loop().call_later(
                _DISCONNECT_WATCH_DELAY_SECONDS, self._watch_clients
            )

    def remove(self, request: _Pending) -> None:
        """Take a request out of the queue, if it is in it."""
        self._requests.pop(request, None)

    def _watch_clients(self) -> None:
        """Make every waiting request end when its client disconnects."""
        self._watch_timer = None
        for request in self._requests:
            request.end_on_disconnect()

    async def _run(self) -> None:
        """Run batches until the queue is empty."""
        while self._requests:
            await self._run_next_batch()
            # Send the replies and read what has arrived first, so that the next batch is full.
            for _ in range(_LOOP_ITERATIONS_BETWEEN_BATCHES):
                await asyncio.sleep(0)

    async def _run_next_batch(self) -> None:
        """Run one batch of the oldest request's task, and give each reply to its request."""
        first = next(iter(self._requests))
        requests, files = zip(
            *islice(self._pictures_for(first.task), MAX_BATCH_PICTURES), strict=True
        )
        replies = await asyncio.get_running_loop().run_in_executor(
            self._thread, self._runner.run_batch, first.task, files, first.waiting_since
        )
        for request, reply in zip(requests, replies, strict=False):
            request.replies.append(reply)
        for request in dict.fromkeys(requests[: len(replies)]):
            self._finish_or_requeue(request)

    def _pictures_for(self, task: InferenceTask) -> Iterator[tuple[_Pending, bytes]]:
        """Yield each unanswered file that waits for `task`, with its request, oldest first."""
        for request in self._requests:
            if request.task == task:
                yield from ((request, file) for file in request.files[len(request.replies) :])

    def _finish_or_requeue(self, request: _Pending) -> None:
        """End an answered request, or move an unfinished one to the back of even a full queue."""
        self.remove(request)
        if request.answered:
            request.end()
        elif not request.ended.done():
            request.waiting_since = time.perf_counter()
            self._requests[request] = None
