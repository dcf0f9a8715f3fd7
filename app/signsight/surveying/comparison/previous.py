"""Read what a survey is compared with: an earlier survey, or OpenStreetMap's signs.

The content of a file decides which reader gets it. Of a survey's folder, the latest survey is taken
together with the latest review. An earlier survey's crops are loaded too, so that a sign which is
not seen again keeps its pictures. Every failure becomes an InputError that names the file.
"""

import codecs
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from xml.parsers.expat import ExpatError

from signsight.errors import InputError, TooLargeError
from signsight.surveying.comparison import osm_files
from signsight.surveying.comparison.decisions import with_decisions
from signsight.surveying.comparison.origin import is_survey
from signsight.surveying.comparison.osm_signs import mapped_signs
from signsight.surveying.inventory import migrations
from signsight.surveying.inventory.geojson import CORRECTED, WRITTEN
from signsight.surveying.inventory.gis import Json, columns_of
from signsight.surveying.inventory.loading import inventory_of
from signsight.surveying.inventory.naming import CROP_NAME
from signsight.surveying.inventory.ownership import has_signature
from signsight.surveying.inventory.sign import PROPERTIES, Inventory, Sign
from signsight.surveying.inventory.times import format_time
from signsight.surveying.job import Note

# A larger .osm file is refused for `--previous`. It is streamed, so this mainly bounds the time to
# read it.
MAX_XML_MEGABYTES = 1000
# A larger JSON export of OpenStreetMap is refused for `--previous`. It is parsed whole, which takes
# several times its size in memory.
MAX_JSON_MEGABYTES = 100

# The advice that ends the error message for a file of an unknown kind.
_ACCEPTED_FILES = f"Give a survey's {WRITTEN} or {CORRECTED}.geojson, or an .osm or GeoJSON export."


def read_previous(path: Path, out: Path | None, note: Note) -> Inventory:
    """Read an earlier survey's file or folder, or an export of OpenStreetMap's signs.

    Args:
        path: The file or folder.
        out: The new survey's folder. A corrected file often lies among the browser's downloads,
            so its crops are also looked for here.
        note: Receives a sentence about each part of the file that is not used.

    Raises:
        InputError: If the file cannot be read, or cannot be trusted to be whole.
    """
    if path.is_dir():
        return _current_survey(path, note)
    with _errors_explained(path):
        if path.is_file() and not path.stat().st_size:
            raise InputError("It is empty. Download or save it again.")
        if _is_xml(path):
            _check_size(path, MAX_XML_MEGABYTES, "an .osm file")
            return mapped_signs(osm_files.from_xml(path), note)
        if not has_signature(path, WRITTEN):  # A survey is read however large it has grown.
            _check_size(path, MAX_JSON_MEGABYTES, "JSON")
        content = json.loads(path.read_bytes())
        if remark := content.get("remark"):
            raise osm_files.incomplete_download(remark)
        if "elements" in content:
            return mapped_signs(osm_files.from_overpass_json(content), note)
        if not is_survey(content):
            return mapped_signs(osm_files.from_geojson(content), note)
    return _read_survey(path, content, [path.parent, out or path.parent], note)


def last_reviewed(folder: Path, note: Note) -> Inventory | None:
    """Return the review that a folder's survey and its corrected files hold, if it has any.

    Raises:
        InputError: If one of those files cannot be read, since it may hold a reviewer's work.
    """
    surveys = _surveys_in(folder, note)
    return _combined(surveys.values()) if surveys else None


def _combined(surveys: Iterable[Inventory]) -> Inventory:
    """Return the most recently reviewed inventory, with the decisions of other reviewers' files.

    A file is another reviewer's if its log of edits has entries that no later file has. Of two
    decisions about one sign, the later counts.
    """
    combined, *earlier = sorted(surveys, key=_last_review_time, reverse=True)
    known = combined.edits
    for other in earlier:
        if not other.edits <= known:
            combined, known = with_decisions(combined, other) or combined, known | other.edits
    return combined


def _is_xml(file: Path) -> bool:
    """Tell XML from JSON by the first character, since a download may have any name."""
    with file.open("rb") as stream:
        return stream.peek().removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"<")


def _check_size(file: Path, max_megabytes: int, kind: str) -> None:
    """Refuse a file that is larger than the limit for its kind, without reading it."""
    if (megabytes := file.stat().st_size / 1e6) > max_megabytes:
        raise TooLargeError(
            f"It has {megabytes:,.1f} MB, and the limit for {kind} is {max_megabytes:,} MB. "
            "Export only the signs and roads of the drive's area."
        )


