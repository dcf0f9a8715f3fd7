"""Read YOLO exports: a text file for each photo, with a line for each box or polygon.

A line holds a class number and coordinates normalized to 0..1. The class names come from data.yaml
or from a list such as classes.txt.
"""

import re
from pathlib import Path, PureWindowsPath
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError

from signsight.primitives.box import Box
from signsight_train.datasets.files import folded
from signsight_train.datasets.formats.exports.export import (
    AnnotatedPhoto,
    Export,
    Labels,
    box_around_points,
)
from signsight_train.datasets.formats.exports.lists import part_lists, sort_into_parts
from signsight_train.datasets.formats.parts import part_named
from signsight_train.datasets.formats.table import read_lines, whole_number
from signsight_train.errors import TrainingError
from signsight_train.skips import skip

YAML_ENDINGS = (".yaml", ".yml")

# The endings of the files in which tools list the class names, one on each line.
_CLASS_LIST_ENDINGS = ("classes.txt", ".names", "_darknet.labels")
# The keys of data.yaml that name the parts' folders. A folder under two keys belongs to the later
# one, so training wins.
_PART_KEYS = ("test", "val", "train")
# A YOLO label line starts with a class number and four coordinates.
_LABEL_LINE_PATTERN = re.compile(rb"\d+(\.0*)?([ \t]+[-+.,\de]+){4}")
# Number of bytes at the start of a .txt file that are searched for a YOLO label line, to tell label
# files from other text files.
_SNIFFED_BYTES = 200
# A YOLO label's coordinates are fractions of the picture, and may exceed 1 if a box reaches past
# the edge. A coordinate of this value or more is taken to be in pixels, and its file is refused.
_MAX_NORMALIZED_COORDINATE = 1.5


class _Category(BaseModel):
    id: int
    name: str


class _Notes(BaseModel):
    """The notes.json in Label Studio's YOLO export, which gives each class name its id."""

    categories: list[_Category]


def read_yolo(export: Export) -> Labels | None:
    """Read an export's YOLO labels, or return None if no picture has a YOLO label file."""
    texts = export.files(".txt")
    paired = [file for file in texts if export.pictures_of(file)]
    if not any(map(_has_label_lines, paired)):
        if export.data_yaml:
            raise TrainingError(
                f"There are no YOLO labels with pictures beside or below {export.data_yaml}. "
                "Move it into the export's folder."
            )
        return None
    settings = _read_data_yaml(export)
    names = _class_names(export, settings)
    photos = [
        AnnotatedPhoto(picture, _boxes(file, names), is_normalized=True)
        for file in paired
        for picture in export.pictures_of(file)
    ]
    for file in texts:
        if not export.pictures_of(file) and _has_label_lines(file):
            skip(file, "there is no picture of that name.")
    photos += export.unlabelled_beside(photos)
    _assign_parts(photos, settings, export.root)
    sort_into_parts(photos, part_lists(export))
    return Labels([name for name in names.values() if name], photos)


def _has_label_lines(file: Path) -> bool:
    """Tell whether a text file starts like a YOLO label file."""
    with file.open("rb") as content:
        return bool(_LABEL_LINE_PATTERN.search(content.read(_SNIFFED_BYTES)))


def _nearest_first(export: Export, *endings: str) -> list[Path]:
    """List the files with these endings, the shallowest first and data.* before its siblings.

    If the root is one part of an export, such as train/, the files beside that folder come last.
    """
    inside = sorted(export.files(*endings), key=lambda f: (len(f.parts), f.stem != "data"))
    above = export.root.resolve().parent.iterdir() if part_named(export.root.name) else []
    return inside + sorted(file for file in above if file.name.casefold().endswith(endings))


def _read_data_yaml(export: Export) -> dict[str, Any]:
    """Return the content of the export's data.yaml, or {} if no YAML file there has `names`."""
    named = export.data_yaml
    for file in [named] if named else _nearest_first(export, *YAML_ENDINGS):
        try:
            # BaseLoader keeps every value a string. Other loaders would read the class name "no" as
            # False, and "030" as 24.
            settings = yaml.load("\n".join(read_lines(file)), yaml.BaseLoader)
        except RecursionError as error:
            raise TrainingError(f"{file} is nested too deeply to be a data.yaml.") from error
        except yaml.YAMLError as error:
            raise TrainingError(f"{file} is not YAML: {' '.join(str(error).split())}") from error
        if isinstance(settings, dict) and isinstance(settings.get("names"), list | dict):
            if "kpt_shape" in settings:
                raise TrainingError(f"{file} describes poses. Export boxes or polygons.")
            _check_flat(file, settings)
            return settings
    if named:
        raise TrainingError(f"{named} has no `names`. Name the export's data.yaml, or its folder.")
    return {}


