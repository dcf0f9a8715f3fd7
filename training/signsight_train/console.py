"""Progress and messages, on standard error."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from rich.console import Console
from rich.progress import track

from signsight.cores import usable_cores
from signsight.text import printable

Item = TypeVar("Item")
Made = TypeVar("Made")

_NAMED = 8
_MOST_THREADS = 4  # Each holds a decoded photo.

_console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(message: str) -> None:
    _console.print(printable(message))


def some_of(names: list[str]) -> str:
    rest = len(names) - _NAMED
    return ", ".join(names[:_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")


def progress(items: Iterable[Item], description: str, total: int | None = None) -> Iterable[Item]:
    hidden = not _console.is_terminal
    return track(items, description, total, console=_console, transient=True, disable=hidden)


def in_parallel(work: Callable[[Item], Made], items: list[Item], description: str) -> list[Made]:
    with ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS)) as pool:
        return list(progress(pool.map(work, items), description, len(items)))
