"""Put the application together."""

import asyncio
import gc
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware

from signsight.api.http.handlers import HANDLERS
from signsight.api.http.middleware import IgnoreTrailingSlash, Linger, Observe, RequireKey
from signsight.api.monitoring.logs import log
from signsight.api.monitoring.metrics import Metrics
from signsight.api.routes import models as model_routes
from signsight.api.routes import open_inference, operations, pages, pictures
from signsight.api.served_models import ServedModels
from signsight.api.service import Service
from signsight.settings import Settings

_METRICS_CHECK_SECONDS = 1


def create_app(settings: Settings, models: ServedModels) -> FastAPI:
    app = FastAPI(
        title="SignSight",
        summary="Tells which traffic sign is in a photo, and says so when it does not know.",
        version=version("signsight"),
        servers=[{"url": "."}],  # Relative, so that /docs works behind a proxy that adds a prefix.
        exception_handlers=HANDLERS,
        lifespan=_lifespan,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # We have our own.
        openapi_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = service = Service(settings, models)
    for routes in (pictures, model_routes, operations, open_inference, pages):
        app.include_router(routes.router)
    pages.mount_static_files(app)
    _add_middleware(app, service)
    if settings.log_level == "info":
        for each in models:
            facts = {"model": each.name, "version": each.version, "provider": each.provider}
            log("info", "model loaded", **facts, pid=os.getpid())
    gc.freeze()  # Or each full collection would walk all imported modules, for some 40 ms.
    return app


def _add_middleware(app: FastAPI, service: Service) -> None:
    """From the inside out. CORS wraps the key, because a browser's preflight carries none."""
    settings = service.settings
    app.add_middleware(pictures.PictureRoutes)
    if settings.api_key:
        app.add_middleware(RequireKey, key=settings.api_key.get_secret_value())
    if origins := settings.cors_origins.replace(",", " ").split():
        app.add_middleware(
            CORSMiddleware,
            allow_origins=[origin.rstrip("/") for origin in origins],
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            expose_headers=["X-Request-ID", "Retry-After"],
        )
    app.add_middleware(IgnoreTrailingSlash)
    app.add_middleware(Observe, service.metrics, log_requests=settings.log_level == "info")
    app.add_middleware(Linger)


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    upkeep = asyncio.create_task(_keep_metrics_shared(app.state.service.metrics))
    yield
    upkeep.cancel()


async def _keep_metrics_shared(metrics: Metrics) -> None:
    while True:
        await asyncio.sleep(_METRICS_CHECK_SECONDS)
        with suppress(OSError):  # Counting goes on without the files.
            metrics.replace_lost_files()
