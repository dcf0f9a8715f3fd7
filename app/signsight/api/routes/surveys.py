"""The route POST /survey, which runs the library's survey on an uploaded drive.

All that a request holds is kept on one exit stack: its files, its place among the surveys, its turn
and its process. They are given up when the request is answered or refused, or its client leaves.
"""

import asyncio
import pickle
import time
from collections.abc import Coroutine
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, TypeVar

from fastapi import APIRouter, Request, Response
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from signsight.api.problems import (
    UPLOAD_ERRORS,
    ClientLeftError,
    OverloadedError,
    documented,
    problem,
)
from signsight.api.routes.languages import language_of
from signsight.api.routes.survey_schema import (
    MEDIA_TYPES,
    OTHER_FORMATS,
    SurveyParameters,
    SurveyReply,
)
from signsight.api.service import Service, service_of
from signsight.api.surveys.messages import Job, Message, json_line
from signsight.api.surveys.process import SurveyProcess, survey_process
from signsight.api.surveys.spool import Spool, check_size
from signsight.errors import InputError
from signsight.model.folder import find_model
from signsight.model.model import Model
from signsight.runtime.shipped import SHIPPED

_T = TypeVar("_T")

_ZIP_HEADERS = {"Content-Disposition": 'attachment; filename="survey.zip"'}
_STREAM_HEADERS = {"X-Accel-Buffering": "no"}  # This asks nginx to pass on each line at once.

router = APIRouter(tags=["surveys"], responses=documented(*UPLOAD_ERRORS))


@router.post(
    "/survey",
    response_model=SurveyReply,
    responses={200: {"content": OTHER_FORMATS}},
    openapi_extra=SurveyParameters.openapi(),
)
async def survey(request: Request) -> Response:
    """List each sign of a drive once, in its place, and tell the speed limit in force along it.

    Takes videos or geotagged photos as `files`, and perhaps a GPS track as `gps`. Nothing is
    stored. The limits were measured only on simulated drives, and must not control a vehicle.
    """
    service, query = service_of(request), request.scope["query_string"]
    check_size(request, service.settings)
    _model_for(SurveyParameters.parse(query), service)  # A bad query is refused before the upload.
    service.surveys.expect_upload()
    try:
        async with AsyncExitStack() as held:
            spool = await held.enter_async_context(Spool(service.settings, service.surveys.disk))
            await spool.receive(request)
            held.enter_context(service.surveys.place())
            parameters = SurveyParameters.parse(query, spool.options)
            lang, headers = language_of(request, parameters.lang)
            starting = _start(service, spool, parameters, lang, held)
            process, message = await _unless_client_leaves(request.receive, starting)
            if parameters.format == "events":
                return _EventStream(process, message, held.pop_all(), headers | _STREAM_HEADERS)
            reply = await _unless_client_leaves(request.receive, _reply_after(message, process))
    except asyncio.CancelledError:  # The budget of the disk does that, and so does a shutdown.
        raise OverloadedError from None
    headers |= _ZIP_HEADERS if parameters.format == "zip" else {}
    return Response(reply, headers=headers, media_type=MEDIA_TYPES[parameters.format])


class _EventStream(Response):
    """A response that sends a running survey's progress as lines of JSON, and then its outcome."""

    def __init__(
        self, process: SurveyProcess, first: Message, held: AsyncExitStack, headers: dict[str, str]
    ) -> None:
        super().__init__(headers=headers, media_type=MEDIA_TYPES["events"])
        del self.headers["content-length"]
        self._process, self._first, self._held = process, first, held

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Send the lines. The survey's files and process are given up before the last one."""
        async with self._held:
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            try:
                last = await _unless_client_leaves(receive, self._send_progress(send))
            except HTTPException as error:
                last = json_line({"error": problem(error.status_code, error.detail)})
        await send({"type": "http.response.body", "body": last})

    async def _send_progress(self, send: Send) -> bytes:
        """Send each message of progress, and return the reply that follows them."""
        message = self._first
        while message.kind == "progress":
            await send({"type": "http.response.body", "body": message.body, "more_body": True})
            message = await self._process.next_message()
        return message.body


async def _start(
    service: Service,
    spool: Spool,
    parameters: SurveyParameters,
    lang: str | None,
    held: AsyncExitStack,
) -> tuple[SurveyProcess, Message]:
    """Wait for the survey's turn, start its process, and return that with its first message."""
    settings, model = service.settings, _model_for(parameters, service)

    def job_in(folder: Path) -> Job:
        return Job(
            *spool.link_into(folder),
            parameters.model_dump(exclude={"model", "format"}) | {"lang": lang},
            parameters.format,
            _for_another_process(model),
            model.provider,
            settings.pixel_limits,
            settings.max_survey_seconds,
        )

    await held.enter_async_context(service.surveys.turns)
    started = time.monotonic()
    held.callback(lambda: service.metrics.count_survey(model, time.monotonic() - started))
    process = await held.enter_async_context(survey_process(job_in, settings.survey_stall_timeout))
    return process, await process.next_message()


async def _reply_after(message: Message, process: SurveyProcess) -> bytes:
    """Wait through a survey's progress, from this message on, and return its reply."""
    while message.kind == "progress":
        message = await process.next_message()
    return message.body


async def _unless_client_leaves(receive: Receive, work: Coroutine[Any, Any, _T]) -> _T:
    """Await `work`, or cancel it and raise a ClientLeftError if the client disconnects first."""
    working, leaving = asyncio.ensure_future(work), asyncio.ensure_future(receive())
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
    finally:
        leaving.cancel()
        working.cancel()
        await asyncio.wait([working])
    if working.cancelled():
        raise ClientLeftError
    return working.result()


def _model_for(parameters: SurveyParameters, service: Service) -> Model:
    """Return the model that is to survey, or raise the error for why none can."""
    models, country = service.models, parameters.country
    name = parameters.model or (None if country else models.for_surveys.name)
    model = models.named(name, country)
    if not model.has_locator:
        raise InputError(f"The model {model.name} has no locator, so it cannot search a drive.")
    return model


def _for_another_process(model: Model) -> str | bytes:
    """Return a shipped model's name, or else the pickled model, whose folder may have changed."""
    is_shipped = model.name in SHIPPED and find_model(model.name)[0] == model.folder.path
    return model.name if is_shipped else pickle.dumps(model)
