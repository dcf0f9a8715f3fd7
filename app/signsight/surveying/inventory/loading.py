"""Turn a survey's GeoJSON back into an inventory, also after it has been through a GIS.

Each feature's values are restored to the types that a survey writes, and validated with pydantic.
Then the file as a whole is checked for lost ids, columns and coordinates. A file that would give
a wrong comparison is refused with the cause.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from pydantic import TypeAdapter, ValidationError

from signsight.catalogue import meanings
from signsight.errors import InputError
from signsight.surveying.geometry.earth import Plane
from signsight.surveying.inventory import gis, migrations
from signsight.surveying.inventory.geojson import FORMAT_VERSION
from signsight.surveying.inventory.gis import Json, Place
from signsight.surveying.inventory.naming import id_in_crop_name
from signsight.surveying.inventory.sign import Inventory, Sign
from signsight.surveying.inventory.times import format_time, in_utc, parse_time

# A survey numbers its signs 1, 2, 3 and so on. A larger id than this was drawn at random for a
# sign that a reviewer added, and the numbering does not continue from there.
_MAX_SERIAL_ID = 10**9
# When a saved survey is loaded, its coordinates count as swapped or reprojected if every sign is
# further than this many metres, plus its own uncertainty, from the camera that saw it best.
_MAX_CAMERA_DISTANCE_M = 100

# The columns that every survey has, and without which it cannot be compared with a new one.
_NEEDED_COLUMNS = (
    "id",
    "name",
    "country",
    "traffic_sign",
    "direction",
    "plates",
    "views",
    "review",
)
# The columns that hold a list or an object, which a GIS may save as text.
_NESTED_COLUMNS = ("plates", "best_views", "surveyed", "osm_tags", "alternatives")
# The columns of text that may look like a number, which a GIS may then save as one.
_TEXT_COLUMNS = ("name", "name_de", "code", "stvo_code", "text", "source")
_SIGN = TypeAdapter(Sign)


def inventory_of(collection: Json) -> Inventory:
    """Read the signs of a survey's FeatureCollection, of any format up to today's.

    Raises:
        InputError: If a value is wrong, or the file has lost something that a comparison needs.
    """
    if gis.as_text(collection.get("format_version", FORMAT_VERSION)) != str(FORMAT_VERSION):
        raise InputError(
            f"It has format {collection['format_version']}, and this SignSight reads formats up "
            f"to {FORMAT_VERSION}. Upgrade SignSight."
        )
    gis.check_collection(collection)
    features, columns = collection["features"], gis.columns_of(collection)
    signs = [_sign(feature, number) for number, feature in enumerate(features, 1)]
    if "id" not in columns and (ids := _recovered_ids(features, signs)):
        signs = [replace(sign, id=id_) for sign, id_ in zip(signs, ids, strict=True)]
        columns.add("id")
    if "reviewed_at" not in columns and _is_whole_but_for_nulls(features, columns):
        columns.add("review")  # No sign was reviewed, so the column held only nulls.
    _check_ids(signs)
    is_format_1 = migrations.is_format_1(collection)
    _check_columns(signs, columns, is_format_1)
    _check_places(signs, has_header="format_version" in collection)
    if is_format_1:
        signs = list(map(migrations.upgraded_sign, signs))
    used = [int(collection.get("last_id", 0)), *(s.id for s in signs if s.id != s.osm_id)]
    last_id = max((id_ for id_ in used if id_ <= _MAX_SERIAL_ID), default=0)
    log = collection.get("edits", [])
    return Inventory(signs, last_id, frozenset((each.get("at", ""), each["id"]) for each in log))


def _sign(feature: Json, number: int) -> Sign:
    """Validate one feature as a sign. `number` is its position in the file, for error messages."""
    values = _restored(gis.filled(gis.properties_of(feature)), number)
    if place := gis.place_of(feature):
        values["latitude"], values["longitude"] = place
    elif feature.get("geometry"):
        raise InputError(f"Feature {number} is no Point. Save each sign as a single point.")
    try:
        sign = _SIGN.validate_python(values)
    except ValidationError as error:
        fault = error.errors()[0]
        raise _wrong_value(number, ".".join(map(str, fault["loc"])), fault["msg"]) from error
    if sign.place:
        gis.checked_place(*sign.place)
    # A stored file must not name a file to link to, or bring the bytes of a crop.
    views = (replace(view, file=None, jpeg=b"") for view in sign.best_views)
    return replace(sign, best_views=tuple(views))


def _restored(properties: Json, number: int) -> Json:
    """Give a feature's properties the types and spellings that they had before a GIS saved them."""
    values = dict(properties)
    for name in values.keys() & _NESTED_COLUMNS:
        try:
            values[name] = gis.nested(values[name])
        except ValueError as error:
            cause = "It is not JSON. signs.csv holds too little, so start from the GeoJSON file"
            raise _wrong_value(number, name, cause) from error
    for name in values.keys() & _TEXT_COLUMNS:
        values[name] = gis.as_text(values[name])
    if isinstance(direction := values.get("direction"), float) and math.isfinite(direction):
        values["direction"] = round(direction) % 360  # A marker that was turned in a GIS.
    if taken := parse_time(values.get("time")):
        values["time"] = format_time(taken)
    if "reviewed_at" in values:
        if not (reviewed := parse_time(str(values["reviewed_at"]))):
            raise _wrong_value(number, "reviewed_at", "Write it as 2026-07-01T12:00:00Z")
        # Times of reviews are compared as text, so all must have the same form and time zone.
        values["reviewed_at"] = format_time(in_utc(reviewed))
    return values | {"best_views": migrations.views_in(values)}


