"""Report input files that cannot be used.

`skip` prints the file and the reason at once. Inside a `noting_skips` block it also records them,
so that the report can list everything that was left out.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from signsight_train.console import say


class Skip(NamedTuple):
    """A file, or a part of one, that was left out of a run, and the reason why."""

    file: str
    reason: str


_recorded_skips: ContextVar[list[Skip]] = ContextVar("skips")


def skip(file: object, reason: object) -> None:
    """Print that `file` is skipped, and record it for the report. `reason` may be an exception."""
    cause = reason.strerror if isinstance(reason, OSError) else reason
    say(f"Skipped {file}: {cause}")
    _recorded_skips.get([]).append(Skip(str(file), str(cause)))


@contextmanager
def noting_skips() -> Iterator[list[Skip]]:
    """Yield a list that collects every call of `skip` made inside the `with` block."""
    token = _recorded_skips.set([])
    try:
        yield _recorded_skips.get()
    finally:
        _recorded_skips.reset(token)
