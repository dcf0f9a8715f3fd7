"""Complete FastAPI's OpenAPI schema with examples that fit the served models.

The example replies are computed by running the default model on a shipped picture, and the example
errors use the routes' real messages. So every example in /docs works as shown.
"""

import base64
import json
import re
from functools import cache
from typing import Any

from fastapi import FastAPI
from fastapi.encoders import jsonable_encoder

from signsight.api.http.middleware import is_public
from signsight.api.problems import (
    BUSY,
    CAPTURE_OFF,
    COMPRESSED,
    NO_KEY,
    NOT_STORED,
    STALLED,
    error_body,
    too_many_files,
    unknown_parameter,
)
from signsight.api.routes.languages import all_languages
from signsight.api.routes.models import Countries, Models, ServedModel
from signsight.api.routes.open_inference import metadata_of, metadata_of_server
from signsight.api.routes.operations import Status
from signsight.api.routes.parameters import AUTO
from signsight.api.routes.survey_schema import EXAMPLE as SURVEY_EXAMPLE
from signsight.api.routes.tensors import InferRequest, write_response
from signsight.api.served_models import ServedModels
from signsight.api.service import Service
from signsight.api.surveys import spool
from signsight.api.uploads.body import PICTURE_LIMIT, too_large
from signsight.model.model import Model
from signsight.picture import Picture
from signsight.picture.annotate import png_data_url
from signsight.runtime.shipped import shipped_examples
from signsight.translation import ENGLISH, LANGUAGES

# The width in pixels of the example picture in the OpenAPI docs. It is large enough to recognize,
# and small enough to show as base64.
_EXAMPLE_WIDTH_PIXELS = 64
_INFER_PATH = "/v2/models/{name}/infer"
_SURVEY_PATH = "/survey"


@cache
def schema_of(app: FastAPI) -> dict[str, Any]:
    """Return the application's OpenAPI schema, with examples. It is built on first use."""
    schema, models = app.openapi(), app.state.service.models
    operations = {path: next(iter(methods.values())) for path, methods in schema["paths"].items()}
    for path, operation in operations.items():
        _fill_in_parameters(operation, models)
        _fill_in_errors(path, operation, app.state.service)
    if not ServedModel.of(models.default, models).pictures:
        del schema["paths"]["/classes/{class_id}/picture"]
    if not any(each.has_locator for each in models):
        del schema["paths"][_SURVEY_PATH]
    if not models.captures:
        del schema["paths"]["/feedback"]
    picture = _example_picture()
    _json_content(operations[_INFER_PATH]["requestBody"])["example"] = _infer_request(picture)
    if app.state.service.settings.api_key:
        _declare_key(schema, operations)
    else:  # The schema needs no key, so a server that has a key shows no example replies.
        for path, reply in _example_replies(models, picture).items():
            _json_content(operations[path]["responses"]["200"])["example"] = _shortened(reply)
    return schema


def _fill_in_parameters(operation: dict[str, Any], models: ServedModels) -> None:
    """Offer the served models' names, and an existing class id, for an operation's parameters."""
    for parameter in operation.get("parameters", []):
        if parameter["name"] in ("model", "name"):
            names = [each.name for each in models]
            parameter["schema"] = {"type": "string", "enum": names}
            # The option `model` has no default, which /docs would send along with a country.
            if parameter["in"] == "path":
                parameter["schema"]["default"] = models.default.name
        elif parameter["name"] == "lang":
            parameter["schema"] = {"type": "string", "enum": [*LANGUAGES, AUTO]}
            if parameter["in"] == "path":
                parameter["example"] = ENGLISH
        elif parameter["name"] == "class_id":
            parameter["example"] = models.default.classes[0].class_id


