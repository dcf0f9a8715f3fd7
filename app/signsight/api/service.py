"""What the routes of one worker share."""

from fastapi import Request

from signsight.api.monitoring.metrics import Metrics
from signsight.api.scheduling.runner import BatchRunner
from signsight.api.scheduling.scheduler import Scheduler
from signsight.api.served_models import ServedModels
from signsight.api.uploads.budget import Budget
from signsight.settings import Settings

# The rest is kept for decoding, so that a request is never refused once it has been accepted.
_UPLOADS_SHARE_OF_MEMORY = 0.2


class Service:
    def __init__(self, settings: Settings, models: ServedModels) -> None:
        self.settings, self.models = settings, models
        self.metrics = Metrics(models)
        self.budget = Budget(round(settings.memory_budget_bytes * _UPLOADS_SHARE_OF_MEMORY))
        self.scheduler = Scheduler(BatchRunner(settings, self.metrics), settings.max_queue)


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service
