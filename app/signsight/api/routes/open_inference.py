"""The Open Inference Protocol (v2), as KServe's and Triton's clients speak it."""

from collections.abc import Mapping
from functools import partial
from importlib.metadata import version
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from starlette.exceptions import HTTPException

from signsight.api.problems import UPLOAD_ERRORS, documented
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
from signsight.model.model import Model
from signsight.model.results.query import TOP_K
from signsight.model.tasks import Keywords, Predict

_BODY = {"required": True, "content": {"application/json": {"schema": {"type": "object"}}}}

router = APIRouter(prefix="/v2", tags=["Open Inference Protocol"])
_model = APIRouter(responses=documented(401, 404, 422, v2=True))


async def _named_model(request: Request, name: str) -> Model:
    Options.of(request)
    model = service_of(request).models.named(name)
    if request.path_params.get("version", model.version) != model.version:
        raise HTTPException(404, f"This server has only version {model.version} of {model.name}.")
    return model


NamedModel = Annotated[Model, Depends(_named_model)]


@router.get("", responses=documented(401, v2=True))
async def server_metadata() -> ServerMetadata:
    return server_facts()


@router.get("/health/live")
async def server_live() -> Live:
    return {"live": True}


@router.get("/health/ready")
async def server_ready() -> Ready:
    return {"ready": True}


@_model.get("")
async def model_metadata(model: NamedModel) -> ModelMetadata:
    return metadata_of(model)


@_model.get("/ready")
async def model_ready(model: NamedModel) -> ModelReady:
    return {"name": model.name, "ready": True}


@_model.post(
    "/infer",
    response_model=Inferred,
    responses=documented(*UPLOAD_ERRORS, v2=True),
    openapi_extra={"requestBody": _BODY},
)
async def infer(request: Request, model: NamedModel) -> Response:
    """Classify the files in the input `image`, each as /predict would."""
    service = service_of(request)
    header_length, most = request.headers.get(HEADER_LENGTH), service.settings.max_batch_files
    with Upload(request) as upload:
        body = await upload.tensors()
        message, files = await service.scheduler.run(
            partial(read_request, body, header_length, most)
        )
        del body
        options = message.parameters or RequestParameters()
        keywords = Keywords(TOP_K, options.min_confidence, options.read, options.country)
        task = Predict(model, keywords, options.locate)
        replies = await service.scheduler.answer(task, files, request.receive)
    results = [_result(index, reply) for index, reply in enumerate(replies)]
    text, binary = write_response(message, results)
    if not binary:
        return Response(text, media_type="application/json")
    return Response(text + binary, 200, {HEADER_LENGTH: str(len(text))}, "application/octet-stream")


def server_facts() -> ServerMetadata:
    return {
        "name": "signsight",
        "version": version("signsight"),
        "extensions": ["binary_tensor_data"],
    }


def metadata_of(model: Model) -> ModelMetadata:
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
    if isinstance(reply, Refusal):  # A tensor has no place for an error.
        raise HTTPException(reply.status, f"Picture {index}: {reply.detail}")
    return reply


router.include_router(_model, prefix="/models/{name}")
router.include_router(_model, prefix="/models/{name}/versions/{version}", include_in_schema=False)
