"""Extract data sets from the GitHub repositories that `download` has unpacked.

Each `take_` or `render_` function takes the unpacked repository and creates the data set's folder
from it, by moving the wanted files or by rendering SVG drawings to PNG.
"""

import io
import re
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from signsight.catalogue import other_signs_of, signs_of, systems
from signsight_train.console import progress
from signsight_train.datasets.drawings import render_svg
from signsight_train.errors import TrainingError

# Matches the file name of a German drawing, and captures its sign code.
_DRAWING_NAME_PATTERN = re.compile(r"zeichen\.(?:Zusatzzeichen )?(\d[\d.,-]*)")
_OSM_TOOL_DRAWINGS = "*/packages/internal_svgs/src/data-svgs"
# The glob pattern of each country's SVG files in the unpacked repositories.
_COUNTRY_DRAWINGS = {
    **{
        country: f"{_OSM_TOOL_DRAWINGS}/{country}/svgs/*.svg"
        for country in ("AT", "BE", "FR", "PL")
    },
    "DK": "*/src/svg/*/*.svg",
    "FI": "*/collections/*_signs/svg/*.svg",
    "NL": "*/svg_verkeersborden/*.svg",
}
# The drawings from beyond the model `europe` go into this subfolder. `fit --countries` learns every
# country in the folder that it is given, so they must not lie beside the others.
WORLD_FOLDER = "world"
# The glob pattern of the SVG files of each further country and of each sign system.
_WORLD_DRAWINGS = {
    **{country: f"{_OSM_TOOL_DRAWINGS}/{country}/svgs/*.svg" for country in ("AU", "BR", "CA")},
    "NO": "*/svg/*/*.svg",
    **dict.fromkeys(systems(), "*/package_signs/*.svg"),
}
# Most of this country's drawings were traced from JPEG files, and so lie on a white rectangle.
_TRACED_COUNTRY = "NO"
# To remove the white page behind a sign drawing that was traced from a JPEG, a pixel counts as part
# of the sign if one of its colour channels is below this (of 255).
_MAX_PAINT_BRIGHTNESS = 200

# These Caltech-101 classes are not used as negatives: they show streets, repeat another class, or
# are not photos of objects.
_EXCLUDED_CALTECH_CLASSES = (
    "stop_sign",
    "car_side",
    "BACKGROUND_Google",
    "Faces_easy",
    "Leopards",
    "garfield",
    "snoopy",
)
# Most photos of each Caltech-101 class that `download` keeps as negatives (training pictures
# without a traffic sign).
_MAX_PHOTOS_PER_CLASS = 80
# This one Caltech-101 photo is not used as a negative.
_EXCLUDED_CALTECH_PHOTO = "wrench_image_0007.jpg"
# The numbers of the photos that were taken in Belarus. The earlier ones are from the web.
_BELARUSIAN_PHOTOS = range(161, 877)


def take_gtsign(unpacked: Path, folder: Path) -> None:
    """Move GTSIGN-220's crops and its test list from the unpacked repository into `folder`."""
    folder.mkdir()
    for name in ("GTSD-220", "test.txt"):
        required_paths(unpacked, f"*/{name}")[0].rename(folder / name)


def render_drawings(unpacked: Path, folder: Path) -> None:
    """Render each German sign drawing into `folder`, as an RGBA PNG named by its code."""
    folder.mkdir()
    for file in progress(
        required_paths(unpacked, "*/public/signs/**/*.svg"), "Rendering the drawings"
    ):
        if name := _DRAWING_NAME_PATTERN.fullmatch(file.stem):
            (folder / f"{name[1]}.png").write_bytes(render_svg(file))


def render_countries(unpacked: Path, folder: Path) -> None:
    """Render the drawings that the catalogue names, into a subfolder per country or sign system."""
    for table, pattern in _COUNTRY_DRAWINGS.items():
        _render_table(table, required_paths(unpacked, pattern), folder / table)
    for table, pattern in _WORLD_DRAWINGS.items():
        _render_table(table, required_paths(unpacked, pattern), folder / WORLD_FOLDER / table)


