"""The routes that take pictures."""

from collections.abc import Mapping
from functools import lru_cache
from typing import cast

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from pydantic_core import to_json
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from signsight.api.http.handlers import refusal
from signsight.api.problems import UPLOAD_ERRORS, documented, problem
from signsight.api.routes.parameters import (
    BatchOptions,
    DetectOptions,
    ExplainOptions,
    PictureOptions,
    PredictOptions,
)
from signsight.api.routes.replies import Batch, Signs
from signsight.api.scheduling.runner import Refusal, Reply
from signsight.api.served_models import ServedModels
from signsight.api.service import service_of
from signsight.api.uploads.body import Form, Upload
from signsight.errors import InputError
from signsight.model.results.schema import Explained, Result
from signsight.model.tasks import InferenceTask

router = APIRouter(tags=["pictures"], responses=documented(*UPLOAD_ERRORS))


@router.post("/predict", response_model=Result, openapi_extra=PredictOptions.openapi())
async def predict(request: Request) -> Response:
    """Find the most prominent sign in a picture and say which it is.

    Takes JPEG, PNG, WebP, AVIF, HEIC, GIF, BMP, TIFF or PPM, as the field `file` or the raw body.
    """
    return await _answer_one(request, PredictOptions)


@router.post("/predict/batch", response_model=Batch, openapi_extra=BatchOptions.openapi())
async def predict_batch(request: Request) -> Response:
    """Classify many pictures. A bad file gives an `error` in its own place."""
    with Upload(request) as upload:
        form = await upload.pictures()
        replies = await _ask(request, form, BatchOptions)
    return _json({"results": list(map(_entry, form.filenames, replies))})


@router.post("/detect", response_model=Signs, openapi_extra=DetectOptions.openapi())
async def detect(request: Request) -> Response:
    """Find every sign in a scene, also those that are none of the classes."""
    return await _answer_one(request, DetectOptions)


@router.post("/explain", response_model=Explained, openapi_extra=ExplainOptions.openapi())
async def explain(request: Request) -> Response:
    """As /predict, with pictures of what the network saw and what decided its answer."""
    return await _answer_one(request, ExplainOptions)


class PictureRoutes:
    """Middleware that calls these routes directly.

    They read the request themselves, so FastAPI's routing and injection would only cost time.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._by_path = {route.path: route for route in cast(list[APIRoute], router.routes)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "POST" or scope["path"] not in self._by_path:
            return await self._app(scope, receive, send)
        scope["route"] = route = self._by_path[scope["path"]]
        request = Request(scope, receive)
        try:
            response = await route.endpoint(request)
        except (InputError, HTTPException) as error:
            response = await refusal(request, error)
        await response(scope, receive, send)


async def _answer_one(request: Request, takes: type[PictureOptions]) -> Response:
    with Upload(request) as upload:
        (reply,) = await _ask(request, await upload.picture(), takes)
    if isinstance(reply, Refusal):
        raise HTTPException(*reply)
    return _json(reply)


async def _ask(request: Request, form: Form, takes: type[PictureOptions]) -> list[Reply]:
    service = service_of(request)
    task = _task(service.models, takes, request.scope["query_string"], *form.options)
    return await service.scheduler.answer(task, form.files, request.receive)


@lru_cache(64)  # A client sends the same options with picture after picture.
def _task(
    models: ServedModels, takes: type[PictureOptions], query: bytes, *form: tuple[str, str]
) -> InferenceTask:
    options = takes.parse(query, form)
    return options.task(models.named(options.model, options.country))


def _entry(filename: str, reply: Reply) -> dict[str, object]:
    if isinstance(reply, Refusal):
        return {"filename": filename, "error": problem(*reply)}
    return {"filename": filename, **reply}


def _json(content: Mapping[str, object]) -> Response:
    """Skips FastAPI's check of the reply, which the schema tests make instead."""
    return Response(to_json(content), media_type="application/json")
