"""Sign designs: RGBA files named by StVO code."""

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
from signsight_train.datasets.table import files_with_labels
from signsight_train.errors import TrainingError

# The German drawings lack the plates that show only a vehicle. Each is cut from the plate that
# excepts that vehicle, which has the same symbol above the word "frei".
_CUT_FROM = {
    "plate_cycles": "plate_except_cycles",
    "plate_cars": "plate_except_cars",
    "plate_lorries": "plate_except_lorries",
    "plate_buses": "plate_except_buses",
    "plate_trams": "plate_except_trams",
}
_WORD_ROWS = (0.62, 0.88)  # Where that word stands, as shares of the height.
_SIDE = 160
_LONGEST_SIDE = 4 * _SIDE
_DPI = 96  # That of CSS, for the drawings that give their size in millimetres.


class Drawing(NamedTuple):
    rgba: Pixels
    label: int
    code: str
    meaning: Meaning | None = None  # None for a sign that the catalogue lacks.
    country: str = GERMANY

    @property
    def is_plate(self) -> bool:
        return self.meaning.is_plate if self.meaning else self._is_german_plate

    @property
    def is_minor(self) -> bool:
        return self.meaning.is_minor if self.meaning else self._is_german_plate

    @property
    def _is_german_plate(self) -> bool:
        return self.country == GERMANY and is_plate_code(self.code)


def read_drawings(folder: Path, classes: list[SignClass]) -> list[Drawing]:
    """Each drawing's class is the one of its code, unless a labels.csv gives it."""
    table = folder / "labels.csv"
    if not table.is_file():
        return _labelled_by_code(folder, ClassList(classes))
    drawings = [
        Drawing(read_drawing(file), label, file.stem, meaning_with(file.stem))
        for file, label in files_with_labels(folder, table)
    ]
    if strays := [each.code for each in drawings if not UNKNOWN <= each.label < len(classes)]:
        raise TrainingError(f"{table}: the class of {strays[0]} is neither -1 nor one of --data.")
    return drawings


def _labelled_by_code(folder: Path, classes: ClassList) -> list[Drawing]:
    files = {file.stem: file for file in picture_files(folder)}
    designs = {code: read_drawing(file) for code, file in files.items() if _is_design(code)}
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
    """By code, those that can be cut from these designs."""
    plates = {}
    for keys in _CUT_FROM.items():
        code, source = (code_of(meanings()[key]) for key in keys)
        if code and source in designs:
            top, bottom = (round(share * len(designs[source])) for share in _WORD_ROWS)
            plates[code] = np.delete(designs[source], slice(top, bottom), axis=0)
    return plates


def _is_design(code: str) -> bool:
    """The catalogue also has road markings, cones and sketches of how a sign is mounted."""
    return is_plate_code(code) or any(sign.is_drawn_in(code) for sign in signs_of(GERMANY))


def rendered(svg: Path) -> bytes:
    """As a PNG. Raises ValueError for a damaged file."""
    # Text that was not turned into outlines is set in one font, the same on every machine.
    fonts = Path(matplotlib.get_data_path(), "fonts", "ttf").glob("DejaVuSans*.ttf")
    return svg_to_bytes(
        svg_path=str(svg),
        width=_SIDE,
        dpi=_DPI,
        skip_system_fonts=True,
        font_files=sorted(map(str, fonts)),
        serif_family="DejaVu Sans",  # What the renderer takes for a font that it lacks.
    )


def read_drawing(file: Path) -> Pixels:
    """RGBA, without its transparent margin."""
    is_svg = file.suffix.lower() == ".svg"
    with Image.open(io.BytesIO(rendered(file)) if is_svg else file) as image:
        rgba = ImageOps.exif_transpose(image).convert("RGBA")
    rgba.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    return np.asarray(rgba.crop(rgba.getbbox()))
