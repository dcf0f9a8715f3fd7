"""GTSDB: street scenes with a box on each sign of the 43 classes."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from signsight.box import Box
from signsight_train.datasets.dataset import picture_files
from signsight_train.datasets.table import read_lines, whole_number
from signsight_train.errors import TrainingError

_FIRST_TEST_SCENE = 600
_VALIDATION_STEP = 8


@dataclass
class Scene:
    file: Path
    signs: list[tuple[Box, int]] = field(default_factory=list)


@dataclass
class Scenes:
    train: list[Scene]
    validation: list[Scene]
    test: list[Scene]


def read_scenes(folder: Path) -> Scenes:
    """Read numbered scenes and the gt.txt beside them."""
    tables = sorted(folder.rglob("*gt.txt"))
    if not tables:
        raise TrainingError(f"{folder} needs GTSDB's scenes and their gt.txt.")
    scenes = {
        int(file.stem): Scene(file)
        for file in picture_files(tables[0].parent)
        if file.parent == tables[0].parent and file.stem.isdecimal()
    }
    for line, text in enumerate(read_lines(tables[0]), 1):
        place = f"{tables[0]}, line {line}"
        cells = [cell.strip('" ') for cell in re.split(r"[;,\t]", text)]
        if not any(cells):
            continue
        if len(cells) < 6:
            raise TrainingError(f"{place}: expected scene;left;top;right;bottom;class.")
        cells[0] = Path(cells[0]).stem
        number, left, top, right, bottom, label = (whole_number(cell, place) for cell in cells[:6])
        if number in scenes:
            scenes[number].signs.append((Box(left, top, right - left + 1, bottom - top + 1), label))
    early = [scene for number, scene in scenes.items() if number < _FIRST_TEST_SCENE]
    return Scenes(
        train=[scene for index, scene in enumerate(early) if index % _VALIDATION_STEP],
        validation=early[::_VALIDATION_STEP],
        test=[scene for number, scene in scenes.items() if number >= _FIRST_TEST_SCENE],
    )
