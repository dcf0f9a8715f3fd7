"""Progress and messages, on standard error."""

from collections.abc import Iterable
from typing import TypeVar

from rich.console import Console
from rich.progress import track

from signsight.text import printable

Item = TypeVar("Item")

_console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(message: str) -> None:
    _console.print(printable(message))


def progress(items: Iterable[Item], description: str, total: int | None = None) -> Iterable[Item]:
    hidden = not _console.is_terminal
    return track(items, description, total, console=_console, transient=True, disable=hidden)
