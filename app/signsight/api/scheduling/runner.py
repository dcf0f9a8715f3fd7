"""What the worker's thread does: open a batch of files, and run a task on them."""

import logging
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from signsight.api.monitoring.metrics import Metrics
from signsight.api.problems import FAILED, status_of
from signsight.errors import InputError, UnsupportedFormatError
from signsight.model.tasks import InferenceTask, Output
from signsight.picture import Picture
from signsight.picture.batches import in_batches
from signsight.runtime.memory import release_freed_memory
from signsight.settings import MIB, Settings, too_many_bytes

_HUGE_MEMORY = 300 * MIB
_ENCODED_HINT = "It begins as text: send the file's own bytes, not base64, a data URL or JSON."


class Refusal(NamedTuple):
    """Why a file has no answer. An exception would keep its pixels alive through the traceback."""

    status: int
    detail: str


Reply: TypeAlias = Mapping[str, Any] | Refusal


class BatchRunner:
    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        self._most_bytes, self._limits = settings.max_upload_bytes, settings.pixel_limits
        self._metrics = metrics

    def run_batch(
        self, task: InferenceTask, files: Sequence[bytes], waiting_since: float
    ) -> list[Reply]:
        """Replies for the first of `files`, and for as many more as fit into its batch."""
        started = time.perf_counter()
        self._metrics.time_stage("queue", started - waiting_since)
        batch = next(in_batches(map(self._open, files)))
        pictures = [each for each in batch if isinstance(each, Picture)]
        if pictures and pictures[-1].memory > _HUGE_MEMORY:
            release_freed_memory()  # The decode will need it.
        outputs = task.run(batch, _refusal)
        if pictures:
            decoding = sum(picture.decode_seconds for picture in pictures)
            self._metrics.time_stage("decode", decoding)
            self._metrics.time_stage("inference", time.perf_counter() - started - decoding)
        signs = [each.signs for each in outputs if isinstance(each, Output)]
        self._metrics.count_pictures(task.model, signs)
        return [each.body if isinstance(each, Output) else each for each in outputs]

    def _open(self, file: bytes) -> Picture | Refusal:
        if len(file) > self._most_bytes:
            return _refusal(too_many_bytes("picture", self._most_bytes, "max_upload_bytes"))
        try:
            return Picture(file, self._limits)
        except UnsupportedFormatError as error:
            is_text = file[:64].isascii() and b"\0" not in file[:64]
            return Refusal(415, f"{error} {_ENCODED_HINT}" if is_text else str(error))
        except Exception as error:
            return _refusal(error)


def _refusal(error: Exception) -> Refusal:
    if isinstance(error, InputError):
        return Refusal(status_of(error), str(error))
    logging.getLogger(__name__).error("A picture could not be answered.", exc_info=error)
    return Refusal(500, FAILED)
