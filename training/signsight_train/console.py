"""Progress and messages, on standard error."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from rich.console import Console
from rich.progress import track

from signsight.runtime.cores import usable_cores
from signsight.runtime.memory import release_freed_memory
from signsight.runtime.parallel import thread_map
from signsight.text.escaping import printable

Item = TypeVar("Item")
Made = TypeVar("Made")

_MOST_THREADS = 4  # Each holds a decoded photo.

_console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(message: str) -> None:
    _console.print(printable(message))


def progress(items: Iterable[Item], description: str, total: int | None = None) -> Iterable[Item]:
    hidden = not _console.is_terminal
    return track(items, description, total, console=_console, transient=True, disable=hidden)


def in_parallel(
    work: Callable[[Item], Made], items: Sequence[Item], description: str
) -> list[Made]:
    """The results in order, made under a progress bar."""
    threads = min(usable_cores(), _MOST_THREADS)
    results = list(progress(thread_map(work, items, threads), description, len(items)))
    release_freed_memory()  # The threads are gone, but their heaps would keep the photos' pages.
    return results
