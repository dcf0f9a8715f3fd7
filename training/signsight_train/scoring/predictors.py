"""Whoever answers: the model in this process, or a server over HTTP."""

import json
from typing import Any, Protocol
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from signsight.errors import InputError
from signsight.model.recognizer import Recognizer
from signsight.model.results import Result, result
from signsight.picture.picture import Picture
from signsight.settings import load_settings
from signsight_train.errors import TrainingError


class Predictor(Protocol):
    def predict(self, data: bytes) -> Result: ...

    def detect(self, data: bytes) -> list[Result]: ...


class LocalPredictor:
    def __init__(self, recognizer: Recognizer) -> None:
        self._recognizer, self._manifest = recognizer, recognizer.folder.manifest

    def predict(self, data: bytes) -> Result:
        return result(self._recognizer.recognize(Picture(data)), self._manifest)

    def detect(self, data: bytes) -> list[Result]:
        return [result(sign, self._manifest) for sign in self._recognizer.detect(Picture(data))]


class ServerPredictor:
    def __init__(self, url: str, version: str) -> None:
        if not url.startswith(("http://", "https://")):
            raise TrainingError(f"--url must look like http://127.0.0.1:8000, not {url}.")
        key = load_settings().api_key
        self._url = url.rstrip("/")
        self._headers = {"X-API-Key": key.get_secret_value()} if key else {}
        if (served := self._call("/model", None)["version"]) != version:
            raise TrainingError(f"{url} serves the model version {served}, not {version}.")

    def predict(self, data: bytes) -> Result:
        answer: Result = self._call("/predict", data)
        return answer

    def detect(self, data: bytes) -> list[Result]:
        signs: list[Result] = self._call("/detect", data)["signs"]
        return signs

    def _call(self, route: str, data: bytes | None) -> Any:
        try:
            with urlopen(Request(self._url + route, data, self._headers), timeout=60) as reply:
                return json.load(reply)
        except HTTPError as error:
            if error.code in (413, 415, 422):
                raise InputError(json.load(error)["detail"]) from error
            raise TrainingError(f"{self._url}{route} answered {error.code}.") from error
        except OSError as error:
            raise TrainingError(f"Cannot reach {self._url}: {error}") from error
