"""Read and write the Open Inference Protocol's inference messages.

A message is JSON. With Triton's binary tensor extension, raw tensor data follows the JSON, and an
HTTP header gives the JSON's length. Every length and shape in a request is checked against the
bytes that really arrived.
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
from signsight.model.results.query import DEFAULT_MIN_CONFIDENCE
from signsight.text.wording import as_text

HEADER_LENGTH = "Inference-Header-Content-Length"

# In a binary BYTES tensor, each element starts with its length as a little-endian uint32.
_LENGTH_PREFIX = struct.Struct("<I")
_STRUCT_CODES = {"INT64": "q", "FP32": "f", "BOOL": "?"}
# How many JSON values an Open Inference Protocol request may hold besides its pictures. Once
# parsed, a body of countless tiny values would take many times its size in memory.
_MAX_EXTRA_JSON_VALUES = 1000
# The most digits accepted in the HTTP header that gives the length of an inference request's JSON
# part, so that int() never gets a huge string.
_MAX_LENGTH_DIGITS = 19


class OutputSpec(NamedTuple):
    """An output tensor's element type, and whether it has a value for each of the top classes."""

    datatype: str
    is_ranked: bool = False  # The shape is [pictures, top classes] if true, else [pictures].


# The output tensors, each named after a field of /predict's reply. `value` is text, so that an
# empty string can stand for a figure that was not read.
OUTPUTS = {
    "class_id": OutputSpec("INT64", is_ranked=True),
    "name": OutputSpec("BYTES", is_ranked=True),
    "probability": OutputSpec("FP32", is_ranked=True),
    "recognized": OutputSpec("BOOL"),
    "code": OutputSpec("BYTES", is_ranked=True),
    **dict.fromkeys(("text", "value", "unit", "hours"), OutputSpec("BYTES")),
    "complete": OutputSpec("BOOL"),
    **dict.fromkeys(("traffic_sign", "osm_tags", "rule", "plates"), OutputSpec("BYTES")),
    **dict.fromkeys(("meaning", "description", "picture_url"), OutputSpec("BYTES", is_ranked=True)),
    **dict.fromkeys(("country", "contains", "hint"), OutputSpec("BYTES")),
}


class _Message(BaseModel):
    """A part of a request in which an unknown field is an error."""

    model_config = ConfigDict(extra="forbid")


class _OpenMap(BaseModel):
    """A map of parameters, in which the protocol allows any key. Unknown keys are kept."""

    model_config = ConfigDict(extra="allow")


class Parameters(_OpenMap):
    """A tensor's parameters: an input's size in binary, or whether an output is to be binary."""

    binary_data_size: NonNegativeInt | None = None
    binary_data: bool | None = None


class InputTensor(_Message):
    """The request's only input, which holds one encoded picture file in each element."""

    name: Literal["image"]
    datatype: Literal["BYTES"]
    shape: list[StrictInt] = Field(min_length=1, max_length=1, description="[number of pictures]")
    data: list[str] | None = Field(default=None, description="Picture files in base64.")
    parameters: Parameters | None = None


class RequestedOutput(_Message):
    """An output tensor that the client asks for."""

    name: str
    parameters: Parameters | None = None

    @field_validator("name")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name not in OUTPUTS:
            raise ValueError(f"expected one of {', '.join(OUTPUTS)}")
        return name


class RequestParameters(_OpenMap):
    """The request's own parameters: options of /predict, and the outputs' default encoding."""

    binary_data_output: bool = False
    locate: bool = True
    min_confidence: float = Field(default=DEFAULT_MIN_CONFIDENCE, ge=DEFAULT_MIN_CONFIDENCE, le=1)
    read: bool = True
    country: str | None = None
    location: str | None = None
    lang: str | None = None


