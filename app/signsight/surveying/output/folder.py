"""A survey's folder. Only what a survey wrote there is ever replaced."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from signsight.errors import InputError
from signsight.model.model import Model
from signsight.surveying.geometry.earth import Doubles
from signsight.surveying.inventory import geojson
from signsight.surveying.inventory.geojson import WRITTEN
from signsight.surveying.inventory.naming import CROPS, with_crop_names
from signsight.surveying.inventory.ownership import (
    CSV,
    REVIEW,
    foreign_files,
    holds_survey,
    own_crops,
)
from signsight.surveying.inventory.sign import Inventory, Sign
from signsight.surveying.output.review import review_page
from signsight.surveying.output.table import write_csv

_UNFINISHED = ".unfinished"


def check_free(out: Path, overwrite: bool) -> None:
    if foreign := foreign_files(out):
        raise InputError(
            f"No survey wrote {foreign[0]}, so it is not replaced. Move it, or change --out."
        )
    if holds_survey(out) and not overwrite:
        raise InputError(f"{out} already holds a survey. Choose another --out, or add --overwrite.")


@contextmanager
def staging_dir(out: Path | None) -> Iterator[Path]:
    """A folder for work in progress. Within `out`, it outlives a survey that did not finish."""
    if out is None:
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder)
        return
    (out / _UNFINISHED).mkdir(parents=True, exist_ok=True)
    yield out / _UNFINISHED
    shutil.rmtree(out / _UNFINISHED)


def write_survey(
    inventory: Inventory,
    routes: list[Doubles],
    model: Model,
    staging: Path,
    out: Path,
    *,
    unrecognized: Sequence[Sign] = (),
    upside_down: Collection[Path] = (),
) -> Inventory:
    """An earlier survey is touched only when the new one is wholly on the disk."""
    for folder in (staging, out):
        (folder / CROPS).mkdir(exist_ok=True)
    old_crops = own_crops(out)
    taken = {f"{CROPS}/{file.name.lower()}" for file in (out / CROPS).iterdir()} - old_crops
    signs = [with_crop_names(sign, taken) for sign in inventory.signs]
    crops = {view.crop: view.jpeg for sign in signs for view in sign.best_views if view.crop}
    for name, jpeg in crops.items():
        (staging / name).write_bytes(jpeg)
    header = geojson.header_of(inventory, _survey_id(inventory, out))
    (staging / WRITTEN).write_text(geojson.dumps(header, signs), "utf-8")
    page = review_page(header, signs, routes, model, out, unrecognized, upside_down)
    (staging / REVIEW).write_text(page, "utf-8")
    write_csv(signs, staging / CSV)
    for name in (*crops, REVIEW, CSV, WRITTEN):
        (staging / name).replace(out / name)
    for name in old_crops - crops.keys():
        (out / name).unlink(missing_ok=True)
    return replace(inventory, signs=signs)


def _survey_id(inventory: Inventory, out: Path) -> str:
    """A survey that replaces another takes its id, and so the work that a browser keeps for it."""
    try:
        return str(json.loads((out / WRITTEN).read_bytes())["survey_id"])
    except (OSError, ValueError, LookupError, TypeError):
        return hashlib.sha256(geojson.dumps({}, inventory.signs).encode()).hexdigest()[:16]
