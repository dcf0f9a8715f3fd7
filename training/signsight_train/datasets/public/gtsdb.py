"""Read GTSDB, the German Traffic Sign Detection Benchmark.

Its gt.txt has a bounding box for each sign of GTSRB's 43 classes in 900 street scenes. Two
model-labelled tables beside this module add the other signs and the supplementary plates.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from signsight.catalogue import SignClass, meanings_under
from signsight.picture.picture import Picture
from signsight.primitives.box import Box
from signsight_train.datasets.classes import ClassList
from signsight_train.datasets.files import all_files, picture_files
from signsight_train.datasets.formats.readings import reading_of
from signsight_train.datasets.formats.table import Row, read_lines, read_rows, whole_number
from signsight_train.datasets.public import gtsrb
from signsight_train.datasets.scenes import Plate, Scene, Scenes
from signsight_train.errors import TrainingError
from signsight_train.skips import skip

_TEST_SCENE_PATTERN = re.compile(r"00[678]\d\d")  # Scenes 00600 to 00899 are GTSDB's test set.
# The bounds (x, y, width, height) of every GTSDB scene, in pixels. They tell the original scenes
# from a user's photos that are numbered alike.
_SCENE_BOUNDS = Box(0, 0, 1360, 800)
# One in this many of GTSDB's training scenes is held out for validation.
_VALIDATION_INTERVAL = 8
# A GTSDB box with more than this fraction of its area inside a zone sign's box is only the disc
# printed on that zone sign, and is dropped from training. The bound is below 1 because the two
# boxes come from different annotators.
_MIN_FRACTION_INSIDE_ZONE = 0.7
_OTHER_SIGNS_TABLE = Path(__file__).with_name("gtsdb_others.csv")
_PLATES_TABLE = Path(__file__).with_name("gtsdb_plates.csv")
_BOX_COLUMNS = ("left", "top", "right", "bottom")


def is_gtsdb(path: Path) -> bool:
    """Tell whether `path` is a folder with a gt.txt, GTSDB's ground-truth file, anywhere in it."""
    return path.is_dir() and bool(_ground_truth_files(path))


def read_scenes(folder: Path) -> Scenes:
    """Read GTSDB's scenes and their annotations, split into training, validation and test."""
    tables = _ground_truth_files(folder)
    if not tables:
        raise TrainingError(f"{folder} needs GTSDB's scenes and their gt.txt.")
    for other in tables[1:]:
        skip(other, f"only the first such table is read, which is {tables[0]}.")
    scene_folder = tables[0].parent
    scenes = {
        _scene_key(file.name): Scene(file)
        for file in picture_files(scene_folder)
        if file.parent == scene_folder
    }
    missing = set()
    for name, box, label in _read_ground_truth(tables[0]):
        if name in scenes:
            scenes[name].signs.append((box, label))
        else:
            missing.add(name)
    if missing:
        skip(tables[0], f"{len(missing)} of the scenes that it lists are not beside it.")
    for scene, row in _extra_annotations(scenes, _OTHER_SIGNS_TABLE):
        scene.others.append((_box_in(row), row["kind"]))
    for scene, row in _extra_annotations(scenes, _PLATES_TABLE):
        kinds = tuple(filter(None, row["kind"].split("|")))
        scene.plates.append(Plate(_box_in(row), _box_in(row, "sign_"), kinds, reading_of(row)))
    non_test = [
        scene for scene in scenes.values() if not _TEST_SCENE_PATTERN.fullmatch(scene.file.stem)
    ]
    return Scenes(
        gtsrb.classes(),
        train=[scene for index, scene in enumerate(non_test) if index % _VALIDATION_INTERVAL],
        validation=non_test[::_VALIDATION_INTERVAL],
        test=[scene for scene in scenes.values() if _TEST_SCENE_PATTERN.fullmatch(scene.file.stem)],
        annotates_all_classes=True,
    )


def read_training_scenes(folder: Path, classes: list[SignClass]) -> tuple[list[Scene], list[Scene]]:
    """Return GTSDB's (training, validation) scenes, labelled by their index in `classes`."""
    scenes, known = read_scenes(folder), ClassList(classes)
    labels = [label for each in scenes.classes if (label := known.find(each)) is not None]
    if len(labels) < len(scenes.classes):
        raise TrainingError("--scenes is for a model that has all 43 classes of GTSRB.")
    scenes = scenes.relabelled(labels)
    return [*map(_without_zone_discs, scenes.train)], [*map(_without_zone_discs, scenes.validation)]


def _ground_truth_files(folder: Path) -> list[Path]:
    return sorted(file for file in all_files(folder) if file.name.endswith("gt.txt"))


def _without_zone_discs(scene: Scene) -> Scene:
    """Drop the boxes of discs inside zone signs, which GTSDB wrongly labels as speed limits."""
    zones = [
        box for box, kind in scene.others if any(each.is_zone for each in meanings_under(kind))
    ]
    signs = [
        (box, label)
        for box, label in scene.signs
        if not any(box.share_inside(zone) > _MIN_FRACTION_INSIDE_ZONE for zone in zones)
    ]
    return replace(scene, signs=signs)


def _read_ground_truth(table: Path) -> Iterator[tuple[str, Box, int]]:
    """Yield (scene key, bounding box, label) for each line of a gt.txt."""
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
        yield _scene_key(cells[0]), box, label


def _extra_annotations(scenes: dict[str, Scene], table: Path) -> list[tuple[Scene, Row]]:
    """Pair each row of one of our extra annotation tables with the scene that it describes.

    The result is empty if the scenes are not GTSDB's own.
    """
    rows = ((_scene_key(row["scene"]), row) for row in read_rows(table, "scene"))
    present = [(scenes[key], row) for key, row in rows if key in scenes]
    # Users may number their own photos as GTSDB does, so the picture size is checked too.
    is_original = present and Picture(present[0][0].file.read_bytes()).bounds == _SCENE_BOUNDS
    return present if is_original else []


def _box_in(row: Row, prefix: str = "") -> Box:
    """Read a box from a row's columns left, top, right and bottom, each named with `prefix`."""
    return _box(*(int(row[prefix + side]) for side in _BOX_COLUMNS))


def _scene_key(name: str) -> str:
    """Normalize a scene's file name by dropping its suffix and its leading zeros.

    Mirrors convert the PPM files to other formats, and spreadsheets drop leading zeros.
    """
    stem = Path(name).stem
    return str(int(stem)) if stem.isdecimal() else stem.casefold()


def _box(left: int, top: int, right: int, bottom: int) -> Box:
    """Build a box from GTSDB's pixel coordinates, in which the right and bottom are inclusive."""
    return Box(left, top, right - left + 1, bottom - top + 1)
