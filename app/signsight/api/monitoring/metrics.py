"""Prometheus metrics. Several workers sum theirs through files in a folder that `serve` names."""

import collections
import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from prometheus_client import REGISTRY, CollectorRegistry, Counter, Histogram, values
from prometheus_client.core import Metric
from prometheus_client.multiprocess import MultiProcessCollector

from signsight.model.model import Model
from signsight.model.results.result import Result

SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)
_CONFIDENCES = (0.1, 0.3, 0.5, 0.7, 0.9, 0.99)
_REASONS = {
    401: "unauthorized",
    408: "stalled",
    413: "too_large",
    415: "unsupported_format",
    422: "bad_input",
    503: "overloaded",
}
_OUTCOMES = ("recognized", "unrecognized", "no_sign")
_UNRECOGNIZED = "none"


class Metrics:
    def __init__(self, models: Iterable[Model]) -> None:
        self._models = list(models)
        self._collectors: list[Counter | Histogram] = []
        self._start_at_zero()

    def count_request(self, route: str, status: int, seconds: float) -> None:
        self._requests(route, status).inc()
        self._durations(route).observe(seconds)
        if status in _REASONS:
            self._rejections(_REASONS[status]).inc()

    def time_stage(self, stage: str, seconds: float) -> None:
        self._stages(stage).observe(seconds)

    def count_pictures(self, model: Model, pictures: list[list[Result]]) -> None:
        """Each picture is given by its signs."""
        name, version = model.name, model.version
        signs = [sign for picture in pictures for sign in picture]
        for outcome, count in collections.Counter(map(_outcome, pictures)).items():
            self._pictures(name, version, outcome).inc(count)
        for class_id, count in collections.Counter(map(_class_label, signs)).items():
            self._predictions(name, version, class_id).inc(count)
        confidences = self._confidences(name, version)
        for sign in signs:
            confidences.observe(sign.confidence)

    def replace_lost_files(self) -> None:
        """Cleaners of the temporary folder delete them. Prometheus takes this as a restart."""
        if (folder := _shared_folder()) and len(list(folder.glob(f"*_{os.getpid()}.db"))) < 2:
            self._start_at_zero()

    def _start_at_zero(self) -> None:
        if folder := _shared_folder():
            folder.mkdir(0o700, parents=True, exist_ok=True)
            values.ValueClass = values.get_value_class()  # type: ignore[no-untyped-call]
        while self._collectors:
            REGISTRY.unregister(self._collectors.pop())
        model = ["model", "version"]
        requests = Counter("signsight_requests", "Requests answered.", ["route", "status"])
        rejections = Counter("signsight_rejections", "Requests refused.", ["reason"])
        pictures = Counter("signsight_pictures", "Pictures read.", [*model, "outcome"])
        predictions = Counter("signsight_predictions", "Signs by class.", [*model, "class_id"])
        durations = Histogram(
            "signsight_request_seconds", "Time to answer.", ["route"], buckets=_SECONDS
        )
        stages = Histogram("signsight_stage_seconds", "Time by stage.", ["stage"], buckets=_SECONDS)
        confidences = Histogram(
            "signsight_confidence", "The first class's probability.", model, buckets=_CONFIDENCES
        )
        self._collectors = [
            *(requests, rejections, pictures, predictions),
            *(durations, stages, confidences),
        ]
        # A rate misses what a series first appears with. This also opens both shared files, so
        # that no request ever has to.
        for each in self._models:
            confidences.labels(each.name, each.version)
            for outcome in _OUTCOMES:
                pictures.labels(each.name, each.version, outcome)
        # Looking labels up costs more than counting, so each combination is looked up once.
        self._requests, self._rejections = cache(requests.labels), cache(rejections.labels)
        self._pictures, self._predictions = cache(pictures.labels), cache(predictions.labels)
        self._durations, self._stages = cache(durations.labels), cache(stages.labels)
        self._confidences = cache(confidences.labels)


def all_workers() -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(_AllWorkers())
    return registry


class _AllWorkers:
    def collect(self) -> list[Metric]:
        if folder := _shared_folder():
            return list(MultiProcessCollector.merge(folder.glob("*.db")))  # type: ignore[no-untyped-call]
        return list(REGISTRY.collect())


def _class_label(sign: Result) -> int | str:
    return named.class_id if sign.recognized and (named := sign.sign_class) else _UNRECOGNIZED


def _outcome(signs: list[Result]) -> str:
    if any(sign.recognized for sign in signs):
        return "recognized"
    return "unrecognized" if any(sign.sign_found for sign in signs) else "no_sign"


def _shared_folder() -> Path | None:
    return Path(os.environ[SHARED_FOLDER]) if SHARED_FOLDER in os.environ else None
