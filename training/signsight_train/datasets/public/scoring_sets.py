"""Prepare the downloaded data sets on which models are scored. No shipped model learns from them.

The French photos and the Chinese crops are each split in two by the CRC-32 of the file name. The
validation half may be studied, while the test half is meant to be scored once. Their classes are
named by the keys of catalogue meanings, which france.csv and china.csv give. Both tables are
model-labelled. The Indonesian photos keep their own split, and their training part serves the
fine-tuning example in the production guide.
"""

import zlib
from pathlib import Path

from signsight.capture.labelling import UNKNOWN_SIGN
from signsight.picture.picture import Picture
from signsight.primitives.box import Box
from signsight_train.datasets.formats.parts import Part
from signsight_train.datasets.public.abroad import box_id, read_meaning_keys
from signsight_train.datasets.public.repositories import required_paths

# Each row names a box by `box_id`, and gives the key of its meaning. A box has no row if its longer
# side is under 24 pixels, if it is illegible or misplaced, or if the catalogue lacks its meaning.
# Zone signs have none either, because the authors box only the disc inside them.
_FRENCH_MEANINGS_FILE = Path(__file__).with_name("france.csv")
# The French labels' groups for red, amber and green traffic lights.
_TRAFFIC_LIGHT_GROUPS = ("frouge", "forange", "fvert")

# Each row names one of TT100K's class folders, and gives the key of its meaning. The folders p10
# and p27 have no row, because their pictograms have a narrower meaning in Europe than in China.
_CHINESE_MEANINGS_FILE = Path(__file__).with_name("china.csv")
# A Chinese crop is kept only if both its sides have this many pixels, because the class of a
# smaller one often cannot be told.
_MIN_CROP_SIDE = 24
# Most crops of one TT100K folder that each half keeps, so that no common sign dominates the score.
_MAX_CROPS_PER_FOLDER = 40

# The meaning of each class of the Indonesian photos, in the order of their ids. None stands for a
# traffic light. The meanings are model-labelled.
_INDONESIAN_MEANINGS = (
    *("bus_stop", "no_entry", "no_stopping", "no_left_turn", "no_right_turn", "no_u_turn"),
    *("keep_left", None, "pass_either_side", "no_parking", "parking", "pedestrian_crossing"),
    *("pedestrian_crossing_ahead", "level_crossing_with_barriers", None, "stop", "junction_left"),
    *("traffic_signals", "u_turn", "general_caution", None),
)

# The ids of the COCO photos that show a traffic sign, and so cannot count false positives.
_COCO_PHOTOS_WITH_SIGNS = (64, 151, 724, 11122, 11615)


def take_france(unpacked: Path, folder: Path) -> None:
    """Move the photos of UTC-SY32's training part into `folder`, as a YOLO export in two halves.

    A sign that france.csv does not list gets the category "unknown sign", and lights get no box.
    """
    keys = read_meaning_keys(_FRENCH_MEANINGS_FILE, "box")
    names = [*sorted(set(keys.values())), UNKNOWN_SIGN]
    folder.mkdir()
    (folder / "classes.txt").write_text("".join(f"{name}\n" for name in names))
    for photo in required_paths(unpacked, "*/dataset/train/images/*.jpg"):
        bounds = Picture(photo.read_bytes()).bounds
        lines = [
            _yolo_line(names.index(keys.get(box_id(photo, box), UNKNOWN_SIGN)), box, bounds)
            for box in _french_sign_boxes(photo.parents[1] / "labels" / f"{photo.stem}.csv")
        ]
        half = folder / _half_of(photo)
        half.mkdir(exist_ok=True)
        (half / f"{photo.stem}.txt").write_text("".join(lines))
        photo.rename(half / photo.name)


def take_china(unpacked: Path, folder: Path) -> None:
    """Move the first crops of TT100K's training part into `folder`/HALF/MEANING."""
    keys = read_meaning_keys(_CHINESE_MEANINGS_FILE, "folder")
    for source in required_paths(unpacked, "*/DataSet/train/*"):
        if source.name not in keys:
            continue
        crops = [file for file in sorted(source.glob("*.png")) if _is_large_enough(file)]
        for half in set(map(_half_of, crops)):
            target = folder / half / keys[source.name]
            target.mkdir(parents=True, exist_ok=True)
            for crop in [each for each in crops if _half_of(each) == half][:_MAX_CROPS_PER_FOLDER]:
                crop.rename(target / f"{source.name}_{crop.name}")


def take_indonesia(unpacked: Path, folder: Path) -> None:
    """Move the Indonesian photos into `folder`, as a YOLO export whose classes are meanings.

    The set's validation and test parts together form the test part. Traffic lights get no box.
    """
    names = [*filter(None, _INDONESIAN_MEANINGS)]
    folder.mkdir()
    (folder / "classes.txt").write_text("".join(f"{name}\n" for name in names))
    for photo in required_paths(unpacked, "*/road-signs-2/*/images/*.jpg"):
        labels = photo.parents[1] / "labels" / f"{photo.stem}.txt"
        rows = (line.split(maxsplit=1) for line in labels.read_text().splitlines())
        boxes = ((_INDONESIAN_MEANINGS[int(label)], box) for label, box in rows)
        part = folder / ("train" if photo.parents[1].name == "train" else "test")
        part.mkdir(exist_ok=True)
        lines = (f"{names.index(name)} {box}\n" for name, box in boxes if name)
        (part / labels.name).write_text("".join(lines))
        photo.rename(part / photo.name)


def take_coco_photos(unpacked: Path, folder: Path) -> None:
    """Move the COCO photos that show no traffic sign into `folder`."""
    folder.mkdir()
    for photo in required_paths(unpacked, "*/images/*/*.jpg"):
        if int(photo.stem) not in _COCO_PHOTOS_WITH_SIGNS:
            photo.rename(folder / photo.name)


def _half_of(file: Path) -> Part:
    """Return the half to which a picture belongs: validation if its name's CRC-32 is even."""
    return "test" if zlib.crc32(file.name.encode()) % 2 else "validation"


def _is_large_enough(crop: Path) -> bool:
    """Tell whether a crop is large enough to be scored."""
    bounds = Picture(crop.read_bytes()).bounds
    return min(bounds.width, bounds.height) >= _MIN_CROP_SIDE


def _french_sign_boxes(labels: Path) -> list[Box]:
    """Read the signs' boxes from a file whose lines are left,top,right,bottom,group."""
    boxes = []
    for line in labels.read_text().split():
        *edges, group = line.split(",")
        if group not in _TRAFFIC_LIGHT_GROUPS:
            left, top, right, bottom = map(int, edges)
            boxes.append(Box(left, top, right - left, bottom - top))
    return boxes


def _yolo_line(label: int, box: Box, bounds: Box) -> str:
    """Format a box as a YOLO label line, clipped to the upright photo's `bounds`."""
    share = box.intersection(bounds).scaled(1 / bounds.width, 1 / bounds.height)
    numbers = (*share.centre, share.width, share.height)
    return f"{label} {' '.join(f'{number:.6f}' for number in numbers)}\n"
