"""Extract data sets from the GitHub repositories that `download` has unpacked.

Each public function takes the unpacked repository and creates the data set's folder from it, by
moving the wanted files or by rendering SVG drawings to PNG.
"""

import re
from pathlib import Path

from signsight.catalogue import other_signs_of, signs_of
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
# At most this many photos of each Caltech-101 class are taken as negatives.
_MAX_PHOTOS_PER_CLASS = 80
# This one Caltech-101 photo is not used as a negative.
_EXCLUDED_CALTECH_PHOTO = "wrench_image_0007.jpg"


def take_gtsign(unpacked: Path, folder: Path) -> None:
    """Move GTSIGN-220's crops and its test list from the unpacked repository into `folder`."""
    folder.mkdir()
    for name in ("GTSD-220", "test.txt"):
        _required_paths(unpacked, f"*/{name}")[0].rename(folder / name)


def render_drawings(unpacked: Path, folder: Path) -> None:
    """Render each German sign drawing into `folder`, as an RGBA PNG named by its code."""
    folder.mkdir()
    for file in progress(
        _required_paths(unpacked, "*/public/signs/**/*.svg"), "Rendering the drawings"
    ):
        if name := _DRAWING_NAME_PATTERN.fullmatch(file.stem):
            (folder / f"{name[1]}.png").write_bytes(render_svg(file))


def render_countries(unpacked: Path, folder: Path) -> None:
    """Render the drawings that the catalogue names into one subfolder of `folder` per country."""
    for country, pattern in _COUNTRY_DRAWINGS.items():
        (folder / country).mkdir(parents=True)
        signs = signs_of(country) + other_signs_of(country)
        for file in progress(
            _required_paths(unpacked, pattern), f"Rendering the drawings of {country}"
        ):
            name = file.stem.removeprefix(f"{country}_")
            if any(sign.is_drawn_in(name) for sign in signs):
                (folder / country / f"{name}.png").write_bytes(render_svg(file))


def take_photos(unpacked: Path, folder: Path) -> None:
    """Move the first photos of each Caltech-101 class into `folder`, to serve as negatives."""
    folder.mkdir()
    for class_folder in _required_paths(unpacked, "*/101_ObjectCategories/*"):
        if class_folder.name not in _EXCLUDED_CALTECH_CLASSES:
            for file in sorted(class_folder.glob("*.jpg"))[:_MAX_PHOTOS_PER_CLASS]:
                file.rename(folder / f"{class_folder.name}_{file.name}")
    (folder / _EXCLUDED_CALTECH_PHOTO).unlink(missing_ok=True)


def _required_paths(unpacked: Path, pattern: str) -> list[Path]:
    """Return the sorted paths that match a glob pattern, or raise a TrainingError if none does."""
    if not (paths := sorted(unpacked.glob(pattern))):
        raise TrainingError(f"The downloaded archive is not the one that we know: no {pattern}.")
    return paths
