"""Cache the scan of each finished file, and the crops of its signs, in an SQLite database.

An interrupted survey resumes from this cache instead of running the detector again.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from pydantic import TypeAdapter

from signsight.errors import SignSightError
from signsight.primitives.box import Box
from signsight.surveying.scanning.crops import Crop
from signsight.surveying.scanning.detections import SCAN_FORMAT, Scan

_SCHEMA = """
    PRAGMA locking_mode = EXCLUSIVE;
    CREATE TABLE IF NOT EXISTS scans (file TEXT PRIMARY KEY, scan BLOB);
    CREATE TABLE IF NOT EXISTS regions (x, y, width, height, jpeg BLOB);
"""

_SCAN_ADAPTER = TypeAdapter(Scan)


class Store:
    """The cached scans and sign crops of one survey."""

    def __init__(self, database: sqlite3.Connection, model_version: str) -> None:
        self._database, self._model_version = database, model_version

    def scan(self, file: Path, variant: object) -> Scan | None:
        """Return a file's cached scan, or None if there is none for this file and model.

        Args:
            file: The video or photo.
            variant: Any settings that change which frames the file gives, such as a timelapse's
                speed-up. Each variant is cached separately.
        """
        if not file.is_file():
            return None
        query = "SELECT scan FROM scans WHERE file = ?"
        row = self._database.execute(query, [self._key(file, variant)]).fetchone()
        return _SCAN_ADAPTER.validate_json(row[0]) if row else None

    def add_scan(self, file: Path, scan: Scan, variant: object) -> None:
        """Cache a file's scan.

        The same transaction commits the crops that were added, so a file is cached whole or not
        at all.
        """
        with self._database:
            row = (self._key(file, variant), _SCAN_ADAPTER.dump_json(scan))
            self._database.execute("REPLACE INTO scans VALUES (?, ?)", row)

    def crop(self, crop_id: int) -> Crop:
        """Load the crop that `add_crop` stored under this id."""
        query = "SELECT * FROM regions WHERE rowid = ?"
        *region, jpeg = self._database.execute(query, [crop_id]).fetchone()
        return Crop(Box(*region), jpeg)

    def add_crop(self, crop: Crop) -> int:
        """Store a crop and return its id. The next `add_scan` commits it."""
        query = "INSERT INTO regions VALUES (?, ?, ?, ?, ?)"
        return self._database.execute(query, [*crop.region, crop.jpeg]).lastrowid or 0

    def _key(self, file: Path, variant: object) -> str:
        """Build a cache key that changes with the file, the model, the format and the variant."""
        status = file.stat()
        version = (
            status.st_size,
            status.st_mtime_ns,
            self._model_version,
            SCAN_FORMAT,
            variant,
        )
        return ascii((str(file.resolve()), *version))


@contextmanager
def open_store(file: Path | None, model_version: str) -> Iterator[Store]:
    """Open the cache database, creating it if necessary, and lock it against other surveys.

    Args:
        file: The database. With None it is a temporary file that has no name, so that nothing is
            left of it however the process ends.
        model_version: The version of the model that scans, which is part of each cache key.

    Raises:
        SignSightError: If the database is locked, damaged or cannot be written.
    """
    try:
        with closing(sqlite3.connect(file or "", timeout=0)) as database:
            database.executescript(_SCHEMA)
            yield Store(database, model_version)
    except sqlite3.Error as error:
        if file is None:
            raise SignSightError(
                f"Cannot keep the survey's crops in a temporary file ({error}). "
                "Make room on the disk, or name another folder in TMPDIR."
            ) from error
        raise SignSightError(
            f"Cannot keep the survey's progress in {file} ({error}). "
            "If no other survey writes there and the disk has room, delete that file."
        ) from error
