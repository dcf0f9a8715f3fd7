"""review.html: one file that needs nothing but the crops beside it."""

import json
import os
from collections.abc import Collection, Sequence
from importlib.resources import files
from pathlib import Path
from string import Template
from urllib.parse import quote

import cv2
import numpy as np

from signsight.catalogue import osm
from signsight.model.model import Model
from signsight.surveying.geometry.earth import DECIMALS, Doubles, Plane
from signsight.surveying.inventory.geojson import Json
from signsight.surveying.inventory.sign import COLUMNS, NULLABLE, Sign
from signsight.surveying.output.review.choices import class_choices
from signsight.surveying.output.review.modules import import_map

_HERE = Path(__file__).parent
_ROUTE_TOLERANCE = 0.3  # Metres by which the drawn route may cut a corner.


def review_page(
    header: Json,
    signs: list[Sign],
    routes: list[Doubles],
    model: Model,
    out: Path,
    unrecognized: Sequence[Sign],
    upside_down: Collection[Path],
) -> str:
    sources = {view.source: view.file for sign in signs for view in sign.best_views if view.file}
    countries = dict.fromkeys(sign.country for sign in signs) or [model.vocabulary(None).country]
    survey = {
        "header": header,
        "columns": COLUMNS,
        "nullable": NULLABLE,
        "features": [sign.__geo_interface__ for sign in signs],
        "unrecognized": [sign.__geo_interface__ for sign in unrecognized],
        "upside_down": [source for source, file in sources.items() if file in upside_down],
        "routes": [_simplified(route) for route in routes if len(route)],
        "links": {source: _link(file, out) for source, file in sources.items()},
        "classes": {country or "": class_choices(model, country) for country in countries},
    }
    leaflet = files("js_lib_leaflet") / "static" / "js_lib_leaflet"
    return Template((_HERE / "page.html").read_text("utf-8")).substitute(
        leaflet_style=(leaflet / "leaflet.css").read_text("utf-8"),
        leaflet_script=(leaflet / "leaflet.js").read_text("utf-8"),
        style=(_HERE / "style.css").read_text("utf-8"),
        rule_script=osm.SCRIPT.read_text("utf-8"),
        import_map=_embedded(import_map(_HERE / "scripts" / "main.js")),
        survey=_embedded(survey),
    )


def _embedded(data: object) -> str:
    return json.dumps(data).replace("<", "\\u003c")  # A file's name may hold </script>.


def _simplified(route: Doubles) -> list[list[float]]:
    plane = Plane(*route[0])
    points = plane.points(route).astype(np.float32)
    corners = cv2.approxPolyDP(points, _ROUTE_TOLERANCE, closed=False).reshape(-1, 2)
    return list(plane.places(corners.astype(float)).round(DECIMALS).tolist())


def _link(file: Path, out: Path) -> str | None:
    """The way from the page to the file, unless it would tell the user's name to any reader."""
    file, out, home = file.resolve(), out.resolve(), Path.home().resolve()
    if file.anchor != out.anchor or (home in file.parents and home not in (out, *out.parents)):
        return None
    return quote(os.fsencode(Path(os.path.relpath(file, out)).as_posix()))
