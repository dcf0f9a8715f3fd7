"""The Open Inference Protocol (v2), as KServe's and Triton's clients speak it."""

from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, Depends, Request, Response
from starlette.exceptions import HTTPException

from signsight.api.problems import UPLOAD_ERRORS, documented
from signsight.api.service import service_of
from signsight.api.tensors import DATATYPES, HEADER_LENGTH, Tensor, read_request, write_response
from signsight.api.work import Work
from signsight.errors import InputError, UnsupportedFormatError
from signsight.model.recognition import Recognition
from signsight.model.results import TOP_K, Result

_EXAMPLE = {"inputs": [{"name": "image", "datatype": "BYTES", "shape": [1], "data": ["<base64>"]}]}
_BODY = {
    "required": True,
    "content": {"application/json": {"schema": {"type": "object"}, "example": _EXAMPLE}},
}


async def _our_model(request: Request, name: str) -> None:
    manifest = service_of(request).manifest
    if (
        name != manifest.name
        or request.path_params.get("version", manifest.version) != manifest.version
    ):
        raise HTTPException(
            404, f"This server has only the model {manifest.name}, version {manifest.version}."
        )


router = APIRouter(prefix="/v2", tags=["Open Inference Protocol"])
_model = APIRouter(dependencies=[Depends(_our_model)], responses=documented(401, 404, 422, v2=True))


@router.get("", responses=documented(401, v2=True))
@router.get("/", include_in_schema=False)
async def server_metadata() -> dict[str, Any]:
    return {
        "name": "signsight",
        "version": version("signsight"),
        "extensions": ["binary_tensor_data"],
    }


@router.get("/health/live")
async def server_live() -> dict[str, bool]:
    return {"live": True}


@router.get("/health/ready")
async def server_ready() -> dict[str, bool]:
    return {"ready": True}


@_model.get("")
async def model_metadata(request: Request) -> dict[str, Any]:
    manifest = service_of(request).manifest
    ranks = min(TOP_K, len(manifest.classes))
    return {
        "name": manifest.name,
        "versions": [manifest.version],
        "platform": "onnx_onnxv1",
        "inputs": [{"name": "image", "datatype": "BYTES", "shape": [-1]}],
        "outputs": [
            {"name": name, "datatype": kind, "shape": [-1] if name == "recognized" else [-1, ranks]}
            for name, kind in DATATYPES.items()
        ],
    }


@_model.get("/ready")
async def model_ready(name: str) -> dict[str, str | bool]:
    return {"name": name, "ready": True}


@_model.post(
    "/infer", responses=documented(*UPLOAD_ERRORS, v2=True), openapi_extra={"requestBody": _BODY}
)
async def infer(request: Request) -> Response:
    """Classify the files in the input `image`, each as /predict would."""
    if request.headers.get("content-encoding", "identity") != "identity":
        raise UnsupportedFormatError(
            "Send the request uncompressed; pictures are compressed already."
        )
    with Work(request) as work:
        body = await work.body.whole("request", "max_batch_bytes")
        most = work.service.settings.max_batch_files
        with work.borrowed(3 * len(body)):  # Parsing makes copies.
            message, files = read_request(body, request.headers.get(HEADER_LENGTH), most)
        del body
        signs = await work.recognize(files)
    results = [_result(work, index, sign) for index, sign in enumerate(signs)]
    manifest = work.service.manifest
    head = {"model_name": manifest.name, "model_version": manifest.version}
    head |= {} if message.id is None else {"id": message.id}
    text, binary = write_response(head, message.wanted_outputs(), _tensors(results))
    if not binary:
        return Response(text, media_type="application/json")
    return Response(text + binary, 200, {HEADER_LENGTH: str(len(text))}, "application/octet-stream")


def _result(work: Work, index: int, sign: Recognition | InputError) -> Result:
    if isinstance(sign, InputError):  # A tensor has no place for an error.
        raise type(sign)(f"Picture {index}: {sign}")
    return work.service.result(sign, TOP_K)


def _tensors(results: list[Result]) -> dict[str, Tensor]:
    shape = [len(results), len(results[0]["predictions"])]
    predictions = [dict(each) for result in results for each in result["predictions"]]
    return {
        name: Tensor(shape, [each[name] for each in predictions]) for name in predictions[0]
    } | {"recognized": Tensor(shape[:1], [result["recognized"] for result in results])}


router.include_router(_model, prefix="/models/{name}")
router.include_router(_model, prefix="/models/{name}/versions/{version}", include_in_schema=False)
