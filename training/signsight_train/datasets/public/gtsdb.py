"""GTSDB: street scenes with a box on each sign of GTSRB's 43 classes."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from signsight.catalogue import SignClass, meanings_under
from signsight.picture.picture import Picture
from signsight.primitives.box import Box
from signsight_train.datasets.classes import ClassList
from signsight_train.datasets.files import all_files, picture_files
from signsight_train.datasets.public import gtsrb
from signsight_train.datasets.readings import reading_of
from signsight_train.datasets.scenes import Plate, Scene, Scenes
from signsight_train.datasets.table import Row, read_lines, read_rows, whole_number
from signsight_train.errors import TrainingError
from signsight_train.skips import skip

_TEST_SCENE = re.compile(r"00[678]\d\d")
_FRAME = Box(0, 0, 1360, 800)
_VALIDATION_STEP = 8
_WITHIN_ZONE = 0.7  # Of a disc's box. Two labellers' outlines never nest exactly.
_OTHERS = Path(__file__).with_name("gtsdb_others.csv")
_PLATES = Path(__file__).with_name("gtsdb_plates.csv")
_CORNERS = ("left", "top", "right", "bottom")


def is_gtsdb(path: Path) -> bool:
    return path.is_dir() and bool(_tables(path))


def read_scenes(folder: Path) -> Scenes:
    """Read the scenes and the gt.txt beside them. Only 00600 to 00899 are test scenes."""
    tables = _tables(folder)
    if not tables:
        raise TrainingError(f"{folder} needs GTSDB's scenes and their gt.txt.")
    for other in tables[1:]:
        skip(other, f"only the first such table is read, which is {tables[0]}.")
    home = tables[0].parent
    scenes = {_key(file.name): Scene(file) for file in picture_files(home) if file.parent == home}
    missing = set()
    for name, box, label in _signs(tables[0]):
        if name in scenes:
            scenes[name].signs.append((box, label))
        else:
            missing.add(name)
    if missing:
        skip(tables[0], f"{len(missing)} of the scenes that it lists are not beside it.")
    for scene, row in _rows_about(scenes, _OTHERS):
        scene.others.append((_box_in(row), row["kind"]))
    for scene, row in _rows_about(scenes, _PLATES):
        kinds = tuple(filter(None, row["kind"].split("|")))
        scene.plates.append(Plate(_box_in(row), _box_in(row, "sign_"), kinds, reading_of(row)))
    early = [scene for scene in scenes.values() if not _TEST_SCENE.fullmatch(scene.file.stem)]
    return Scenes(
        gtsrb.classes(),
        train=[scene for index, scene in enumerate(early) if index % _VALIDATION_STEP],
        validation=early[::_VALIDATION_STEP],
        test=[scene for scene in scenes.values() if _TEST_SCENE.fullmatch(scene.file.stem)],
        annotates_all_classes=True,
    )


def read_training_scenes(folder: Path, classes: list[SignClass]) -> tuple[list[Scene], list[Scene]]:
    """The scenes to train on and to validate with, in the numbering of `classes`."""
    scenes, known = read_scenes(folder), ClassList(classes)
    labels = [label for each in scenes.classes if (label := known.find(each)) is not None]
    if len(labels) < len(scenes.classes):
        raise TrainingError("--scenes is for a model that has all 43 classes of GTSRB.")
    scenes = scenes.relabelled(labels)
    return [*map(_without_zone_discs, scenes.train)], [*map(_without_zone_discs, scenes.validation)]


def _tables(folder: Path) -> list[Path]:
    return sorted(file for file in all_files(folder) if file.name.endswith("gt.txt"))


def _without_zone_discs(scene: Scene) -> Scene:
    """GTSDB boxes the disc of a zone sign as a speed limit, which it is not."""
    zones = [
        box for box, kind in scene.others if any(each.is_zone for each in meanings_under(kind))
    ]
    signs = [
        (box, label)
        for box, label in scene.signs
        if not any(box.share_inside(zone) > _WITHIN_ZONE for zone in zones)
    ]
    return replace(scene, signs=signs)


def _signs(table: Path) -> Iterator[tuple[str, Box, int]]:
    for line, text in enumerate(read_lines(table), 1):
        place = f"{table}, line {line}"
        cells = [cell.strip('" ') for cell in re.split(r"[;,\t]", text)]
        if not any(cells):
            continue
        if len(cells) < 6:
            raise TrainingError(f"{place}: expected scene;left;top;right;bottom;class.")
        *corners, label = (whole_number(cell, place) for cell in cells[1:6])
        if not 0 <= label < gtsrb.CLASS_COUNT:
            raise TrainingError(f"{place}: GTSDB has the classes 0 to 42, and no {label}.")
        box = _box(*corners)
        if min(box.width, box.height) < 1:
            raise TrainingError(f"{place}: the box ends before it starts. Give its two corners.")
        yield _key(cells[0]), box, label


def _rows_about(scenes: dict[str, Scene], table: Path) -> list[tuple[Scene, Row]]:
    """What GTSDB's authors left without a label, from a model-labelled table."""
    rows = ((_key(row["scene"]), row) for row in read_rows(table, "scene"))
    present = [(scenes[key], row) for key, row in rows if key in scenes]
    # People number their own scenes the same way, but their cameras differ.
    is_original = present and Picture(present[0][0].file.read_bytes()).bounds == _FRAME
    return present if is_original else []


def _box_in(row: Row, prefix: str = "") -> Box:
    return _box(*(int(row[prefix + side]) for side in _CORNERS))


def _key(name: str) -> str:
    """Re-uploads convert the PPM files, and spreadsheets drop leading zeros."""
    stem = Path(name).stem
    return str(int(stem)) if stem.isdecimal() else stem.casefold()


def _box(left: int, top: int, right: int, bottom: int) -> Box:
    return Box(left, top, right - left + 1, bottom - top + 1)  # Both ends count.
