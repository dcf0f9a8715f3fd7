"""What could not be used: said at once, and kept for the report."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from signsight_train.console import say


class Skip(NamedTuple):
    file: str
    reason: str


_noted: ContextVar[list[Skip]] = ContextVar("skips")


def skip(file: object, reason: object) -> None:
    cause = reason.strerror if isinstance(reason, OSError) else reason
    say(f"Skipped {file}: {cause}")
    _noted.get([]).append(Skip(str(file), str(cause)))


@contextmanager
def noting_skips() -> Iterator[list[Skip]]:
    """Collect the skips of whatever is read within."""
    token = _noted.set([])
    try:
        yield _noted.get()
    finally:
        _noted.reset(token)
