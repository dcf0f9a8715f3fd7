"""Take requests for the picture routes straight to their functions.

FastAPI's routing and injection cost as much as classifying a small picture. These routes need
neither; they are still declared with FastAPI, which documents them and answers a wrong method.
"""

from fastapi import APIRouter, Request
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from signsight.api.problems import refusal
from signsight.errors import InputError


class Shortcut:
    def __init__(self, app: ASGIApp, router: APIRouter) -> None:
        self._app = app
        self._routes = {route.path: route for route in router.routes if isinstance(route, APIRoute)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        route = self._routes.get(scope["path"]) if scope.get("method") == "POST" else None
        if route is None:
            return await self._app(scope, receive, send)
        scope["route"], request = route, Request(scope, receive)
        try:
            response = await route.endpoint(request)
        except (InputError, HTTPException) as error:
            response = await refusal(request, error)
        await response(scope, receive, send)
