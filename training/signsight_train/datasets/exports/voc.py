"""Pascal VOC: an XML file for each photo, with boxes or polygons in pixels."""

import math
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, parse

from signsight.primitives.box import Box
from signsight_train.datasets.classes import natural_order
from signsight_train.datasets.exports.export import (
    AnnotatedPhoto,
    Export,
    Labels,
    around_points,
    around_rotated,
)
from signsight_train.datasets.exports.lists import part_lists, sort_into_parts
from signsight_train.errors import TrainingError
from signsight_train.skips import skip


def read_voc(export: Export) -> Labels | None:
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
    try:
        root = parse(file).getroot()
        if root.tag != "annotation":
            raise ValueError(f"it starts with <{root.tag}>")
        boxes = [(_box(each), _text(each, "name")) for each in root.iterfind("object")]
        width, height = (float(root.findtext(f"size/{side}") or 0) for side in ("width", "height"))
    except (ParseError, ValueError, LookupError) as error:
        raise TrainingError(f"{file} is damaged or not Pascal VOC: {error}.") from error
    return AnnotatedPhoto(picture, boxes, (width, height) if width > 0 and height > 0 else None)


def _box(thing: Element) -> Box:
    """VOC counts pixels from 1, and both ends belong to the box."""
    if thing.find("bndbox") is None and (points := thing.findall("polygon/*")):
        return around_points([_number(point, ".") - 1 for point in points])
    left, top, right, bottom = (
        _number(thing, f"bndbox/{side}") for side in ("xmin", "ymin", "xmax", "ymax")
    )
    angle = thing.find("attributes/attribute[name='rotation']")
    degrees = 0 if angle is None else _number(angle, "value")
    return around_rotated(around_points([left - 1, top - 1, right, bottom]), degrees)


def _number(element: Element, path: str) -> float:
    number = float(_text(element, path).replace(",", "."))
    if not math.isfinite(number):
        raise ValueError(f"{path} is {number}")
    return number


def _text(element: Element, path: str) -> str:
    if not (text := (element.findtext(path) or "").strip()):
        raise ValueError(f"an <{element.tag}> has no {path}")
    return text
