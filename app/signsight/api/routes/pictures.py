"""The routes that take pictures: /predict, /predict/batch, /detect and /explain.

Each reads its upload within the limits, turns its options into a task, and waits for the scheduler
to run that task. As long as a route takes only the request and has no dependencies, `FastPath`
calls it without FastAPI's router, which is faster.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

import orjson
from fastapi import APIRouter, Request, Response
from starlette.exceptions import HTTPException

from signsight.api.problems import UPLOAD_ERRORS, documented, problem
from signsight.api.routes.languages import language_of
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
from signsight.model.results.schema import Explained, Result
from signsight.model.tasks import InferenceTask

# The server caches this many distinct sets of parsed request options. A client sends the same
# options with every picture, and parsing them each time adds about 5% to a request for a small
# crop.
_MAX_CACHED_TASKS = 64

router = APIRouter(tags=["pictures"], responses=documented(*UPLOAD_ERRORS))


@router.post("/predict", response_model=Result, openapi_extra=PredictOptions.openapi())
async def predict(request: Request) -> Response:
    """Find the most prominent sign in a picture and say which it is.

    Takes JPEG, PNG, WebP, AVIF, HEIC, GIF, BMP, TIFF or PPM, as the field `file` or the raw body.
    """
    return await _answer_one(request, PredictOptions)


@router.post("/predict/batch", response_model=Batch, openapi_extra=BatchOptions.openapi())
async def predict_batch(request: Request) -> Response:
    """Classify many pictures. A file that cannot be read gets an `error` in place of a result."""
    with Upload(request) as upload:
        form = await upload.pictures()
        replies, headers = await _run_task(request, form, BatchOptions)
    return _json_response({"results": list(map(_batch_entry, form.filenames, replies))}, headers)


@router.post("/detect", response_model=Signs, openapi_extra=DetectOptions.openapi())
async def detect(request: Request) -> Response:
    """Find every sign in a picture, including signs that belong to none of the model's classes."""
    return await _answer_one(request, DetectOptions)


@router.post("/explain", response_model=Explained, openapi_extra=ExplainOptions.openapi())
async def explain(request: Request) -> Response:
    """Answer as /predict does, and add the network's input, a heatmap and its feature maps."""
    return await _answer_one(request, ExplainOptions)


async def _answer_one(request: Request, options_type: type[PictureOptions]) -> Response:
    """Read a request's single picture, run its task, and return the result or raise its error."""
    with Upload(request) as upload:
        (reply,), headers = await _run_task(request, await upload.picture(), options_type)
    if isinstance(reply, Refusal):
        raise HTTPException(*reply)
    return _json_response(reply, headers)


async def _run_task(
    request: Request, form: Form, options_type: type[PictureOptions]
) -> tuple[list[Reply], dict[str, str] | None]:
    """Queue a form's files for the task that the options define.

    Returns:
        Each file's reply, and the HTTP headers that tell their language if one was asked for.
    """
    service = service_of(request)
    task = _task(service.models, options_type, request.scope["query_string"], *form.options)
    headers = None
    if task.keywords.lang is not None:
        lang, headers = language_of(request, task.keywords.lang)
        if lang != task.keywords.lang:
            task = replace(task, keywords=task.keywords._replace(lang=lang))
    return await service.scheduler.answer(task, form.files, request.receive), headers


@lru_cache(_MAX_CACHED_TASKS)
def _task(
    models: ServedModels, options_type: type[PictureOptions], query: bytes, *form: tuple[str, str]
) -> InferenceTask:
    """Parse the options in a query string and form, and return the task that they define."""
    options = options_type.parse(query, form)
    return options.task(models.named(options.model, options.chosen_country))


def _batch_entry(filename: str, reply: Reply) -> dict[str, object]:
    """Return one file's entry in a batch's reply: its name, with its result or its error."""
    if isinstance(reply, Refusal):
        return {"filename": filename, "error": problem(*reply)}
    return {"filename": filename, **reply}


def _json_response(content: Mapping[str, object], headers: Mapping[str, str] | None) -> Response:
    """Serialize a reply without validating it against its schema. The tests do that instead."""
    body = orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY)
    return Response(body, headers=headers, media_type="application/json")
