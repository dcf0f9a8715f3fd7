"""The picture routes behave as FastAPI routes, although they usually skip its router."""

import asyncio
import gc
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Annotated

import httpx
import pytest
from fastapi import APIRouter, Depends, FastAPI, Header, HTTPException, Request, Response
from fastapi.routing import APIRoute
from prometheus_client import CollectorRegistry, Counter, Histogram

from signsight.api import application
from signsight.api.http.fast_path import FastPath
from signsight.api.monitoring import metrics
from signsight.api.routes import pictures
from signsight.api.served_models import ServedModels
from signsight.errors import UnsupportedFormatError
from signsight.runtime.shipped import shipped_model
from signsight.settings import Settings
from tests.support import STOP, crop, encoded, top

CROP = encoded(crop())
PAID = {"X-Paid": "yes"}


async def require_payment(x_paid: Annotated[str | None, Header()] = None):
    if not x_paid:
        raise HTTPException(402, "Pay first.")


GUARD = [Depends(require_payment)]


@pytest.fixture
def create_app(monkeypatch):
    """Builds the real application, with its metrics kept out of this process's registry."""
    registry = CollectorRegistry()
    monkeypatch.setattr(metrics, "Counter", partial(Counter, registry=registry))
    monkeypatch.setattr(metrics, "Histogram", partial(Histogram, registry=registry))
    settings = Settings(model_dir=[shipped_model()], log_level="error", provider="cpu")
    yield partial(application.create_app, settings, ServedModels(settings))
    gc.unfreeze()


def post(app, path="/predict", **options):
    async def send():
        transport = httpx.ASGITransport(app, raise_app_exceptions=False)
        async with httpx.AsyncClient(transport=transport, base_url="http://test") as client:
            return await client.post(path, **options)

    # Playwright leaves an event loop running in the main thread, if a browser test came first.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, send()).result()


def picture_router(on_router=(), on_route=()):
    router = APIRouter(dependencies=on_router)
    router.post("/predict", dependencies=on_route)(pictures.predict)
    return router


@pytest.mark.parametrize("place", ["route", "router", "inclusion", "application"])
def test_a_dependency_of_predict_runs_wherever_it_is_declared(create_app, monkeypatch, place):
    if place == "application":
        monkeypatch.setattr(application, "FastAPI", partial(FastAPI, dependencies=GUARD))
    elif place == "inclusion":
        outer = APIRouter()
        outer.include_router(pictures.router, dependencies=GUARD)
        monkeypatch.setattr(pictures, "router", outer)
    else:
        monkeypatch.setattr(pictures, "router", picture_router(**{f"on_{place}": GUARD}))
    app = create_app()
    assert post(app, content=CROP).status_code == 402
    assert top(post(app, content=CROP, headers=PAID).json()) == STOP


def test_an_exception_handler_that_is_added_later_answers_for_predict(create_app):
    app = create_app()
    app.add_exception_handler(UnsupportedFormatError, lambda *_: Response("Mine", 418))
    app.add_exception_handler(415, lambda *_: Response("Mine", 418))
    assert post(app, content=CROP, headers={"Content-Encoding": "gzip"}).status_code == 418
    assert post(app, content=b"text").status_code == 418


def test_the_picture_routes_skip_the_router_as_shipped(create_app):
    app = create_app()
    app.router.middleware_stack = Response("From the router")
    assert post(app, "/v2/models/gtsrb/infer").text == "From the router"
    for path in ("/predict", "/predict/batch", "/detect", "/explain"):
        assert "detail" in post(app, path).json()


async def plain(request: Request) -> Response:
    return Response(await request.body())


async def with_a_dependency(request: Request, _: Annotated[None, GUARD[0]] = None) -> Response:
    return Response()


async def with_a_parameter(request: Request, size: int = 0) -> Response:
    return Response(str(size))


async def with_a_model(request: Request) -> dict[str, int]:
    return {"size": 1}


def blocking(request: Request) -> Response:
    return Response("From a thread")


async def failing(request: Request) -> Response:
    raise RuntimeError


class Teapot(APIRoute):
    def get_route_handler(self):
        return lambda request: Response("Tea", 418)


def shadowed(app):
    app.post("/{anything}")(with_a_model)
    app.post("/predict")(plain)


@pytest.mark.parametrize(
    "add_routes",
    [
        *(
            pytest.param(lambda app, f=f: app.post("/predict")(f), id=f.__name__)
            for f in (plain, with_a_dependency, with_a_parameter, with_a_model, blocking, failing)
        ),
        pytest.param(lambda app: app.post("/predict", max_body_size=2)(plain), id="body limit"),
        pytest.param(lambda app: app.put("/predict")(plain), id="another method"),
        pytest.param(
            lambda app: app.router.add_api_route(
                "/predict", plain, methods=["POST"], route_class_override=Teapot
            ),
            id="route class",
        ),
        shadowed,
    ],
)
def test_every_kind_of_route_answers_as_it_does_without_the_fast_path(add_routes):
    usual, fast = FastAPI(), FastAPI()
    fast.add_middleware(FastPath, fast)
    add_routes(usual)
    add_routes(fast)
    expected, got = (post(app, "/predict?size=7", content=b"body") for app in (usual, fast))
    assert (got.status_code, got.text) == (expected.status_code, expected.text)
