"""Read a readings.csv: the ground truth for scoring OCR.

Each row names a picture and transcribes its sign as text, a value with a unit, or opening hours. A
row with none of these marks an illegible sign.
"""

import re
from pathlib import Path
from typing import NamedTuple

from signsight.catalogue import Kind, meaning_with
from signsight.catalogue.reading import Reading
from signsight_train.datasets.files import FileIndex, folded, picture_files
from signsight_train.datasets.formats.table import FILE_COLUMN, Row, read_rows
from signsight_train.errors import TrainingError
from signsight_train.skips import skip

# A number with up to two decimals after a point or a comma. Three are refused, because "1,200"
# could also have a thousands separator.
_NUMBER_PATTERN = re.compile(r"\d+([.,]\d{1,2})?")


class Transcript(NamedTuple):
    """The true text of the sign in one picture."""

    file: Path
    reading: Reading  # Empty if the sign is illegible.
    group: str  # The subset in which the sign is reported, such as "figures" or "hours".


def read_transcripts(table: Path, pictures: Path) -> list[Transcript]:
    """Read a readings.csv, and find each row's file in the folder `pictures`.

    Rows whose picture is missing are reported as skipped.
    """
    if not pictures.is_dir():
        raise TrainingError(f"{pictures} is no folder of pictures.")
    rows, index = read_rows(table, FILE_COLUMN, "text"), FileIndex(picture_files(pictures))
    files = [index.find(row[FILE_COLUMN]) for row in rows]
    if not any(files):
        raise TrainingError(
            f"None of the pictures that {table} lists is in {pictures}. "
            "Name their folder with --pictures."
        )
    transcripts: dict[Path, Transcript] = {}
    for row, file in zip(rows, files, strict=True):
        if not file:
            skip(pictures / row[FILE_COLUMN], f"{table.name} lists it, but it is not there.")
            continue
        transcript = Transcript(file, reading := reading_of(row), _report_group(row, reading))
        if transcripts.setdefault(file, transcript) != transcript:
            raise TrainingError(f"{row.place}: {row[FILE_COLUMN]} is listed with two readings.")
    return list(transcripts.values())


def reading_of(row: Row) -> Reading:
    """Build a Reading from a row's columns text, value, unit and opening_hours."""
    value = row["value"]
    if value and not _NUMBER_PATTERN.fullmatch(value):
        raise TrainingError(f"{row.place}: expected a value such as 3.5 or 1200, found {value!r}.")
    return Reading(
        row["text"] or None,
        float(value.replace(",", ".")) if value else None,
        row["unit"].casefold() or None,
        row["opening_hours"] or None,
    )


def _report_group(row: Row, reading: Reading) -> str:
    """Name the subset in which a transcript is reported: figures, hours, towns or other words."""
    meaning = meaning_with(row["stvo_code"])
    if reading.unit:
        return "figures"
    if reading.hours:
        return "hours"
    if meaning and meaning.kind == Kind.TOWN_ENTRANCE:
        return "town_entrances"
    return {"": "words", "town": "other_towns"}.get(folded(row["kind"]), folded(row["kind"]))
