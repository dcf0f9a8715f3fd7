"""Read CSV label tables, both as their authors wrote them and as spreadsheets save them again.

The header may follow other lines, and cells may be separated by commas, semicolons, tabs or bars.
Column names are compared by their letters only. Errors name the file and the line.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from signsight_train.datasets.classes import class_key
from signsight_train.datasets.files import FileIndex, folded, picture_files, subfolders
from signsight_train.errors import TrainingError
from signsight_train.skips import skip

FILE_COLUMN = "file"
# GTSRB's own tables use these names for the column "file".
_FILE_COLUMN_ALIASES = ("filename", "path")
_CLASS_COLUMN = "class_id"

LabelledFiles = list[tuple[Path, int]]  # Picture files, each with its label.


@dataclass
class Row:
    """One row of a table, whose cells are looked up by column name."""

    place: str  # The file and the line number, for error messages.
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        """Return the cell in `column`, or "" if the table has no such column."""
        return self.cells.get(_column_key(column), "")

    def columns_besides(self, known: Iterable[str]) -> list[str]:
        """Return the columns outside `known` in which this row has a non-empty cell."""
        keys = set(map(_column_key, known))
        return [column for column, cell in self.cells.items() if cell and column not in keys]


def label_table(root: Path) -> Path | None:
    """Return the labels.csv in `root` or below its single wrapper folders, or None.

    A labels.csv that lies beside class folders and lacks the expected columns is skipped.
    """
    while not (tables := [file for file in root.iterdir() if folded(file.name) == "labels.csv"]):
        if len(inner := subfolders(root)) != 1:
            return None
        root = inner[0]
    if len(subfolders(root)) > 1 and not _find_header(
        read_lines(tables[0]), (FILE_COLUMN, _CLASS_COLUMN)
    ):
        skip(tables[0], "it has no columns file and class_id, so the folders are the classes.")
        return None
    return tables[0]


def files_with_labels(folder: Path, table: Path) -> LabelledFiles:
    """Return (file, label) for each picture in `folder` that `table` lists.

    Listed pictures that are missing are reported as skipped.
    """
    index = FileIndex(picture_files(folder))
    labels: dict[Path, int] = {}
    for name, label in read_labels(table).items():
        if not (file := index.find(name)):
            skip(folder / name, f"{table.name} lists it, but it is not there.")
        elif labels.setdefault(file, label) != label:
            raise TrainingError(f"{table}: {file} is listed with two classes.")
    return list(labels.items())


def read_labels(path: Path) -> dict[str, int]:
    """Read a table with the columns file and class_id, as a class id for each file name."""
    labels: dict[str, int] = {}
    for row in read_rows(path, FILE_COLUMN, _CLASS_COLUMN):
        file, number = row[FILE_COLUMN], whole_number(row[_CLASS_COLUMN], row.place)
        if not file:
            raise TrainingError(f"{row.place}: the file name is missing.")
        if labels.setdefault(file, number) != number:
            raise TrainingError(f"{row.place}: {file} is listed with two classes.")
    if not labels:
        raise TrainingError(f"{path} lists no pictures.")
    return labels


def read_codes(path: Path) -> dict[str, list[str]]:
    """Read a table with the columns folder and codes, as the sign codes for each class folder.

    A cell may hold several acceptable codes, separated by "|".
    """
    codes: dict[str, list[str]] = {}
    for row in read_rows(path, "folder", "codes"):
        listed = [code.strip() for code in row["codes"].split("|") if code.strip()]
        if codes.setdefault(class_key(row["folder"]), listed) != listed:
            raise TrainingError(f"{row.place}: the folder {row['folder']} is listed twice.")
    return codes


def read_lines(path: Path) -> list[str]:
    """Return the lines of a UTF-8 text file, or raise a TrainingError for another encoding."""
    try:
        return path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise TrainingError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def whole_number(text: str, place: str) -> int:
    """Parse an integer, also as a spreadsheet writes it ("14.0"). Errors start with `place`."""
    match = re.fullmatch(r"(-?\d+)([.,]0{1,2})?", text.strip())
    if not match:
        raise TrainingError(f"{place}: expected a whole number, found {text!r}.")
    return int(match[1])


def read_rows(path: Path, *columns: str) -> list[Row]:
    """Read the non-empty rows of a table whose header has all of `columns`."""
    lines = read_lines(path)
    if not (header := _find_header(lines, columns)):
        raise TrainingError(f"{path} needs a header with the columns {' and '.join(columns)}.")
    rows = []
    for place, cells in _records(path, lines, header):
        if any(cells[len(header.names) :]):
            raise TrainingError(f"{place} has more cells than the header. Put text in quotes.")
        if any(cells):
            # The pairs are reversed so that the first of two columns with the same name wins.
            rows.append(Row(place, dict(reversed([*zip(header.names, cells, strict=False)]))))
    return rows


class _Header(NamedTuple):
    """A table's header: its line number (from 1), its delimiter and its normalized column names."""

    line: int
    delimiter: str
    names: list[str]


def _find_header(lines: list[str], columns: Iterable[str]) -> _Header | None:
    """Find the first line, and the delimiter, that yield all of `columns`. None if no line does."""
    wanted = set(map(_column_key, columns))
    for line, text in enumerate(lines, 1):
        for delimiter in ",;\t|":
            names = [_column_key(name) for name in text.split(delimiter)]
            if wanted.issubset(names):
                return _Header(line, delimiter, names)
    return None


def _records(path: Path, lines: list[str], header: _Header) -> Iterator[tuple[str, list[str]]]:
    """Yield the location ("file, line n") and the cells of each row below the header.

    Parsing is strict, because an unclosed quotation mark would otherwise swallow the following
    rows.
    """
    padding = re.compile(rf'(?<=") +(?={re.escape(header.delimiter)}|$)')
    body = (padding.sub("", line) for line in lines[header.line :])
    reader = csv.reader(body, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    line = header.line + 1
    try:
        for cells in reader:
            yield f"{path}, line {line}", [cell.strip() for cell in cells]
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        raise TrainingError(
            f"{path}, line {line}: a cell that starts with a quotation mark must end with one."
        ) from error


@lru_cache
def _column_key(name: str) -> str:
    """Normalize a column name to its lower-case letters, so that "ClassId" matches "class_id"."""
    key = re.sub(r"[^a-z]", "", name.casefold())
    return FILE_COLUMN if key in _FILE_COLUMN_ALIASES else key
