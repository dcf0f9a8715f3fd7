"""The output formats of `signsight predict`. `WRITERS` maps each value of --format to its class."""

from signsight.cli.formats.coco import Coco
from signsight.cli.formats.csv_rows import Csv
from signsight.cli.formats.table import Table
from signsight.cli.formats.writer import JsonLines, Writer

WRITERS: dict[str, type[Writer]] = {"table": Table, "jsonl": JsonLines, "csv": Csv, "coco": Coco}
