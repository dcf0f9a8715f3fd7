"""YOLO: a text file for each photo, with a line for each box or polygon."""

import re
from pathlib import Path, PureWindowsPath
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError

from signsight.primitives.box import Box
from signsight_train.datasets.exports.export import AnnotatedPhoto, Export, Labels, around_points
from signsight_train.datasets.exports.lists import part_lists, sort_into_parts
from signsight_train.datasets.files import folded
from signsight_train.datasets.parts import part_named
from signsight_train.datasets.table import read_lines, whole_number
from signsight_train.errors import TrainingError
from signsight_train.skips import skip

YAML_ENDINGS = (".yaml", ".yml")

_NAME_LISTS = ("classes.txt", ".names", "_darknet.labels")
_PART_KEYS = ("test", "val", "train")  # A folder that two parts name belongs to the later one.
_ROW = re.compile(rb"\d+(\.0*)?([ \t]+[-+.,\de]+){4}")
_OVERHANG = 1.5  # A box may reach past the picture's edge, but a number beyond this is pixels.


class _Category(BaseModel):
    id: int
    name: str


class _Notes(BaseModel):
    """Label Studio's notes.json."""

    categories: list[_Category]


def read_yolo(export: Export) -> Labels | None:
    texts = export.files(".txt")
    paired = [file for file in texts if export.pictures_of(file)]
    if not any(map(_has_rows, paired)):
        if export.data_yaml:
            raise TrainingError(
                f"There are no YOLO labels with pictures beside or below {export.data_yaml}. "
                "Move it into the export's folder."
            )
        return None
    settings = _settings(export)
    names = _names(export, settings)
    photos = [
        AnnotatedPhoto(picture, _boxes(file, names), in_shares=True)
        for file in paired
        for picture in export.pictures_of(file)
    ]
    for file in texts:
        if not export.pictures_of(file) and _has_rows(file):
            skip(file, "there is no picture of that name.")
    photos += export.unlabelled_beside(photos)
    _sort_by_settings(photos, settings, export.root)
    sort_into_parts(photos, part_lists(export))
    return Labels([name for name in names.values() if name], photos)


def _has_rows(file: Path) -> bool:
    with file.open("rb") as content:
        return bool(_ROW.search(content.read(200)))


def _nearest_first(export: Export, *endings: str) -> list[Path]:
    """The class names may lie above the folder, if that is one part of an export."""
    inside = sorted(export.files(*endings), key=lambda f: (len(f.parts), f.stem != "data"))
    above = export.root.resolve().parent.iterdir() if part_named(export.root.name) else []
    return inside + sorted(file for file in above if file.name.casefold().endswith(endings))


def _settings(export: Export) -> dict[str, Any]:
    named = export.data_yaml
    for file in [named] if named else _nearest_first(export, *YAML_ENDINGS):
        try:
            # All stays text: other loaders read the class "no" as False, and "030" as 24.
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
    """Names and folders are plain text. Through YAML's aliases, a nested value may be huge."""
    for key in ("names", *_PART_KEYS):
        value = settings.get(key, "")
        entries = value.values() if isinstance(value, dict) else value
        if not all(isinstance(entry, str) for entry in entries):
            raise TrainingError(f"{file}: `{key}` is nested. It must be a plain list.")


def _names(export: Export, settings: dict[str, Any]) -> dict[int, str]:
    names = settings.get("names")
    if isinstance(names, dict):
        numbered = {whole_number(key, "The names in data.yaml"): str(names[key]) for key in names}
        return dict(sorted(numbered.items()))
    if names is None and (lists := _nearest_first(export, *_NAME_LISTS)):
        names = [name.strip() for name in read_lines(lists[0]) if name.strip()]
        return _numbered_by_notes(lists[0], names) or dict(enumerate(names))
    if names is None:
        raise TrainingError(
            f"{export.root} has YOLO labels, but no class names. "
            "Add the export's data.yaml, or a classes.txt with one name on each line."
        )
    return {number: str(name).strip() for number, name in enumerate(names)}


def _numbered_by_notes(name_list: Path, names: list[str]) -> dict[int, str] | None:
    """Label Studio writes ids into the labels and notes.json, but classes.txt in any order."""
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
    paired = cells[: len(cells) // 2 * 2]  # An odd last number is a confidence or a track.
    try:
        numbers = [float(cell.replace(",", ".")) for cell in paired]
    except ValueError as error:
        raise TrainingError(f"{place}: {error}.") from error
    if len(numbers) < 4 or not all(abs(number) < _OVERHANG for number in numbers):
        raise TrainingError(
            f"{place}: expected a class, then x, y, width and height, or a polygon's points, "
            "as shares of the picture from 0 to 1."
        )
    return Box.around(*numbers) if len(numbers) == 4 else around_points(numbers)


def _sort_by_settings(photos: list[AnnotatedPhoto], settings: dict[str, Any], root: Path) -> None:
    """data.yaml names each part's folder, often by its path on another machine."""
    for key in _PART_KEYS:
        entries = settings.get(key) or []
        for entry in entries if isinstance(entries, list) else [entries]:
            wanted = tuple(map(folded, PureWindowsPath(str(entry)).parts))
            for photo in photos:
                folders = tuple(map(folded, photo.file.parent.relative_to(root).parts))
                shared = min(len(wanted), len(folders))
                if shared and wanted[-shared:] == folders[-shared:]:
                    photo.part = part_named(key)
