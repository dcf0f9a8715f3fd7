"""Assign photos to the training, validation and test parts by list files such as val.txt.

YOLO and Pascal VOC exports may use such lists, with one picture on each line, in place of folders.
"""

from pathlib import Path

from signsight_train.datasets.files import FileIndex
from signsight_train.datasets.formats.exports.export import AnnotatedPhoto, Export
from signsight_train.datasets.formats.parts import Part, part_named
from signsight_train.datasets.formats.table import read_lines


def part_lists(export: Export) -> list[tuple[Part, Path]]:
    """Return (part, file) for each text file that is named after a part and labels no picture."""
    named = ((part_named(file.stem), file) for file in export.files(".txt"))
    return [(part, file) for part, file in named if part and not export.pictures_of(file)]


def sort_into_parts(photos: list[AnnotatedPhoto], lists: list[tuple[Part, Path]]) -> None:
    """Set the `part` of each photo that one of the lists names.

    The training list is applied last, so a photo in two lists is trained on and never scored.
    """
    by_file = {photo.file: photo for photo in photos}
    index = FileIndex(by_file)
    for part, listing in sorted(lists, key=lambda each: each[0] == "train"):
        for line in filter(None, map(str.strip, read_lines(listing))):
            if file := index.find(line, near=(*listing.parent.parts, listing.stem)):
                by_file[file].part = part
