"""Take a data set out of the repository that holds it among other things."""

import re
from pathlib import Path

from signsight.catalogue import other_signs_of, signs_of
from signsight_train.console import progress
from signsight_train.datasets.drawings import rendered
from signsight_train.errors import TrainingError

_DRAWING_NAME = re.compile(r"zeichen\.(?:Zusatzzeichen )?(\d[\d.,-]*)")
_OSM_TOOL = "*/packages/internal_svgs/src/data-svgs"
_COUNTRY_DRAWINGS = {
    **{country: f"{_OSM_TOOL}/{country}/svgs/*.svg" for country in ("AT", "BE", "FR", "PL")},
    "DK": "*/src/svg/*/*.svg",
    "FI": "*/collections/*_signs/svg/*.svg",
    "NL": "*/svg_verkeersborden/*.svg",
}

# Caltech-101's classes that show streets, repeat another class, or are no photos of things.
_LEFT_OUT = (
    "stop_sign",
    "car_side",
    "BACKGROUND_Google",
    "Faces_easy",
    "Leopards",
    "garfield",
    "snoopy",
)
_PHOTOS_PER_CLASS = 80
_LEFT_OUT_PHOTO = "wrench_image_0007.jpg"


def take_gtsign(unpacked: Path, folder: Path) -> None:
    folder.mkdir()
    for name in ("GTSD-220", "test.txt"):
        _found(unpacked, f"*/{name}")[0].rename(folder / name)


def render_drawings(unpacked: Path, folder: Path) -> None:
    """Each design as an RGBA PNG, named by its code."""
    folder.mkdir()
    for file in progress(_found(unpacked, "*/public/signs/**/*.svg"), "Rendering the drawings"):
        if name := _DRAWING_NAME.fullmatch(file.stem):
            (folder / f"{name[1]}.png").write_bytes(rendered(file))


def render_countries(unpacked: Path, folder: Path) -> None:
    """A folder for each country, with those of its drawings that the catalogue names."""
    for country, pattern in _COUNTRY_DRAWINGS.items():
        (folder / country).mkdir(parents=True)
        signs = signs_of(country) + other_signs_of(country)
        for file in progress(_found(unpacked, pattern), f"Rendering the drawings of {country}"):
            name = file.stem.removeprefix(f"{country}_")
            if any(sign.is_drawn_in(name) for sign in signs):
                (folder / country / f"{name}.png").write_bytes(rendered(file))


def take_photos(unpacked: Path, folder: Path) -> None:
    """The first pictures of each of Caltech-101's classes, as photos without a sign."""
    folder.mkdir()
    for things in _found(unpacked, "*/101_ObjectCategories/*"):
        if things.name not in _LEFT_OUT:
            for file in sorted(things.glob("*.jpg"))[:_PHOTOS_PER_CLASS]:
                file.rename(folder / f"{things.name}_{file.name}")
    (folder / _LEFT_OUT_PHOTO).unlink(missing_ok=True)


def _found(unpacked: Path, pattern: str) -> list[Path]:
    if not (paths := sorted(unpacked.glob(pattern))):
        raise TrainingError(f"The downloaded archive is not the one that we know: no {pattern}.")
    return paths
