"""What a request asks of its pictures. Requests with equal questions can share a batch."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from signsight import Box, Model, Result
from signsight.picture import Picture
from signsight.picture.annotate import preview_data_url


class Answer(NamedTuple):
    body: Mapping[str, Any]
    signs: list[Result]


class Question(Protocol):
    @property
    def model(self) -> Model: ...

    def answers(self, pictures: list[Picture]) -> list[Answer]: ...


@dataclass(frozen=True)
class Predict:
    model: Model
    top_k: int
    min_confidence: float
    locate: bool
    box: Box | None = None
    preview: bool = False

    def answers(self, pictures: list[Picture]) -> list[Answer]:
        return [Answer(sign.to_dict(self.preview), [sign]) for sign in self._signs(pictures)]

    def _signs(self, pictures: list[Picture]) -> list[Result]:
        options: dict[str, Any] = {
            "top_k": self.top_k,
            "min_confidence": self.min_confidence,
            "locate": self.locate,
        }
        if self.box:
            return [self.model.predict(picture, box=self.box, **options) for picture in pictures]
        return self.model.predict_many(pictures, **options)


@dataclass(frozen=True)
class Detect:
    model: Model
    top_k: int
    min_confidence: float
    preview: bool = False

    def answers(self, pictures: list[Picture]) -> list[Answer]:
        return [self._answer(picture) for picture in pictures]

    def _answer(self, picture: Picture) -> Answer:
        signs = self.model.detect(picture, top_k=self.top_k, min_confidence=self.min_confidence)
        body: dict[str, Any] = {"signs": [sign.to_dict(self.preview) for sign in signs]}
        if self.preview:
            _, _, width, height = picture.bounds.corners()
            body["preview"] = {"url": preview_data_url(picture), "width": width, "height": height}
        return Answer(body, signs)


@dataclass(frozen=True)
class Explain:
    model: Model
    top_k: int
    min_confidence: float
    locate: bool
    box: Box | None

    def answers(self, pictures: list[Picture]) -> list[Answer]:
        return [self._answer(picture) for picture in pictures]

    def _answer(self, picture: Picture) -> Answer:
        explanation = self.model.explain(
            picture,
            top_k=self.top_k,
            min_confidence=self.min_confidence,
            locate=self.locate,
            box=self.box,
        )
        return Answer(explanation.to_dict(), [explanation.result])
