"""Read the drawings that a user supplies for `fit --country`.

Each file is named by its sign code. An optional signs.csv gives meanings and other hints. The signs
are cut out of their backgrounds, and identical drawings are merged.
"""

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
from signsight_train.datasets.formats.table import Row, read_rows, whole_number
from signsight_train.errors import TrainingError
from signsight_train.skips import skip

SIGNS_TABLE = "signs.csv"
SIGNS_COLUMNS = ("code", "name", "meaning", "category", "values", "mirror_image", "variants")
# In signs.csv's column `meaning`: the sign has none of the catalogue's meanings.
NEW_MEANING = "new"
# In signs.csv's column `mirror_image`: the mirrored drawing is not a sign.
NO_MIRROR_IMAGE = "none"

_DRAWING_SUFFIXES = (".svg", ".png", ".webp", ".gif", ".jpg", ".jpeg")
# When a sign is cut out of a user's drawing, a pixel counts as white paper if no channel is below
# this (of 255). JPEG compression and scanning leave a white page no darker.
_MIN_WHITE_LEVEL = 235
# When a sign is cut out of a user's drawing, a pixel counts as opaque, and so as part of the sign,
# if its alpha exceeds this (of 255).
_MAX_TRANSPARENT_ALPHA = 127
# Side, in pixels, of the square thumbnails by which a user's sign drawings are compared, to find
# those that show the same design.
_THUMBNAIL_SIDE = 32
# Two of a user's sign drawings are merged as identical if no pixel of their thumbnails differs by
# more than this (of 255), which rendering alone explains.
_MAX_IDENTICAL_DIFFERENCE = 24


@dataclass(frozen=True)
class Hints:
    """What the user's signs.csv says about one drawing. Anything left empty is inferred."""

    name: str = ""
    meaning: Meaning | None = None
    is_new: bool = False  # Forces a new class, even if the drawing resembles a known one.
    category: str = ""
    speeds: tuple[int, ...] = ()  # The speeds in km/h that the drawing stands for.
    mirror_image: str = ""  # The code of the mirrored sign, or "none" if there is no such sign.
    has_variants: bool = True  # False if the arrow or side road never points another way.


@dataclass(frozen=True, eq=False)
class SuppliedDrawing:
    """A user's drawing of one sign, with its code and its hints from signs.csv."""

    code: str
    rgba: Pixels
    hints: Hints
    aliases: tuple[str, ...] = ()  # The codes of identical drawings merged into this one.

    def difference(self, other: "SuppliedDrawing") -> int:
        """Return the largest pixel difference between two drawings' thumbnails, from 0 to 255."""
        return int(np.abs(self._thumbnail - other._thumbnail).max())

    @cached_property
    def _thumbnail(self) -> np.ndarray:
        """A small, blurred RGB image of the drawing on gray, for comparison with others."""
        square = Image.new("RGBA", (max(self.rgba.shape),) * 2, "gray")
        square.alpha_composite(Image.fromarray(self.rgba))
        small = resize(np.asarray(square.convert("RGB")), _THUMBNAIL_SIDE, _THUMBNAIL_SIDE)
        return np.asarray(cv2.GaussianBlur(small, (3, 3), 0), np.int16)


def read_supplied(folder: Path) -> list[SuppliedDrawing]:
    """Read the drawings in `folder` with their hints from signs.csv, merging identical ones.

    Drawings with hints come first, and then those with the shortest codes.
    """
    files = all_files(folder)
    table = next((file for file in files if folded(file.name) == SIGNS_TABLE), None)
    pictures = [file for file in files if file.suffix.casefold() in _DRAWING_SUFFIXES]
    for file in sorted({*files} - {*pictures, table}, key=str):
        skip(file or folder, "it is no SVG or PNG file.")
    hints = _read_hints(table, {class_key(file.stem) for file in pictures}) if table else {}
    pictures.sort(key=lambda file: (len(file.stem), natural_order(file.stem)))
    drawings = [
        SuppliedDrawing(file.stem.strip(), rgba, hints.get(class_key(file.stem), Hints()))
        for file in progress(pictures, "Rendering the drawings")
        if (rgba := _read_sign(file)) is not None
    ]
    if not drawings:
        raise TrainingError(f"{folder} needs SVG or PNG files named by their code, as in B1.svg.")
    return _merge_identical(drawings)


