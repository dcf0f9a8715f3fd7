"""CSV, with a row for each sign. A picture without one still gets a row."""

import csv
import sys

from signsight.cli.formats.writer import Writer
from signsight.cli.inputs import InputFile
from signsight.cli.predictor import Record
from signsight.model.results.query import TOP_K
from signsight.model.results.schema import Result, SignOrPlate
from signsight.model.tasks import InferenceTask
from signsight.text.escaping import spreadsheet_cell
from signsight.text.wording import as_text, what_it_says

_RANKED = ("class_id", "name", "probability")
_FLAGS = ("recognized", "sign_found", "complete")
_READ = ("text", "value", "unit", "hours")
_MEANING = ("traffic_sign", "osm_tags", "rule")
_COLUMNS = (  # Programs read them by position too, so a new one goes to the end.
    *("filename", "recognized", *_RANKED, "x", "y", "width", "height"),
    *(f"{key}_{rank}" for rank in range(2, TOP_K + 1) for key in _RANKED),
    *("error", "time", "sign_found", "stvo_code", "name_de", "speed_kmh", "plates", "plate_codes"),
    *("code", *_READ, "plate_readings", "complete", *_MEANING, "truncated"),
)


class Csv(Writer):
    def __init__(self, task: InferenceTask, files: list[InputFile]) -> None:
        super().__init__(task, files)
        self._rows = csv.writer(sys.stdout, lineterminator="\n")
        self._rows.writerow(_COLUMNS)

    def write(self, record: Record) -> None:
        shared = {"filename": record.file, "time": record.seconds, "error": record.error}
        shared["truncated"] = "true" if record.truncated else None
        without_sign: dict[str, object] = {} if record.error else {"sign_found": "false"}
        for cells in [_cells(sign) for sign in record.signs] or [without_sign]:
            row = shared | cells
            self._rows.writerow(spreadsheet_cell(row.get(column)) for column in _COLUMNS)


def _cells(sign: Result) -> dict[str, object]:
    plates = sign.get("plates", [])
    readings = [what_it_says(plate) for plate in plates]
    return {
        **{key: as_text(sign.get(key)) for key in (*_FLAGS, *_READ, *_MEANING)},
        "plates": "; ".join(str(_answer(each).get("name", "?")) for each in plates),
        "plate_codes": "; ".join(str(_answer(each).get("code", "?")) for each in plates),
        "plate_readings": "; ".join(readings) if any(readings) else None,
        **sign["box"],
        **_answer(sign),
    }


def _answer(sign: SignOrPlate) -> dict[str, object]:
    """An unrecognized sign gets no name: a reader would take it for the answer."""
    best, *others = sign["predictions"]
    if not sign["recognized"]:
        return {"probability": best["probability"]}
    return dict(best) | {
        f"{key}_{rank}": value
        for rank, prediction in enumerate(others, 2)
        for key, value in prediction.items()
        if key in _RANKED
    }
