"""Label files, as their authors wrote them or as a spreadsheet saved them again."""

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

FILE = "file"
_ALSO_FILE = ("filename", "path")  # As GTSRB's own tables call that column.
_CLASS = "class_id"

Files = list[tuple[Path, int]]


@dataclass
class Row:
    place: str  # For a message.
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        """Empty if the table lacks that column."""
        return self.cells.get(_column_key(column), "")

    def columns_besides(self, known: Iterable[str]) -> list[str]:
        """The other columns in which this row says something."""
        keys = set(map(_column_key, known))
        return [column for column, cell in self.cells.items() if cell and column not in keys]


def label_table(root: Path) -> Path | None:
    """The labels.csv in `root` or in its lone folder. Beside class folders it may be a stray."""
    while not (tables := [file for file in root.iterdir() if folded(file.name) == "labels.csv"]):
        if len(inner := subfolders(root)) != 1:
            return None
        root = inner[0]
    if len(subfolders(root)) > 1 and not _header(read_lines(tables[0]), (FILE, _CLASS)):
        skip(tables[0], "it has no columns file and class_id, so the folders are the classes.")
        return None
    return tables[0]


def files_with_labels(folder: Path, table: Path) -> Files:
    index = FileIndex(picture_files(folder))
    labels: dict[Path, int] = {}
    for name, label in read_labels(table).items():
        if not (file := index.find(name)):
            skip(folder / name, f"{table.name} lists it, but it is not there.")
        elif labels.setdefault(file, label) != label:
            raise TrainingError(f"{table}: {file} is listed with two classes.")
    return list(labels.items())


def read_labels(path: Path) -> dict[str, int]:
    """The class of each file, by the name that the table gives it."""
    labels: dict[str, int] = {}
    for row in read_rows(path, FILE, _CLASS):
        file, number = row[FILE], whole_number(row[_CLASS], row.place)
        if not file:
            raise TrainingError(f"{row.place}: the file name is missing.")
        if labels.setdefault(file, number) != number:
            raise TrainingError(f"{row.place}: {file} is listed with two classes.")
    if not labels:
        raise TrainingError(f"{path} lists no pictures.")
    return labels


def read_codes(path: Path) -> dict[str, list[str]]:
    """The codes that are right for each class folder. A cell may join several with a bar."""
    codes: dict[str, list[str]] = {}
    for row in read_rows(path, "folder", "codes"):
        listed = [code.strip() for code in row["codes"].split("|") if code.strip()]
        if codes.setdefault(class_key(row["folder"]), listed) != listed:
            raise TrainingError(f"{row.place}: the folder {row['folder']} is listed twice.")
    return codes


def read_lines(path: Path) -> list[str]:
    try:
        return path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise TrainingError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def whole_number(text: str, place: str) -> int:
    match = re.fullmatch(r"(-?\d+)([.,]0{1,2})?", text.strip())
    if not match:
        raise TrainingError(f"{place}: expected a whole number, found {text!r}.")
    return int(match[1])


def read_rows(path: Path, *columns: str) -> list[Row]:
    """The rows below the first line that names these columns, whatever separates the cells."""
    lines = read_lines(path)
    if not (header := _header(lines, columns)):
        raise TrainingError(f"{path} needs a header with the columns {' and '.join(columns)}.")
    rows = []
    for place, cells in _records(path, lines, header):
        if any(cells[len(header.names) :]):
            raise TrainingError(f"{place} has more cells than the header. Put text in quotes.")
        if any(cells):
            # Of two columns with one name, the first counts.
            rows.append(Row(place, dict(reversed([*zip(header.names, cells, strict=False)]))))
    return rows


class _Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]


def _header(lines: list[str], columns: Iterable[str]) -> _Header | None:
    wanted = set(map(_column_key, columns))
    for line, text in enumerate(lines, 1):
        for delimiter in ",;\t|":
            names = [_column_key(name) for name in text.split(delimiter)]
            if wanted.issubset(names):
                return _Header(line, delimiter, names)
    return None


def _records(path: Path, lines: list[str], header: _Header) -> Iterator[tuple[str, list[str]]]:
    """Each row's place and cells. Read leniently, an open quote would swallow the rows below."""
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
    key = re.sub(r"[^a-z]", "", name.casefold())
    return FILE if key in _ALSO_FILE else key