def _fill_in_errors(path: str, operation: dict[str, Any], service: Service) -> None:
    """Give each error response of an operation an example that this route really returns."""
    settings = service.settings
    query = [each["name"] for each in operation.get("parameters", []) if each["in"] == "query"]
    too_many = too_many_files(settings.max_batch_files)
    too_large_at = {
        "/predict/batch": too_many,
        _INFER_PATH: too_many,
        _SURVEY_PATH: spool.too_large(settings),
    }
    details = {
        401: NO_KEY,
        403: CAPTURE_OFF,
        404: service.models.unknown("other").detail,
        408: STALLED,
        413: too_large_at.get(path) or too_large(PICTURE_LIMIT, settings),
        415: COMPRESSED,
        422: unknown_parameter("size", query),
        503: BUSY,
        507: NOT_STORED,
    }
    for status, detail in details.items():
        if response := operation["responses"].get(str(status)):
            body, media_type = error_body(path, status, str(detail))
            response["content"][media_type]["example"] = body


def _declare_key(schema: dict[str, Any], operations: dict[str, Any]) -> None:
    """Declare the API key in the schema, so that /docs can send it. Middleware enforces it."""
    key = {"type": "apiKey", "in": "header", "name": "X-API-Key"}
    schema["components"]["securitySchemes"] = {"ApiKey": key}
    for path, operation in operations.items():
        operation["security"] = [] if is_public(path) else [{"ApiKey": []}]


def _example_picture() -> bytes:
    """Return a small PNG file of a stop sign."""
    photo = Picture((shipped_examples() / "stop.jpg").read_bytes())
    url = png_data_url(photo.resized(_EXAMPLE_WIDTH_PIXELS / photo.bounds.width))
    return base64.b64decode(url.partition(",")[2])


def _infer_request(picture: bytes) -> dict[str, Any]:
    """Return the Open Inference Protocol request for one picture file."""
    data = [base64.b64encode(picture).decode()]
    return {"inputs": [{"name": "image", "datatype": "BYTES", "shape": [1], "data": data}]}


def _example_replies(models: ServedModels, picture: bytes) -> dict[str, Any]:
    """Return an example reply for each route, by path, from running the default model."""
    model = models.default
    explanation, result = model.explain(picture), model.predict(picture).to_dict()
    inferred, _ = write_response(InferRequest(**_infer_request(picture)), [result])
    return {
        "/predict": result,
        "/predict/batch": {"results": [{"filename": "stop.png", **result}]},
        "/detect": {"signs": [sign.to_dict() for sign in model.detect(picture)]},
        "/explain": explanation.to_dict(),
        _SURVEY_PATH: SURVEY_EXAMPLE,
        "/models": Models.of(models),
        "/countries": {"countries": Countries.of(models, None, ENGLISH).countries[:2]},
        "/translations": all_languages(),
        "/translations/{lang}": {},
        "/feedback": {"id": f"feedback-{'0' * 36}-0_0_64_64"},
        "/model": ServedModel.of(model, models),
        **_example_metadata(model),
        _INFER_PATH: json.loads(inferred),
    }


def _example_metadata(model: Model) -> dict[str, Any]:
    """Return example replies, by path, for the routes that describe a model or the server."""
    return {
        "/classes": {"classes": model.classes[:2]},
        "/classes/{class_id}": model.classes[0],
        "/healthz": Status(),
        "/readyz": Status(),
        "/v2": metadata_of_server(),
        "/v2/health/live": {"live": True},
        "/v2/health/ready": {"ready": True},
        "/v2/models/{name}": metadata_of(model),
        "/v2/models/{name}/ready": {"name": model.name, "ready": True},
    }


def _shortened(reply: Any) -> Any:
    """Return a reply as plain JSON data, with each base64 picture cut to its first characters."""
    text = json.dumps(jsonable_encoder(reply, exclude_none=True))
    return json.loads(re.sub(r'(;base64,[^"]{20})[^"]*', r"\1...", text))


def _json_content(message: dict[str, Any]) -> dict[str, Any]:
    """Return the application/json entry of an OpenAPI request body or response."""
    content: dict[str, Any] = message["content"]["application/json"]
    return content
