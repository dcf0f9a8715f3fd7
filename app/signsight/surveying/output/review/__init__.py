"""Build review.html, the page on which a person checks and corrects a survey.

The page is one file that works offline and needs only the crops beside it. Leaflet, the style
sheet, the scripts, the texts of all languages and the survey's data are embedded in page.html.
"""

import json
import os
from collections.abc import Collection, Sequence
from importlib.resources import files
from pathlib import Path
from string import Template
from urllib.parse import quote

from signsight.catalogue import osm
from signsight.model.model import Model
from signsight.surveying.geometry.earth import Doubles, simplified
from signsight.surveying.inventory.gis import Json
from signsight.surveying.inventory.naming import with_source_names
from signsight.surveying.inventory.pairing import PAIRING
from signsight.surveying.inventory.sign import NULLABLE, Sign
from signsight.surveying.output import table
from signsight.surveying.output.review.choices import choices_by_country
from signsight.surveying.output.review.embedding import data_url, import_map
from signsight.translation import LANGUAGES, messages

_HERE = Path(__file__).parent
_DOMAIN = "review"  # The gettext domain of the page's own texts.
# The review page offers at most this many unrecognized detections for adding as signs, since it
# embeds each one's crop.
_MAX_UNRECOGNIZED = 500


def review_page(
    header: Json,
    run: str,
    signs: list[Sign],
    routes: list[Doubles],
    model: Model,
    out: Path,
    unrecognized: Sequence[Sign],
    upside_down: Collection[Path],
    *,
    lang: str | None = None,
    limits: Sequence[Json] = (),
) -> str:
    """Return the HTML of a survey's review page.

    Args:
        header: The members of signs.geojson that come before its features.
        run: Identifies these signs among all the surveys that are written to one folder.
        signs: The signs, with their ids and the names of their crops.
        routes: For each drive, the camera's latitude and longitude in each frame.
        model: The model whose classes a reviewer can choose from.
        out: The page's folder. Links to the user's photos and videos are relative to it.
        unrecognized: The detections that were left out, which a reviewer can add as signs.
        upside_down: The photos that were turned by 180 degrees before they were searched.
        lang: The language in which the page starts, or None for the browser's.
        limits: The features of limits.geojson, by which the page colours the route.
    """
    likeliest = sorted(unrecognized, key=lambda each: -(each.confidence or 0))[:_MAX_UNRECOGNIZED]
    # The detections are named among the signs, so that no name stands for two files.
    likeliest = with_source_names([*signs, *likeliest])[len(signs) :] if likeliest else []
    shown = [*signs, *likeliest]
    sources = {view.source: view.file for sign in shown for view in sign.best_views if view.file}
    classes, pictures = choices_by_country(model, shown)
    survey = {
        "header": header,
        "run": run,
        "table": table.LAYOUT,
        "nullable": NULLABLE,
        "matching": PAIRING._asdict(),
        "features": [sign.__geo_interface__ for sign in signs],
        "unrecognized": list(map(_unrecognized_feature, likeliest)),
        "unrecognized_count": len(unrecognized),
        "routes": [simplified(route) for route in routes if len(route)],
        "limits": list(limits),
        "lang": lang,
        "sources": {
            name: {"link": _link(file, out), "is_upside_down": file in upside_down}
            for name, file in sources.items()
        },
        "classes": classes,
        "pictures": pictures,
        "texts": {
            each: {"messages": messages(each, _DOMAIN), "phrasebook": osm.phrasebook(each)}
            for each in LANGUAGES
        },
    }
    leaflet = files("js_lib_leaflet") / "static" / "js_lib_leaflet"
    return Template((_HERE / "page.html").read_text("utf-8")).substitute(
        leaflet_style=(leaflet / "leaflet.css").read_text("utf-8"),
        leaflet_script=(leaflet / "leaflet.js").read_text("utf-8"),
        style=(_HERE / "style.css").read_text("utf-8"),
        rule_script=osm.SCRIPT.read_text("utf-8"),
        import_map=_script_json(import_map(_HERE / "scripts" / "main.js")),
        survey=_script_json(survey),
    )


def _unrecognized_feature(detection: Sign) -> Json:
    """Return an unrecognized detection as a GeoJSON feature, with its crop and a stable key.

    The key follows from the view, so two reviewers who add the detection add one sign.
    """
    feature, view = detection.__geo_interface__, detection.best_views[0]
    feature["properties"] |= {
        "key": f"unrecognized {view.source} {view.time} {view.box}",
        "picture": data_url("image/jpeg", view.jpeg),
    }
    return feature


def _script_json(data: object) -> str:
    """Serialize data for a script element, which a file name that holds </script> must not end."""
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")


def _link(file: Path, out: Path) -> str | None:
    """Return the relative URL from the folder `out` to a file.

    The result is None if the file is on another disk, or if the URL would lead through the home
    folder and so tell the user's name to anyone who gets the page.
    """
    file, out, home = file.resolve(), out.resolve(), Path.home().resolve()
    if file.anchor != out.anchor or (home in file.parents and home not in (out, *out.parents)):
        return None
    return quote(os.fsencode(Path(os.path.relpath(file, out)).as_posix()))
