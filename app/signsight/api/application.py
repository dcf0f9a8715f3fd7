"""Build one worker's FastAPI application from the routes, middleware and error handlers."""

import asyncio
import gc
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware

from signsight.api.http.fast_path import FastPath
from signsight.api.http.handlers import HANDLERS
from signsight.api.http.middleware import DrainUpload, IgnoreTrailingSlash, Observe, RequireKey
from signsight.api.monitoring.logs import log
from signsight.api.monitoring.metrics import Metrics
from signsight.api.routes import (
    feedback,
    languages,
    open_inference,
    operations,
    pages,
    pictures,
    surveys,
)
from signsight.api.routes import models as model_routes
from signsight.api.served_models import ServedModels
from signsight.api.service import Service
from signsight.runtime.memory import keep_freed_memory, release_freed_memory
from signsight.settings import Settings

# Seconds between checks that this server process's Prometheus metrics files still exist. Counts
# made between a deletion and the next check are lost.
_METRICS_CHECK_SECONDS = 1


def create_app(settings: Settings, models: ServedModels) -> FastAPI:
    """Return the application that serves `models` under the limits in `settings`."""
    app = FastAPI(
        title="SignSight",
        summary="Tells which traffic sign is in a photo, and says so when it does not know.",
        version=version("signsight"),
        # A relative server URL lets /docs work behind a proxy that adds a path prefix.
        servers=[{"url": "."}],
        exception_handlers=HANDLERS,
        lifespan=_lifespan,
        # FastAPI's OpenTelemetry is off, because the service has its own log and metrics.
        telemetry={"tracing": False, "metrics": False, "logs": False},
        openapi_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = service = Service(settings, models)
    with_uploads = pictures, surveys, feedback
    for routes in (*with_uploads, model_routes, languages, operations, open_inference, pages):
        app.include_router(routes.router)
    pages.mount_static_files(app)
    _add_middleware(app, service)
    if settings.log_level == "info":
        for each in models:
            facts = {"model": each.name, "version": each.version, "provider": each.provider}
            log("info", "model loaded", **facts, pid=os.getpid())
    # Freezing exempts all start-up objects from garbage collection. Otherwise each full collection
    # would pause the worker for some 40 ms to scan them.
    gc.freeze()
    release_freed_memory()
    keep_freed_memory()
    return app


def _add_middleware(app: FastAPI, service: Service) -> None:
    """Add the middleware, from the innermost layer to the outermost.

    CORS lies outside the API key check, because a browser's preflight request carries no key.
    """
    settings = service.settings
    app.add_middleware(FastPath, app)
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
    app.add_middleware(DrainUpload)


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    """Watch the metrics files while the application runs, and then store the last captures."""
    service: Service = app.state.service
    watcher = asyncio.create_task(_watch_metrics_files(service.metrics))
    yield
    watcher.cancel()
    if service.sampler:
        service.sampler.close()


async def _watch_metrics_files(metrics: Metrics) -> None:
    """Recreate the worker's metrics files whenever they have been deleted."""
    while True:
        await asyncio.sleep(_METRICS_CHECK_SECONDS)
        with suppress(OSError):  # The worker keeps serving if the files cannot be created.
            metrics.replace_lost_files()
