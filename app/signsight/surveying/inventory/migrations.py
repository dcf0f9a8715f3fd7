"""Read the surveys of earlier formats. No other module knows how those differ from today's.

Format 1, of SignSight 0.2, has no `format_version`. Its signs are all German, each has a single
view, and plates appear only as codes in `traffic_sign`. Its corrected file leaves out the rejected
signs, and marks a correction only by a null `confidence`.
"""

from dataclasses import replace

from signsight.catalogue import GERMANY, SignClass, meaning_with
from signsight.catalogue.reading import Reading
from signsight.surveying.inventory.faces import face_of, showing
from signsight.surveying.inventory.gis import Json, columns_of, properties_of
from signsight.surveying.inventory.sign import (
    FORMAT_1_COLUMNS,
    PROPERTIES,
    Attributes,
    Face,
    Inventory,
    Sign,
    part_of,
)

# The columns that a file of format 1 must have. A file with fewer may be an export of a later
# format that has lost its reviews. The others are the geometry, or may be null in every row.
FORMAT_1_NEEDS = tuple(
    name
    for name in FORMAT_1_COLUMNS
    if name not in ("latitude", "longitude", "uncertainty_m", "reason", "video_seconds")
)
# The whole signs.geojson of a format 1 survey that found no signs.
EMPTY_FORMAT_1 = '{"type": "FeatureCollection", "features": [\n\n]}'


def is_format_1(collection: Json) -> bool:
    """Tell whether a survey has format 1. A GIS may also drop the version from a later file."""
    if "format_version" in collection:
        return False
    values = (properties_of(each).get("traffic_sign") for each in collection["features"])
    has_later_columns = columns_of(collection) & (set(PROPERTIES) - set(FORMAT_1_COLUMNS))
    # Format 1 wrote only German codes, and never a figure or hours in brackets.
    has_later_values = any(
        not value.startswith(f"{GERMANY}:") or "[" in value for value in values if value
    )
    return not (has_later_columns or has_later_values)


def upgraded_sign(sign: Sign) -> Sign:
    """Complete a sign that was read from a row of format 1 with the fields of today's format."""
    # Format 1 stored the whole path of a source file, and today's format stores only its name.
    views = tuple(
        replace(view, source=view.source and view.source.replace("\\", "/").rpartition("/")[2])
        for view in sign.best_views
    )
    sign = replace(
        sign,
        country=GERMANY,
        best_views=views,
        review="corrected" if sign.confidence is None else None,
    )
    sign_class = SignClass(
        class_id=sign.class_id or 0,
        name=sign.name or "",
        name_de=sign.name_de,
        stvo_code=sign.stvo_code,
    )
    plates = [_plate_with(code) for code in (sign.traffic_sign or "").split(",")[1:]]
    return showing(sign, face_of(sign_class, Reading(), GERMANY), plates)


def _plate_with(code: str) -> Face:
    """Return the supplementary plate that has this German code, or an unrecognized plate.

    Format 1 wrote an unrecognized plate as its likeliest class, which may not be a plate at all.
    """
    meaning = meaning_with(code)
    if not (meaning and meaning.is_plate):
        return Face()
    return Face(
        meaning=meaning.key, name=meaning.name, name_de=meaning.name_de, code=code, stvo_code=code
    )


def with_recovered_decisions(corrected: Inventory, original: Inventory) -> Inventory:
    """Recover what a corrected file of format 1 left out, from the survey that it was made from.

    A sign that only the original has was rejected, and a corrected sign gets the original's
    attributes as `surveyed`.
    """
    kept = {sign.id: sign for sign in corrected.signs}
    signs = []
    for found in original.signs:
        sign = kept.pop(found.id, replace(found, review="rejected", reason=None))
        surveyed = Attributes(**part_of(found, Attributes)) if sign.review == "corrected" else None
        signs.append(replace(sign, surveyed=surveyed))
    return Inventory([*signs, *kept.values()], max(corrected.last_id, original.last_id))


def views_in(properties: Json) -> list[Json]:
    """Return the views that a feature lists. Format 1 has one view, in the sign's own columns."""
    if "best_views" in properties:
        return list(properties["best_views"] or [])
    view = {name: properties.get(name) for name in ("source", "time", "video_seconds", "crop")}
    return [view] if any(view.values()) else []
