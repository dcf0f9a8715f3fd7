"""The `csv` format: the rows of `signsight.text.results_table`, escaped for spreadsheets."""

import csv
import sys

from signsight.cli.formats.writer import Writer
from signsight.cli.inputs import InputFile
from signsight.cli.predict_worker import Record
from signsight.model.tasks import InferenceTask
from signsight.text.escaping import spreadsheet_cell
from signsight.text.results_table import COLUMNS, rows_of


class Csv(Writer):
    """Prints a header, and then a row for each sign. A picture without signs gets one row."""

    def __init__(self, task: InferenceTask, files: list[InputFile]) -> None:
        super().__init__(task, files)
        self._csv = csv.writer(sys.stdout, lineterminator="\n")
        self._csv.writerow(COLUMNS)

    def write(self, record: Record) -> None:
        """Print the rows of one picture or frame, or a single row with its error."""
        source = {"filename": record.file, "time": record.seconds, "error": record.error}
        for cells in [{}] if record.error else rows_of(record.signs, record.truncated):
            row = source | cells
            self._csv.writerow(spreadsheet_cell(row.get(column)) for column in COLUMNS)
