"""The Open Inference Protocol's messages, with Triton's binary tensor extension.

Every length and shape in a request is checked against the bytes that really came.
"""

import base64
import struct
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    StrictInt,
    ValidationError,
    field_validator,
)
from pydantic_core import to_json

from signsight.api.problems import describe, too_many_files
from signsight.errors import InputError
from signsight.model.results.query import RECOGNIZED
from signsight.text.wording import as_text

HEADER_LENGTH = "Inference-Header-Content-Length"

_LENGTH = struct.Struct("<I")
_PACKING = {"INT64": "q", "FP32": "f", "BOOL": "?"}
_SPARE_JSON_VALUES = 1000


class OutputSpec(NamedTuple):
    datatype: str
    is_ranked: bool = False  # Whether it has a value for each prediction, or one for the picture.


# Each is a field of /predict's answer. Text can also say that a figure was not read.
OUTPUTS = {
    "class_id": OutputSpec("INT64", is_ranked=True),
    "name": OutputSpec("BYTES", is_ranked=True),
    "probability": OutputSpec("FP32", is_ranked=True),
    "recognized": OutputSpec("BOOL"),
    "code": OutputSpec("BYTES", is_ranked=True),
    **dict.fromkeys(("text", "value", "unit", "hours"), OutputSpec("BYTES")),
    "complete": OutputSpec("BOOL"),
    **dict.fromkeys(("traffic_sign", "osm_tags", "rule", "plates"), OutputSpec("BYTES")),
}


class _Message(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _OpenMap(BaseModel):
    """The protocol lets a client send any parameter. The reply names those that had no effect."""

    model_config = ConfigDict(extra="allow")


class Parameters(_OpenMap):
    binary_data_size: NonNegativeInt | None = None
    binary_data: bool | None = None


class InputTensor(_Message):
    name: Literal["image"]
    datatype: Literal["BYTES"]
    shape: list[StrictInt] = Field(min_length=1, max_length=1, description="[number of pictures]")
    data: list[str] | None = Field(default=None, description="Picture files in base64.")
    parameters: Parameters | None = None


class RequestedOutput(_Message):
    name: str
    parameters: Parameters | None = None

    @field_validator("name")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name not in OUTPUTS:
            raise ValueError(f"expected one of {', '.join(OUTPUTS)}")
        return name


class RequestParameters(_OpenMap):
    binary_data_output: bool = False
    locate: bool = True
    min_confidence: float = Field(default=RECOGNIZED, ge=RECOGNIZED, le=1)
    read: bool = True
    country: str | None = None


class InferRequest(_Message):
    id: str | None = Field(default=None, max_length=1000)
    model_name: str | None = Field(default=None, description="Some clients repeat the path's.")
    inputs: list[InputTensor] = Field(min_length=1, max_length=1)
    outputs: list[RequestedOutput] | None = Field(default=None, max_length=len(OUTPUTS))
    parameters: RequestParameters | None = None

    def ignored_parameters(self) -> list[str]:
        tensors = (*self.inputs, *(self.outputs or ()))
        maps = (self.parameters, *(tensor.parameters for tensor in tensors))
        return sorted({name for each in maps if each for name in each.model_extra or ()})

    def wanted_outputs(self) -> dict[str, bool]:
        """Each output's name, and whether it is to be binary."""
        default = bool(self.parameters and self.parameters.binary_data_output)
        if not self.outputs:
            return dict.fromkeys(OUTPUTS, default)
        choices = {
            each.name: each.parameters and each.parameters.binary_data for each in self.outputs
        }
        return {
            name: default if choice is None else bool(choice) for name, choice in choices.items()
        }


class Tensor(NamedTuple):
    shape: list[int]
    values: list[Any]  # Flat, row by row.


def read_request(
    body: bytes, header_length: str | None, most: int
) -> tuple[InferRequest, list[bytes]]:
    """The request, and the picture files in it."""
    split = len(body) if header_length is None else _position(header_length, len(body))
    # Parsed, a body of nothing but tiny values would take many times its size.
    if sum(body.count(mark, 0, split) for mark in (b",", b"[", b"{")) > most + _SPARE_JSON_VALUES:
        raise too_many_files(most)
    try:
        request = InferRequest.model_validate_json(body[:split])
    except ValidationError as error:
        raise InputError(describe(error.errors(include_input=False))) from None
    tensor = request.inputs[0]
    count, size = tensor.shape[0], tensor.parameters and tensor.parameters.binary_data_size
    if count > most:
        raise too_many_files(most)
    if (size or 0) != len(body) - split:
        raise InputError(
            f"binary_data_size is {size}, but {len(body) - split} bytes follow the JSON."
        )
    files = _unpack(body, split, count) if size else _from_base64(tensor.data or [])
    if len(files) != count or not files:
        raise InputError(f"The shape is [{count}], but the input holds {len(files)} pictures.")
    tensor.data = None
    return request, files


def write_response(request: InferRequest, results: list[Mapping[str, Any]]) -> tuple[bytes, bytes]:
    """The JSON part and the binary part of a reply."""
    model = results[0]["model"]
    head = {"model_name": model["name"], "model_version": model["version"]}
    head |= {} if request.id is None else {"id": request.id}
    if ignored := request.ignored_parameters():
        head["parameters"] = {"ignored": ",".join(ignored)}
    outputs, binary = [], b""
    for name, as_binary in request.wanted_outputs().items():
        datatype, (shape, values) = OUTPUTS[name].datatype, _tensor(name, results)
        output: dict[str, Any] = {"name": name, "datatype": datatype, "shape": shape}
        if as_binary:
            packed = _pack(datatype, values)
            output["parameters"], binary = {"binary_data_size": len(packed)}, binary + packed
        else:
            output["data"] = values
        outputs.append(output)
    return to_json(head | {"outputs": outputs}), binary


def _tensor(name: str, results: list[Mapping[str, Any]]) -> Tensor:
    (datatype, is_ranked), shape, holders = OUTPUTS[name], [len(results)], results
    if is_ranked:
        shape.append(len(results[0]["predictions"]))
        holders = [each for result in results for each in result["predictions"]]
    if datatype == "BYTES":
        return Tensor(shape, [as_text(each.get(name)) for each in holders])
    return Tensor(shape, [each.get(name, False) for each in holders])


def _position(text: str, size: int) -> int:
    if not (text.isascii() and text.isdecimal() and len(text) < 20 and int(text) <= size):
        raise InputError(f"{HEADER_LENGTH} must be a number of bytes within the body's {size}.")
    return int(text)


def _unpack(body: bytes, offset: int, count: int) -> list[bytes]:
    """Each element is its length in four bytes, then its content."""
    files: list[bytes] = []
    while offset < len(body):
        start = offset + _LENGTH.size
        if len(files) >= count:
            raise InputError(f"The shape is [{count}], but the binary data holds more pictures.")
        offset = start + int.from_bytes(body[offset:start], "little")
        if offset > len(body):
            raise InputError(f"Picture {len(files)} reaches past the end of the binary data.")
        files.append(body[start:offset])
    return files


def _from_base64(texts: list[str]) -> list[bytes]:
    try:
        return [base64.b64decode(text) for text in texts]
    except ValueError as error:
        raise InputError("In JSON, each picture must be its file in base64.") from error


def _pack(datatype: str, values: list[Any]) -> bytes:
    if datatype == "BYTES":
        return b"".join(_LENGTH.pack(len(text)) + text for text in map(str.encode, values))
    return struct.pack(f"<{len(values)}{_PACKING[datatype]}", *values)
