"""Read the parts of a GeoJSON file that GIS programs such as QGIS and GDAL change on saving.

They may reproject the coordinates, wrap a point in a MultiPoint, write lists as text, and cut
column names short. What can be undone exactly is undone here, and the rest is refused by cause.
"""

import json
import re
from collections.abc import Iterable
from typing import Any, TypeAlias

from signsight.errors import InputError

Json: TypeAlias = dict[str, Any]
Place: TypeAlias = tuple[float, float]  # The latitude and the longitude, in degrees.

# The ending of a name of WGS 84, in two or three dimensions, or of ETRS89 (EPSG:4258), whose
# coordinates differ from those of WGS 84 by about a metre at most.
_WGS_84_NAME = re.compile(r"(?:^|[:/])(?:CRS:?84h?|4326|4979|4258)$", re.IGNORECASE)
# GDAL writes a list of strings as "(2:a,b)" into a format that has no lists.
_GDAL_STRING_LIST = re.compile(r"\(\d+:(.*)\)")
# A Shapefile cuts each column name to ten characters. These are traffic_sign and needs_review.
_SHAPEFILE_COLUMNS = {"traffic_si", "needs_revi"}
_SAVE_IN_WGS_84 = "Save the file in WGS 84 (EPSG:4326)."


def properties_of(feature: Json) -> Json:
    """Return a feature's properties, which GeoJSON allows to be null."""
    return feature.get("properties") or {}


def columns_of(collection: Json) -> set[str]:
    """Return the names of the properties that occur in any feature of a collection."""
    return {name for feature in collection["features"] for name in properties_of(feature)}


def filled(properties: Json) -> Json:
    """Drop the empty properties. A table such as a CSV file turns a null into an empty string."""
    return {name: value for name, value in properties.items() if value not in (None, "")}


def check_collection(collection: Json) -> None:
    """Refuse a collection that is not in WGS 84, or whose columns a Shapefile has cut short."""
    if crs := collection.get("crs"):
        name = str(_crs_name(crs))
        if not _WGS_84_NAME.search(name):
            raise InputError(f"Its coordinates are in the `crs` {name}. {_SAVE_IN_WGS_84}")
    if cut := sorted(_SHAPEFILE_COLUMNS & columns_of(collection)):
        raise InputError(
            f"It has the column `{cut[0]}`, so it went through a Shapefile, which cuts names, "
            "times and long texts short. Export it from the original, or through a GeoPackage."
        )


def _crs_name(crs: Json | str) -> object:
    """Return what a `crs` member names: by a name, by an EPSG code, or by a link."""
    if isinstance(crs, str):
        return crs
    given = properties_of(crs)
    return given.get("name") or given.get("code") or given.get("href") or crs


def place_of(feature: Json) -> Place | None:
    """Return the place of a feature that is a single point, and None for any other geometry."""
    geometry = feature.get("geometry") or {}
    match geometry.get("type"), geometry.get("coordinates"):
        case ("Point", [x, y, *_]) | ("MultiPoint", [[x, y, *_]]):
            return checked_place(float(y), float(x))
    return None


def lines_of(feature: Json) -> Iterable[list[Place]]:
    """Return the vertices of each line of a LineString or MultiLineString feature."""
    geometry = feature.get("geometry") or {}
    parts = geometry.get("coordinates") or []
    lines = {"LineString": [parts], "MultiLineString": parts}.get(geometry.get("type", ""), [])
    return ([checked_place(float(y), float(x)) for x, y, *_ in line] for line in lines)


def checked_place(latitude: float, longitude: float) -> Place:
    """Return a latitude and a longitude as a place, or raise InputError if either is no angle."""
    if not (abs(latitude) <= 90 and abs(longitude) <= 180):
        raise InputError(
            f"The point {longitude:g}, {latitude:g} is not in degrees. {_SAVE_IN_WGS_84}"
        )
    return latitude, longitude


def nested(value: object) -> Any:
    """Restore a list or an object that was saved as text. Other values are returned unchanged.

    Raises:
        ValueError: If the text is neither JSON nor one of GDAL's lists of strings.
    """
    if not isinstance(value, str):
        return value
    if string_list := _GDAL_STRING_LIST.fullmatch(value):
        return string_list[1].split(",") if string_list[1] else []
    return json.loads(value)


def as_text(value: object) -> str:
    """Restore a text that a table took for a number: the code 206.0 becomes "206" again."""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
