"""What the routes share, and where their work runs."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from fastapi import Request

from app.api import metrics
from app.api.budget import Budget, Claim
from app.api.problems import OverloadedError
from app.api.uploads import Body
from app.recognition.annotate import png_data_url
from app.recognition.explainer import Explainer
from app.recognition.model_folder import ModelFolder
from app.recognition.picture import Picture
from app.recognition.recognition import Recognition
from app.recognition.recognizer import Recognizer
from app.results import Result, result
from app.settings import Settings, too_many_bytes

Answer = TypeVar("Answer")

# Below both, handing the picture to a thread costs more than the work.
_TINY_BYTES, _TINY_PIXELS = 64 * 1024, 160 * 160


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.recognizer = Recognizer(ModelFolder(settings.model_dir), settings.provider)
        self.explainer = Explainer(self.recognizer)
        self.manifest = self.recognizer.folder.manifest
        self.budget = Budget(settings.memory_budget_bytes)
        self.limits = settings.pixel_limits
        # A worker has one core. A second thread would only double the memory of decoding.
        self.thread = ThreadPoolExecutor(1, "pictures")
        self.queued = 0

    def result(self, recognition: Recognition, top_k: int, preview: bool = False) -> Result:
        answer = result(recognition, self.manifest, top_k)
        metrics.count_answer(answer["predictions"][0]["class_id"] if answer["recognized"] else None)
        if preview:
            answer["model_input"] = png_data_url(recognition.view)
        return answer


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


class Work(Claim):
    """One request's upload and its pictures, within the worker's memory and queue."""

    def __init__(self, request: Request) -> None:
        self.service = service_of(request)
        super().__init__(self.service.budget)
        self._request = request
        self._admitted = False

    @property
    def body(self) -> Body:
        return Body(self._request, self.service.settings, self)

    async def run(
        self, data: bytes, job: Callable[[Picture], Answer], slow: bool = False
    ) -> Answer:
        """Do `job` on the picture in `data`, off the event loop unless it is over in a moment."""
        service = self.service
        if len(data) > (limit := service.settings.max_upload_bytes):
            raise too_many_bytes("picture", limit, "max_upload_bytes")
        if len(data) <= _TINY_BYTES and not slow:
            started = time.perf_counter()
            picture = Picture(data, service.limits)
            if picture.pixel_count <= _TINY_PIXELS:
                return _timed(job, picture, started)
        # A batch that has begun is not turned away halfway.
        if service.queued >= service.settings.max_queue and not self._admitted:
            raise OverloadedError
        self._admitted = True
        service.queued += 1
        try:
            run = asyncio.get_running_loop().run_in_executor
            return await run(service.thread, self._run_large, data, job, time.perf_counter())
        finally:
            service.queued -= 1

    def _run_large(self, data: bytes, job: Callable[[Picture], Answer], queued_at: float) -> Answer:
        started = time.perf_counter()
        metrics.time_stage("queue", started - queued_at)
        picture = Picture(data, self.service.limits)
        self.grow(picture.memory)
        try:
            return _timed(job, picture, started)
        finally:
            picture.close()
            self.shrink(picture.memory)


def _timed(job: Callable[[Picture], Answer], picture: Picture, started: float) -> Answer:
    answer = job(picture)
    metrics.time_stage("decode", picture.decode_seconds)
    metrics.time_stage("inference", time.perf_counter() - started - picture.decode_seconds)
    return answer
