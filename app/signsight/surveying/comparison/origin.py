"""Tell a survey's GeoJSON from an OpenStreetMap export, even if only a few columns are left.

Both have points with `traffic_sign` and `direction`. A survey that was taken for OpenStreetMap
would lose its reviewer's decisions, and its ids would be written as those of nodes. So the clear
marks of either kind are looked for first, and then the weaker marks of a survey.
"""

import re

from signsight.catalogue import meanings
from signsight.surveying.inventory.geojson import CORRECTED, WRITTEN
from signsight.surveying.inventory.gis import Json, columns_of, properties_of
from signsight.surveying.inventory.sign import PROPERTIES

# Top-level members of a FeatureCollection that only a survey writes.
_SURVEY_MEMBERS = {"format_version", "survey_id", "last_id"}
# Columns of a survey that are no key of OpenStreetMap.
_SURVEY_COLUMNS = {
    *("needs_review", "stvo_code", "class_id", "uncertainty_m", "best_views", "reviewed_at"),
    *("merged_into", "osm_tags", "video_seconds", "camera_heading"),
}
# Columns that only the programs which export OpenStreetMap's data add.
_OSM_COLUMNS = {"@id", "@type", "full_id", "osm_type", "other_tags", "all_tags", "tags"}
# Columns that a survey and an export of OpenStreetMap's signs may both have on every row.
_SHARED_COLUMNS = {"traffic_sign", "direction", "name", "source", "osm_id", "latitude", "longitude"}
_OSM_ID = re.compile(r"(?:node/|way/|relation/|[nwr])-?\d+")  # Such as node/123 or n123.


def is_survey(collection: Json) -> bool:
    """Tell whether a FeatureCollection comes from a survey rather than from OpenStreetMap."""
    features, columns = collection["features"], columns_of(collection)
    if _SURVEY_MEMBERS & collection.keys() or _SURVEY_COLUMNS & columns:
        return True
    if _OSM_COLUMNS & columns or any(map(_is_osm_element, features)):
        return False
    return _has_weak_marks_of_survey(collection)


def _is_osm_element(feature: Json) -> bool:
    """Tell whether a feature has an id such as node/123, or a column that says it is a node."""
    row = properties_of(feature)
    has_osm_id = any(_OSM_ID.fullmatch(str(each.get("id"))) for each in (feature, row))
    return has_osm_id or "node" in (row.get(key) for key in ("type", "element", "element_type"))


def _has_weak_marks_of_survey(collection: Json) -> bool:
    """Guess whether GeoJSON with no clear marks of origin is a survey, and not OpenStreetMap's.

    The hints are a survey's column on every row, a sign name from the catalogue, ids that are bare
    numbers, and a layer that is named like a survey's file.
    """
    features = collection["features"]
    rows = list(map(properties_of, features))
    telling = set(PROPERTIES) - _SHARED_COLUMNS - {"id"}
    if any(all(column in row for row in rows) for column in telling):
        return True
    names = {meaning.name for meaning in meanings().values()}
    if any(row.get("name") in names for row in rows):
        return True
    if all(row.get("osm_id") for row in rows):
        return False
    # A bare number as the id may be a survey's or a node's. GDAL names a layer after its file.
    has_bare_ids = any("id" in each for each in (*features, *rows))
    layer = str(collection.get("name"))
    return has_bare_ids or f"{layer}.geojson" == WRITTEN or layer.startswith(CORRECTED)
