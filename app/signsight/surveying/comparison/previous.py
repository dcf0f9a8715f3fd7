"""Read the file that a survey is compared with: an earlier survey, or OpenStreetMap's signs."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from xml.etree.ElementTree import ParseError

from signsight.errors import InputError
from signsight.surveying.comparison import osm_files
from signsight.surveying.comparison.decisions import with_decisions
from signsight.surveying.comparison.osm_signs import mapped_signs
from signsight.surveying.inventory import geojson
from signsight.surveying.inventory.geojson import CORRECTED, WRITTEN
from signsight.surveying.inventory.naming import CROP_NAME
from signsight.surveying.inventory.sign import PROPERTIES, Attributes, Inventory, Sign, part_of
from signsight.surveying.job import Note

_WAY_OUT = f"Give a survey's {WRITTEN} or {CORRECTED}.geojson, or an .osm or GeoJSON export."


def read_previous(path: Path, out: Path | None, note: Note) -> Inventory:
    """A corrected file often lies elsewhere, so its crops are also looked for in `out`."""
    if path.is_dir():
        return _current_survey(path, note)
    with _explained(path):
        if path.suffix.lower() in (".osm", ".xml"):
            return mapped_signs(osm_files.from_xml(path), note)
        content = json.loads(path.read_bytes())
        if "elements" in content:
            return mapped_signs(osm_files.from_elements(content["elements"]), note)
        if not geojson.is_survey(content):
            return mapped_signs(osm_files.from_geojson(content), note)
    return _read_survey(path, content, [path.parent, out or path.parent], note)


def last_reviewed(folder: Path, note: Note) -> Inventory | None:
    """Of the survey in this folder and the corrected files beside it, the last to be reviewed."""
    return max(_surveys_in(folder, note).values(), key=_last_review, default=None)


def _current_survey(folder: Path, note: Note) -> Inventory:
    """A corrected file may be of a survey that was replaced since. Then it only adds decisions."""
    if not (surveys := _surveys_in(folder, note)):
        raise InputError(f"There is no survey in {folder}. {_WAY_OUT}")
    reviewed = max(surveys.values(), key=_last_review)
    written = surveys.get(WRITTEN, reviewed)
    if _fingerprints(written) <= _fingerprints(reviewed):
        return reviewed
    return with_decisions(written, reviewed) or written


def _surveys_in(folder: Path, note: Note) -> dict[str, Inventory]:
    """By the names of their files."""
    found = {}
    for file in [*folder.glob(f"{CORRECTED}*.geojson"), *folder.glob(WRITTEN)]:
        try:
            with _explained(file):
                content = json.loads(file.read_bytes())
            found[file.name] = _read_survey(file, content, [folder], note)
        except InputError as error:
            note(str(error))
    return found


def _fingerprints(inventory: Inventory) -> set[tuple[object, ...]]:
    """What tells the signs of one survey from those of another. No review changes it."""
    return {(sign.id, sign.source, sign.time, sign.views) for sign in inventory.signs if sign.views}


def _last_review(inventory: Inventory) -> str:
    return max((sign.reviewed_at or "" for sign in inventory.signs), default="")


def _read_survey(file: Path, content: geojson.Json, folders: list[Path], note: Note) -> Inventory:
    with _explained(file):
        inventory = geojson.inventory_of(content)
    given = {key for feature in content["features"] for key in feature["properties"]}
    if others := sorted(given - set(PROPERTIES)):
        note(f"{file}: these properties are not carried over: {', '.join(others)}.")
    for folder in dict.fromkeys(folders):
        if originals := _originals(inventory, folder):
            if geojson.is_format_1(content):
                inventory = _with_lost_decisions(inventory, originals)
            ours = {sign.id: _pictures(sign, folder) for sign in originals.signs}
            signs = [_with_pictures(sign, ours.get(sign.id, {})) for sign in inventory.signs]
            inventory = replace(inventory, signs=signs)
            break
    saved = datetime.fromtimestamp(file.stat().st_mtime, UTC).isoformat(timespec="milliseconds")
    return replace(inventory, signs=[_dated(sign, saved) for sign in inventory.signs])


def _originals(saved: Inventory, folder: Path) -> Inventory | None:
    """The survey in this folder, if the saved file was made from it."""
    with suppress(InputError), _explained(folder / WRITTEN):
        written = geojson.inventory_of(json.loads((folder / WRITTEN).read_bytes()))
        if (seen := _fingerprints(saved)) and seen <= _fingerprints(written):
            return written
    return None


def _with_lost_decisions(saved: Inventory, originals: Inventory) -> Inventory:
    """Format 1 kept neither the rejected signs nor what a correction had replaced."""
    kept = {sign.id: sign for sign in saved.signs}
    signs = []
    for original in originals.signs:
        sign = kept.pop(original.id, replace(original, review="rejected", reason=None))
        surveyed = (
            Attributes(**part_of(original, Attributes)) if sign.review == "corrected" else None
        )
        signs.append(replace(sign, surveyed=surveyed))
    return Inventory([*signs, *kept.values()], max(saved.last_id, originals.last_id))


def _pictures(sign: Sign, folder: Path) -> dict[str | None, bytes]:
    """A file from a stranger must not make us copy anything but a crop."""
    names = (view.crop for view in sign.best_views if view.crop and CROP_NAME.fullmatch(view.crop))
    return {name: (folder / name).read_bytes() for name in names if (folder / name).is_file()}


def _with_pictures(sign: Sign, pictures: dict[str | None, bytes]) -> Sign:
    views = (replace(view, jpeg=pictures.get(view.crop, b"")) for view in sign.best_views)
    return replace(sign, best_views=tuple(views))


def _dated(sign: Sign, saved: str) -> Sign:
    """A decision that was not made in today's page has no time of its own."""
    if sign.review and not sign.reviewed_at:
        return replace(sign, reviewed_at=saved.replace("+00:00", "Z"), reason=None)
    return sign


@contextmanager
def _explained(file: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"Cannot use {file}. {error}") from error
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from error
    except (ValueError, ParseError, RecursionError) as error:
        raise InputError(f"Cannot read {file}: {error}. {_WAY_OUT}") from error
    except (LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{file} is no list of signs that we know. {_WAY_OUT}") from error
