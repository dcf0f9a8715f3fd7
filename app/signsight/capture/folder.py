"""Store examples in the capture folder, within its quota.

The folder itself is the only state. Each writer takes a file lock and lists the folder anew, so the
quota holds across workers and restarts, and files may be deleted by hand at any time.
"""

import errno
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from signsight.capture.example import NAME, Example

_LOCK_FILE = ".lock"
# Seconds for which a writer waits for another worker's lock, before it gives up.
_LOCK_TIMEOUT_SECONDS = 10
# Only the server's user and group may read the folder and its files, which show clients' pictures.
_FOLDER_MODE = 0o750
_FILE_MODE = 0o640
# A file counts against the quota in whole blocks of this many bytes, as it does on most disks.
_BLOCK_BYTES = 4096
# Two drafts of a class are near duplicates if their perceptual hashes differ in at most this many
# of 144 bits. Recompression and resizing change about 10 bits. Drafts of different classes are not
# compared, because look-alikes such as two warning triangles can come within the limit.
_MAX_DUPLICATE_DISTANCE = 20


class CaptureFolder:
    """A folder that holds at most `max_bytes` of drafts and feedback."""

    def __init__(self, path: Path, max_bytes: int) -> None:
        self._path, self._max_bytes = path, max_bytes

    @contextmanager
    def locked(self) -> Iterator["Contents"]:
        """Create and lock the folder, and yield its contents, to which examples can be added.

        Raises:
            OSError: If the folder cannot be used, or another worker keeps it locked.
        """
        self._path.mkdir(_FOLDER_MODE, parents=True, exist_ok=True)
        with FileLock(self._path / _LOCK_FILE, _LOCK_TIMEOUT_SECONDS):
            yield Contents(self._path, self._max_bytes)


class Contents:
    """The files of a locked capture folder. Adding an example may drop drafts to make room."""

    def __init__(self, path: Path, max_bytes: int) -> None:
        self._path = path
        self._sizes: dict[str, int] = defaultdict(int)  # The bytes of each example, by its name.
        self._drafts: dict[str, list[str]] = defaultdict(list)  # By class, and the oldest first.
        self._hashes: dict[str, int] = {}  # The perceptual hash of each draft, by its name.
        for status, name in sorted(_listing(path), key=lambda each: each[0].st_mtime_ns):
            if name not in self._sizes:
                self._index(name)
            self._sizes[name] += _on_disk(status.st_size)
        # The folder's own listing takes room too.
        self._free = max_bytes - sum(self._sizes.values()) - path.stat().st_size - _BLOCK_BYTES

    def add_draft(self, draft: Example) -> str:
        """Store a draft, and return the outcome: "kept", "duplicate" or "full".

        In a full folder, it takes the place of the oldest drafts of the classes that have most.
        It is not kept if its own class has about as many, so the classes even out over time.
        """
        _, digits, group = draft.name.split("-")
        own = int(digits, 16)
        distances = ((own ^ self._hashes[name]).bit_count() for name in self._drafts[group])
        if any(each <= _MAX_DUPLICATE_DISTANCE for each in distances):
            return "duplicate"
        is_kept = self._add(draft.name, draft.files(), spared=len(self._drafts[group]) + 1)
        return "kept" if is_kept else "full"

    def add_feedback(self, name: str, files: dict[str, bytes]) -> None:
        """Store a client's feedback, dropping any drafts to make room. Feedback is never dropped.

        Raises:
            OSError: If the disk fails, or other feedback has used up the quota.
        """
        if not self._add(name, files, spared=0):
            raise OSError(errno.EDQUOT, "The quota is used up")

    def _add(self, name: str, files: dict[str, bytes], spared: int) -> bool:
        """Write an example, evicting drafts if necessary, and return False if it does not fit.

        Eviction takes the oldest draft of the largest class, and leaves each class its newest
        `spared` drafts. Nothing is evicted unless that frees enough room.
        """
        size = sum(_on_disk(len(content)) for content in files.values())
        growth = size - self._sizes.get(name, 0)
        surplus = (each for names in self._drafts.values() for each in names[: -spared or None])
        if growth > self._free and growth > self._free + sum(map(self._sizes.__getitem__, surplus)):
            return False
        while growth > self._free:
            self._drop(max(self._drafts.values(), key=len).pop(0))
        self._write(files)
        self._index(name)
        self._sizes[name], self._free = size, self._free - growth
        return True

    def _write(self, files: dict[str, bytes]) -> None:
        """Write an example's files, each under a temporary name first, so none is ever partial."""
        unfinished = self._path / ".unfinished"
        try:
            for name, content in files.items():
                unfinished.touch(_FILE_MODE)
                unfinished.write_bytes(content)
                unfinished.replace(self._path / name)
        finally:
            unfinished.unlink(missing_ok=True)

    def _index(self, name: str) -> None:
        """Note a draft's class and hash. Any other file only counts against the quota."""
        if (parts := NAME.fullmatch(name)) and parts["kind"] == "draft":
            self._drafts[parts["group"]].append(name)
            self._hashes[name] = int(parts["hash"], 16)

    def _drop(self, name: str) -> None:
        """Delete a draft's files."""
        for suffix in ("json", "jpg"):
            (self._path / f"{name}.{suffix}").unlink(missing_ok=True)
        self._free += self._sizes.pop(name)
        del self._hashes[name]


def _listing(folder: Path) -> Iterator[tuple[os.stat_result, str]]:
    """Yield the status and the stem of each file in a folder, unless it has just been deleted."""
    with os.scandir(folder) as entries:
        for each in entries:
            with suppress(FileNotFoundError):
                yield each.stat(), each.name.rpartition(".")[0]


def _on_disk(size: int) -> int:
    """Round a file's size up to whole blocks."""
    return -(-size // _BLOCK_BYTES) * _BLOCK_BYTES
