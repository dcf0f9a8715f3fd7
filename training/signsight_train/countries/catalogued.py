"""Read the drawings of the countries that the catalogue describes, for `fit --countries`.

The catalogue names the drawing of each national sign, and any edits that derive the sign from a
similar drawing. `download countries` fetches the files, into one folder for each country. A sign
system, which is a family of designs that countries share, is read like a country without codes.
"""

from collections.abc import Iterable
from pathlib import Path

from signsight.catalogue import (
    NationalSign,
    SignClass,
    classes_of,
    countries,
    meanings,
    other_signs_of,
    signs_of,
    systems,
)
from signsight_train.countries.classes import CodedClasses
from signsight_train.countries.edits import edited
from signsight_train.datasets.dataset import UNKNOWN
from signsight_train.datasets.drawings import Drawing, read_drawing
from signsight_train.errors import TrainingError
from signsight_train.synthesis.rng import Rng

# Our own SVG drawings of common signs that the downloaded collections lack.
_OWN_DESIGNS_FOLDER = Path(__file__).with_name("designs")


def countries_in(folder: Path) -> list[str]:
    """Return the catalogue's countries and sign systems that have a subfolder in `folder`."""
    if found := [country for country in countries() + systems() if (folder / country).is_dir()]:
        return found
    raise TrainingError(
        f"{folder} has no folder named by a country of the catalogue, such as FR. "
        "`signsight-train download countries` writes them."
    )


def with_countries(classes: list[SignClass], folder: Path) -> list[SignClass]:
    """Return `classes` extended by the signs and the codes of the countries in `folder`.

    The given classes keep their ids, and meanings that they lack are appended.
    """
    coded = CodedClasses(classes)
    for sign in classes_of(*countries_in(folder)):
        label = coded.label_of(meanings()[str(sign.meaning)])
        for country, code in sign.codes.items():
            if country not in systems():
                coded.assign(label, country, code)
    return coded.classes


def read_countries(folder: Path, classes: list[SignClass]) -> list[Drawing]:
    """Read the drawings of every country in `folder`, labelled with the class of their meaning."""
    labels = {each.meaning: each.class_id for each in classes}
    return [
        drawing._replace(label=labels[drawing.meaning.key]) if drawing.meaning else drawing
        for country in countries_in(folder)
        for drawing in _drawings_of(country, folder / country)
    ]


def _drawings_of(country: str, folder: Path) -> Iterable[Drawing]:
    """Yield one country's drawings with their meanings, still labelled UNKNOWN.

    Drawings that the catalogue lists as negatives come last, and have no meaning.
    """
    files = [*(_OWN_DESIGNS_FOLDER / country).glob("*.svg"), *sorted(folder.glob("*.png"))]
    rng = Rng(country)
    used = {file for sign in signs_of(country) for file in _files_of(sign, files, folder)}
    for sign in signs_of(country):
        for file in _files_of(sign, files, folder):
            rgba = edited(read_drawing(file), sign, rng)
            yield Drawing(rgba, UNKNOWN, sign.code, meanings()[sign.meaning], country)
    for file in files:
        if file not in used and any(s.is_drawn_in(file.stem) for s in other_signs_of(country)):
            yield Drawing(read_drawing(file), UNKNOWN, file.stem, None, country)


def _files_of(sign: NationalSign, files: list[Path], folder: Path) -> list[Path]:
    """Return the drawing files of a national sign, or raise if it should have some and has none."""
    found = [file for file in files if sign.is_drawn_in(file.stem)]
    if sign.drawings and not found:
        raise TrainingError(
            f"{folder} lacks the drawing {sign.drawings[0]}.png. Delete it and download it again."
        )
    return found