def _current_survey(folder: Path, note: Note) -> Inventory:
    """Return a folder's survey with the decisions of the file that was reviewed last.

    That corrected file may belong to an older survey, which the folder's present one has replaced.
    In that case only its decisions are used, and the signs are those of the present survey.
    """
    if not (surveys := _surveys_in(folder, note)):
        raise InputError(f"There is no survey in {folder}. {_ACCEPTED_FILES}")
    reviewed = _combined(surveys.values())
    written = surveys.get(WRITTEN, reviewed)
    if _fingerprints(written) <= _fingerprints(reviewed):
        return reviewed
    return with_decisions(written, reviewed) or written


def _surveys_in(folder: Path, note: Note) -> dict[str, Inventory]:
    """Read a folder's signs.geojson and its corrected files, and return them by file name."""
    found = {}
    for file in [*folder.glob(f"{CORRECTED}*.geojson"), *folder.glob(WRITTEN)]:
        try:
            with _errors_explained(file):
                content = json.loads(file.read_bytes())
            found[file.name] = _read_survey(file, content, [folder], note)
        except InputError as error:
            raise InputError(f"{error} To go on without it, move it out of the folder.") from error
    return found


def _fingerprints(inventory: Inventory) -> set[tuple[object, ...]]:
    """Identify each sign by values that differ between surveys, and that no review changes."""
    return {(sign.id, sign.source, sign.time, sign.views) for sign in inventory.signs if sign.views}


def _last_review_time(inventory: Inventory) -> str:
    """Return the time of the latest decision or undo as sortable text, or else an empty text."""
    decided = [sign.reviewed_at or "" for sign in inventory.signs]
    return max(decided + [time for time, _ in inventory.edits], default="")


def _read_survey(file: Path, content: Json, folders: list[Path], note: Note) -> Inventory:
    """Load a survey file's signs, with their crops from the first of `folders` that has them."""
    with _errors_explained(file):
        inventory = inventory_of(content)
    if others := sorted(columns_of(content) - set(PROPERTIES)):
        note(f"{file}: these properties are not carried over: {', '.join(others)}.")
    for folder in dict.fromkeys(folders):
        if original := _original_survey(inventory, folder):
            if migrations.is_format_1(content):
                inventory = migrations.with_recovered_decisions(inventory, original)
            crops = {sign.id: _read_crops(sign, folder) for sign in original.signs}
            signs = [_with_crops(sign, crops.get(sign.id, {})) for sign in inventory.signs]
            inventory = replace(inventory, signs=signs)
            break
    saved_at = format_time(datetime.fromtimestamp(file.stat().st_mtime, UTC))
    return replace(inventory, signs=[_dated(sign, saved_at) for sign in inventory.signs])


def _original_survey(saved: Inventory, folder: Path) -> Inventory | None:
    """Return the survey in this folder if the saved inventory was made from it, or else None."""
    with suppress(InputError), _errors_explained(folder / WRITTEN):
        written = inventory_of(json.loads((folder / WRITTEN).read_bytes()))
        if (seen := _fingerprints(saved)) and seen <= _fingerprints(written):
            return written
    return None


def _read_crops(sign: Sign, folder: Path) -> dict[str | None, bytes]:
    """Read a sign's JPEG crops from a survey's folder, by their names.

    Only names of the form crops/0007.jpg are opened, so that a survey from a stranger cannot make
    the program copy one of the user's other files.
    """
    names = (view.crop for view in sign.best_views if view.crop and CROP_NAME.fullmatch(view.crop))
    return {name: (folder / name).read_bytes() for name in names if (folder / name).is_file()}


def _with_crops(sign: Sign, jpegs: dict[str | None, bytes]) -> Sign:
    """Attach to each of a sign's views the JPEG that `jpegs` has under the name of its crop."""
    views = (replace(view, jpeg=jpegs.get(view.crop, b"")) for view in sign.best_views)
    return replace(sign, best_views=tuple(views))


def _dated(sign: Sign, saved_at: str) -> Sign:
    """Date a decision that has no time, such as one typed in a GIS, by when its file was saved."""
    if sign.review and not sign.reviewed_at:
        return replace(sign, reviewed_at=saved_at, reason=None)
    return sign


@contextmanager
def _errors_explained(file: Path) -> Iterator[None]:
    """Turn any failure to read or understand a file into an InputError that names the file."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"Cannot use {file}. {error}") from error
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from error
    except MemoryError as error:
        raise TooLargeError(f"{file} does not fit into memory. Export a smaller area.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{file} is not text in UTF-8. {_ACCEPTED_FILES}") from error
    except (ValueError, OverflowError, ExpatError, RecursionError) as error:
        raise InputError(f"Cannot read {file}: {error}. {_ACCEPTED_FILES}") from error
    except (LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{file} is no list of signs that we know. {_ACCEPTED_FILES}") from error
