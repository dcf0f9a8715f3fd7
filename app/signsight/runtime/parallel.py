"""Parallel `map` with bounded memory, and a way for worker processes to end with their parent."""

import multiprocessing
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, as_completed
from typing import TypeVar

Item = TypeVar("Item")
Output = TypeVar("Output")


def thread_map(
    work: Callable[[Item], Output], items: Iterable[Item], threads: int
) -> Iterator[Output]:
    """Yield `work(item)` for each item, in order, computed on `threads` threads.

    Only a few items are taken in advance, so memory use does not grow with their number.
    """
    with ThreadPoolExecutor(threads) as pool:
        yield from ordered_map(pool, work, items, ahead=threads + 1)


def ordered_map(
    pool: Executor, work: Callable[[Item], Output], items: Iterable[Item], ahead: int
) -> Iterator[Output]:
    """Yield `work(item)` for each item, in order, computed on `pool`.

    Only `ahead` items are submitted in advance, whereas `Executor.map` would submit them all.
    """
    pending: deque[Future[Output]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def unordered_map(
    pool: Executor, work: Callable[[Item], Output], items: Iterable[Item]
) -> Iterator[tuple[Item, Output]]:
    """Submit all items to `pool`, and yield each with `work(item)` as soon as that is finished.

    An output is not kept once it has been yielded. If the caller stops, the rest is cancelled.
    """
    pending: dict[Future[Output], Item] = {}
    try:
        for item in items:
            pending[pool.submit(work, item)] = item
        for future in as_completed(pending):
            yield pending.pop(future), future.result()
    finally:
        for future in pending:
            future.cancel()


def on_parent_exit(stop: Callable[[], object]) -> None:
    """Call `stop`, on a background thread, when this worker process's parent ends.

    A parent that is killed has no chance to stop its workers itself.
    """

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            stop()

    threading.Thread(target=watch, daemon=True).start()
