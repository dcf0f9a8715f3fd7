"""What to do with some pictures. The API and the command line both print these tasks' outputs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from signsight.model.model import Model
from signsight.model.results.result import Result
from signsight.picture import Picture
from signsight.picture.annotate import preview_data_url
from signsight.primitives.box import Box

Failure = TypeVar("Failure")


class Output(NamedTuple):
    body: Mapping[str, Any]  # As JSON.
    signs: list[Result]


class Keywords(NamedTuple):
    """Those that all of the model's methods take."""

    top_k: int
    min_confidence: float
    read: bool
    country: str | None


@dataclass(frozen=True)
class InferenceTask(ABC):
    """Pictures with equal tasks can share a batch."""

    model: Model
    keywords: Keywords

    def __post_init__(self) -> None:
        self.model.vocabulary(self.keywords.country)  # Its error is the task's, not a picture's.

    def run(
        self, batch: Sequence[Picture | Failure], on_error: Callable[[Exception], Failure]
    ) -> list[Output | Failure]:
        """An output for each picture, or what `on_error` makes of its error. Failures pass."""
        pictures = [each for each in batch if isinstance(each, Picture)]
        outputs = iter(self._isolated(pictures, on_error) if pictures else [])
        return [next(outputs) if isinstance(each, Picture) else each for each in batch]

    def _isolated(
        self, pictures: list[Picture], on_error: Callable[[Exception], Failure]
    ) -> Sequence[Output | Failure]:
        try:
            return self._outputs(pictures)
        except Exception as error:
            if len(pictures) == 1:
                return [on_error(error)]
        # One bad picture must not fail the others, which may be other clients'.
        return [self._isolated([picture], on_error)[0] for picture in pictures]

    def _outputs(self, pictures: list[Picture]) -> list[Output]:
        return [self._output(picture) for picture in pictures]

    @abstractmethod
    def _output(self, picture: Picture) -> Output: ...


@dataclass(frozen=True)
class Predict(InferenceTask):
    locate: bool
    box: Box | None = None
    preview: bool = False

    def _outputs(self, pictures: list[Picture]) -> list[Output]:
        if self.box:
            return super()._outputs(pictures)
        signs = self.model.predict_many(pictures, locate=self.locate, **self.keywords._asdict())
        return [Output(sign.to_dict(self.preview), [sign]) for sign in signs]

    def _output(self, picture: Picture) -> Output:
        keywords = self.keywords._asdict()
        sign = self.model.predict(picture, locate=self.locate, box=self.box, **keywords)
        return Output(sign.to_dict(self.preview), [sign])


@dataclass(frozen=True)
class Detect(InferenceTask):
    preview: bool = False

    def _output(self, picture: Picture) -> Output:
        signs = self.model.detect(picture, **self.keywords._asdict())
        body: dict[str, Any] = {"signs": [sign.to_dict(self.preview) for sign in signs]}
        if signs.truncated:
            body["truncated"] = True
        if self.preview:
            _, _, width, height = picture.bounds.corners()
            body["preview"] = {"url": preview_data_url(picture), "width": width, "height": height}
        return Output(body, signs)


@dataclass(frozen=True)
class Explain(InferenceTask):
    locate: bool
    box: Box | None

    def _output(self, picture: Picture) -> Output:
        keywords = self.keywords._asdict()
        explanation = self.model.explain(picture, locate=self.locate, box=self.box, **keywords)
        return Output(explanation.to_dict(), [explanation.result])
