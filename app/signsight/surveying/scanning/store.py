"""What was seen in each finished file. It lies on disk, so that a survey can go on later."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from pydantic import TypeAdapter

from signsight.errors import SignSightError
from signsight.primitives.box import Box
from signsight.surveying.scanning.crops import Crop
from signsight.surveying.scanning.detections import SCAN_FORMAT, Scan

_TABLES = """
    PRAGMA locking_mode = EXCLUSIVE;
    CREATE TABLE IF NOT EXISTS scans (file TEXT PRIMARY KEY, scan BLOB);
    CREATE TABLE IF NOT EXISTS regions (x, y, width, height, jpeg BLOB);
"""

_SCAN = TypeAdapter(Scan)


class Store:
    def __init__(self, database: sqlite3.Connection, model_version: str) -> None:
        self._database, self._model_version = database, model_version

    def scan(self, file: Path, variant: object) -> Scan | None:
        """None unless this model has finished the file as it is now.

        `variant` tells apart scans of one file, such as a timelapse's at two rates.
        """
        query = "SELECT scan FROM scans WHERE file = ?"
        row = self._database.execute(query, [self._key(file, variant)]).fetchone()
        return _SCAN.validate_json(row[0]) if row else None

    def add_scan(self, file: Path, scan: Scan, variant: object) -> None:
        """This also commits the crops, so a file is kept whole or not at all."""
        with self._database:
            row = (self._key(file, variant), _SCAN.dump_json(scan))
            self._database.execute("REPLACE INTO scans VALUES (?, ?)", row)

    def crop(self, number: int) -> Crop:
        query = "SELECT * FROM regions WHERE rowid = ?"
        *region, jpeg = self._database.execute(query, [number]).fetchone()
        return Crop(Box(*region), jpeg)

    def add_crop(self, crop: Crop) -> int:
        query = "INSERT INTO regions VALUES (?, ?, ?, ?, ?)"
        return self._database.execute(query, [*crop.region, crop.jpeg]).lastrowid or 0

    def _key(self, file: Path, variant: object) -> str:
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
def open_store(file: Path, model_version: str) -> Iterator[Store]:
    try:
        with closing(sqlite3.connect(file, timeout=0)) as database:
            database.executescript(_TABLES)
            yield Store(database, model_version)
    except sqlite3.Error as error:
        raise SignSightError(
            f"Cannot keep the survey's progress in {file} ({error}). "
            "If no other survey writes there and the disk has room, delete that file."
        ) from error
