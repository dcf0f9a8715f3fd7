"""The service's Prometheus metrics.

A single worker counts in memory. With several workers, prometheus_client keeps each one's counts in
files in a shared folder, and a scrape sums those files.
"""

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

SHARED_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"

# Upper bounds, in seconds, of the latency histograms' buckets: from a crop to a large batch.
_SECONDS_BUCKETS = (
    0.0005,
    0.001,
    0.0025,
    0.005,
    0.01,
    0.025,
    0.05,
    0.1,
    0.25,
    0.5,
    1,
    2.5,
    5,
    10,
    30,
)
# Upper bounds, in seconds, of the buckets for a survey's run time: from a refusal to a long clip.
_SURVEY_BUCKETS = (1, 2.5, 5, 10, 30, 60, 120, 300, 600)
# Upper bounds of the buckets in the Prometheus histogram of each sign's top-1 class probability.
_CONFIDENCE_BUCKETS = (0.1, 0.3, 0.5, 0.7, 0.9, 0.99)
# The `reason` label under which a refused request is counted, by its HTTP status.
_REJECTION_REASONS = {
    401: "unauthorized",
    408: "stalled",
    413: "too_large",
    415: "unsupported_format",
    422: "bad_input",
    503: "overloaded",
}
_OUTCOMES = ("recognized", "unrecognized", "no_sign")
_UNRECOGNIZED_LABEL = "none"
# The number of Prometheus files that each server process keeps: one of counters and one of
# histograms. If fewer exist, some were deleted, and they are created again.
_FILES_PER_WORKER = 2


class Metrics:
    """One worker's counters and histograms, which docs/guides/deployment.md lists."""

    def __init__(self, models: Iterable[Model]) -> None:
        self._models = list(models)
        self._collectors: list[Counter | Histogram] = []
        self._create_collectors()

    def count_request(self, route: str, status: int, seconds: float) -> None:
        """Record an answered request: its route's pattern, HTTP status and duration."""
        self._requests(route, status).inc()
        self._durations(route).observe(seconds)
        if status in _REJECTION_REASONS:
            self._rejections(_REJECTION_REASONS[status]).inc()

    def time_stage(self, stage: str, seconds: float) -> None:
        """Record the duration of a stage: upload, queue, decode or inference."""
        self._stages(stage).observe(seconds)

    def count_pictures(self, model: Model, pictures: list[list[Result]], seconds: float) -> None:
        """Record a model's answers, one list for each picture, and the time that they took."""
        name, version = model.name, model.version
        self._model_seconds(name, version).inc(seconds)
        signs = [sign for each in pictures for sign in each]
        for outcome, count in collections.Counter(map(_outcome, pictures)).items():
            self._pictures(name, version, outcome).inc(count)
        for label, count in collections.Counter(map(_class_label, signs)).items():
            self._predictions(name, version, label).inc(count)
        observe = self._confidences(name, version).observe
        for sign in signs:
            observe(sign.confidence)

    def count_survey(self, model: Model, seconds: float) -> None:
        """Record the time for which a survey's process ran, whatever its outcome."""
        self._surveys(model.name, model.version).observe(seconds)

    def count_capture(self, outcome: str) -> None:
        """Count one outcome of capture.

        A doubtful sign is "kept", a "duplicate", or dropped because the folder is "full". "failed"
        counts once for a whole batch of signs that met a disk error, and "feedback" once for each
        piece of feedback that was stored.
        """
        self._captures(outcome).inc()

    def replace_lost_files(self) -> None:
        """Recreate this worker's metrics files if a cleaner of temporary folders deleted them.

        The counts start again at zero, which Prometheus treats as a restart.
        """
        folder = _shared_folder()
        if folder and len(list(folder.glob(f"*_{os.getpid()}.db"))) < _FILES_PER_WORKER:
            self._create_collectors()

    def _create_collectors(self) -> None:
        """Register all counters and histograms at zero, replacing any earlier ones."""
        if folder := _shared_folder():
            folder.mkdir(0o700, parents=True, exist_ok=True)
            # prometheus_client holds its open files in this class, so a new class opens new files.
            values.ValueClass = values.get_value_class()  # type: ignore[no-untyped-call]
        while self._collectors:
            REGISTRY.unregister(self._collectors.pop())
        model = ["model", "version"]
        requests = Counter("signsight_requests", "Requests answered.", ["route", "status"])
        rejections = Counter("signsight_rejections", "Requests refused.", ["reason"])
        pictures = Counter("signsight_pictures", "Pictures read.", [*model, "outcome"])
        predictions = Counter("signsight_predictions", "Signs by class.", [*model, "class_id"])
        seconds = Counter("signsight_model_seconds", "Time spent on a model's pictures.", model)
        captures = Counter("signsight_captures", "Signs offered for storing.", ["outcome"])
        durations = Histogram(
            "signsight_request_seconds", "Time to answer.", ["route"], buckets=_SECONDS_BUCKETS
        )
        stages = Histogram(
            "signsight_stage_seconds", "Time by stage.", ["stage"], buckets=_SECONDS_BUCKETS
        )
        confidences = Histogram(
            "signsight_confidence",
            "The first class's probability.",
            model,
            buckets=_CONFIDENCE_BUCKETS,
        )
        surveys = Histogram(
            "signsight_survey_seconds", "A survey's run time.", model, buckets=_SURVEY_BUCKETS
        )
        self._collectors = [
            *(requests, rejections, pictures, predictions, seconds, captures),
            *(durations, stages, confidences, surveys),
        ]
        # These series start at zero, because Prometheus's rate() misses a series' first value.
        # Creating them also opens both metrics files, so that no request has to.
        for each in self._models:
            confidences.labels(each.name, each.version)
            seconds.labels(each.name, each.version)
            for outcome in _OUTCOMES:
                pictures.labels(each.name, each.version, outcome)
        # Looking up labels costs more than counting, so each combination of labels is cached.
        self._requests, self._rejections = cache(requests.labels), cache(rejections.labels)
        self._pictures, self._predictions = cache(pictures.labels), cache(predictions.labels)
        self._durations, self._stages = cache(durations.labels), cache(stages.labels)
        self._confidences, self._model_seconds = cache(confidences.labels), cache(seconds.labels)
        self._surveys, self._captures = surveys.labels, cache(captures.labels)


def registry_of_all_workers() -> CollectorRegistry:
    """Return a registry that reports the metrics summed over all worker processes."""
    registry = CollectorRegistry()
    registry.register(_AllWorkers())
    return registry


class _AllWorkers:
    """A Prometheus collector that merges the workers' files, or reads a lone worker's memory."""

    def collect(self) -> list[Metric]:
        """Return the current value of every metric."""
        if folder := _shared_folder():
            return list(MultiProcessCollector.merge(folder.glob("*.db")))  # type: ignore[no-untyped-call]
        return list(REGISTRY.collect())


def _class_label(sign: Result) -> int | str:
    """Return a result's `class_id` label, which is "none" for an unrecognized sign."""
    return named.class_id if sign.recognized and (named := sign.sign_class) else _UNRECOGNIZED_LABEL


def _outcome(signs: list[Result]) -> str:
    """Return a picture's `outcome` label, given the results for its signs."""
    for sign in signs:
        if sign.recognized:
            return "recognized"
    return "unrecognized" if any(sign.sign_found for sign in signs) else "no_sign"


def _shared_folder() -> Path | None:
    """Return the folder of the workers' metrics files, or None if there is only one worker."""
    return (
        Path(os.environ[SHARED_FOLDER_VARIABLE]) if SHARED_FOLDER_VARIABLE in os.environ else None
    )
