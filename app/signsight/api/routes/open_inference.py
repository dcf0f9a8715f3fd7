"""The routes of the Open Inference Protocol (v2), which KServe's and Triton's clients speak.

They report health and metadata, and run the same task as /predict. The module `tensors` reads and
writes the messages of the inference route.
"""

from collections.abc import Mapping
from functools import partial
from importlib.metadata import version
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from starlette.exceptions import HTTPException

from signsight.api.problems import UPLOAD_ERRORS, documented
from signsight.api.routes.languages import language_of
from signsight.api.routes.parameters import Options
from signsight.api.routes.replies import (
    Inferred,
    Live,
    ModelMetadata,
    ModelReady,
    Ready,
    ServerMetadata,
)
from signsight.api.routes.tensors import (
    HEADER_LENGTH,
    OUTPUTS,
    RequestParameters,
    read_request,
    write_response,
)
from signsight.api.scheduling.runner import Refusal, Reply
from signsight.api.service import service_of
from signsight.api.uploads.body import Upload
from signsight.catalogue.territories import country_asked
from signsight.model.model import Model
from signsight.model.results.query import TOP_K
from signsight.model.tasks import Keywords, Predict

_REQUEST_BODY = {"required": True, "content": {"application/json": {"schema": {"type": "object"}}}}

router = APIRouter(prefix="/v2", tags=["Open Inference Protocol"])
_model_router = APIRouter(responses=documented(401, 404, 422, v2=True))


async def _named_model(request: Request, name: str) -> Model:
    """Return the model that the path names, or raise a 404 for an unknown name or version."""
    Options.of(request)  # This refuses any query parameter, since these routes take none.
    model = service_of(request).models.named(name)
    if request.path_params.get("version", model.version) != model.version:
        raise HTTPException(404, f"This server has only version {model.version} of {model.name}.")
    return model


NamedModel = Annotated[Model, Depends(_named_model)]


@router.get("", responses=documented(401, v2=True))
async def server_metadata() -> ServerMetadata:
    """Give the server's name, version and protocol extensions."""
    return metadata_of_server()


@router.get("/health/live")
async def server_live() -> Live:
    """Report that the server is running."""
    return {"live": True}


@router.get("/health/ready")
async def server_ready() -> Ready:
    """Report that the server is ready, which it is as soon as it answers."""
    return {"ready": True}


@_model_router.get("")
async def model_metadata(model: NamedModel) -> ModelMetadata:
    """Describe a model's versions and its input and output tensors."""
    return metadata_of(model)


@_model_router.get("/ready")
async def model_ready(model: NamedModel) -> ModelReady:
    """Report that a model is loaded and ready."""
    return {"name": model.name, "ready": True}


@_model_router.post(
    "/infer",
    response_model=Inferred,
    responses=documented(*UPLOAD_ERRORS, v2=True),
    openapi_extra={"requestBody": _REQUEST_BODY},
)
async def infer(request: Request, model: NamedModel) -> Response:
    """Classify each picture file in the input tensor `image`, as /predict would."""
    service = service_of(request)
    header_length, max_files = request.headers.get(HEADER_LENGTH), service.settings.max_batch_files
    with Upload(request) as upload:
        body = await upload.tensors()
        message, files = await service.scheduler.run(
            partial(read_request, body, header_length, max_files)
        )
        del body
        options = message.parameters or RequestParameters()
        country = country_asked(options.country, options.location)
        lang, headers = language_of(request, options.lang)
        keywords = Keywords(TOP_K, options.min_confidence, options.read, country, lang)
        task = Predict(service.models.named(model.name, country), keywords, options.locate)
        replies = await service.scheduler.answer(task, files, request.receive)
    results = [_result(index, reply) for index, reply in enumerate(replies)]
    text, binary = write_response(message, results)
    if not binary:
        return Response(text, headers=headers, media_type="application/json")
    headers[HEADER_LENGTH] = str(len(text))
    return Response(text + binary, 200, headers, "application/octet-stream")


def metadata_of_server() -> ServerMetadata:
    """Return the protocol's description of this server."""
    return {
        "name": "signsight",
        "version": version("signsight"),
        "extensions": ["binary_tensor_data"],
    }


def metadata_of(model: Model) -> ModelMetadata:
    """Return the protocol's description of a model. In a shape, -1 is the number of pictures."""
    ranks = min(TOP_K, len(model.classes))
    return {
        "name": model.name,
        "versions": [model.version],
        "platform": "onnx_onnxv1",
        "inputs": [{"name": "image", "datatype": "BYTES", "shape": [-1]}],
        "outputs": [
            {"name": name, "datatype": kind, "shape": [-1, ranks] if is_ranked else [-1]}
            for name, (kind, is_ranked) in OUTPUTS.items()
        ],
    }


def _result(index: int, reply: Reply) -> Mapping[str, Any]:
    """Return the result for the picture at `index`, or fail the whole request if it was refused."""
    if isinstance(reply, Refusal):  # An output tensor has no place for one picture's error.
        raise HTTPException(reply.status, f"Picture {index}: {reply.detail}")
    return reply


router.include_router(_model_router, prefix="/models/{name}")
router.include_router(
    _model_router, prefix="/models/{name}/versions/{version}", include_in_schema=False
)
