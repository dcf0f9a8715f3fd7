"""What happens to one picture, or to one frame of a video."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from stat import S_ISREG
from typing import NamedTuple

from signsight.cli.annotate import annotated
from signsight.cli.copies import save_copy
from signsight.cli.inputs import Input
from signsight.cli.process import describe
from signsight.errors import InputError
from signsight.model import schema
from signsight.model.model import Model
from signsight.model.result import Result
from signsight.picture import Picture
from signsight.picture.video import Frame
from signsight.settings import Settings, too_many_bytes

_FILE_ERRORS = InputError, OSError, MemoryError


class Task(NamedTuple):
    source: Input
    frame: Frame | None = None
    error: str | None = None  # What is wrong with a video. It is reported after its frames.

    @property
    def seconds(self) -> float | None:
        return round(self.frame.seconds, 3) if self.frame else None


class Report(NamedTuple):
    file: str
    signs: list[schema.Result]
    seconds: float | None = None  # Of a frame, from the video's start.
    size: tuple[int, int] = (0, 0)  # The upright width and height, when detecting.
    error: str | None = None


@dataclass(frozen=True)
class Job:
    model: Model
    settings: Settings
    detect: bool
    locate: bool
    min_confidence: float
    annotate: Path | None

    def __call__(self, tasks: list[Task]) -> list[Report]:
        if len(tasks) > 1 and not (self.detect or self.annotate):
            with suppress(*_FILE_ERRORS):  # Then one by one, to tell which file is bad.
                return self._in_one_batch(tasks)
        return [self._report(task) for task in tasks]

    def _in_one_batch(self, tasks: list[Task]) -> list[Report]:
        signs = self.model.predict_many(
            map(self._picture, tasks), locate=self.locate, min_confidence=self.min_confidence
        )
        return [
            Report(task.source.file, [sign.to_dict()], task.seconds)
            for task, sign in zip(tasks, signs, strict=True)
        ]

    def _report(self, task: Task) -> Report:
        report = Report(task.source.file, [], task.seconds, error=task.error)
        if task.error:
            return report
        try:
            picture = self._picture(task)
            signs = self._signs(picture)
            if self.annotate and (not task.frame or any(sign.sign_found for sign in signs)):
                save_copy(annotated(picture, signs), self.annotate / _copy_name(task))
        except _FILE_ERRORS as error:
            return report._replace(error=describe(error))
        size = int(picture.bounds.width), int(picture.bounds.height)
        return report._replace(signs=[sign.to_dict() for sign in signs], size=size)

    def _signs(self, picture: Picture) -> list[Result]:
        if self.detect:
            return self.model.detect(picture, min_confidence=self.min_confidence)
        return [self.model.predict(picture, locate=self.locate, min_confidence=self.min_confidence)]

    def _picture(self, task: Task) -> Picture:
        content = task.frame.pixels if task.frame else self._read(Path(task.source.file))
        return Picture(content, self.settings.pixel_limits)

    def _read(self, file: Path) -> bytes:
        # A shell's pipe has a writer. Any other may keep us waiting for ever.
        if not (S_ISREG(file.stat().st_mode) or str(file).startswith(("/dev/stdin", "/dev/fd/"))):
            raise InputError("This is not a regular file.")
        limit = self.settings.max_upload_bytes
        with file.open("rb") as stream:
            content = stream.read(limit + 1)
        if len(content) > limit:
            raise too_many_bytes("picture", limit, "max_upload_bytes")
        return content


def _copy_name(task: Task) -> Path:
    """A video's frames share a folder, and sort by their time."""
    name = Path(task.source.file).relative_to(task.source.folder)
    if task.frame:
        return name.with_name(f"{name.name}-frames") / f"{task.frame.seconds:09.3f}s.jpg"
    return name
