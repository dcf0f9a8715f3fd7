"""Whoever answers: the model in this process, or a server over HTTP."""

import json
from http.client import HTTPException
from typing import Any, Protocol
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from signsight import InputError, Model
from signsight.model.schema import Result
from signsight.settings import load_settings
from signsight_train.errors import TrainingError


class Predictor(Protocol):
    def predict(self, data: bytes) -> Result: ...

    def detect(self, data: bytes) -> list[Result]: ...


class LocalPredictor:
    def __init__(self, model: Model) -> None:
        self._model = model

    def predict(self, data: bytes) -> Result:
        return self._model.predict(data).to_dict()

    def detect(self, data: bytes) -> list[Result]:
        return [sign.to_dict() for sign in self._model.detect(data)]


class ServerPredictor:
    def __init__(self, url: str, model: Model) -> None:
        if not url.startswith(("http://", "https://")):
            raise TrainingError(f"--url must look like http://127.0.0.1:8000, not {url}.")
        key = load_settings().api_key
        self._url, self._query = url.rstrip("/"), urlencode({"model": model.name})
        self._headers = {"X-API-Key": key.get_secret_value()} if key else {}
        if (served := self._call("/model", None)["version"]) != model.version:
            raise TrainingError(f"{url} serves {model.name} {served}, not {model.version}.")

    def predict(self, data: bytes) -> Result:
        answer: Result = self._call("/predict", data)
        return answer

    def detect(self, data: bytes) -> list[Result]:
        signs: list[Result] = self._call("/detect", data)["signs"]
        return signs

    def _call(self, route: str, data: bytes | None) -> Any:
        address = f"{self._url}{route}?{self._query}"
        try:
            with urlopen(Request(address, data, self._headers), timeout=60) as reply:
                return json.load(reply)
        except HTTPError as error:
            with error:
                if error.code in (413, 415, 422):
                    raise InputError(json.load(error)["detail"]) from error
            raise TrainingError(f"{address} answered {error.code} {error.reason}.") from error
        except (OSError, HTTPException, ValueError) as error:
            raise TrainingError(f"No SignSight server answers at {self._url}: {error}") from error
