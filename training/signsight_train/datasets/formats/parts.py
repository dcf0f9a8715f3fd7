"""Recognize the folder names that tools give to a data set's parts: train, validation and test."""

import re
from typing import Literal, TypeAlias

Part: TypeAlias = Literal["train", "validation", "test"]

# These folder names describe a kind of file, so they name neither a class nor a part.
FILE_KIND_FOLDERS = frozenset(
    ("images", "img", "imgs", "jpegimages", "labels", "annotations", "xmls")
)

_PART_NAME_PATTERNS: dict[Part, str] = {
    "train": "train|training",
    "validation": "val|valid|validation",
    "test": "test|testing",
}


def part_named(name: str) -> Part | None:
    """Return the part (train, validation or test) that a folder or file name denotes, or None.

    The spellings of GTSRB, Darknet and COCO are accepted: Final_Test, obj_train_data and val2017.
    """
    for part, words in _PART_NAME_PATTERNS.items():
        if re.fullmatch(rf"(final_|obj_)?({words})(\d{{4}}|_data)?", name.casefold()):
            return part
    return None
