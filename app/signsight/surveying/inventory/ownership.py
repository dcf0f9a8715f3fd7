"""Tell the files that a survey wrote from the user's own, which may have the same names."""

import json
from functools import lru_cache
from pathlib import Path

from signsight.surveying.inventory.geojson import CORRECTED, WRITTEN
from signsight.surveying.inventory.naming import CROP_NAME, CROPS

CSV, REVIEW = "signs.csv", "review.html"

# What every release has written near the start of each file.
_MARKS = {
    WRITTEN: ('"needs_review"', '"survey_id"', '{"type": "FeatureCollection", "features": [\n\n]}'),
    CSV: ("id,latitude,longitude,stvo_code,name,name_de,class_id,confidence,",),
    REVIEW: ("<title>Review the signs · SignSight</title>",),
}
_START = 4096  # Characters.


def foreign_files(folder: Path) -> list[Path]:
    """Those that a survey would replace, though none wrote them."""
    files = (folder / name for name in _MARKS)
    return [file for file in files if file.exists() and not _has_mark(file)]


def holds_survey(folder: Path) -> bool:
    return any(_has_mark(folder / name) for name in _MARKS)


def own_crops(folder: Path) -> frozenset[str]:
    """Those that the folder's survey lists."""
    file = folder / WRITTEN
    if not file.is_file():
        return frozenset()
    return _listed_crops(file.resolve(), file.stat().st_mtime_ns, file.stat().st_size)


def is_output(file: Path) -> bool:
    """Whether it belongs to a survey, whose folder may well lie among the photos."""
    if file.parent.name == CROPS:
        return f"{CROPS}/{file.name}" in own_crops(file.parent.parent)
    return file.name.startswith(CORRECTED) or (file.name in _MARKS and _has_mark(file))


def _has_mark(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open(encoding="utf-8", errors="replace") as text:
        start = text.read(_START)
    return any(mark in start for mark in _MARKS[file.name])


@lru_cache(maxsize=8)
def _listed_crops(file: Path, *version: int) -> frozenset[str]:
    """`version` changes with the file, so that the cache does not outlive it."""
    try:
        rows = [feature["properties"] for feature in json.loads(file.read_bytes())["features"]]
        names = (view.get("crop") for row in rows for view in row.get("best_views") or [row])
        return frozenset(name for name in names if name and CROP_NAME.fullmatch(name))
    except (ValueError, LookupError, TypeError, AttributeError):
        return frozenset()
