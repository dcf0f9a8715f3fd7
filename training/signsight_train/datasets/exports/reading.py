"""From an export, whatever its format, to scenes."""

import unicodedata
from pathlib import Path

from signsight.cli.formats.coco import UNKNOWN_SIGN
from signsight.errors import InputError
from signsight.picture.decode import PictureFile
from signsight.picture.picture import Picture
from signsight.primitives.box import Box
from signsight_train.console import progress, say
from signsight_train.datasets.classes import ClassList, named_classes
from signsight_train.datasets.exports.coco import read_coco
from signsight_train.datasets.exports.export import AnnotatedPhoto, Export, Labels
from signsight_train.datasets.exports.voc import read_voc
from signsight_train.datasets.exports.yolo import YAML_ENDINGS, read_yolo
from signsight_train.datasets.scenes import Scene, Scenes
from signsight_train.errors import TrainingError
from signsight_train.skips import skip

_READERS = {"YOLO": read_yolo, "COCO": read_coco, "Pascal VOC": read_voc}
# Boxes in formats that we do not read, by the ending of a file's name and a mark within it.
_UNREAD = {
    "LabelMe's": (".json", b'"shapes"'),
    "Label Studio's own": (".json", b'"original_width"'),
    "Create ML's": ("createml.json", b'"coordinates"'),
    "CVAT's own": (".xml", b"<annotations>"),
    "TensorFlow's CSV": (".csv", b"xmin"),
}
_SAME_SHAPE = 0.02  # Aspect ratios may differ by this share, since resizing rounds.


def read_export(path: Path) -> Scenes | None:
    """From a folder or, as YOLO's own tools take one, its data.yaml. None if it holds no boxes."""
    if path.is_dir():
        export = Export(path)
    elif path.suffix.casefold() in YAML_ENDINGS:
        export = Export(path.parent, data_yaml=path)
    else:
        return None
    for kind, read in _READERS.items():
        if labels := read(export):
            say(f"Reading {export.root} as {kind}: {len(labels.photos)} photos.")
            return _scenes(export, labels)
    for kind, (ending, mark) in _UNREAD.items():
        if file := next((each for each in export.files(ending) if mark in each.read_bytes()), None):
            raise TrainingError(
                f"{file} holds boxes in {kind} format. Export them as {' or '.join(_READERS)}."
            )
    return None


def _scenes(export: Export, labels: Labels) -> Scenes:
    if not labels.photos:
        raise TrainingError(f"{export.root} has labels, but none of their pictures. Export those.")
    names = [name for name in labels.names if name != UNKNOWN_SIGN]
    classes = ClassList()
    spelled = named_classes(unicodedata.normalize("NFC", name) for name in names)
    label_of = dict(zip(names, classes.merge(spelled), strict=True))
    scenes, photos = Scenes(classes.classes, []), _once_each(labels.photos)
    for photo in progress(photos.values(), "Reading labels"):
        if (boxes := _upright_boxes(photo)) is not None:
            part = photo.part or export.part_of(photo.file) or "train"
            signs = [(box, label_of[name]) for box, name in boxes if name in label_of]
            others = [(box, "sign") for box, name in boxes if name == UNKNOWN_SIGN]
            getattr(scenes, part).append(Scene(photo.file, signs, others))
    for folder in sorted({file.parent for file in export.pictures if file not in photos}):
        skip(folder, "the labels say nothing about some or all of the pictures in this folder.")
    return scenes


def _once_each(photos: list[AnnotatedPhoto]) -> dict[Path, AnnotatedPhoto]:
    """A photo that two parts list is a training photo, and so stays out of the scoring."""
    first: dict[Path, AnnotatedPhoto] = {}
    for photo in sorted(photos, key=lambda each: (each.file, each.part != "train")):
        if set(first.setdefault(photo.file, photo).boxes) != set(photo.boxes):
            skip(photo.file, "only a second list of its boxes, which differs from the first.")
    return first


def _upright_boxes(photo: AnnotatedPhoto) -> list[tuple[Box, str]] | None:
    """In pixels of the upright picture, and within it. None if the photo cannot be used."""
    try:
        data = photo.file.read_bytes()
        bounds = Picture(data).bounds
        shares = _as_shares(photo, bounds, PictureFile(data).header.orientation)
    except (OSError, InputError) as error:
        skip(photo.file, error)
        return None
    boxes = []
    for share, (_, name) in zip(shares, photo.boxes, strict=True):
        box = share.scaled(bounds.width, bounds.height).intersection(bounds)
        if min(box.width, box.height) >= 1:
            boxes.append((Box(*(round(number, 1) for number in box)), name))
        else:
            skip(photo.file, f"only its box of {name}, which is empty or outside the picture.")
    return list(dict.fromkeys(boxes))


def _as_shares(photo: AnnotatedPhoto, bounds: Box, exif_orientation: int) -> list[Box]:
    """The size that the labels assume tells whether their tool turned or resized the photo."""
    if photo.in_shares:
        return [box for box, _ in photo.boxes]
    width, height = photo.size or (bounds.width, bounds.height)
    shares = [box.scaled(1 / width, 1 / height) for box, _ in photo.boxes]
    aspect = bounds.width / bounds.height
    if abs(width / height / aspect - 1) < _SAME_SHAPE:
        return shares
    if abs(height / width / aspect - 1) < _SAME_SHAPE and exif_orientation in (5, 6, 7, 8):
        return [_turned(share, exif_orientation) for share in shares]
    raise InputError(
        f"its labels are for {width:g} x {height:g} pixels, "
        f"but it has {bounds.width} x {bounds.height}."
    )


def _turned(stored: Box, exif_orientation: int) -> Box:
    x = 1 - stored.bottom if exif_orientation in (6, 7) else stored.y
    y = 1 - stored.right if exif_orientation in (7, 8) else stored.x
    return Box(x, y, stored.height, stored.width)
