"""The options of a request, from its query and its form, and their description for OpenAPI.

The picture routes read these themselves: FastAPI would buffer an upload before any limit applies.
"""

import re
from collections.abc import Sequence
from typing import Any, Self

from fastapi import Request
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator
from starlette.datastructures import QueryParams

from signsight.api.problems import describe, unknown_parameter
from signsight.errors import InputError
from signsight.model.model import Model
from signsight.model.results.query import RECOGNIZED, TOP_K
from signsight.model.tasks import Detect, Explain, InferenceTask, Keywords, Predict
from signsight.primitives.box import Box

_NUMBER = r"-?\d{1,9}(\.\d{1,20})?"
_FILE = {"type": "string", "format": "binary"}


class Options(BaseModel):
    """By itself, for a route that takes none."""

    model_config = ConfigDict(frozen=True)

    @classmethod
    def of(cls, request: Request) -> Self:
        return cls.parse(request.scope["query_string"])

    @classmethod
    def parse(cls, query: bytes, form: Sequence[tuple[str, str]] = ()) -> Self:
        given: dict[str, str] = {}
        for name, value in (*QueryParams(query).multi_items(), *form):
            if name not in cls.model_fields:
                raise unknown_parameter(name, cls.model_fields)
            if given.setdefault(name, value) != value:
                raise InputError(f"`{name}` is given twice, with different values. Send one.")
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise InputError(describe(error.errors())) from None

    @classmethod
    def openapi(cls) -> dict[str, Any]:
        parameters = [
            {"name": name, "in": "query", "description": each.pop("description"), "schema": each}
            for name, each in cls.model_json_schema()["properties"].items()
        ]
        return {"parameters": parameters}


class ModelOptions(Options):
    model: str | None = Field(default=None, description="Which of the served models to use.")


class CountryOptions(ModelOptions):
    country: str | None = Field(
        default=None, description="Only this country's signs, with its codes. ISO 3166 alpha-2."
    )


class PictureOptions(CountryOptions):
    top_k: int = Field(default=TOP_K, ge=1, description="How many classes to return, at most.")
    min_confidence: float = Field(
        default=RECOGNIZED,
        ge=RECOGNIZED,
        le=1,
        description="The probability from which a sign counts as `recognized`.",
    )
    read: bool = Field(default=True, description="False leaves figures, hours and words unread.")

    @property
    def keywords(self) -> Keywords:
        return Keywords(self.top_k, self.min_confidence, self.read, self.country)

    def task(self, model: Model) -> InferenceTask:
        raise NotImplementedError

    @classmethod
    def openapi(cls) -> dict[str, Any]:
        return super().openapi() | {"requestBody": {"required": True, "content": cls._bodies()}}

    @classmethod
    def _bodies(cls) -> dict[str, Any]:
        return _form_with("file", _FILE) | {"application/octet-stream": {"schema": _FILE}}


class LocateOptions(PictureOptions):
    locate: bool = Field(default=True, description="False classifies the whole picture.")


class BatchOptions(LocateOptions):
    detect: bool = Field(default=False, description="Give `signs` for each file, as /detect does.")

    def task(self, model: Model) -> InferenceTask:
        if not self.detect:
            return Predict(model, self.keywords, self.locate)
        if not self.locate:
            raise InputError("detect=true locates the signs, so it cannot go with locate=false.")
        return Detect(model, self.keywords)

    @classmethod
    def _bodies(cls) -> dict[str, Any]:
        return _form_with("files", {"type": "array", "items": _FILE, "minItems": 1})


class DetectOptions(PictureOptions):
    preview: bool = Field(
        default=False, description="Add `preview`, and `model_input` to each sign."
    )

    def task(self, model: Model) -> InferenceTask:
        return Detect(model, self.keywords, self.preview)


class BoxOptions(LocateOptions):
    box: Box | None = Field(
        default_factory=lambda: None,  # The schema calls it text, so it must show no null default.
        description="The sign within `x,y,width,height`, in pixels of the upright picture.",
    )

    @field_validator("box", mode="plain", json_schema_input_type=str)
    @classmethod
    def _parse(cls, text: str) -> Box:
        numbers = [part.strip() for part in text.split(",")]
        if len(numbers) == 4 and all(re.fullmatch(_NUMBER, number) for number in numbers):
            box = Box(*map(float, numbers))
            if min(box.width, box.height) >= 1:
                return box
        raise ValueError("expected x,y,width,height in pixels, such as 412,96,230,228")


class PredictOptions(BoxOptions):
    preview: bool = Field(default=False, description="Add `model_input`.")

    def task(self, model: Model) -> InferenceTask:
        return Predict(model, self.keywords, self.locate, self.box, self.preview)


class ExplainOptions(BoxOptions):
    def task(self, model: Model) -> InferenceTask:
        return Explain(model, self.keywords, self.locate, self.box)


def _form_with(field: str, schema: dict[str, Any]) -> dict[str, Any]:
    form = {"type": "object", "properties": {field: schema}, "required": [field]}
    return {"multipart/form-data": {"schema": form}}
