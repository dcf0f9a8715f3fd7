"""The survey's own GeoJSON, written and read. A file with no version has format 1."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeAlias

from pydantic import TypeAdapter, ValidationError

from signsight.catalogue import GERMANY, SignClass, meaning_with
from signsight.catalogue.reading import Reading
from signsight.errors import InputError
from signsight.surveying.inventory.faces import face_of, showing
from signsight.surveying.inventory.sign import Face, Inventory, Sign, View

Json: TypeAlias = dict[str, Any]

FORMAT_VERSION = 2
WRITTEN, CORRECTED = "signs.geojson", "signs-corrected"

# A survey numbers its signs 1, 2, 3 and so on. A larger id than this was drawn at random for a
# sign that a reviewer added, and the numbering does not continue from there.
_MAX_SERIAL_ID = 10**9

_SIGN, _VIEW = TypeAdapter(Sign), TypeAdapter(View)
_VIEW_OF_FORMAT_1 = ("source", "time", "video_seconds", "crop")


def header_of(inventory: Inventory, survey_id: str) -> Json:
    """The review page keeps its work in the browser under `survey_id`."""
    return {
        "type": "FeatureCollection",
        "format_version": FORMAT_VERSION,
        "survey_id": survey_id,
        "last_id": inventory.last_id,
    }


def dumps(header: Json, signs: list[Sign]) -> str:
    """One sign a line, so that two surveys can be compared."""
    lines = ",\n".join(json.dumps(sign.__geo_interface__, ensure_ascii=False) for sign in signs)
    return f'{json.dumps(header).removesuffix("}")}, "features": [\n{lines}\n]}}\n'


def is_survey(collection: Json) -> bool:
    """A program such as QGIS drops the version when it saves the file."""
    rows = [feature.get("properties") or {} for feature in collection["features"]]
    has_our_rows = any("needs_review" in row and "views" in row for row in rows)
    return "format_version" in collection or has_our_rows


def is_format_1(collection: Json) -> bool:
    rows = (feature.get("properties") or {} for feature in collection["features"])
    return "format_version" not in collection and not any("review" in row for row in rows)


def inventory_of(collection: Json) -> Inventory:
    if collection.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
        raise InputError(
            f"It has format {collection['format_version']}, and this SignSight reads formats up "
            f"to {FORMAT_VERSION}. Upgrade SignSight."
        )
    read = _sign_of_format_1 if is_format_1(collection) else _sign
    signs = []
    for number, feature in enumerate(collection["features"], 1):
        if feature.get("geometry") and not place_of(feature):
            raise InputError(f"Feature {number} is no Point. Save each sign as a single point.")
        try:
            given = {key: each for key, each in feature["properties"].items() if each is not None}
            signs.append(read(given | place_of(feature)))
        except ValidationError as error:
            fault = error.errors()[0]
            name = ".".join(map(str, fault["loc"]))
            raise InputError(f"Feature {number} has a wrong `{name}`: {fault['msg']}.") from error
    if twice := [id_ for id_, uses in Counter(s.id for s in signs if s.id).items() if uses > 1]:
        raise InputError(f"Several signs have the id {twice[0]}. Clear it for all but one.")
    own_ids = [sign.id for sign in signs if sign.id != sign.osm_id]
    ids = [int(collection.get("last_id", 0)), *own_ids]
    return Inventory(signs, max((id_ for id_ in ids if id_ <= _MAX_SERIAL_ID), default=0))


def place_of(feature: Json) -> dict[str, float]:
    """Nothing for a feature that is no point."""
    geometry = feature.get("geometry") or {}
    if geometry.get("type") != "Point":
        return {}
    longitude, latitude = map(float, geometry["coordinates"][:2])
    return dict(zip(("latitude", "longitude"), checked_place(latitude, longitude), strict=True))


def checked_place(latitude: float, longitude: float) -> tuple[float, float]:
    if not (abs(latitude) <= 90 and abs(longitude) <= 180):
        raise InputError(
            f"The point {longitude:g}, {latitude:g} is not in degrees. Save the file in WGS 84 "
            "(EPSG:4326)."
        )
    return latitude, longitude


def _sign(properties: Mapping[str, Any]) -> Sign:
    sign = _SIGN.validate_python(properties)
    views = (replace(view, file=None, jpeg=b"") for view in sign.best_views)
    return replace(sign, best_views=tuple(views))


def _sign_of_format_1(properties: Mapping[str, Any]) -> Sign:
    """It was German throughout, named plates only by their codes, and held the source's path."""
    sign = _sign(properties)
    view = _VIEW.validate_python({key: properties.get(key) for key in _VIEW_OF_FORMAT_1})
    name = view.source and view.source.replace("\\", "/").rpartition("/")[2]
    sign = replace(
        sign,
        country=GERMANY,
        best_views=(replace(view, source=name),),
        review="corrected" if sign.confidence is None else None,
    )
    sign_class = SignClass.model_validate(properties)
    plates = [_plate_with(code) for code in (sign.traffic_sign or "").split(",")[1:]]
    return showing(sign, face_of(sign_class, Reading(), GERMANY), plates)


def _plate_with(code: str) -> Face:
    """Format 1 also wrote unrecognized plates, by a likeliest class that may be no plate."""
    meaning = meaning_with(code)
    if not (meaning and meaning.is_plate):
        return Face()
    return Face(
        meaning=meaning.key, name=meaning.name, name_de=meaning.name_de, code=code, stvo_code=code
    )