def _read_sign(file: Path) -> Pixels | None:
    """Read a drawing and cut its sign out as RGBA, or report the file and return None."""
    try:
        return _cut_out(read_drawing(file))
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        skip(file, f"it cannot be rendered ({error}).")
        return None


def _cut_out(rgba: Pixels) -> Pixels:
    """Return a drawing that is opaque inside the sign's outline and transparent outside it.

    Some drawings stand on a white page, and others leave their white parts transparent.
    """
    is_opaque = rgba[..., 3] > _MAX_TRANSPARENT_ALPHA
    is_paint = is_opaque & (rgba[..., :3].min(axis=2) < _MIN_WHITE_LEVEL)
    if not is_paint.any():
        raise ValueError("it is blank")
    shape = (is_paint if is_opaque.all() else is_opaque).astype(np.uint8)
    outlines, _ = cv2.findContours(shape, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(shape, outlines, -1, (255,), cv2.FILLED)
    face = Image.new("RGBA", shape.shape[::-1], "white")
    face.alpha_composite(Image.fromarray(rgba))
    face.putalpha(Image.fromarray(shape))
    return np.asarray(face.crop(face.getbbox()))


def _merge_identical(drawings: list[SuppliedDrawing]) -> list[SuppliedDrawing]:
    """Merge identical drawings, since no classifier could tell their signs apart.

    The first one with hints in signs.csv, or else the first one, is kept. The others' codes become
    its aliases.
    """
    kept: list[SuppliedDrawing] = []
    for drawing in sorted(drawings, key=lambda each: each.hints == Hints()):
        identical = (
            n
            for n, each in enumerate(kept)
            if drawing.difference(each) <= _MAX_IDENTICAL_DIFFERENCE
        )
        if (index := next(identical, None)) is None:
            kept.append(drawing)
        else:
            kept[index] = replace(kept[index], aliases=(*kept[index].aliases, drawing.code))
    if merges := [" = ".join((each.code, *each.aliases)) for each in kept if each.aliases]:
        say(f"Merged identical drawings, under the first code: {', '.join(merges)}.")
    return kept


def _read_hints(table: Path, drawn: set[str]) -> dict[str, Hints]:
    """Read signs.csv as hints by normalized code. Rows for codes outside `drawn` are skipped."""
    hints: dict[str, Hints] = {}
    for row in read_rows(table, "code"):
        code, row_hints = class_key(row["code"]), _hints_of(row)
        if unknown := row.columns_besides(SIGNS_COLUMNS):
            raise TrainingError(
                f"{table} has a column {unknown[0]}. Its columns may be {', '.join(SIGNS_COLUMNS)}."
            )
        if code not in drawn:
            skip(table, f"it lists {row['code'] or 'a row with no code'}, which has no drawing.")
        elif hints.setdefault(code, row_hints) != row_hints:
            raise TrainingError(f"{row.place}: {row['code']} is listed twice.")
    return hints


def _hints_of(row: Row) -> Hints:
    """Parse and validate one row of signs.csv."""
    key, category = row["meaning"].casefold(), row["category"].casefold()
    if key not in (*meanings(), NEW_MEANING, ""):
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
        is_new=key == NEW_MEANING,
        category=category,
        speeds=tuple(whole_number(value, row.place) for value in values),
        mirror_image=NO_MIRROR_IMAGE
        if row["mirror_image"].casefold() == NO_MIRROR_IMAGE
        else row["mirror_image"],
        has_variants=variants != "no",
    )
