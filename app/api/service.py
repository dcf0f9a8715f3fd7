"""What the routes of one worker share."""

from concurrent.futures import ThreadPoolExecutor

from fastapi import Request

from app.api import metrics
from app.api.batcher import Batcher
from app.api.budget import Budget
from app.recognition.annotate import png_data_url
from app.recognition.explainer import Explainer
from app.recognition.model_folder import ModelFolder
from app.recognition.recognition import Recognition
from app.recognition.recognizer import Recognizer
from app.results import Result, result
from app.settings import Settings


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