def take_photos(unpacked: Path, folder: Path) -> None:
    """Move the first photos of each Caltech-101 class into `folder`, to serve as negatives."""
    folder.mkdir()
    for class_folder in required_paths(unpacked, "*/101_ObjectCategories/*"):
        if class_folder.name not in _EXCLUDED_CALTECH_CLASSES:
            for file in sorted(class_folder.glob("*.jpg"))[:_MAX_PHOTOS_PER_CLASS]:
                file.rename(folder / f"{class_folder.name}_{file.name}")
    (folder / _EXCLUDED_CALTECH_PHOTO).unlink(missing_ok=True)


def take_abroad(unpacked: Path, folder: Path) -> None:
    """Move the boxed photos from Australia, Belarus and Italy into a folder for each country."""
    # Australia's patches overlap, so each source photo gives only one. Its id starts their names.
    australian = required_paths(unpacked, "*/traffic_signs/Train_Data/**/*.jpg")
    _take_yolo({each.name.split("-")[0]: each for each in australian}.values(), folder / "AU")
    # The other parts of the Italian set are copies of GTSDB.
    _take_yolo(required_paths(unpacked, "*/datasets/TrafficSigns/images/test/*"), folder / "IT")
    (folder / "BY").mkdir()
    for number in _BELARUSIAN_PHOTOS:
        for name in (f"images/road{number}.png", f"annotations/road{number}.xml"):
            required_paths(unpacked, f"*/{name}")[0].rename(folder / "BY" / Path(name).name)


def take_street_views(unpacked: Path, folder: Path) -> None:
    """Move the four views of each French panorama into `folder`, to serve as backgrounds."""
    folder.mkdir()
    for file in required_paths(unpacked, "*/coverage-map/public/data/review_faces/*/*.jpg"):
        file.rename(folder / f"{file.parent.name}_{file.name}")


def required_paths(unpacked: Path, pattern: str) -> list[Path]:
    """Return the sorted paths that match a glob pattern, or raise a TrainingError if none does."""
    if not (paths := sorted(unpacked.glob(pattern))):
        raise TrainingError(f"The downloaded archive is not the one that we know: no {pattern}.")
    return paths


def _take_yolo(photos: Iterable[Path], folder: Path) -> None:
    """Move photos into `folder`, each with its YOLO boxes, which all get the one class "sign"."""
    folder.mkdir(parents=True)
    (folder / "classes.txt").write_text("sign\n")
    for photo in photos:
        labels = Path("labels".join(str(photo.with_suffix(".txt")).rsplit("images", 1)))
        (folder / labels.name).write_text(re.sub(r"(?m)^\d+", "0", labels.read_text()))
        photo.rename(folder / photo.name)


def _render_table(table: str, files: list[Path], folder: Path) -> None:
    """Render those SVG `files` that a country's or a sign system's table names into `folder`."""
    folder.mkdir(parents=True)
    signs = signs_of(table) + other_signs_of(table)
    for file in progress(files, f"Rendering the drawings of {table}"):
        name = file.stem.removeprefix(f"{table}_")
        if any(sign.is_drawn_in(name) for sign in signs):
            png, target = render_svg(file), folder / f"{name}.png"
            if table == _TRACED_COUNTRY:
                _without_paper(png).save(target)
            else:
                target.write_bytes(png)


def _without_paper(png: bytes) -> Image.Image:
    """Make a drawing transparent outside the convex hull of its paint, which is the sign's rim."""
    rgba = np.array(Image.open(io.BytesIO(png)).convert("RGBA"))
    is_paint = (rgba[..., :3].min(axis=2) < _MAX_PAINT_BRIGHTNESS) & (rgba[..., 3] == 255)
    hull = cv2.convexHull(cv2.findNonZero(is_paint.astype(np.uint8)))
    inside = np.zeros(is_paint.shape, np.uint8)
    cv2.fillConvexPoly(inside, hull, 255, cv2.LINE_AA)
    rgba[..., 3] = np.minimum(rgba[..., 3], inside)
    return Image.fromarray(rgba)
