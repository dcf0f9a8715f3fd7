"""What a worker does with pictures, and with the frames of a video."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from stat import S_ISREG
from typing import Any, NamedTuple

from signsight.cli.annotate.copies import save_copy
from signsight.cli.annotate.drawing import annotated
from signsight.cli.inputs import InputFile
from signsight.cli.process import describe
from signsight.errors import InputError
from signsight.model.results.schema import Result
from signsight.model.tasks import InferenceTask, Output
from signsight.picture import Picture
from signsight.picture.batches import in_batches
from signsight.picture.video import Frame
from signsight.settings import Settings, too_many_bytes

_FILE_ERRORS = InputError, OSError, MemoryError


class WorkItem(NamedTuple):
    source: InputFile
    frame: Frame | None = None
    error: str | None = None  # What is wrong with a video. It is reported after its frames.
    is_panorama: bool = False  # A frame cannot tell that by itself, as a file does.

    @property
    def seconds(self) -> float | None:
        return round(self.frame.seconds, 3) if self.frame else None


class Record(NamedTuple):
    """What is printed for one picture or frame."""

    file: str
    seconds: float | None  # Of a frame, from the video's start.
    body: Mapping[str, Any]  # That of POST /predict or /detect. Empty after an error.
    size: tuple[int, int] = (0, 0)  # The upright width and height.
    error: str | None = None

    @property
    def truncated(self) -> bool:
        return "truncated" in self.body

    @property
    def signs(self) -> list[Result]:
        return [] if self.error else self.body.get("signs", [self.body])


@dataclass(frozen=True)
class Predictor:
    task: InferenceTask
    settings: Settings
    annotate: Path | None

    def __call__(self, items: list[WorkItem]) -> list[Record]:
        waiting, records = deque(items), []
        for batch in in_batches(map(self._open, items)):
            for picture, output in zip(batch, self.task.run(batch, _message), strict=True):
                records.append(self._record(waiting.popleft(), picture, output))
        return records

    def _open(self, item: WorkItem) -> Picture | str:
        """The picture, or why it cannot be read."""
        if item.error:
            return item.error
        try:
            content = item.frame.pixels if item.frame else self._read(Path(item.source.file))
            return Picture(content, self.settings.pixel_limits, is_panorama=item.is_panorama)
        except _FILE_ERRORS as error:
            return describe(error)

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

    def _record(self, item: WorkItem, picture: Picture | str, output: Output | str) -> Record:
        if isinstance(picture, str) or isinstance(output, str):
            return Record(item.source.file, item.seconds, {}, error=str(output))
        if self.annotate and (not item.frame or any(sign.sign_found for sign in output.signs)):
            try:
                save_copy(annotated(picture, output.signs), self.annotate / _copy_name(item))
            except _FILE_ERRORS as error:
                return Record(item.source.file, item.seconds, {}, error=describe(error))
        size = int(picture.bounds.width), int(picture.bounds.height)
        return Record(item.source.file, item.seconds, output.body, size)


def _message(error: Exception) -> str:
    """Any other error is our own, and ends the run."""
    if not isinstance(error, _FILE_ERRORS):
        raise error
    return describe(error)


def _copy_name(item: WorkItem) -> Path:
    """A video's frames share a folder, and sort by their time."""
    name = Path(item.source.file).relative_to(item.source.folder)
    if item.frame:
        return name.with_name(f"{name.name}-frames") / f"{item.frame.seconds:09.3f}s.jpg"
    return name
