"""One run of the network for all the crops that arrive in the same turn of the event loop."""

import asyncio
import time

from signsight.api import metrics
from signsight.arrays import Floats, Pixels
from signsight.model.classifier import Classifier

_LARGEST_BATCH = 16  # Beyond this, the activations no longer fit the CPU's cache.


class Batcher:
    """It never waits for more crops, so a lone request loses nothing."""

    def __init__(self, classifier: Classifier) -> None:
        self._classifier = classifier
        self._views: list[Pixels] = []
        self._waiting: list[tuple[asyncio.Future[Floats], slice]] = []

    def probabilities(self, views: list[Pixels]) -> asyncio.Future[Floats]:
        loop = asyncio.get_running_loop()
        if len(self._views) + len(views) > _LARGEST_BATCH:
            self._run()
        if not self._waiting:
            loop.call_soon(self._run)
        future, start = loop.create_future(), len(self._views)
        self._waiting.append((future, slice(start, start + len(views))))
        self._views += views
        return future

    def _run(self) -> None:
        views, waiting = self._views, [each for each in self._waiting if not each[0].cancelled()]
        self._views, self._waiting = [], []
        if not waiting:
            return
        started = time.perf_counter()
        try:
            probabilities = self._classifier.probabilities(views)
        except Exception as error:  # Or its requests would wait for ever.
            for future, _ in waiting:
                future.set_exception(error)
            return
        metrics.time_stage("inference", time.perf_counter() - started)
        for future, rows in waiting:
            future.set_result(probabilities[rows])
