"""Write signs.csv, with one row for each sign.

The review page saves the same table. It receives `LAYOUT`, so the columns and the labels of the
supplementary plates are defined only here.
"""

import csv
import io
import json
from typing import Any

from signsight.surveying.inventory.sign import COLUMNS, Sign
from signsight.text.escaping import spreadsheet_cell

_PLATE_LABELS = ("name", "text")  # A plate is listed by the first of these fields that it has.
_UNKNOWN_PLATE = "?"  # Stands in the list for a plate that has neither a class nor a text.
_PLATE_SEPARATOR = "; "  # Joins a sign's plates in one cell.

# What the review page needs to know to write the same table.
LAYOUT = {
    "columns": COLUMNS,
    "plate_labels": _PLATE_LABELS,
    "unknown_plate": _UNKNOWN_PLATE,
    "plate_separator": _PLATE_SEPARATOR,
}


def csv_of(signs: list[Sign]) -> str:
    """Return the signs as CSV, with the byte order mark that Excel needs for umlauts in UTF-8."""
    text = io.StringIO()
    rows = csv.writer(text)
    rows.writerow(COLUMNS)
    rows.writerows(map(_cell, sign.to_dict().values()) for sign in signs)
    return f"\N{BYTE ORDER MARK}{text.getvalue()}"


def _cell(value: Any) -> object:
    """Convert a property to a cell: booleans and tags as JSON, and plates as a list of labels."""
    match value:
        case bool() | dict():
            value = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
        case list():
            value = _PLATE_SEPARATOR.join(map(_plate_label, value))
    return spreadsheet_cell(value)


def _plate_label(plate: dict[str, Any]) -> str:
    return next(filter(None, map(plate.get, _PLATE_LABELS)), _UNKNOWN_PLATE)
