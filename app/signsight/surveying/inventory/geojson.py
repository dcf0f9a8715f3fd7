"""Write signs.geojson: a FeatureCollection with a versioned header and one Point for each sign.

The module `loading` reads such a file again. limits.geojson is written in the same way.
"""

import json
from collections.abc import Sequence

from signsight.surveying.inventory.gis import Json
from signsight.surveying.inventory.sign import Inventory

# The version of signs.geojson that this release writes, and the newest it reads.
FORMAT_VERSION = 2
WRITTEN = "signs.geojson"  # The name of the file that a survey writes.
CORRECTED = "signs-corrected"  # The start of the names of the files that the review page saves.
LIMITS = "limits.geojson"  # The name of the file with the speed limit along the drive.
LIMITS_VERSION_KEY = "limits_format_version"  # This member tells that file from any other.
LIMITS_HEADER = {"type": "FeatureCollection", LIMITS_VERSION_KEY: 1}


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


def dumps(header: Json, features: Sequence[Json]) -> str:
    """Serialize a FeatureCollection, with a feature on each line so that files can be diffed."""
    lines = ",\n".join(json.dumps(feature, ensure_ascii=False) for feature in features)
    return f'{json.dumps(header).removesuffix("}")}, "features": [\n{lines}\n]}}\n'
