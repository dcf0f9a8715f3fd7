"""Time a call, and print times as the rows of a Markdown table."""

import time
from collections.abc import Callable


def milliseconds(call: Callable[[], object]) -> float:
    """Return how long one call takes."""
    started = time.perf_counter()
    call()
    return (time.perf_counter() - started) * 1000


def print_head(subject: str, *columns: str) -> None:
    """Start a table whose columns, after the first, hold numbers."""
    print(f"| {subject} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")


def print_row(work: str, *times: float) -> None:
    """Print the times with about three significant digits."""
    cells = (f"{each:.{(each < 100) + (each < 1)}f}" for each in times)
    print(f"| {work} | {' | '.join(cells)} |", flush=True)
