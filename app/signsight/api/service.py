"""What the routes of one worker share."""

from concurrent.futures import ThreadPoolExecutor

from fastapi import Request

from signsight.api import metrics
from signsight.api.batcher import Batcher
from signsight.api.budget import Budget
from signsight.model.explainer import Explainer
from signsight.model.folder import ModelFolder
from signsight.model.recognition import Recognition
from signsight.model.recognizer import Recognizer
from signsight.model.results import Result, result
from signsight.picture.annotate import png_data_url
from signsight.settings import Settings


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.recognizer = Recognizer(ModelFolder(settings.model_dir), settings.provider)
        self.explainer = Explainer(self.recognizer)
        self.batcher = Batcher(self.recognizer.classifier)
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
