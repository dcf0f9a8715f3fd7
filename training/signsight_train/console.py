"""Print messages and progress bars on standard error.

Control characters are escaped and Rich's markup is off, so file and class names stay plain text.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from rich.console import Console
from rich.progress import track

from signsight.runtime.cores import usable_cores
from signsight.runtime.memory import release_freed_memory
from signsight.runtime.parallel import thread_map
from signsight.text.escaping import printable

Item = TypeVar("Item")
Output = TypeVar("Output")

# Most worker threads that process photos in parallel during training and scoring. Each holds a
# decoded photo, so the limit bounds memory use.
_MAX_THREADS = 4

_console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(message: str) -> None:
    """Print a message on standard error, with its control characters escaped."""
    _console.print(printable(message))


def progress(items: Iterable[Item], description: str, total: int | None = None) -> Iterable[Item]:
    """Iterate over `items`, showing a progress bar if standard error is a terminal."""
    hidden = not _console.is_terminal
    return track(items, description, total, console=_console, transient=True, disable=hidden)


def in_parallel(
    work: Callable[[Item], Output], items: Sequence[Item], description: str
) -> list[Output]:
    """Apply `work` to all items on a few threads, with a progress bar, and keep their order."""
    threads = min(usable_cores(), _MAX_THREADS)
    results = list(progress(thread_map(work, items, threads), description, len(items)))
    # The heaps of the finished threads would otherwise keep the memory of their decoded photos.
    release_freed_memory()
    return results
