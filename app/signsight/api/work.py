"""One request's pictures, within the worker's memory and queue."""

import asyncio
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias, TypeVar

from fastapi import Request

from signsight.api import metrics
from signsight.api.budget import Claim
from signsight.api.problems import OverloadedError
from signsight.api.service import service_of
from signsight.api.uploads import Body
from signsight.box import Box
from signsight.errors import InputError
from signsight.model.recognition import Recognition
from signsight.model.recognizer import is_final
from signsight.picture.picture import Picture
from signsight.picture.tiny import TINY_BYTES, tiny_pixels
from signsight.settings import too_many_bytes

Answer = TypeVar("Answer")
File: TypeAlias = bytes | memoryview

_GROUP = 16  # So many tiny pictures at a time, and then other requests get their turn.


class Work(Claim):
    """A bad picture gives its error as a value, so that the rest of a batch can go on."""

    def __init__(self, request: Request) -> None:
        self.service = service_of(request)
        super().__init__(self.service.budget)
        self._request = request
        self._admitted = False

    @property
    def body(self) -> Body:
        body = Body(self._request, self.service.settings, self)
        if body.announced > TINY_BYTES:
            self._check_queue()  # Better now than after reading megabytes.
        return body

    async def recognize(
        self, files: Sequence[File], locate: bool = True, box: Box | None = None
    ) -> list[Recognition | InputError]:
        recognize = partial(self.service.recognizer.recognize, locate=locate, box=box)
        answers: list[Recognition | InputError] = []
        for start in range(0, len(files), _GROUP):
            group = files[start : start + _GROUP]
            wholes = {} if box else await self._glance(group)
            for index, file in enumerate(group):
                whole = wholes.get(index)
                if whole is None:
                    answers.append(await self.run(file, recognize))
                elif is_final(whole, locate):
                    answers.append(whole)
                else:  # Even with the locator, a tiny picture is not worth the thread.
                    answers.append(recognize(Picture(bytes(file), self.service.limits)))
        return answers

    async def run(self, file: File, job: Callable[[Picture], Answer]) -> Answer | InputError:
        """Do `job` on the worker's thread, where one picture is decoded at a time."""
        service = self.service
        if len(file) > (limit := service.settings.max_upload_bytes):
            return too_many_bytes("picture", limit, "max_upload_bytes")
        self._check_queue()
        self._admitted = True
        service.queued += 1
        try:
            run = asyncio.get_running_loop().run_in_executor
            return await run(service.thread, self._run, file, job, time.perf_counter())
        finally:
            service.queued -= 1

    def _check_queue(self) -> None:
        # A batch that has begun keeps its place.
        if self.service.queued >= self.service.settings.max_queue and not self._admitted:
            raise OverloadedError

    def _run(
        self, file: File, job: Callable[[Picture], Answer], queued_at: float
    ) -> Answer | InputError:
        started = time.perf_counter()
        metrics.time_stage("queue", started - queued_at)
        try:
            picture = Picture(bytes(file), self.service.limits)
            with self.borrowed(picture.memory):
                answer = job(picture)
        except InputError as error:
            return type(error)(str(error))  # Without the traceback, which holds the pixels.
        metrics.time_stage("decode", picture.decode_seconds)
        metrics.time_stage("inference", time.perf_counter() - started - picture.decode_seconds)
        return answer

    async def _glance(self, files: Sequence[File]) -> dict[int, Recognition]:
        """Classify the tiny pictures among `files` as a whole, together with other requests'."""
        service, started = self.service, time.perf_counter()
        most = min(TINY_BYTES, service.settings.max_upload_bytes)
        tiny = {
            index: pixels
            for index, file in enumerate(files)
            if len(file) <= most
            and (pixels := tiny_pixels(bytes(file), service.limits)) is not None
        }
        if not tiny:
            return {}
        views = [*map(service.manifest.preprocessing.view, tiny.values())]
        metrics.time_stage("decode", time.perf_counter() - started)
        rows = await service.batcher.probabilities(views)
        return {
            index: Recognition(Box(0, 0, pixels.shape[1], pixels.shape[0]), view, row)
            for (index, pixels), view, row in zip(tiny.items(), views, rows, strict=True)
        }


def or_raise(answer: Answer | InputError) -> Answer:
    if isinstance(answer, InputError):
        raise type(answer)(str(answer))  # A fresh one, or it and this frame would form a cycle.
    return answer
