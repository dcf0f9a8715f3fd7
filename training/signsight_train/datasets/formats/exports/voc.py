"""Read Pascal VOC exports: an XML file for each photo, with boxes or polygons in pixels.

The format has no class list, so the classes are the names that occur, in natural order.
"""

import math
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, parse

from signsight.primitives.box import Box
from signsight_train.datasets.classes import natural_order
from signsight_train.datasets.formats.exports.export import (
    AnnotatedPhoto,
    Export,
    Labels,
    box_around_points,
    box_around_rotated,
)
from signsight_train.datasets.formats.exports.lists import part_lists, sort_into_parts
from signsight_train.errors import TrainingError
from signsight_train.skips import skip


def read_voc(export: Export) -> Labels | None:
    """Read an export's Pascal VOC files, or return None if no XML file belongs to a picture."""
    files = export.files(".xml")
    if not any(map(export.pictures_of, files)):
        return None
    photos = []
    for file in files:
        if pictures := export.pictures_of(file):
            photos += [_photo(file, picture) for picture in pictures]
        else:
            skip(file, "there is no picture of that name.")
    photos += export.unlabelled_beside(photos)
    sort_into_parts(photos, part_lists(export))
    names = {name for photo in photos for _, name in photo.boxes}
    return Labels(sorted(names, key=natural_order), photos)


def _photo(file: Path, picture: Path) -> AnnotatedPhoto:
    """Parse the Pascal VOC `file` that annotates `picture`."""
    try:
        root = parse(file).getroot()
        if root.tag != "annotation":
            raise ValueError(f"it starts with <{root.tag}>")
        boxes = [(_box(each), _text(each, "name")) for each in root.iterfind("object")]
        width, height = (float(root.findtext(f"size/{side}") or 0) for side in ("width", "height"))
    except (ParseError, ValueError, LookupError) as error:
        raise TrainingError(f"{file} is damaged or not Pascal VOC: {error}.") from error
    return AnnotatedPhoto(picture, boxes, (width, height) if width > 0 and height > 0 else None)


def _box(annotation: Element) -> Box:
    """Return the axis-aligned box of a VOC <object>: a plain or rotated box, or a polygon.

    VOC counts pixels from 1, and its maximum coordinates are inclusive.
    """
    if annotation.find("bndbox") is None and (points := annotation.findall("polygon/*")):
        return box_around_points([_number(point, ".") - 1 for point in points])
    left, top, right, bottom = (
        _number(annotation, f"bndbox/{side}") for side in ("xmin", "ymin", "xmax", "ymax")
    )
    angle = annotation.find("attributes/attribute[name='rotation']")
    degrees = 0 if angle is None else _number(angle, "value")
    return box_around_rotated(box_around_points([left - 1, top - 1, right, bottom]), degrees)


def _number(element: Element, path: str) -> float:
    """Parse the finite number at `path` below an XML element. A decimal comma is accepted."""
    number = float(_text(element, path).replace(",", "."))
    if not math.isfinite(number):
        raise ValueError(f"{path} is {number}")
    return number


def _text(element: Element, path: str) -> str:
    """Return the text at `path` below an XML element, or raise ValueError if there is none."""
    if not (text := (element.findtext(path) or "").strip()):
        raise ValueError(f"an <{element.tag}> has no {path}")
    return text