def _wrong_value(number: int, column: str, cause: str) -> InputError:
    return InputError(f"Feature {number} has a wrong `{column}`: {cause}.")


def _recovered_ids(features: list[Json], signs: list[Sign]) -> list[int] | None:
    """Find the signs' ids in a file without the column `id`, or return None if any is lost.

    GDAL makes that column a GeoPackage's primary key, and then writes it as the feature's own `id`
    or not at all. Other programs write a row number there. A crop is named after its sign's id,
    so the crops tell which of the two it is, and they stand in where the features have no ids.
    """
    of_crops = [id_in_crop_name(sign) for sign in signs]
    given = [gis.as_text(feature.get("id")) for feature in features]
    of_features = [int(text) if text.isdecimal() else 0 for text in given]
    pairs = zip(of_crops, of_features, strict=True)
    ids = of_features if all(of_crop in (0, own) for of_crop, own in pairs) else of_crops
    return ids if all(ids) else None


def _is_whole_but_for_nulls(features: list[Json], columns: set[str]) -> bool:
    """Tell whether a file has a survey's full rows, saved by a program that leaves out nulls."""
    has_nulls = any(None in gis.properties_of(feature).values() for feature in features)
    return not has_nulls and columns >= {"needs_review", "complete", "temporary", "best_views"}


def _check_ids(signs: list[Sign]) -> None:
    """Refuse an id that two signs share. A sign without an id is given a new one later."""
    for id_, uses in Counter(sign.id for sign in signs if sign.id).items():
        if uses > 1:
            raise InputError(f"Several signs have the id {id_}. Clear it for all but one.")
        if id_ < 0:
            raise InputError(f"A sign has the negative id {id_}. Clear it.")


def _check_columns(signs: list[Sign], columns: set[str], is_format_1: bool) -> None:
    """Refuse an export that lacks a column which the comparison needs, or a sign without a name."""
    needed = migrations.FORMAT_1_NEEDS if is_format_1 else _needed_columns(signs)
    lost = [name for name in dict.fromkeys(needed) if name not in columns]
    if signs and lost == ["id"]:
        raise InputError(
            "The signs have lost their `id`. Export that column, or give ogr2ogr -preserve_fid."
        )
    if signs and lost:
        raise InputError(
            f"It is an export of a survey that lacks the columns {', '.join(lost)}. Export all "
            "columns, or give the survey's own file. If these are OpenStreetMap's signs, give "
            "each its node's id, as in `@id`: node/123."
        )
    for number, sign in enumerate(signs, 1):
        if not sign.name:
            raise _wrong_value(number, "name", "It is empty. Add signs in the review page")


def _needed_columns(signs: list[Sign]) -> Iterator[str]:
    """Yield the columns that an intact inventory of these signs has.

    They depend on the signs, because a survey omits some columns where they are null.
    """
    yield from _NEEDED_COLUMNS
    by_name = {meaning.name: meaning for meaning in meanings().values()}
    for sign in signs:
        if meaning := by_name.get(sign.name or ""):
            if sign.code:
                yield "meaning"
            has_figure = "[" in (sign.traffic_sign or "").partition(",")[0]
            if has_figure and sign.complete and meaning.carries and meaning.carries.units:
                yield from ("value", "unit")


def _check_places(signs: list[Sign], has_header: bool) -> None:
    """Refuse a file whose coordinates were dropped, swapped, or saved in an unnamed system.

    The camera's places are ordinary columns, which a GIS leaves alone, so they serve as a check.
    """
    surveyed = [sign for sign in signs if sign.uncertainty_m is not None]
    if surveyed and not any(sign.place for sign in signs):
        raise InputError("The signs have lost their coordinates. Export the file with its points.")
    views = [
        (sign.place, (sign.camera_latitude, sign.camera_longitude), sign.uncertainty_m or 0)
        for sign in surveyed
        if sign.place and sign.camera_latitude is not None and sign.camera_longitude is not None
    ]
    if not views or any(_is_in_sight(*view) for view in views):
        return
    if any(_is_in_sight(place[::-1], camera, error) for place, camera, error in views):
        raise InputError("Latitude and longitude are swapped. GeoJSON has the longitude first.")
    if not has_header:  # The file has been in a format that may forget its coordinate system.
        raise InputError(
            "Every sign lies far from the camera that saw it, so the coordinates are not those of "
            "the survey. Save the file in WGS 84 (EPSG:4326)."
        )


def _is_in_sight(place: Place, camera: Place, uncertainty_m: float) -> bool:
    """Tell whether a sign's place is near enough to a camera's place to have been seen from it."""
    return math.hypot(*Plane(*camera).points(place)) <= _MAX_CAMERA_DISTANCE_M + uncertainty_m
