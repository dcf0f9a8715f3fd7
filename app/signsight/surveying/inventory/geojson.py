"""Write signs.geojson: a FeatureCollection with a versioned header and one Point for each sign.

The module `loading` reads such a file again.
"""

import json

from signsight.surveying.inventory.gis import Json
from signsight.surveying.inventory.sign import Inventory, Sign

# The version of signs.geojson that this release writes, and the newest it reads.
FORMAT_VERSION = 2
WRITTEN = "signs.geojson"  # The name of the file that a survey writes.
CORRECTED = "signs-corrected"  # The start of the names of the files that the review page saves.


def header_of(inventory: Inventory, survey_id: str) -> Json:
    """Return the members of the FeatureCollection that come before its features.

    The review page stores the reviewer's work in the browser under `survey_id`.
    """
    return {
        "type": "FeatureCollection",
        "format_version": FORMAT_VERSION,
        "survey_id": survey_id,
        "last_id": inventory.last_id,
    }


def dumps(header: Json, signs: list[Sign]) -> str:
    """Serialize a survey as GeoJSON, with one sign on each line so that two files can be diffed."""
    lines = ",\n".join(json.dumps(sign.__geo_interface__, ensure_ascii=False) for sign in signs)
    return f'{json.dumps(header).removesuffix("}")}, "features": [\n{lines}\n]}}\n'
