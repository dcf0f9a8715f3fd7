"""Middleware that calls an endpoint directly whenever FastAPI would have nothing to add.

FastAPI's routing and dependency injection add about 30% to the CPU time of a request for a small
crop, even if there is nothing to inject. `FastPath` inspects the finished application, and skips
the router only for routes where that cannot change the outcome. A route that gains a dependency,
a parameter, a body limit or a route class goes through the router like any other.
"""

import inspect
from collections.abc import Callable, Iterator
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.routing import APIRoute, RouteContext, iter_route_contexts
from starlette.middleware.exceptions import ExceptionMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send


class FastPath:
    """Sends a POST request straight to its endpoint, if the route needs nothing from the router.

    Add this middleware first, which makes it the innermost, so that all others still run.
    Starlette constructs middleware when the application starts, so all routes exist by then.

    Args:
        app: The next ASGI layer, which leads to the router.
        api: The application whose routes and exception handlers apply.
    """

    def __init__(self, app: ASGIApp, api: FastAPI) -> None:
        self._app = app
        self._routes = dict(_directly_callable_routes(api))
        # Starlette runs the handler for unexpected errors itself, outside all middleware.
        self._handlers = {
            kind: handler
            for kind, handler in api.exception_handlers.items()
            if kind not in (500, Exception)
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Call a qualifying endpoint directly, and pass any other request to the router."""
        if scope.get("method") != "POST" or scope["path"] not in self._routes:
            return await self._app(scope, receive, send)
        scope["route"] = route = self._routes[scope["path"]]
        scope["endpoint"] = route.endpoint
        try:
            response = await route.endpoint(Request(scope, receive, send))
        except Exception:
            return await ExceptionMiddleware(_raise_again, self._handlers)(scope, receive, send)
        await response(scope, receive, send)


async def _raise_again(scope: Scope, receive: Receive, send: Send) -> None:
    """An ASGI application that re-raises the exception which its caller is handling."""
    raise


def _directly_callable_routes(api: FastAPI) -> Iterator[tuple[str, APIRoute]]:
    """Yield the path and route of each POST route whose endpoint may be called without FastAPI.

    A route's context includes what the route inherits from its routers and from the application.
    """
    earlier: list[RouteContext] = []
    for context in iter_route_contexts(api.routes):
        route, path = context.original_route, context.path or ""
        if (
            type(route) is APIRoute  # A subclass may wrap the endpoint.
            and "POST" in (context.methods or ())
            and not context.param_convertors  # The path has no parameters.
            and not context.dependant.dependencies
            and context.max_body_size is None
            and _maps_request_to_response(route.endpoint)
            and not any(_may_match(other, path) for other in earlier)
        ):
            yield path, route
        earlier.append(context)


def _maps_request_to_response(endpoint: Callable[..., Any]) -> bool:
    """Tell whether an endpoint has the signature `async def (request: Request) -> Response`."""
    signature = inspect.signature(endpoint)
    return (
        inspect.iscoroutinefunction(endpoint)
        and [each.annotation for each in signature.parameters.values()] == [Request]
        and signature.return_annotation is Response
    )


def _may_match(route: RouteContext, path: str) -> bool:
    """Tell whether the router might give `path` to a route. Without a path pattern, it might."""
    pattern = getattr(route, "path_regex", None)
    return pattern is None or bool(pattern.match(path))
