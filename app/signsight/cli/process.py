"""How a command's process starts and ends. Whatever ends it early, the user gets one line."""

import io
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import NoReturn

from signsight.errors import SignSightError
from signsight.text.escaping import printable

_LAST_WORDS = {signal.SIGINT: "Interrupted.", signal.SIGTERM: "Terminated."}
_CLEAN_UP_SECONDS = 4  # Someone is waiting at the terminal.


class _Stopped(BaseException):
    """Not a KeyboardInterrupt, which Typer would swallow without a word."""


def run(program: Callable[[], object]) -> None:
    """Run a command. A signal, or a failure that the user can mend, gives one line."""
    prepare_process()
    try:
        for number in _LAST_WORDS:
            if signal.getsignal(number) != signal.SIG_IGN:  # As it is for a background job.
                signal.signal(number, _stop)
        program()
    except _Stopped as stopped:
        _close_output()
        _end(*stopped.args)
    except (SignSightError, OSError, MemoryError) as error:
        _close_output()
        sys.exit(f"Error: {printable(describe(error))}")


def prepare_process() -> None:
    # Our pictures are small. Left alone, these libraries spin a thread for each core of the host.
    for variable in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")
    warnings.filterwarnings("ignore", module=r"PIL\.")  # Of damaged tags that we do not use.
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name may not fit the terminal's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")


def describe(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "There is not enough memory."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else f"{error.strerror}."
    return str(error)


@contextmanager
def usual_signals() -> Iterator[None]:
    """For the server, which finishes its requests first, and whose log holds nothing but JSON."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    yield


def _stop(number: int, _frame: FrameType | None) -> NoReturn:
    """Unwind, so that the command cleans up. A deadline cuts that short, not a second signal."""
    for each in _LAST_WORDS:
        signal.signal(each, lambda *_: None)
    threading.Timer(_CLEAN_UP_SECONDS, _end, [number]).start()
    raise _Stopped(number)


def _end(number: signal.Signals) -> NoReturn:
    """At once: an orderly exit would wait for every thread that is still at work."""
    with suppress(OSError):
        os.write(2, f"{_LAST_WORDS[number]}\n".encode())
    os._exit(128 + number)


def _close_output() -> None:
    """If the disk is full or the reader gone, Python would try again at exit, and complain."""
    with suppress(OSError):
        sys.stdout.close()
