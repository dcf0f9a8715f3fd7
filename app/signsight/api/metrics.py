"""Prometheus metrics. With several workers they are summed through files that `serve` sets up."""

import os
from functools import cache

from prometheus_client import REGISTRY, CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector

_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)
_REASONS = {
    401: "unauthorized",
    408: "stalled",
    413: "too_large",
    415: "unsupported_format",
    422: "bad_input",
    503: "overloaded",
}
_UNRECOGNIZED = "none"

# Looking a label up costs more than counting, so each combination is looked up once.
_requests = cache(Counter("signsight_requests", "Requests answered.", ["route", "status"]).labels)
_durations = cache(
    Histogram("signsight_request_seconds", "Time to answer.", ["route"], buckets=_BUCKETS).labels
)
_stages = cache(
    Histogram("signsight_stage_seconds", "Time in each stage.", ["stage"], buckets=_BUCKETS).labels
)
_rejections = cache(Counter("signsight_rejections", "Requests refused.", ["reason"]).labels)
_answers = cache(
    Counter("signsight_predictions", "Answers by class; none is unrecognized.", ["class_id"]).labels
)


def count_request(route: str, status: int, seconds: float) -> None:
    _requests(route, status).inc()
    _durations(route).observe(seconds)
    if status in _REASONS:
        _rejections(_REASONS[status]).inc()


def time_stage(stage: str, seconds: float) -> None:
    _stages(stage).observe(seconds)


def count_answer(class_id: int | None) -> None:
    _answers(_UNRECOGNIZED if class_id is None else class_id).inc()


def exposition() -> bytes:
    registry = CollectorRegistry()
    registry.register(_AllWorkers())
    return generate_latest(registry)


class _AllWorkers:
    def collect(self) -> list[Metric]:
        several = "PROMETHEUS_MULTIPROC_DIR" in os.environ
        source = MultiProcessCollector(None) if several else REGISTRY  # type: ignore[no-untyped-call]
        families = list(source.collect())
        answers = {
            sample.labels["class_id"]: sample.value
            for family in families
            for sample in family.samples
            if sample.name == "signsight_predictions_total"
        }
        share = answers.get(_UNRECOGNIZED, 0) / max(sum(answers.values()), 1)
        meaning = "Share of the answers since start that were not recognized."
        return [*families, GaugeMetricFamily("signsight_unrecognized_ratio", meaning, share)]
