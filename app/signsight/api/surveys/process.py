"""Start the process that runs one survey, read its messages, and end it.

The process leads a process group of its own, so that ending it also ends any exiftool that it runs.
"""

import asyncio
import json
import os
import pickle
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from starlette.exceptions import HTTPException

from signsight.api.monitoring.logs import log
from signsight.api.problems import SERVER_FAILED
from signsight.api.surveys.messages import Job, Message

# After the last frame, a survey may be silent for this many times the stall timeout. It then places
# and reads the signs, which has no progress to report.
_PATIENCE_AFTER_SCAN = 5
_HUNG = (
    "The survey made no progress for {:g} seconds: a file seems to hang the decoder. "
    "Save the video again as H.264."
)
_CRASHED = "A file crashed the decoder, so it is probably damaged. Save the video again as H.264."
_KILLED = "The survey's process was killed, perhaps for lack of memory. Try again."


class SurveyProcess:
    """The server worker's handle on the child process that runs one survey."""

    def __init__(
        self, process: subprocess.Popen[bytes], reader: asyncio.StreamReader, stall_timeout: float
    ) -> None:
        self._process, self._reader = process, reader
        self._stall_timeout, self._is_scanned = stall_timeout, False

    async def next_message(self) -> Message:
        """Wait for the survey's next progress, or for its reply.

        Raises:
            HTTPException: If the survey refuses its input, fails, hangs or is killed.
        """
        patience = self._stall_timeout * (_PATIENCE_AFTER_SCAN if self._is_scanned else 1)
        try:
            async with asyncio.timeout(patience):
                head = json.loads(await self._reader.readuntil())
                message = Message(**head | {"body": await self._reader.readexactly(head["body"])})
        except TimeoutError:
            log("warning", "a survey hung")
            raise HTTPException(422, _HUNG.format(patience)) from None
        except (asyncio.IncompleteReadError, ConnectionError):
            raise _error_for(await asyncio.to_thread(_end, self._process)) from None
        if message.kind == "refusal":
            raise HTTPException(message.status, message.body.decode())
        if message.kind == "failure":
            log("error", "a survey failed", cause=message.body.decode())
            raise HTTPException(500, SERVER_FAILED)
        self._is_scanned = message.is_scanned
        return message


@asynccontextmanager
async def survey_process(
    job_in: Callable[[Path], Job], stall_timeout: float
) -> AsyncIterator[SurveyProcess]:
    """Start a survey's process, and end it on leaving the block.

    Args:
        job_in: Puts the uploads' names into an empty folder, and returns the job. The worker and
            the process each remove that folder, so it goes even if one of them is killed.
        stall_timeout: The seconds for which the survey may make no progress.
    """
    own_end, other_end = socket.socketpair()
    reader, writer = await asyncio.open_unix_connection(sock=own_end)
    folder, process, loop = None, None, asyncio.get_running_loop()
    thread = ThreadPoolExecutor(1)  # With one thread, the clean-up waits for an unfinished job_in.
    try:
        with other_end:
            folder = Path(tempfile.mkdtemp(prefix="signsight-survey-"))
            process = _start(other_end.fileno(), folder)
        writer.write(await loop.run_in_executor(thread, lambda: pickle.dumps(job_in(folder))))
        yield SurveyProcess(process, reader, stall_timeout)
    finally:
        writer.transport.abort()
        cleaned = loop.run_in_executor(thread, _clean_up, process, folder)
        thread.shutdown(wait=False)
        await asyncio.shield(cleaned)


def _start(descriptor: int, folder: Path) -> subprocess.Popen[bytes]:
    """Start the survey's program with this process's modules, and without the API key."""
    environment = {name: each for name, each in os.environ.items() if name != "SIGNSIGHT_API_KEY"}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "signsight.api.surveys.child", str(descriptor), folder],
        stdin=subprocess.DEVNULL,
        # The decoders' own output could quote an upload, and would break the log's JSON.
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=environment | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        pass_fds=[descriptor],
        process_group=0,
    )


def _clean_up(process: subprocess.Popen[bytes] | None, folder: Path | None) -> None:
    if process:
        _end(process)
    if folder:
        shutil.rmtree(folder, ignore_errors=True)


def _end(process: subprocess.Popen[bytes]) -> int:
    """Kill the process and its group, and return its exit status."""
    if process.returncode is None:  # Until it is waited for, its id cannot be another process's.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    return process.wait()


def _error_for(status: int) -> HTTPException:
    """Return the error for a process that ended with this status before it had answered."""
    log("error", "a survey's process ended early", exit_status=status)
    if -status in (signal.SIGKILL, signal.SIGTERM):
        return HTTPException(503, _KILLED, {"Retry-After": "5"})
    return HTTPException(422, _CRASHED) if status < 0 else HTTPException(500, SERVER_FAILED)
