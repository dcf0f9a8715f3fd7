"""Whoever answers: the model in this process, or a server over HTTP."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from http.client import HTTPException
from typing import Any, Protocol, TypeVar
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from signsight import InputError, Model
from signsight.model.results.schema import Result, SignOrPlate
from signsight.settings import load_settings
from signsight_train.console import in_parallel
from signsight_train.datasets.dataset import Case
from signsight_train.errors import TrainingError
from signsight_train.scoring.figures import Ranking
from signsight_train.skips import skip

Answer = TypeVar("Answer")

_BAD_PICTURE = (413, 415, 422)


class Predictor(Protocol):
    def predict(self, data: bytes, read: bool = True) -> Result: ...

    def detect(self, data: bytes) -> list[Result]: ...

    def clock(self) -> float:
        """Seconds, by which to time an answer."""


class LocalPredictor:
    def __init__(self, model: Model, country: str | None = None) -> None:
        self._model, self._country = model, country

    def predict(self, data: bytes, read: bool = True) -> Result:
        return self._model.predict(data, read=read, country=self._country).to_dict()

    def detect(self, data: bytes) -> list[Result]:
        return [sign.to_dict() for sign in self._model.detect(data, country=self._country)]

    def clock(self) -> float:
        return time.process_time()


class ServerPredictor:
    def __init__(self, url: str, model: Model, country: str | None = None) -> None:
        if not url.startswith(("http://", "https://")):
            raise TrainingError(f"--url must look like http://127.0.0.1:8000, not {url}.")
        key = load_settings().api_key
        self._url, self._query = url.rstrip("/"), {"model": model.name}
        self._headers = {"X-API-Key": _as_header(key.get_secret_value())} if key else {}
        match self._call("/model", None):
            case {"version": model.version}:
                pass
            case {"version": served}:
                raise TrainingError(f"{url} serves {model.name} {served}, not {model.version}.")
            case _:
                raise TrainingError(f"No SignSight server answers at {self._url}.")
        self._query |= {"country": country} if country else {}

    def predict(self, data: bytes, read: bool = True) -> Result:
        answer: Result = self._call("/predict", data, **({} if read else {"read": "false"}))
        return answer

    def detect(self, data: bytes) -> list[Result]:
        signs: list[Result] = self._call("/detect", data)["signs"]
        return signs

    def clock(self) -> float:
        return time.perf_counter()

    def _call(self, route: str, data: bytes | None, **options: str) -> Any:
        address = f"{self._url}{route}?{urlencode(self._query | options)}"
        try:
            with urlopen(Request(address, data, self._headers), timeout=60) as reply:
                return json.load(reply)
        except HTTPError as error:
            if error.code in _BAD_PICTURE:
                raise InputError(_cause_of(error)) from error
            raise TrainingError(f"{address} answered {error.code}: {_cause_of(error)}") from error
        except (OSError, HTTPException, ValueError) as error:
            raise TrainingError(f"No SignSight server answers at {self._url}: {error}") from error


def answers_to(
    cases: Sequence[Case], ask: Callable[[bytes], Answer], title: str
) -> Iterator[tuple[Case, Answer]]:
    """Each readable picture with its answer. The others are listed as skipped."""

    def attempt(case: Case) -> Answer | Exception:
        try:
            return ask(case.read())
        except (InputError, OSError) as error:
            return error.with_traceback(None)  # The traceback would keep the picture alive.

    for case, answer in zip(cases, in_parallel(attempt, cases, f"Scoring {title}"), strict=True):
        if isinstance(answer, Exception):
            skip(case.file, answer)
        else:
            yield case, answer


def ranking_of(answer: SignOrPlate) -> Ranking:
    return [(each["class_id"], each["probability"]) for each in answer["predictions"]]


def _as_header(key: str) -> str:
    """The server compares the key's UTF-8 bytes, and urllib sends a header as Latin-1."""
    return key.strip().encode().decode("latin-1")


def _cause_of(refusal: HTTPError) -> str:
    """The server's own words. A proxy in front of it answers in HTML."""
    with refusal:
        try:
            return str(json.load(refusal)["detail"])
        except (OSError, HTTPException, ValueError, LookupError, TypeError):
            return f"{refusal.reason}."
