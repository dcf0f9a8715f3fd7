"""The base class of the output formats, and the `jsonl` format."""

import json
from abc import ABC, abstractmethod

from signsight.cli.inputs import InputFile
from signsight.cli.predict_worker import Record
from signsight.model.tasks import InferenceTask


class Writer(ABC):
    """Prints records to standard output as they arrive, so that memory use stays constant.

    Args:
        task: The task that produces the records.
        files: All input files of the run.
    """

    takes_videos = True

    def __init__(self, task: InferenceTask, files: list[InputFile]) -> None:
        self.task = task

    @abstractmethod
    def write(self, record: Record) -> None:
        """Print the result or the error of one picture or video frame."""

    def finish(self) -> None:
        """Print what a format can only write after the last record. Most have nothing left."""
        return


class JsonLines(Writer):
    """Prints a JSON object on one line for each picture or video frame."""

    def write(self, record: Record) -> None:
        """Print the file's name, a frame's time, and the error or the task's JSON."""
        line: dict[str, object] = {"filename": record.file}
        if record.seconds is not None:
            line["time"] = record.seconds
        if record.error:
            line["error"] = {"detail": record.error}
        else:
            line.update(record.body)
        print(json.dumps(line))
