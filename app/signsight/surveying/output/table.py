"""signs.csv. The review page writes the same cells."""

import csv
import json
from pathlib import Path
from typing import Any

from signsight.surveying.inventory.sign import COLUMNS, Sign
from signsight.text.escaping import spreadsheet_cell


def write_csv(signs: list[Sign], path: Path) -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs that mark.
        rows = csv.writer(file)
        rows.writerow(COLUMNS)
        rows.writerows(map(_cell, sign.to_dict().values()) for sign in signs)


def _cell(value: Any) -> object:
    match value:
        case bool() | dict():
            return spreadsheet_cell(json.dumps(value, ensure_ascii=False, separators=(",", ":")))
        case list():
            names = (plate.get("name") or plate.get("text") or "?" for plate in value)
            return spreadsheet_cell("; ".join(names))
    return spreadsheet_cell(value)
