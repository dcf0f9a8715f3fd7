"""The options of each route: their validation, their OpenAPI description, and the task they define.

An option may come in the query or in the multipart form. The routes parse these themselves, because
FastAPI's form handling would buffer a whole upload before any size limit applies.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, Self

from fastapi import Request
from pydantic import BaseModel, ConfigDict, Field, PlainValidator, ValidationError
from starlette.datastructures import QueryParams

from signsight.api.problems import describe, unknown_parameter
from signsight.catalogue.territories import country_asked
from signsight.errors import InputError
from signsight.model.model import Model
from signsight.model.results.query import DEFAULT_MIN_CONFIDENCE, TOP_K
from signsight.model.tasks import Detect, Explain, InferenceTask, Keywords, Predict
from signsight.primitives.box import Box

AUTO = "auto"  # The value of `lang` that leaves the choice to the header Accept-Language.

_NUMBER_PATTERN = r"-?\d{1,9}(\.\d{1,20})?"
FILE_SCHEMA = {"type": "string", "format": "binary"}


def _parse_box(text: str) -> Box:
    """Parse `x,y,width,height` into a box that is at least one pixel wide and high."""
    numbers = [part.strip() for part in text.split(",")]
    if len(numbers) == 4 and all(re.fullmatch(_NUMBER_PATTERN, number) for number in numbers):
        box = Box(*map(float, numbers))
        if min(box.width, box.height) >= 1:
            return box
    raise ValueError("expected x,y,width,height in pixels, such as 412,96,230,228")


ClientBox = Annotated[Box | None, PlainValidator(_parse_box, json_schema_input_type=str)]


class Options(BaseModel):
    """The base of all sets of options. Used directly, it accepts no parameter at all."""

    model_config = ConfigDict(frozen=True)

    @classmethod
    def of(cls, request: Request) -> Self:
        """Parse the options in a request's query string."""
        return cls.parse(request.scope["query_string"])

    @classmethod
    def parse(cls, query: bytes, form: Sequence[tuple[str, str]] = ()) -> Self:
        """Parse the options in a query string and in a form's (name, value) pairs.

        Raises:
            InputError: If an option is unknown, invalid, or given twice with different values.
        """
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
        """Return the `openapi_extra` that documents these options as query parameters."""
        # No option is marked as required, since a client may send it in the form instead.
        parameters = [
            {"name": name, "in": "query", "description": each.pop("description"), "schema": each}
            for name, each in cls.model_json_schema()["properties"].items()
        ]
        return {"parameters": parameters}


class ModelOptions(Options):
    """The options of a route that concerns one model."""

    model: str | None = Field(default=None, description="Which of the served models to use.")


class LanguageOptions(ModelOptions):
    """The options of a route that concerns one model, and can answer in several languages."""

    lang: str | None = Field(
        default=None,
        description="The language of names, rules and descriptions. `auto` is Accept-Language's.",
    )


class CountryOptions(ModelOptions):
    """The options of a route that concerns one model, and perhaps one country."""

    country: str | None = Field(
        default=None,
        description="Only this country's signs, with its codes. ISO 3166 alpha-2. "
        "Without `model`, it selects the model `world`.",
    )
    location: str | None = Field(
        default=None, description="`latitude,longitude` in degrees, in place of `country`."
    )

    @cached_property
    def chosen_country(self) -> str | None:
        """The country that `country` or `location` gives. A bad location raises an InputError."""
        return country_asked(self.country, self.location)


class ClassOptions(LanguageOptions, CountryOptions):
    """The options of a route that names classes."""


class UploadOptions(CountryOptions):
    """The options of a route that takes a picture in its body."""

    @classmethod
    def openapi(cls) -> dict[str, Any]:
        """Return the `openapi_extra` that documents these options and the upload."""
        return super().openapi() | {"requestBody": {"required": True, "content": cls._bodies()}}

    @classmethod
    def _bodies(cls) -> dict[str, Any]:
        """Return the OpenAPI schemas of the request body, by media type."""
        return form_with("file", FILE_SCHEMA) | {
            "application/octet-stream": {"schema": FILE_SCHEMA}
        }


class PictureOptions(LanguageOptions, UploadOptions):
    """The options that all routes which classify pictures share."""

    top_k: int = Field(default=TOP_K, ge=1, description="How many classes to return, at most.")
    min_confidence: float = Field(
        default=DEFAULT_MIN_CONFIDENCE,
        ge=DEFAULT_MIN_CONFIDENCE,
        le=1,
        description="The probability from which a sign counts as `recognized`.",
    )
    read: bool = Field(default=True, description="False leaves figures, hours and words unread.")

    @property
    def keywords(self) -> Keywords:
        """The options that are passed on to the model's methods as keyword arguments."""
        return Keywords(self.top_k, self.min_confidence, self.read, self.chosen_country, self.lang)

    def task(self, model: Model) -> InferenceTask:
        """Return the task that runs `model` with these options. Each subclass defines its own."""
        raise NotImplementedError


class LocateOptions(PictureOptions):
    """The options of a route that can skip the search for the sign."""

    locate: bool = Field(default=True, description="False classifies the whole picture.")


class BatchOptions(LocateOptions):
    """The options of POST /predict/batch."""

    detect: bool = Field(default=False, description="Give `signs` for each file, as /detect does.")

    def task(self, model: Model) -> InferenceTask:
        """Return the task of /detect if `detect` is set, and otherwise that of /predict."""
        if not self.detect:
            return Predict(model, self.keywords, self.locate)
        if not self.locate:
            raise InputError("detect=true locates the signs, so it cannot go with locate=false.")
        return Detect(model, self.keywords)

    @classmethod
    def _bodies(cls) -> dict[str, Any]:
        return form_with("files", {"type": "array", "items": FILE_SCHEMA, "minItems": 1})


class DetectOptions(PictureOptions):
    """The options of POST /detect."""

    preview: bool = Field(
        default=False, description="Add `preview`, and `model_input` to each sign."
    )
    table: bool = Field(default=False, description="Add `table`, the signs as rows for a CSV file.")

    def task(self, model: Model) -> InferenceTask:
        """Return the task that finds every sign in a picture."""
        return Detect(model, self.keywords, self.preview, self.table)


class BoxOptions(LocateOptions):
    """The options of a route that can be pointed at one sign by a bounding box."""

    box: ClientBox = Field(
        # A factory keeps a null default out of the schema, where this option is a string.
        default_factory=lambda: None,
        description="The sign within `x,y,width,height`, in pixels of the upright picture.",
    )


class PredictOptions(BoxOptions):
    """The options of POST /predict."""

    preview: bool = Field(default=False, description="Add `model_input`.")
    table: bool = Field(default=False, description="Add `table`, the sign as rows for a CSV file.")

    def task(self, model: Model) -> InferenceTask:
        """Return the task that classifies the most prominent sign, or the sign in `box`."""
        return Predict(model, self.keywords, self.locate, self.box, self.preview, self.table)


class ExplainOptions(BoxOptions):
    """The options of POST /explain."""

    def task(self, model: Model) -> InferenceTask:
        """Return the task that classifies a sign and shows what decided the answer."""
        return Explain(model, self.keywords, self.locate, self.box)


def form_with(field: str, schema: dict[str, Any], **optional: dict[str, Any]) -> dict[str, Any]:
    """Return the OpenAPI content of a multipart form with one required field, and any others."""
    form = {"type": "object", "properties": {field: schema, **optional}, "required": [field]}
    return {"multipart/form-data": {"schema": form}}
