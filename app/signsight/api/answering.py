"""What the worker's thread does: put a question to a model, for a group of files."""

import ctypes
import logging
import platform
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from signsight.api.metrics import Metrics
from signsight.api.problems import FAILED, status_of
from signsight.api.questions import Question
from signsight.errors import InputError, UnsupportedFormatError
from signsight.picture import Picture
from signsight.settings import MIB, Settings, too_many_bytes

_GROUP_MEMORY = 8 * MIB  # Larger pictures gain nothing from sharing a batch.
_HUGE_MEMORY = 300 * MIB
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_ENCODED_HINT = "It begins as text: send the file's own bytes, not base64, a data URL or JSON."


class Refusal(NamedTuple):
    """Why a file has no answer. An exception would keep its pixels alive through the traceback."""

    status: int
    detail: str


Reply: TypeAlias = Mapping[str, Any] | Refusal


class Answerer:
    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        self._most_bytes, self._limits = settings.max_upload_bytes, settings.pixel_limits
        self._metrics = metrics

    def answer_some(
        self, question: Question, files: Sequence[bytes], waiting_since: float
    ) -> list[Reply]:
        """Replies for the first of `files`, and for as many more as fit in memory beside it."""
        started = time.perf_counter()
        self._metrics.time_stage("queue", started - waiting_since)
        opened = self._open_some(files)
        pictures = [each for each in opened if isinstance(each, Picture)]
        answers = iter(self._answer(question, pictures) if pictures else [])
        if pictures:
            decoding = sum(picture.decode_seconds for picture in pictures)
            self._metrics.time_stage("decode", decoding)
            self._metrics.time_stage("inference", time.perf_counter() - started - decoding)
        return [next(answers) if isinstance(each, Picture) else each for each in opened]

    def _open_some(self, files: Sequence[bytes]) -> list[Picture | Refusal]:
        opened: list[Picture | Refusal] = []
        memory = 0
        for file in files:
            opened.append(picture := self._open(file))
            memory += picture.memory if isinstance(picture, Picture) else 0
            if memory > _GROUP_MEMORY:
                break
        if memory > _HUGE_MEMORY and _GLIBC:
            _GLIBC.malloc_trim(0)  # It hoards what the locator freed, which no budget counts.
        return opened

    def _open(self, file: bytes) -> Picture | Refusal:
        if len(file) > self._most_bytes:
            return _refusal(too_many_bytes("picture", self._most_bytes, "max_upload_bytes"))
        try:
            return Picture(file, self._limits)
        except UnsupportedFormatError as error:
            return Refusal(415, f"{error} {_ENCODED_HINT}" if file[:64].isascii() else str(error))
        except Exception as error:
            return _refusal(error)

    def _answer(self, question: Question, pictures: list[Picture]) -> list[Reply]:
        try:
            answers = question.answers(pictures)
        except Exception as error:
            if len(pictures) == 1:
                return [_refusal(error)]
        else:
            for answer in answers:
                self._metrics.count_picture(question.model, answer.signs)
            return [answer.body for answer in answers]
        # One bad picture must not fail the others, which may be other clients'.
        return [reply for picture in pictures for reply in self._answer(question, [picture])]


def _refusal(error: Exception) -> Refusal:
    if isinstance(error, InputError):
        return Refusal(status_of(error), str(error))
    logging.getLogger(__name__).error("A picture could not be answered.", exc_info=error)
    return Refusal(500, FAILED)
