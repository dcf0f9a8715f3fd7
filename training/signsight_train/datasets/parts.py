"""The names that tools give to a data set's folders."""

import re
from typing import Literal, TypeAlias

Part: TypeAlias = Literal["train", "validation", "test"]

# Folders that say what kind of file is in them, and nothing about a class or a part.
ROLE_FOLDERS = frozenset(("images", "img", "imgs", "jpegimages", "labels", "annotations", "xmls"))

_WORDS: dict[Part, str] = {
    "train": "train|training",
    "validation": "val|valid|validation",
    "test": "test|testing",
}


def part_named(name: str) -> Part | None:
    """Also as GTSRB, Darknet and COCO spell them: Final_Test, obj_train_data, val2017."""
    for part, words in _WORDS.items():
        if re.fullmatch(rf"(final_|obj_)?({words})(\d{{4}}|_data)?", name.casefold()):
            return part
    return None
