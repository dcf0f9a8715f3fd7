"""The work of the inference thread: decode a batch of uploaded files, and run a task on them.

A file that cannot be used gets a `Refusal` in place of its result, and does not fail the batch.
"""

import logging
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from signsight.api.monitoring.metrics import Metrics
from signsight.api.problems import SERVER_FAILED, status_of
from signsight.capture.sampler import Sampler
from signsight.errors import InputError, UnsupportedFormatError
from signsight.model.tasks import InferenceTask, Output
from signsight.picture import Picture
from signsight.picture.batches import in_batches
from signsight.runtime.memory import release_freed_memory
from signsight.settings import MIB, Settings, too_many_bytes

# Before decoding a picture that needs more bytes than this, the server returns its freed heap
# memory to the operating system, so that the picture's memory does not come on top of that.
_TRIM_HEAP_ABOVE_BYTES = 300 * MIB
# This many leading bytes of an upload in an unsupported format are examined. If they are text, such
# as base64, the error message says so.
_TEXT_SAMPLE_BYTES = 64
_TEXT_HINT = "It begins as text: send the file's own bytes, not base64, a data URL or JSON."


class Refusal(NamedTuple):
    """The HTTP status and message for a file that got no result.

    It is no exception, because an exception's traceback would keep the file's pixels in memory.
    """

    status: int
    detail: str


Reply: TypeAlias = Mapping[str, Any] | Refusal


class BatchRunner:
    """Runs tasks on batches of uploaded files, within the size limits, and records metrics."""

    def __init__(self, settings: Settings, metrics: Metrics, sampler: Sampler | None) -> None:
        self._max_bytes, self._limits = settings.max_upload_bytes, settings.pixel_limits
        self._metrics, self._sampler = metrics, sampler

    def run_batch(
        self, task: InferenceTask, files: Sequence[bytes], waiting_since: float
    ) -> list[Reply]:
        """Run `task` on as many of the first `files` as fit into one batch.

        Args:
            task: What to do with each picture.
            files: Encoded pictures, in the order of the queue.
            waiting_since: When the oldest of them was queued, by `time.perf_counter`.

        Returns:
            A JSON body or a refusal for each file that was taken, which is at least the first.
        """
        started = time.perf_counter()
        self._metrics.time_stage("queue", started - waiting_since)
        batch = next(in_batches(map(self._open, files)))
        pictures = [each for each in batch if isinstance(each, Picture)]
        if pictures and pictures[-1].memory > _TRIM_HEAP_ABOVE_BYTES:
            release_freed_memory()
        outputs = task.run(batch, _refusal)
        seconds = time.perf_counter() - started
        if pictures:
            decoding = sum(picture.decode_seconds for picture in pictures)
            self._metrics.time_stage("decode", decoding)
            self._metrics.time_stage("inference", seconds - decoding)
        signs = [each.signs for each in outputs if isinstance(each, Output)]
        self._metrics.count_pictures(task.model, signs, seconds)
        if self._sampler:
            for picture, output in zip(batch, outputs, strict=True):
                if isinstance(picture, Picture) and isinstance(output, Output):
                    self._sampler.offer(picture, output.signs)
        return [each.body if isinstance(each, Output) else each for each in outputs]

    def _open(self, file: bytes) -> Picture | Refusal:
        """Open an uploaded file as a picture, or return why it is refused."""
        if len(file) > self._max_bytes:
            return _refusal(too_many_bytes("picture", self._max_bytes, "max_upload_bytes"))
        try:
            return Picture(file, self._limits)
        except UnsupportedFormatError as error:
            sample = file[:_TEXT_SAMPLE_BYTES]
            is_text = sample.isascii() and b"\0" not in sample
            return Refusal(415, f"{error} {_TEXT_HINT}" if is_text else str(error))
        except Exception as error:
            return _refusal(error)


def _refusal(error: Exception) -> Refusal:
    """Turn an error into a refusal. An error that is not the client's is logged, and gives 500."""
    if isinstance(error, InputError):
        return Refusal(status_of(error), str(error))
    logging.getLogger(__name__).error("A picture could not be answered.", exc_info=error)
    return Refusal(500, SERVER_FAILED)
