"""Read drawings: the official designs of signs, from which synthetic images are made.

A German drawing is an RGBA file named by its code in the StVO, Germany's road traffic regulations.
The code gives its meaning and its class, unless a labels.csv gives the class.
"""

import io
from pathlib import Path
from typing import NamedTuple

import matplotlib
import numpy as np
from PIL import Image, ImageOps
from resvg_py import svg_to_bytes

from signsight.catalogue import (
    GERMANY,
    Meaning,
    SignClass,
    code_of,
    is_plate_code,
    meaning_with,
    meanings,
    signs_of,
)
from signsight.primitives.arrays import Pixels
from signsight_train.console import say
from signsight_train.datasets.classes import ClassList
from signsight_train.datasets.dataset import UNKNOWN
from signsight_train.datasets.files import picture_files
from signsight_train.datasets.formats.table import files_with_labels
from signsight_train.errors import TrainingError

# The German drawings lack the supplementary plates that show only a vehicle (the keys). Each is cut
# from the plate that exempts that vehicle (its value), which has the same symbol above the word
# "frei".
VEHICLE_PLATE_SOURCES = {
    "plate_cycles": "plate_except_cycles",
    "plate_cars": "plate_except_cars",
    "plate_lorries": "plate_except_lorries",
    "plate_buses": "plate_except_buses",
    "plate_trams": "plate_except_trams",
}
# Top and bottom of the word "frei" (exempt) in a German supplementary plate's drawing, as fractions
# of its height. These rows are deleted to derive the plate that shows only the vehicle.
_EXEMPTION_WORD_SPAN = (0.62, 0.88)
# Width, in pixels, at which a sign's SVG drawing is rasterized, as the source of synthetic training
# images.
_RENDER_WIDTH = 160
# Longest side, in pixels, of a sign's drawing once it is loaded. A larger image file is shrunk to
# this size.
_MAX_DRAWING_SIDE = 4 * _RENDER_WIDTH
# Dots per inch, as in CSS, for rasterizing a sign's SVG drawing that gives its size in millimetres.
_SVG_DPI = 96


class Drawing(NamedTuple):
    """A sign's design as an RGBA image, with its class label (or UNKNOWN) and its national code."""

    rgba: Pixels
    label: int
    code: str
    meaning: Meaning | None = None  # None for a sign that the catalogue lacks.
    country: str = GERMANY

    @property
    def is_plate(self) -> bool:
        """Whether the drawing shows a supplementary plate."""
        return self.meaning.is_plate if self.meaning else self._is_german_plate

    @property
    def is_minor(self) -> bool:
        """Whether the drawing shows a direction board, a device or a supplementary plate."""
        return self.meaning.is_minor if self.meaning else self._is_german_plate

    @property
    def _is_german_plate(self) -> bool:
        return self.country == GERMANY and is_plate_code(self.code)


def read_drawings(folder: Path, classes: list[SignClass]) -> list[Drawing]:
    """Read the German drawings in `folder`, labelled by a labels.csv or else by their codes."""
    table = folder / "labels.csv"
    if not table.is_file():
        return _labelled_by_code(folder, ClassList(classes))
    drawings = [
        Drawing(read_drawing(file), label, file.stem, meaning_with(file.stem))
        for file, label in files_with_labels(folder, table)
    ]
    if invalid := [each.code for each in drawings if not UNKNOWN <= each.label < len(classes)]:
        raise TrainingError(f"{table}: the class of {invalid[0]} is neither -1 nor one of --data.")
    return drawings


def _labelled_by_code(folder: Path, classes: ClassList) -> list[Drawing]:
    """Read drawings named by German code, and label each with the class of that code's meaning."""
    files = {file.stem: file for file in picture_files(folder)}
    designs = {code: read_drawing(file) for code, file in files.items() if _shows_a_sign(code)}
    if not designs:
        raise TrainingError(f"{folder} needs drawings named by StVO code, such as 274-30.png.")
    if left_out := files.keys() - designs.keys():
        say(f"Left out drawings that show no sign's face: {', '.join(sorted(left_out))}.")
    designs |= _vehicle_plates(designs)

    def label(code: str) -> int:
        meaning = meaning_with(code)
        found = classes.find_meaning(meaning) if meaning else None
        return UNKNOWN if found is None else found

    return [
        Drawing(designs[code], label(code), code, meaning_with(code)) for code in sorted(designs)
    ]


def _vehicle_plates(designs: dict[str, Pixels]) -> dict[str, Pixels]:
    """Make vehicle-only plates by cutting the word "frei" out of the exemption plates.

    Both `designs` and the result map German codes to RGBA images.
    """
    plates = {}
    for keys in VEHICLE_PLATE_SOURCES.items():
        code, source = (code_of(meanings()[key]) for key in keys)
        if code and source in designs:
            top, bottom = (round(share * len(designs[source])) for share in _EXEMPTION_WORD_SPAN)
            plates[code] = np.delete(designs[source], slice(top, bottom), axis=0)
    return plates


def _shows_a_sign(code: str) -> bool:
    """Tell whether a German code is that of a sign or a supplementary plate.

    The official drawings also include road markings, cones and sketches of how signs are mounted.
    """
    return is_plate_code(code) or any(sign.is_drawn_in(code) for sign in signs_of(GERMANY))


def render_svg(svg: Path) -> bytes:
    """Render an SVG file and return it as PNG bytes. Raises ValueError for a damaged file."""
    # SVG text is set in Matplotlib's bundled font, so that every machine renders the same image.
    fonts = Path(matplotlib.get_data_path(), "fonts", "ttf").glob("DejaVuSans*.ttf")
    return svg_to_bytes(
        svg_path=str(svg),
        width=_RENDER_WIDTH,
        dpi=_SVG_DPI,
        skip_system_fonts=True,
        font_files=sorted(map(str, fonts)),
        serif_family="DejaVu Sans",  # The renderer falls back to this for any missing font.
    )


def read_drawing(file: Path) -> Pixels:
    """Read an SVG or raster drawing as an RGBA array, without its transparent margin."""
    is_svg = file.suffix.lower() == ".svg"
    with Image.open(io.BytesIO(render_svg(file)) if is_svg else file) as image:
        rgba = ImageOps.exif_transpose(image).convert("RGBA")
    rgba.thumbnail((_MAX_DRAWING_SIDE, _MAX_DRAWING_SIDE))
    return np.asarray(rgba.crop(rgba.getbbox()))
