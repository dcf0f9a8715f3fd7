"""Set up a command's process, and end it cleanly on a signal or an error.

Ctrl-C, SIGTERM and any failure that the user can fix print one line and no traceback.
"""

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

_SIGNAL_MESSAGES = {signal.SIGINT: "Interrupted.", signal.SIGTERM: "Terminated."}
# Seconds that a command may spend cleaning up after a signal. The limit is short because someone is
# waiting at the terminal.
_MAX_CLEAN_UP_SECONDS = 4
# By the shells' convention, a process that a signal ended exits with this plus the signal's number.
_SIGNAL_EXIT_STATUS_BASE = 128


class _Stopped(BaseException):
    """Raised with the signal's number on SIGINT or SIGTERM.

    It is no KeyboardInterrupt, because Typer would swallow that without a message.
    """


def run(program: Callable[[], object]) -> None:
    """Run a command, and end it with one line on a signal or an error that the user can fix."""
    prepare_process()
    try:
        for number in _SIGNAL_MESSAGES:
            # An ignored signal stays ignored, as SIGINT is for a shell's background job.
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, _handle_signal)
        program()
    except _Stopped as stopped:
        _close_output()
        _exit_now(*stopped.args)
    except (SignSightError, OSError, MemoryError) as error:
        _close_output()
        sys.exit(f"Error: {printable(describe(error))}")


def prepare_process() -> None:
    """Set the thread counts, warnings and output encoding of a command's or worker's process.

    Call this before NumPy and OpenCV are imported, since they read their thread counts once.
    """
    # By default these libraries start a thread for each core, which our small arrays cannot use.
    for variable in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")
    # Pillow warns about damaged metadata that we do not use.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    # A file name may hold characters that the terminal's encoding lacks.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def describe(error: Exception) -> str:
    """Return an error's message for the user, without an errno or an exception's name."""
    if isinstance(error, MemoryError):
        return "There is not enough memory."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else f"{error.strerror}."
    return str(error)


@contextmanager
def default_signal_handlers() -> Iterator[None]:
    """Restore Python's default handlers for SIGINT and SIGTERM, in place of those that `run` set.

    The server needs this: it finishes its requests before it exits, and logs nothing but JSON.
    """
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    yield


def _handle_signal(number: int, _frame: FrameType | None) -> NoReturn:
    """Raise `_Stopped`, so that the command unwinds and cleans up.

    Further signals are ignored. A timer ends the process if cleaning up takes too long.
    """
    for each in _SIGNAL_MESSAGES:
        signal.signal(each, lambda *_: None)
    threading.Timer(_MAX_CLEAN_UP_SECONDS, _exit_now, [number]).start()
    raise _Stopped(number)


def _exit_now(number: signal.Signals) -> NoReturn:
    """Print which signal came, and exit at once. A normal exit would wait for running threads."""
    with suppress(OSError):
        os.write(2, f"{_SIGNAL_MESSAGES[number]}\n".encode())
    os._exit(_SIGNAL_EXIT_STATUS_BASE + number)


def _close_output() -> None:
    """Close standard output, ignoring a full disk or a closed pipe.

    Otherwise Python would try to flush it again at exit, and print a second error.
    """
    with suppress(OSError):
        sys.stdout.close()
