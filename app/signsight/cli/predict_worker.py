"""The part of `signsight predict` that runs in a worker process.

A `PredictWorker` reads a chunk of pictures or video frames, runs the model on them in batches,
writes any annotated copies, and returns a `Record` for each.
"""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from stat import S_ISREG
from typing import Any, NamedTuple

from signsight.cli.annotate.copies import save_copy
from signsight.cli.annotate.drawing import annotated
from signsight.cli.inputs import InputFile
from signsight.cli.lifecycle import describe
from signsight.errors import InputError
from signsight.model.results.schema import Result
from signsight.model.tasks import InferenceTask, Output
from signsight.picture import Picture
from signsight.picture.batches import in_batches
from signsight.picture.video import Frame
from signsight.settings import Settings, too_many_bytes

# These errors concern one file. They are reported in its record, and the run goes on.
_FILE_ERRORS = InputError, OSError, MemoryError


class WorkItem(NamedTuple):
    """A picture file to read, or one decoded frame of a video, or a video's error."""

    source: InputFile
    frame: Frame | None = None
    error: str | None = None  # A video's error comes as one more item, after its frames.
    is_panorama: bool = False  # This marks 360-degree frames, which have no metadata to say so.

    @property
    def seconds(self) -> float | None:
        """A frame's time from the start of its video, to the millisecond. None for a picture."""
        return round(self.frame.seconds, 3) if self.frame else None


class Record(NamedTuple):
    """The result or the error for one picture or video frame, ready to be printed."""

    file: str
    seconds: float | None  # A frame's time from the start of its video, or None for a picture.
    body: Mapping[str, Any]  # The JSON of POST /predict or /detect. It is empty after an error.
    size: tuple[int, int] = (0, 0)  # The width and height of the upright picture, in pixels.
    error: str | None = None

    @property
    def truncated(self) -> bool:
        """Whether the picture was too crowded to search in full, so that signs may be missing."""
        return "truncated" in self.body

    @property
    def signs(self) -> list[Result]:
        """The JSON of each result: all signs with --detect, else the one result. Empty on error."""
        return [] if self.error else self.body.get("signs", [self.body])


@dataclass(frozen=True)
class PredictWorker:
    """A callable that turns work items into records. It is pickled and sent to each process.

    Attributes:
        task: The model, and what it does with each picture.
        settings: The limits on a picture's bytes and pixels.
        annotate: The folder for annotated copies, or None to write none.
    """

    task: InferenceTask
    settings: Settings
    annotate: Path | None

    def __call__(self, items: list[WorkItem]) -> list[Record]:
        """Return a record for each item, in order."""
        waiting, records = deque(items), []
        for batch in in_batches(map(self._open, items)):
            for picture, output in zip(
                batch, self.task.run(batch, _file_error_message), strict=True
            ):
                records.append(self._record(waiting.popleft(), picture, output))
        return records

    def _open(self, item: WorkItem) -> Picture | str:
        """Return an item's picture, or a message that says why it cannot be read."""
        if item.error:
            return item.error
        try:
            content = item.frame.pixels if item.frame else self._read(Path(item.source.file))
            return Picture(content, self.settings.pixel_limits, is_panorama=item.is_panorama)
        except _FILE_ERRORS as error:
            return describe(error)

    def _read(self, file: Path) -> bytes:
        """Return a file's bytes, refusing a file that is too large or that could block for ever."""
        # A pipe from the shell has a writer. Any other pipe or device may never deliver data.
        if not (S_ISREG(file.stat().st_mode) or str(file).startswith(("/dev/stdin", "/dev/fd/"))):
            raise InputError("This is not a regular file.")
        limit = self.settings.max_upload_bytes
        with file.open("rb") as stream:
            content = stream.read(limit + 1)
        if len(content) > limit:
            raise too_many_bytes("picture", limit, "max_upload_bytes")
        return content

    def _record(self, item: WorkItem, picture: Picture | str, output: Output | str) -> Record:
        """Return an item's record, after saving its annotated copy if one is wanted.

        A string in place of the picture or the output is an error message.
        """
        if isinstance(picture, str) or isinstance(output, str):
            return Record(item.source.file, item.seconds, {}, error=str(output))
        if self.annotate and (not item.frame or any(sign.sign_found for sign in output.signs)):
            try:
                save_copy(annotated(picture, output.signs), self.annotate / _copy_name(item))
            except _FILE_ERRORS as error:
                return Record(item.source.file, item.seconds, {}, error=describe(error))
        size = int(picture.bounds.width), int(picture.bounds.height)
        return Record(item.source.file, item.seconds, output.body, size)


def _file_error_message(error: Exception) -> str:
    """Return the message for an error about one file. Re-raise any other, since that is a bug."""
    if not isinstance(error, _FILE_ERRORS):
        raise error
    return describe(error)


def _copy_name(item: WorkItem) -> Path:
    """Return the path of an item's annotated copy, relative to the folder for copies.

    A video's frames share a subfolder, and are named so that they sort by time.
    """
    name = Path(item.source.file).relative_to(item.source.folder)
    if item.frame:
        return name.with_name(f"{name.name}-frames") / f"{item.frame.seconds:09.3f}s.jpg"
    return name
