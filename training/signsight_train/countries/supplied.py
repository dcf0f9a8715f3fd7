"""A user's drawings of one country: files named by their code, and perhaps a signs.csv."""

from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from signsight.catalogue import Meaning, meanings
from signsight.primitives.arrays import Pixels, resize
from signsight.text.wording import some_of
from signsight_train.console import progress, say
from signsight_train.datasets.classes import class_key, natural_order
from signsight_train.datasets.drawings import read_drawing
from signsight_train.datasets.files import all_files, folded
from signsight_train.datasets.table import Row, read_rows, whole_number
from signsight_train.errors import TrainingError
from signsight_train.skips import skip

TABLE = "signs.csv"
COLUMNS = ("code", "name", "meaning", "category", "values", "mirror_image", "variants")
NEW, NONE = "new", "none"

_SUFFIXES = (".svg", ".png", ".webp", ".gif", ".jpg", ".jpeg")
_WHITE_PAGE = 235  # JPEG and scans leave a white page no darker than this.
_COMPARED_SIDE = 32
_IDENTICAL = 24  # The largest difference of a pixel, which rendering alone explains.


@dataclass(frozen=True)
class Hints:
    """What a row of signs.csv says. All that it leaves open is guessed."""

    name: str = ""
    meaning: Meaning | None = None
    is_new: bool = False  # It has none of the catalogue's meanings, whatever it looks like.
    category: str = ""
    speeds: tuple[int, ...] = ()
    mirror_image: str = ""  # The code of that sign, or NONE.
    has_variants: bool = True


@dataclass(frozen=True, eq=False)
class SuppliedDrawing:
    code: str
    rgba: Pixels
    hints: Hints
    aliases: tuple[str, ...] = ()  # The codes of identical drawings.

    def difference(self, other: "SuppliedDrawing") -> int:
        """Where the two differ most, from 0 to 255."""
        return int(np.abs(self._thumbnail - other._thumbnail).max())

    @cached_property
    def _thumbnail(self) -> np.ndarray:
        square = Image.new("RGBA", (max(self.rgba.shape),) * 2, "gray")
        square.alpha_composite(Image.fromarray(self.rgba))
        small = resize(np.asarray(square.convert("RGB")), _COMPARED_SIDE, _COMPARED_SIDE)
        return np.asarray(cv2.GaussianBlur(small, (3, 3), 0), np.int16)


def read_supplied(folder: Path) -> list[SuppliedDrawing]:
    """Each design once, those with the plainest codes first."""
    files = all_files(folder)
    table = next((file for file in files if folded(file.name) == TABLE), None)
    pictures = [file for file in files if file.suffix.casefold() in _SUFFIXES]
    for file in sorted({*files} - {*pictures, table}, key=str):
        skip(file or folder, "it is no SVG or PNG file.")
    hints = _read_hints(table, {class_key(file.stem) for file in pictures}) if table else {}
    pictures.sort(key=lambda file: (len(file.stem), natural_order(file.stem)))
    drawings = [
        SuppliedDrawing(file.stem.strip(), rgba, hints.get(class_key(file.stem), Hints()))
        for file in progress(pictures, "Rendering the drawings")
        if (rgba := _face_in(file)) is not None
    ]
    if not drawings:
        raise TrainingError(f"{folder} needs SVG or PNG files named by their code, as in B1.svg.")
    return _merged(drawings)


def _face_in(file: Path) -> Pixels | None:
    try:
        return _cut_out(read_drawing(file))
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        skip(file, f"it cannot be rendered ({error}).")
        return None


def _cut_out(rgba: Pixels) -> Pixels:
    """Some drawings stand on a white page, and some leave their white parts transparent."""
    is_opaque = rgba[..., 3] > 127
    is_paint = is_opaque & (rgba[..., :3].min(axis=2) < _WHITE_PAGE)
    if not is_paint.any():
        raise ValueError("it is blank")
    shape = (is_paint if is_opaque.all() else is_opaque).astype(np.uint8)
    outlines, _ = cv2.findContours(shape, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(shape, outlines, -1, (255,), cv2.FILLED)
    face = Image.new("RGBA", shape.shape[::-1], "white")
    face.alpha_composite(Image.fromarray(rgba))
    face.putalpha(Image.fromarray(shape))
    return np.asarray(face.crop(face.getbbox()))


def _merged(drawings: list[SuppliedDrawing]) -> list[SuppliedDrawing]:
    """No photo tells identical drawings apart. The first that signs.csv lists gives the code."""
    kept: list[SuppliedDrawing] = []
    for drawing in sorted(drawings, key=lambda each: each.hints == Hints()):
        twins = (n for n, each in enumerate(kept) if drawing.difference(each) <= _IDENTICAL)
        if (index := next(twins, None)) is None:
            kept.append(drawing)
        else:
            kept[index] = replace(kept[index], aliases=(*kept[index].aliases, drawing.code))
    if merges := [" = ".join((each.code, *each.aliases)) for each in kept if each.aliases]:
        say(f"Merged identical drawings, under the first code: {', '.join(merges)}.")
    return kept


def _read_hints(table: Path, drawn: set[str]) -> dict[str, Hints]:
    hints: dict[str, Hints] = {}
    for row in read_rows(table, "code"):
        code, said = class_key(row["code"]), _hints_of(row)
        if unknown := row.columns_besides(COLUMNS):
            raise TrainingError(
                f"{table} has a column {unknown[0]}. Its columns may be {', '.join(COLUMNS)}."
            )
        if code not in drawn:
            skip(table, f"it lists {row['code'] or 'a row with no code'}, which has no drawing.")
        elif hints.setdefault(code, said) != said:
            raise TrainingError(f"{row.place}: {row['code']} is listed twice.")
    return hints


def _hints_of(row: Row) -> Hints:
    key, category = row["meaning"].casefold(), row["category"].casefold()
    if key not in (*meanings(), NEW, ""):
        similar = some_of(get_close_matches(key, list(meanings()))) or "such as speed_limit_50"
        raise TrainingError(
            f"{row.place}: no meaning is called {key}. Write new or a key: {similar}."
        )
    if category not in (categories := {each.category for each in meanings().values()}) | {""}:
        raise TrainingError(f"{row.place}: a category is one of {', '.join(sorted(categories))}.")
    if (variants := row["variants"].casefold()) not in ("yes", "no", ""):
        raise TrainingError(f"{row.place}: write yes or no under variants, or leave it empty.")
    values = row["values"].replace("|", " ").replace(",", " ").replace(";", " ").split()
    return Hints(
        name=row["name"],
        meaning=meanings().get(key),
        is_new=key == NEW,
        category=category,
        speeds=tuple(whole_number(value, row.place) for value in values),
        mirror_image=NONE if row["mirror_image"].casefold() == NONE else row["mirror_image"],
        has_variants=variants != "no",
    )
