"""Write a survey into its folder, without harming what is there.

All files are first written to a staging folder inside it, and then moved into place. Only files
that an earlier survey wrote are ever replaced or deleted.
"""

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

_STAGING_FOLDER = ".unfinished"  # The subfolder that holds a survey's work in progress.
# A survey's id is this many hexadecimal digits of the SHA-256 of its signs. Those 64 bits are
# enough to tell all surveys apart.
_DIGEST_LENGTH = 16


def check_free(out: Path, overwrite: bool) -> None:
    """Make sure that a survey may be written to the folder `out`.

    Raises:
        InputError: If a file of the user's own has the name of one of a survey's, or if the folder
            holds a survey and `overwrite` is false.
    """
    if foreign := foreign_files(out):
        raise InputError(
            f"No survey wrote {foreign[0]}, so it is not replaced. Move it, or change --out."
        )
    if holds_survey(out) and not overwrite:
        raise InputError(f"{out} already holds a survey. Choose another --out, or add --overwrite.")


@contextmanager
def staging_dir(out: Path | None) -> Iterator[Path]:
    """Provide a folder for work in progress, and delete it once the work has succeeded.

    The folder lies within `out`, where it outlasts a failure, so that the scan can be resumed.
    With no `out`, it is a temporary folder.
    """
    if out is None:
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder)
        return
    (out / _STAGING_FOLDER).mkdir(parents=True, exist_ok=True)
    yield out / _STAGING_FOLDER
    shutil.rmtree(out / _STAGING_FOLDER)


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
    """Write the crops, signs.geojson, signs.csv and review.html, and return the inventory written.

    An earlier survey in `out` is touched only once the new one is wholly on the disk. A crop is
    renamed in the result if a file of the user's own has its name.

    Args:
        inventory: The signs, with their ids.
        routes: For each drive, the camera's latitude and longitude in each frame.
        model: The model whose classes the review page offers.
        staging: The folder from `staging_dir`.
        out: The survey's folder.
        unrecognized: The detections that were left out, which the review page offers for adding.
        upside_down: The photos that were turned by 180 degrees before they were searched.
    """
    for folder in (staging, out):
        (folder / CROPS).mkdir(exist_ok=True)
    old_crops = own_crops(out)
    taken = {f"{CROPS}/{file.name.lower()}" for file in (out / CROPS).iterdir()} - old_crops
    signs = [with_crop_names(sign, taken) for sign in inventory.signs]
    crops = {view.crop: view.jpeg for sign in signs for view in sign.best_views if view.crop}
    for name, jpeg in crops.items():
        (staging / name).write_bytes(jpeg)
    run = hashlib.sha256(geojson.dumps({}, inventory.signs).encode()).hexdigest()[:_DIGEST_LENGTH]
    header = geojson.header_of(inventory, _earlier_survey_id(out) or run)
    (staging / WRITTEN).write_text(geojson.dumps(header, signs), "utf-8")
    page = review_page(header, run, signs, routes, model, out, unrecognized, upside_down)
    (staging / REVIEW).write_text(page, "utf-8")
    write_csv(signs, staging / CSV)
    for name in (*crops, REVIEW, CSV, WRITTEN):
        (staging / name).replace(out / name)
    for name in old_crops - crops.keys():
        (out / name).unlink(missing_ok=True)
    return replace(inventory, signs=signs)


def _earlier_survey_id(out: Path) -> str | None:
    """Return the id of the survey in a folder, or None if there is none.

    A survey that replaces another takes its id, and so the edits that a browser keeps for it.
    """
    try:
        return str(json.loads((out / WRITTEN).read_bytes())["survey_id"])
    except (OSError, ValueError, LookupError, TypeError):
        return None
