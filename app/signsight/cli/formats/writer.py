"""What every format does, and the plainest of them."""

import json
from abc import ABC, abstractmethod

from signsight.cli.inputs import Input
from signsight.cli.job import Job, Report


class Writer(ABC):
    """Prints reports as they come, so that memory does not grow with their number."""

    takes_videos = True

    def __init__(self, job: Job, files: list[Input]) -> None:
        self.job = job

    @abstractmethod
    def write(self, report: Report) -> None: ...

    def finish(self) -> None:
        """Print what had to wait for the last report."""
        return


class JsonLines(Writer):
    """The body of POST /predict or /detect, after the file's name and a frame's time."""

    def write(self, report: Report) -> None:
        line: dict[str, object] = {"filename": report.file}
        if report.seconds is not None:
            line["time"] = report.seconds
        if report.error:
            line["error"] = {"detail": report.error}
        else:
            line.update({"signs": report.signs} if self.job.detect else report.signs[0])
        print(json.dumps(line))
