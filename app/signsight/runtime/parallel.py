"""Work on other threads and in other processes."""

import multiprocessing
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Output = TypeVar("Output")


def thread_map(
    work: Callable[[Item], Output], items: Iterable[Item], threads: int
) -> Iterator[Output]:
    """Like `map`, on several threads. Memory does not grow with the number of items."""
    with ThreadPoolExecutor(threads) as pool:
        yield from ordered_map(pool, work, items, ahead=threads + 1)


def ordered_map(
    pool: Executor, work: Callable[[Item], Output], items: Iterable[Item], ahead: int
) -> Iterator[Output]:
    """Takes only `ahead` items in advance, where `Executor.map` would take them all."""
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


def on_parent_exit(stop: Callable[[], object]) -> None:
    """For a worker process: a parent that is killed cannot stop its workers itself."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            stop()

    threading.Thread(target=watch, daemon=True).start()
