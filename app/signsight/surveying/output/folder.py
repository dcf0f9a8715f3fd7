"""Write a survey into its folder, without harming what is there.

All files are first written to a staging folder inside it, and then moved into place. Only files
that an earlier survey wrote are ever replaced or deleted.
"""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from signsight.errors import InputError
from signsight.model.model import Model
from signsight.surveying.geometry.earth import Doubles
from signsight.surveying.inventory.geojson import WRITTEN
from signsight.surveying.inventory.naming import CROPS, with_crop_names
from signsight.surveying.inventory.ownership import (
    foreign_files,
    holds_survey,
    own_crops,
)
from signsight.surveying.inventory.sign import Inventory
from signsight.surveying.output.files import Contents

_STAGING_FOLDER = ".unfinished"  # The subfolder that holds a survey's work in progress.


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
def staging_dir(out: Path) -> Iterator[Path]:
    """Provide a folder for work in progress, and delete it once the work has succeeded.

    The folder lies within `out`, where it outlasts a failure, so that the scan can be resumed.
    """
    (out / _STAGING_FOLDER).mkdir(parents=True, exist_ok=True)
    yield out / _STAGING_FOLDER
    shutil.rmtree(out / _STAGING_FOLDER)


def write_survey(
    inventory: Inventory,
    routes: list[Doubles],
    model: Model,
    staging: Path,
    out: Path,
    **extras: Any,
) -> Inventory:
    """Write a survey's files into its folder, and return the inventory written.

    An earlier survey in `out` is touched only once the new one is wholly on the disk. A crop is
    renamed in the result if a file of the user's own has its name.

    Args:
        inventory: The signs, with their ids.
        routes: For each drive, the camera's latitude and longitude in each frame.
        model: The model whose classes the review page offers.
        staging: The folder from `staging_dir`.
        out: The survey's folder.
        **extras: The other fields of `Contents`.
    """
    for folder in (staging, out):
        (folder / CROPS).mkdir(exist_ok=True)
    old_crops = own_crops(out)
    taken = {f"{CROPS}/{file.name.lower()}" for file in (out / CROPS).iterdir()} - old_crops
    named = replace(inventory, signs=[with_crop_names(sign, taken) for sign in inventory.signs])
    files = Contents(named, routes, model, **extras).files(out, earlier_survey_id(out))
    for name, content in files.items():
        (staging / name).write_bytes(content)
    for name in files:
        (staging / name).replace(out / name)
    for name in old_crops - files.keys():
        (out / name).unlink(missing_ok=True)
    return named


def earlier_survey_id(out: Path) -> str | None:
    """Return the id of the survey in a folder, or None if there is none.

    A survey that replaces another takes its id, and so the edits that a browser keeps for it.
    """
    try:
        return str(json.loads((out / WRITTEN).read_bytes())["survey_id"])
    except (OSError, ValueError, LookupError, TypeError):
        return None
