"""Bound the surveys of one worker: those that run, those that wait, and their uploads' bytes.

A survey takes a place only once its upload is complete, so slow clients cannot lock others out.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from signsight.api.problems import OverloadedError
from signsight.api.uploads.budget import Budget
from signsight.settings import Settings

# A worker is allowed this many open files besides its surveys' uploads, mostly for connections.
_OTHER_OPEN_FILES = 1024


class Admission:
    """Counts a worker's surveys.

    Attributes:
        turns: A survey holds this semaphore while its process runs.
        disk: The bytes that all uploads may have in temporary files.
    """

    def __init__(self, settings: Settings) -> None:
        self.turns = asyncio.Semaphore(settings.max_surveys)
        self._places = settings.max_surveys + settings.max_waiting_surveys
        self.disk = Budget(self._places * settings.max_survey_bytes)
        self._open_files = self._places * settings.max_survey_files + _OTHER_OPEN_FILES

    def expect_upload(self) -> None:
        """Prepare for an upload's files, or raise an OverloadedError if no place is free."""
        self._check_room()
        _allow_open_files(self._open_files)

    @contextmanager
    def place(self) -> Iterator[None]:
        """Hold a place for one survey during the block, or raise an OverloadedError at once."""
        self._check_room()
        self._places -= 1
        try:
            yield
        finally:
            self._places += 1

    def _check_room(self) -> None:
        if not self._places:
            raise OverloadedError


def _allow_open_files(count: int) -> None:
    """Raise this process's limit on open files towards `count`. Each uploaded photo is one."""
    import resource  # Windows lacks this module, and serves the other routes without it.

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < count:
        with suppress(ValueError):  # macOS has a further limit.
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (count if hard < 0 else min(count, hard), hard)
            )
