"""Query parameters and upload bodies, and their description for OpenAPI.

The picture routes read these themselves: FastAPI's injection costs as much as a small picture,
and would buffer an upload before any limit applies.
"""

import re
from typing import Any, Self

from fastapi import Request
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from signsight.api.problems import describe
from signsight.box import Box
from signsight.errors import InputError
from signsight.model.results import TOP_K

_NUMBER = r"-?\d{1,9}(\.\d{1,20})?"
_FILE = {"type": "string", "format": "binary"}


class Options(BaseModel):
    model_config = ConfigDict(frozen=True)

    top_k: int = Field(default=TOP_K, ge=1, description="How many classes to return, at most.")

    @classmethod
    def of(cls, request: Request) -> Self:
        try:
            return cls.model_validate(
                dict(request.query_params) if request.scope["query_string"] else {}
            )
        except ValidationError as error:
            raise InputError(describe(error.errors())) from error

    @classmethod
    def openapi(cls, field: str) -> dict[str, Any]:
        """These parameters, and a body with pictures in `field`."""
        parameters = [
            {
                "name": name,
                "in": "query",
                "description": schema.pop("description"),
                "schema": schema,
            }
            for name, schema in cls.model_json_schema()["properties"].items()
        ]
        several = field == "files"
        pictures = {"type": "array", "items": _FILE, "minItems": 1} if several else _FILE
        form = {"type": "object", "properties": {field: pictures}, "required": [field]}
        content = {"multipart/form-data": {"schema": form}}
        content |= {} if several else {"application/octet-stream": {"schema": dict(_FILE)}}
        return {"parameters": parameters, "requestBody": {"required": True, "content": content}}


class LocateOptions(Options):
    locate: bool = Field(default=True, description="False classifies the whole picture.")


class BatchOptions(LocateOptions):
    detect: bool = Field(default=False, description="Give `signs` for each file, as /detect does.")


class DetectOptions(Options):
    preview: bool = Field(
        default=False, description="Add `preview`, and `model_input` to each sign."
    )


class PartOptions(LocateOptions):
    box: Box | None = Field(
        default_factory=lambda: None,
        description="Classify this part: `x,y,width,height`, in pixels of the upright picture.",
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


class PredictOptions(PartOptions):
    preview: bool = Field(default=False, description="Add `model_input`.")
