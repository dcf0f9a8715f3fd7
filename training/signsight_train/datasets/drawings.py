"""Sign designs: RGBA files named by StVO code, and a labels.csv with -1 for other signs."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from signsight.arrays import Pixels
from signsight.picture.decode import open_header
from signsight_train.datasets.folders import files_with_labels
from signsight_train.errors import TrainingError


class Drawing(NamedTuple):
    rgba: Pixels
    label: int
    code: str


def read_drawings(folder: Path) -> list[Drawing]:
    if not (folder / "labels.csv").is_file():
        raise TrainingError(f"{folder} needs a labels.csv with the columns file and class_id.")
    drawings = []
    for file, label in files_with_labels(folder, folder / "labels.csv"):
        image = open_header(file.read_bytes()).convert("RGBA")
        drawings.append(Drawing(np.asarray(image.crop(image.getbbox())), label, file.stem))
    return drawings
