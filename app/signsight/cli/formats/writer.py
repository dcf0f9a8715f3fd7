"""What every format does, and the plainest of them."""

import json
from abc import ABC, abstractmethod

from signsight.cli.inputs import InputFile
from signsight.cli.predictor import Record
from signsight.model.tasks import InferenceTask


class Writer(ABC):
    """Prints records as they come, so that memory does not grow with their number."""

    takes_videos = True

    def __init__(self, task: InferenceTask, files: list[InputFile]) -> None:
        self.task = task

    @abstractmethod
    def write(self, record: Record) -> None: ...

    def finish(self) -> None:
        """Print what had to wait for the last record."""
        return


class JsonLines(Writer):
    """The body of POST /predict or /detect, after the file's name and a frame's time."""

    def write(self, record: Record) -> None:
        line: dict[str, object] = {"filename": record.file}
        if record.seconds is not None:
            line["time"] = record.seconds
        if record.error:
            line["error"] = {"detail": record.error}
        else:
            line.update(record.body)
        print(json.dumps(line))
