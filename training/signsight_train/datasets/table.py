"""Label files, as their authors wrote them or as a spreadsheet saved them again."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from signsight_train.errors import TrainingError

_FILE_COLUMNS = ("file", "filename", "path")
_CLASS_COLUMNS = ("classid",)


def read_labels(path: Path) -> dict[str, int]:
    """The class of each file, by its name in lower case."""
    labels: dict[str, int] = {}
    for line, file, label in _rows(path):
        name = PureWindowsPath(file).name.casefold()
        number = whole_number(label, f"{path}, line {line}")
        if not name:
            raise TrainingError(f"{path}, line {line}: the file name is missing.")
        if labels.setdefault(name, number) != number:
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


def _rows(path: Path) -> Iterator[tuple[int, str, str]]:
    lines = read_lines(path)
    for start, header in enumerate(lines):
        for delimiter in ",;\t|":
            names = [re.sub(r"[^a-z]", "", name.casefold()) for name in header.split(delimiter)]
            file = next((names.index(name) for name in _FILE_COLUMNS if name in names), None)
            label = next((names.index(name) for name in _CLASS_COLUMNS if name in names), None)
            if file is None or label is None:
                continue
            rows = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True)
            for line, row in enumerate(rows, start + 2):
                cells = [cell.strip() for cell in row] + [""] * len(names)
                if any(cells):
                    yield line, cells[file], cells[label]
            return
    raise TrainingError(f"{path} needs a header with the columns file (or Path) and class_id.")
