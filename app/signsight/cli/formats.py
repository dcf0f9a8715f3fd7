"""Print reports as they come, so that memory does not grow with the folder."""

import csv
import json
import sys
from collections.abc import Callable
from typing import TypeAlias

from signsight.cli.job import Report
from signsight.model.result import TOP_K
from signsight.model.schema import Result
from signsight.text import printable, spreadsheet_cell

Writer: TypeAlias = Callable[[Report], None]

_PREDICTION = ("class_id", "name", "probability")


def jsonl() -> Writer:
    return lambda report: print(json.dumps(report))


def table() -> Writer:
    def write(report: Report) -> None:
        lines = [report["filename"]]
        if "error" in report:
            lines.append(f"  error: {report['error']['detail']}")
        elif not _signs(report):
            lines.append("  no sign found")
        for sign in _signs(report):
            verdict = "recognized" if sign["recognized"] else "not one of the known signs"
            lines.append("  {width} x {height} at {x}, {y}: ".format(**sign["box"]) + verdict)
            shown = sign["predictions"][: 1 if "signs" in report else TOP_K]
            lines += ["  {probability:7.1%} {class_id:3}  {name}".format(**each) for each in shown]
        print("\n".join(map(printable, lines)))

    return write


def comma_separated() -> Writer:
    """One row for each sign; a file without one still gets a row."""
    ranks = ["", *(f"_{rank}" for rank in range(2, TOP_K + 1))]
    columns = [
        *("filename", "recognized", *_PREDICTION, "x", "y", "width", "height"),
        *(key + rank for rank in ranks[1:] for key in _PREDICTION),
        "error",
    ]
    rows = csv.DictWriter(sys.stdout, columns, lineterminator="\n")
    rows.writeheader()

    def cells(sign: Result) -> dict[str, object]:
        return {"recognized": str(sign["recognized"]).lower(), **sign["box"]} | {
            key + rank: value
            for rank, prediction in zip(ranks, sign["predictions"], strict=False)
            for key, value in prediction.items()
            if key in _PREDICTION
        }

    def write(report: Report) -> None:
        shared = {"filename": report["filename"], "error": report.get("error", {}).get("detail")}
        for row in [cells(sign) for sign in _signs(report)] or [{}]:
            rows.writerow({key: spreadsheet_cell(value) for key, value in (shared | row).items()})

    return write


def _signs(report: Report) -> list[Result]:
    signs: list[Result] = report.get("signs", [] if "error" in report else [report])
    return signs


WRITERS = {"table": table, "jsonl": jsonl, "csv": comma_separated}
