"""The types of the routes' JSON replies, from which FastAPI builds the OpenAPI schema.

The type of a single result belongs to the library, in `signsight.model.results.schema`.
"""

from typing import Annotated, Any, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from signsight.api.problems import Problem
from signsight.model.results.schema import (
    Hint,
    ModelName,
    Outline,
    Prediction,
    Result,
    SignOrPlate,
    SignWithPlates,
    Table,
)


class Preview(TypedDict):
    """A small copy of the uploaded picture, on which a client can draw the boxes."""

    url: Annotated[str, Field(description="A small upright JPEG, as a data URL.")]
    width: Annotated[int, Field(description="The upload's width, to which the boxes refer.")]
    height: int


Truncated = Annotated[
    bool, Field(description="Present if the picture is so crowded that signs may be missing.")
]


class Signs(TypedDict):
    """Every sign that was found in a picture."""

    signs: Annotated[list[Result], Field(description="Most prominent first; empty if none.")]
    truncated: NotRequired[Truncated]
    hint: NotRequired[Hint]
    preview: NotRequired[Preview]
    table: NotRequired[Table]


# This is one type with optional fields, because client generators cannot tell the members of a
# union apart.
class BatchEntry(TypedDict):
    """One file of a batch: its name, with the fields of a result, or `signs`, or `error`."""

    filename: str
    predictions: NotRequired[list[Prediction]]
    recognized: NotRequired[bool]
    sign_found: NotRequired[bool]
    box: NotRequired[Outline]
    plates: NotRequired[list[SignOrPlate]]
    contains: NotRequired[list[SignWithPlates]]
    model: NotRequired[ModelName]
    country: NotRequired[str]
    text: NotRequired[str]
    value: NotRequired[float]
    unit: NotRequired[str]
    hours: NotRequired[str]
    meaning: NotRequired[str]
    complete: NotRequired[bool]
    traffic_sign: NotRequired[str]
    osm_tags: NotRequired[dict[str, str]]
    rule: NotRequired[str]
    hint: NotRequired[Hint]
    signs: NotRequired[list[Result]]
    truncated: NotRequired[Truncated]
    error: NotRequired[Problem]


class Batch(TypedDict):
    """An entry for each uploaded file, in the order of the upload."""

    results: list[BatchEntry]


class Live(TypedDict):
    """The Open Inference Protocol's reply to a liveness probe."""

    live: bool


class Ready(TypedDict):
    """The Open Inference Protocol's reply to a readiness probe."""

    ready: bool


class ModelReady(Ready):
    """The Open Inference Protocol's reply on whether one model is ready."""

    name: str


class ServerMetadata(TypedDict):
    """The server's name and version, and the protocol extensions that it supports."""

    name: str
    version: str
    extensions: list[str]


class TensorMetadata(TypedDict):
    """A tensor's name, element type and shape. A size of -1 stands for the number of pictures."""

    name: str
    datatype: str
    shape: list[int]


class ModelMetadata(TypedDict):
    """A model's versions and its input and output tensors."""

    name: str
    versions: list[str]
    platform: str
    inputs: list[TensorMetadata]
    outputs: list[TensorMetadata]


class OutputTensor(TensorMetadata):
    """An output tensor with its values."""

    data: Annotated[list[Any], Field(description="The values, flattened in row-major order.")]


class Inferred(TypedDict):
    """The Open Inference Protocol's reply to an inference request."""

    model_name: str
    model_version: str
    id: NotRequired[str]
    parameters: NotRequired[
        Annotated[dict[str, str], Field(description="`ignored` lists the unused parameters.")]
    ]
    outputs: list[OutputTensor]
