"""Get a model's answers for scoring, either in this process or from a server over HTTP.

Both predictors take encoded pictures and return the service's JSON results, so that the same
scoring code measures the library and a deployment.
"""

import json
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from http.client import HTTPException
from typing import Any, Protocol, TypeVar
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from signsight import InputError, Model
from signsight.model.results.schema import Result, SignOrPlate
from signsight.primitives.box import Box
from signsight.settings import load_settings
from signsight_train.console import in_parallel
from signsight_train.datasets.dataset import Case
from signsight_train.errors import TrainingError
from signsight_train.scoring.figures import GivenAnswer, Ranking
from signsight_train.skips import skip

Answer = TypeVar("Answer")

# HTTP statuses (too large, unsupported type, unprocessable) with which a server under `evaluate
# --url` refuses one picture. That picture is skipped, while any other error ends the evaluation.
_BAD_PICTURE_STATUSES = (413, 415, 422)
# Seconds that `evaluate --url` waits for a silent server before it gives up with an error.
_TIMEOUT_SECONDS = 60


class Predictor(Protocol):
    """The calls that scoring makes to a model, whether it runs locally or on a server."""

    def predict(self, data: bytes, read: bool = True) -> Result:
        """Classify the main sign in an encoded picture. `read=False` turns OCR off."""

    def detect(self, data: bytes) -> list[Result]:
        """Detect and classify every sign in an encoded picture."""

    def clock(self) -> float:
        """Return the time in seconds, on the clock that suits timing this predictor's calls."""


class LocalPredictor:
    """A predictor that runs the model in this process, optionally for one country's signs."""

    def __init__(self, model: Model, country: str | None = None) -> None:
        self._model, self._country = model, country

    def predict(self, data: bytes, read: bool = True) -> Result:
        """Classify the main sign in an encoded picture. `read=False` turns OCR off."""
        return self._model.predict(data, read=read, country=self._country).to_dict()

    def detect(self, data: bytes) -> list[Result]:
        """Detect and classify every sign in an encoded picture."""
        return [sign.to_dict() for sign in self._model.detect(data, country=self._country)]

    def clock(self) -> float:
        """Return this process's CPU time in seconds."""
        return time.process_time()


class ServerPredictor:
    """A predictor that sends each picture to a running SignSight server."""

    def __init__(self, url: str, model: Model, country: str | None = None) -> None:
        """Check that the server at `url` serves the same version of `model`, or else raise."""
        if not url.startswith(("http://", "https://")):
            raise TrainingError(f"--url must look like http://127.0.0.1:8000, not {url}.")
        key = load_settings().api_key
        self._url, self._query = url.rstrip("/"), {"model": model.name}
        self._headers = {"X-API-Key": _as_header_value(key.get_secret_value())} if key else {}
        match self._call("/model", None):
            case {"version": model.version}:
                pass
            case {"version": served}:
                raise TrainingError(f"{url} serves {model.name} {served}, not {model.version}.")
            case _:
                raise TrainingError(f"No SignSight server answers at {self._url}.")
        self._query |= {"country": country} if country else {}

    def predict(self, data: bytes, read: bool = True) -> Result:
        """Classify an encoded picture through POST /predict. `read=False` turns OCR off."""
        answer: Result = self._call("/predict", data, **({} if read else {"read": "false"}))
        return answer

    def detect(self, data: bytes) -> list[Result]:
        """Detect every sign in an encoded picture through POST /detect."""
        signs: list[Result] = self._call("/detect", data)["signs"]
        return signs

    def clock(self) -> float:
        """Return the wall-clock time in seconds, since the work happens in another process."""
        return time.perf_counter()

    def _call(self, route: str, data: bytes | None, **options: str) -> Any:
        """POST `data` to a route, or GET it if `data` is None, and return the parsed JSON.

        Raises:
            InputError: If the server refuses this picture.
            TrainingError: If the server cannot be reached or fails in any other way.
        """
        address = f"{self._url}{route}?{urlencode(self._query | options)}"
        try:
            with urlopen(Request(address, data, self._headers), timeout=_TIMEOUT_SECONDS) as reply:
                return json.load(reply)
        except HTTPError as error:
            if error.code in _BAD_PICTURE_STATUSES:
                raise InputError(_error_detail(error)) from error
            raise TrainingError(
                f"{address} answered {error.code}: {_error_detail(error)}"
            ) from error
        except (OSError, HTTPException, ValueError) as error:
            raise TrainingError(f"No SignSight server answers at {self._url}: {error}") from error


def answers_to(
    cases: Sequence[Case], ask: Callable[[bytes], Answer], title: str
) -> Iterator[tuple[Case, Answer]]:
    """Call `ask` on all pictures in parallel, and yield each case with its answer.

    Unreadable pictures are reported as skipped. `title` labels the progress bar.
    """

    def attempt(case: Case) -> Answer | Exception:
        try:
            return ask(case.read())
        except (InputError, OSError) as error:
            return error.with_traceback(None)  # A traceback would keep the picture in memory.

    for case, answer in zip(cases, in_parallel(attempt, cases, f"Scoring {title}"), strict=True):
        if isinstance(answer, Exception):
            skip(case.file, answer)
        else:
            yield case, answer


def ranking_of(answer: SignOrPlate) -> Ranking:
    """Return an answer's predictions as (class id, probability), the likeliest first."""
    return [(each["class_id"], each["probability"]) for each in answer["predictions"]]


def recognized_in(results: Iterable[SignOrPlate]) -> list[GivenAnswer]:
    """Return the top-1 class and the box of each result that is recognized."""
    named = (each for each in results if each["recognized"])
    return [GivenAnswer(*ranking_of(each)[0], Box(**each["box"])) for each in named]


def _as_header_value(key: str) -> str:
    """Encode an API key so that its UTF-8 bytes reach the server in an HTTP header.

    The server compares UTF-8 bytes, but urllib encodes header values as Latin-1.
    """
    return key.strip().encode().decode("latin-1")


def _error_detail(refusal: HTTPError) -> str:
    """Return the `detail` of an error response, or the HTTP reason if the body has none.

    A proxy in front of the server answers in HTML rather than JSON.
    """
    with refusal:
        try:
            return str(json.load(refusal)["detail"])
        except (OSError, HTTPException, ValueError, LookupError, TypeError):
            return f"{refusal.reason}."