class InferRequest(_Message):
    """The JSON part of an inference request."""

    id: str | None = Field(default=None, max_length=1000)
    model_name: str | None = Field(default=None, description="Unused. The path names the model.")
    inputs: list[InputTensor] = Field(min_length=1, max_length=1)
    outputs: list[RequestedOutput] | None = Field(default=None, max_length=len(OUTPUTS))
    parameters: RequestParameters | None = None

    def ignored_parameters(self) -> list[str]:
        """Return the names of the unknown parameters in the request and its tensors, sorted."""
        tensors = (*self.inputs, *(self.outputs or ()))
        maps = (self.parameters, *(tensor.parameters for tensor in tensors))
        return sorted({name for each in maps if each for name in each.model_extra or ()})

    def wanted_outputs(self) -> dict[str, bool]:
        """Map the name of each output that the client wants to whether it is sent as binary."""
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
    """An output tensor's shape and values."""

    shape: list[int]
    values: list[Any]  # The values are flattened in row-major order.


def read_request(
    body: bytes, header_length: str | None, max_files: int
) -> tuple[InferRequest, list[bytes]]:
    """Parse an inference request, and return it with the picture files that it holds.

    Args:
        body: The JSON, followed by any binary tensor data.
        header_length: The HTTP header that gives the JSON's size. None if all is JSON.
        max_files: The most pictures that a request may hold.

    Raises:
        InputError: If the request is malformed or holds too many pictures.
    """
    json_size = len(body) if header_length is None else _parse_json_size(header_length, len(body))
    # Counting separators bounds the number of JSON values before any memory is spent on them.
    if (
        sum(body.count(mark, 0, json_size) for mark in (b",", b"[", b"{"))
        > max_files + _MAX_EXTRA_JSON_VALUES
    ):
        raise too_many_files(max_files)
    try:
        request = InferRequest.model_validate_json(body[:json_size])
    except ValidationError as error:
        raise InputError(describe(error.errors(include_input=False))) from None
    tensor = request.inputs[0]
    count, size = tensor.shape[0], tensor.parameters and tensor.parameters.binary_data_size
    if count > max_files:
        raise too_many_files(max_files)
    if (size or 0) != len(body) - json_size:
        raise InputError(
            f"binary_data_size is {size}, but {len(body) - json_size} bytes follow the JSON."
        )
    files = _unpack(body, json_size, count) if size else _from_base64(tensor.data or [])
    if len(files) != count or not files:
        raise InputError(f"The shape is [{count}], but the input holds {len(files)} pictures.")
    tensor.data = None
    return request, files


def write_response(request: InferRequest, results: list[Mapping[str, Any]]) -> tuple[bytes, bytes]:
    """Return the JSON part and the binary part of the reply that carries `results`."""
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
    """Collect the field `name` of all results, or of all their predictions, into a tensor."""
    (datatype, is_ranked), shape, sources = OUTPUTS[name], [len(results)], results
    if is_ranked:
        shape.append(len(results[0]["predictions"]))
        sources = [each for result in results for each in result["predictions"]]
    if datatype == "BYTES":
        return Tensor(shape, [as_text(each.get(name)) for each in sources])
    return Tensor(shape, [each.get(name, False) for each in sources])


def _parse_json_size(text: str, size: int) -> int:
    """Parse the header that gives the JSON's length, which must fit in a body of `size` bytes."""
    if not (
        text.isascii()
        and text.isdecimal()
        and len(text) <= _MAX_LENGTH_DIGITS
        and int(text) <= size
    ):
        raise InputError(f"{HEADER_LENGTH} must be a number of bytes within the body's {size}.")
    return int(text)


def _unpack(body: bytes, offset: int, count: int) -> list[bytes]:
    """Split the binary tensor that starts at `offset` into at most `count` picture files.

    Each element is a four-byte length followed by that many bytes.
    """
    files: list[bytes] = []
    while offset < len(body):
        start = offset + _LENGTH_PREFIX.size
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
    """Encode a tensor's values in the binary extension's little-endian format."""
    if datatype == "BYTES":
        return b"".join(_LENGTH_PREFIX.pack(len(text)) + text for text in map(str.encode, values))
    return struct.pack(f"<{len(values)}{_STRUCT_CODES[datatype]}", *values)
