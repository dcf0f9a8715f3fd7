"""The state that all routes of one worker process share."""

from fastapi import Request

from signsight.api.monitoring.metrics import Metrics
from signsight.api.scheduling.runner import BatchRunner
from signsight.api.scheduling.scheduler import Scheduler
from signsight.api.served_models import ServedModels
from signsight.api.surveys.admission import Admission
from signsight.api.uploads.budget import Budget
from signsight.capture.folder import CaptureFolder
from signsight.capture.sampler import Sampler
from signsight.settings import Settings

# The fraction of a worker's memory budget that uploaded bytes may take. The rest is reserved for
# decoding, so that a request is never refused for memory once it has been accepted.
_UPLOADS_SHARE_OF_MEMORY = 0.2


class Service:
    """A worker's settings, models, metrics, upload budget, capture, scheduler and surveys."""

    def __init__(self, settings: Settings, models: ServedModels) -> None:
        self.settings, self.models = settings, models
        self.metrics = Metrics(models)
        self.budget = Budget(round(settings.memory_budget_bytes * _UPLOADS_SHARE_OF_MEMORY))
        self.capture_folder, self.sampler = None, None
        if settings.capture_dir:
            self.capture_folder = CaptureFolder(settings.capture_dir, settings.capture_max_bytes)
            self.sampler = Sampler(self.capture_folder, self.metrics.count_capture)
        runner = BatchRunner(settings, self.metrics, self.sampler)
        self.scheduler = Scheduler(runner, settings.max_queue)
        self.surveys = Admission(settings)


def service_of(request: Request) -> Service:
    """Return the `Service` of the application that received `request`."""
    service: Service = request.app.state.service
    return service
