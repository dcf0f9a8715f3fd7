"""Real photos from Australia, Belarus and Italy, as `download abroad` arranges them.

Each country's folder is an export with its authors' bounding boxes. None of them boxes every sign,
so the rest of a photo is never taken for background. Their classes are too coarse for us, so
abroad.csv gives the boxes' meanings. That table is model-labelled.
"""

import csv
import zlib
from pathlib import Path

from signsight.catalogue import SignClass, meanings
from signsight.primitives.box import Box
from signsight_train.datasets.classes import ClassList
from signsight_train.datasets.dataset import UNKNOWN
from signsight_train.datasets.formats.exports.reading import read_export
from signsight_train.datasets.scenes import Scene
from signsight_train.errors import TrainingError

# Each row names a box by `box_id`, and gives the key of its meaning. The key "none" marks a sign
# whose meaning the catalogue lacks. A box that could not be told has no row.
_MEANINGS_FILE = Path(__file__).with_name("abroad.csv")
# The one class in the authors' labels that is no sign.
_TRAFFIC_LIGHT = "trafficlight"


def read_abroad(folder: Path, classes: list[SignClass]) -> list[Scene]:
    """Return the photos of each export in `folder`, labelled with `classes`.

    A sign that is none of the classes is UNKNOWN. One whose meaning is not known is among a scene's
    `others`.

    Raises:
        TrainingError: If the folder holds no export.
    """
    keys = read_meaning_keys(_MEANINGS_FILE, "box")
    known, scenes = ClassList(classes), []
    for export in filter(None, map(read_export, sorted(folder.glob("*/")))):
        for photo in export.train + export.validation + export.test:
            scene = Scene(photo.file)
            for box, label in photo.signs:
                if key := keys.get(box_id(photo.file, box)):
                    found = known.find_meaning(meanings()[key]) if key != "none" else None
                    scene.signs.append((box, UNKNOWN if found is None else found))
                elif export.classes[label].name != _TRAFFIC_LIGHT:
                    scene.others.append((box, "sign"))
            scenes.append(scene)
    if not scenes:
        raise TrainingError(
            f"{folder} holds no boxes. `signsight-train download abroad` writes it."
        )
    return scenes


def read_meaning_keys(table: Path, column: str) -> dict[str, str]:
    """Return the meaning key in each row of a table such as abroad.csv, by the row's `column`."""
    with table.open(encoding="utf-8", newline="") as file:
        return {row[column]: row["meaning"] for row in csv.DictReader(file)}


def box_id(photo: Path, box: Box) -> str:
    """Return a box's id in our tables: the CRC-32 of its photo's name, and its top left corner."""
    return f"{zlib.crc32(photo.name.encode()):08x}-{box.x:.0f}-{box.y:.0f}"
