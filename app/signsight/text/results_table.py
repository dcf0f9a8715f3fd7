"""The columns and rows of the results CSV, which has one row for each sign.

`signsight predict --format csv` prints these rows, and POST /detect returns them for the page's
"Save CSV". The rows are made from the JSON of the results, and are not yet escaped for
spreadsheets.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from signsight.text.wording import as_text, what_it_says

# How many of a sign's likeliest classes have columns in the results CSV. Changing it would move the
# later columns.
_RANKS_WITH_COLUMNS = 5

_RANKED_FIELDS = ("class_id", "name", "probability")
_FLAG_FIELDS = ("recognized", "sign_found", "complete")
_READING_FIELDS = ("text", "value", "unit", "hours")
_RULE_FIELDS = ("traffic_sign", "osm_tags", "rule")

# Programs also read the columns by position, so a new column goes at the end.
COLUMNS = (
    *("filename", "recognized", *_RANKED_FIELDS, "x", "y", "width", "height"),
    *(f"{key}_{rank}" for rank in range(2, _RANKS_WITH_COLUMNS + 1) for key in _RANKED_FIELDS),
    *("error", "time", "sign_found", "stvo_code", "name_de", "speed_kmh", "plates", "plate_codes"),
    *("code", *_READING_FIELDS, "plate_readings", "complete", *_RULE_FIELDS, "truncated"),
    *("country", "meaning", "description", "contained_in"),
)


def rows_of(signs: Sequence[Mapping[str, Any]], truncated: bool) -> list[dict[str, object]]:
    """Return one picture's rows: one for each sign, or a single row if it has no sign.

    A sign that a board shows follows the board's row. Its `contained_in` is the number of that row
    among the picture's rows, counted from 1.

    Args:
        signs: The picture's results, as `Result.to_dict` gives them.
        truncated: Whether the picture was too crowded to search in full.

    Returns:
        Each row's cells by column, without the empty ones. The caller adds `filename` and `time`.
    """
    rows: list[dict[str, object]] = []
    for sign in signs:
        board = {"contained_in": len(rows) + 1}
        rows += [_cells(sign), *(_cells(shown) | board for shown in sign.get("contains", []))]
    rows = rows or [{"sign_found": "false"}]
    for row in rows:
        row["truncated"] = "true" if truncated else ""
    return [{key: row[key] for key in COLUMNS if row.get(key) not in (None, "")} for row in rows]


def _cells(sign: Mapping[str, Any]) -> dict[str, object]:
    """Return the cells for one sign. The entries for its supplementary plates share a cell."""
    plates = sign.get("plates", [])
    plate_classes = [_class_cells(plate) for plate in plates]
    readings = [what_it_says(plate) for plate in plates]
    return {
        **{key: as_text(sign.get(key)) for key in (*_FLAG_FIELDS, *_READING_FIELDS, *_RULE_FIELDS)},
        "plates": "; ".join(str(each.get("name", "?")) for each in plate_classes),
        "plate_codes": "; ".join(str(each.get("code", "?")) for each in plate_classes),
        "plate_readings": "; ".join(readings) if any(readings) else "",
        "country": sign.get("country"),
        **sign["box"],
        **_class_cells(sign),
    }


def _class_cells(sign: Mapping[str, Any]) -> dict[str, object]:
    """Return the cells that name a sign's likeliest class and the runners-up.

    An unrecognized sign gets only a probability, since a reader would take a name for the answer.
    """
    best, *others = sign["predictions"]
    if not sign["recognized"]:
        return {"probability": best["probability"]}
    return dict(best) | {
        f"{key}_{rank}": prediction[key]
        for rank, prediction in enumerate(others, 2)
        for key in _RANKED_FIELDS
    }