def _check_flat(file: Path, settings: dict[str, Any]) -> None:
    """Raise a TrainingError unless data.yaml's class names and part folders are plain strings.

    YAML aliases let a small file expand into a huge nested value, which must not be printed.
    """
    for key in ("names", *_PART_KEYS):
        value = settings.get(key, "")
        entries = value.values() if isinstance(value, dict) else value
        if not all(isinstance(entry, str) for entry in entries):
            raise TrainingError(f"{file}: `{key}` is nested. It must be a plain list.")


def _class_names(export: Export, settings: dict[str, Any]) -> dict[int, str]:
    """Return the class names by class number, from data.yaml or else from a list of names."""
    names = settings.get("names")
    if isinstance(names, dict):
        numbered = {whole_number(key, "The names in data.yaml"): str(names[key]) for key in names}
        return dict(sorted(numbered.items()))
    if names is None and (lists := _nearest_first(export, *_CLASS_LIST_ENDINGS)):
        names = [name.strip() for name in read_lines(lists[0]) if name.strip()]
        return _numbered_by_notes(lists[0], names) or dict(enumerate(names))
    if names is None:
        raise TrainingError(
            f"{export.root} has YOLO labels, but no class names. "
            "Add the export's data.yaml, or a classes.txt with one name on each line."
        )
    return {number: str(name).strip() for number, name in enumerate(names)}


def _numbered_by_notes(name_list: Path, names: list[str]) -> dict[int, str] | None:
    """Return the class names by the ids in Label Studio's notes.json, or None without that file.

    Label Studio's label files use those ids, while its classes.txt may be in any order.
    """
    file = name_list.with_name("notes.json")
    if not file.is_file():
        return None
    try:
        notes = _Notes.model_validate_json("\n".join(read_lines(file)))
    except ValidationError as error:
        raise TrainingError(
            f"{file} is damaged or not Label Studio's. Export it again, or move it away."
        ) from error
    numbered = dict(sorted((each.id, each.name.strip()) for each in notes.categories))
    if sorted(numbered.values()) != sorted(names):
        raise TrainingError(
            f"{name_list} and {file.name} name different classes. "
            f"Make them agree, or delete {file.name} to go by the order of {name_list.name}."
        )
    return numbered


def _boxes(file: Path, names: dict[int, str]) -> list[tuple[Box, str]]:
    """Parse a YOLO label file into normalized boxes, each with its class name."""
    boxes = []
    for line, text in enumerate(read_lines(file), 1):
        place = f"{file}, line {line}"
        if cells := text.split():
            number = whole_number(re.sub(r"\.0*$", "", cells[0]), place)
            if not names.get(number):
                raise TrainingError(f"{place}: the class {number} is not among the class names.")
            boxes.append((_box(cells[1:], place), names[number]))
    return boxes


def _box(cells: list[str], place: str) -> Box:
    """Parse the numbers of a label line (centre and size, or a polygon) into a normalized box."""
    # An unpaired last number is a confidence or a track id, and is dropped.
    paired = cells[: len(cells) // 2 * 2]
    try:
        numbers = [float(cell.replace(",", ".")) for cell in paired]
    except ValueError as error:
        raise TrainingError(f"{place}: {error}.") from error
    if len(numbers) < 4 or not all(abs(number) < _MAX_NORMALIZED_COORDINATE for number in numbers):
        raise TrainingError(
            f"{place}: expected a class, then x, y, width and height, or a polygon's points, "
            "as shares of the picture from 0 to 1."
        )
    return Box.around(*numbers) if len(numbers) == 4 else box_around_points(numbers)


def _assign_parts(photos: list[AnnotatedPhoto], settings: dict[str, Any], root: Path) -> None:
    """Set each photo's part from the train, val and test folders that data.yaml names.

    Only the ends of the paths are compared, because data.yaml often has another machine's paths.
    """
    for key in _PART_KEYS:
        entries = settings.get(key) or []
        for entry in entries if isinstance(entries, list) else [entries]:
            wanted = tuple(map(folded, PureWindowsPath(str(entry)).parts))
            for photo in photos:
                folders = tuple(map(folded, photo.file.parent.relative_to(root).parts))
                shared = min(len(wanted), len(folders))
                if shared and wanted[-shared:] == folders[-shared:]:
                    photo.part = part_named(key)
