"""Tell the files that a survey wrote from the user's own files, which may have the same names.

An output file is known by a text that every release writes near its start, and a crop by being
listed in signs.geojson. Only such files are ever overwritten, deleted, or skipped as inputs.
"""

import json
from functools import lru_cache
from pathlib import Path

from signsight.surveying.inventory.geojson import CORRECTED, LIMITS, LIMITS_VERSION_KEY, WRITTEN
from signsight.surveying.inventory.migrations import EMPTY_FORMAT_1, views_in
from signsight.surveying.inventory.naming import CROP_NAME, CROPS

CSV = "signs.csv"  # The name of a survey's table of signs.
REVIEW = "review.html"  # The name of a survey's review page.

# For each output file's name, texts of which every release has written one near the file's start.
_SIGNATURES = {
    WRITTEN: ('"needs_review"', '"survey_id"', EMPTY_FORMAT_1),
    LIMITS: (LIMITS_VERSION_KEY,),
    CSV: ("id,latitude,longitude,stvo_code,name,name_de,class_id,confidence,",),
    REVIEW: ("<title>Review the signs · SignSight</title>",),
}
# To tell a survey's output from a user's file of the same name, this many characters at its start
# are searched for a text that surveys always write. That is enough to include the first sign.
_MAX_SIGNATURE_OFFSET = 4096


def foreign_files(folder: Path) -> list[Path]:
    """List the files in a folder that have an output's name, although no survey wrote them."""
    files = (folder / name for name in _SIGNATURES)
    return [file for file in files if file.exists() and not has_signature(file, file.name)]


def holds_survey(folder: Path) -> bool:
    """Tell whether a folder holds any of a survey's output files."""
    return any(has_signature(folder / name, name) for name in _SIGNATURES)


def own_crops(folder: Path) -> frozenset[str]:
    """Return the relative paths of the crops that the survey in this folder lists."""
    file = folder / WRITTEN
    if not file.is_file():
        return frozenset()
    return _listed_crops(file.resolve(), file.stat().st_mtime_ns, file.stat().st_size)


def is_output(file: Path) -> bool:
    """Tell whether a file belongs to a survey, whose folder may lie among the input photos."""
    if file.parent.name == CROPS:
        return f"{CROPS}/{file.name}" in own_crops(file.parent.parent)
    return file.name.startswith(CORRECTED) or (
        file.name in _SIGNATURES and has_signature(file, file.name)
    )


def has_signature(file: Path, output_name: str) -> bool:
    """Tell whether a file starts as the survey's output of that name, such as signs.csv, does."""
    if not file.is_file():
        return False
    with file.open(encoding="utf-8", errors="replace") as text:
        start = text.read(_MAX_SIGNATURE_OFFSET)
    return any(signature in start for signature in _SIGNATURES[output_name])


@lru_cache(maxsize=8)
def _listed_crops(file: Path, *version: int) -> frozenset[str]:
    """Read the crops' names from a signs.geojson. A damaged file lists none.

    `version` is only a key for the cache: it holds values that change when the file does.
    """
    try:
        rows = [feature["properties"] for feature in json.loads(file.read_bytes())["features"]]
        names = (view.get("crop") for row in rows for view in views_in(row))
        return frozenset(name for name in names if name and CROP_NAME.fullmatch(name))
    except (ValueError, LookupError, TypeError, AttributeError):
        return frozenset()
