"""Label files, as their authors wrote them or as a spreadsheet saved them again."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from signsight_train.datasets.files import FileIndex, folded, picture_files, subfolders
from signsight_train.errors import TrainingError
from signsight_train.skips import skip

_FILE_COLUMNS = ("file", "filename", "path")
_CLASS_COLUMNS = ("classid",)

Files = list[tuple[Path, int]]


def label_table(root: Path) -> Path | None:
    """The labels.csv in `root` or in its lone folder. Beside class folders it may be a stray."""
    while not (tables := [file for file in root.iterdir() if folded(file.name) == "labels.csv"]):
        if len(inner := subfolders(root)) != 1:
            return None
        root = inner[0]
    if len(subfolders(root)) > 1 and not _header(read_lines(tables[0])):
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
    for line, file, label in _rows(path):
        number = whole_number(label, f"{path}, line {line}")
        if not file:
            raise TrainingError(f"{path}, line {line}: the file name is missing.")
        if labels.setdefault(file, number) != number:
            raise TrainingError(f"{path}, line {line}: {file} is listed with two classes.")
    if not labels:
        raise TrainingError(f"{path} lists no pictures.")
    return labels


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


class _Header(NamedTuple):
    line: int
    delimiter: str
    columns: tuple[int, int]  # Of the file and of its class.


def _header(lines: list[str]) -> _Header | None:
    for line, text in enumerate(lines, 1):
        for delimiter in ",;\t|":
            names = [re.sub(r"[^a-z]", "", name.casefold()) for name in text.split(delimiter)]
            file = next((names.index(name) for name in _FILE_COLUMNS if name in names), None)
            label = next((names.index(name) for name in _CLASS_COLUMNS if name in names), None)
            if file is not None and label is not None:
                return _Header(line, delimiter, (file, label))
    return None


def _rows(path: Path) -> Iterator[tuple[int, str, str]]:
    lines = read_lines(path)
    if not (header := _header(lines)):
        raise TrainingError(f"{path} needs a header with the columns file (or Path) and class_id.")
    file, label = header.columns
    rows = csv.reader(lines[header.line :], delimiter=header.delimiter, skipinitialspace=True)
    for line, row in enumerate(rows, header.line + 1):
        cells = [cell.strip() for cell in row] + [""] * (max(header.columns) + 1)
        if any(cells):
            yield line, cells[file], cells[label]
