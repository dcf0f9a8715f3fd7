"""Put the application together."""

import gc
import os
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from starlette.exceptions import HTTPException

from signsight.api.logs import log
from signsight.api.middleware import Linger, Observe, RequireKey, is_public
from signsight.api.problems import refusal
from signsight.api.routes import model, open_inference, operations, pages, pictures
from signsight.api.service import Service
from signsight.api.shortcut import Shortcut
from signsight.errors import InputError
from signsight.settings import Settings, load_settings


def create_app(settings: Settings | None = None) -> FastAPI:
    settings = settings or load_settings()
    app = _Application(
        title="SignSight",
        summary="Tells which traffic sign is in a photo, and says so when it does not know.",
        version=version("signsight"),
        exception_handlers=dict.fromkeys((InputError, HTTPException, Exception), refusal),
        telemetry={"tracing": False, "metrics": False, "logs": False},  # We have our own.
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = service = Service(settings)
    for routes in (pictures, model, operations, open_inference, pages):
        app.include_router(routes.router)
    pages.mount_static_files(app)
    _add_middleware(app, settings)
    if settings.log_level == "info":
        facts = {"model": service.manifest.name, "version": service.manifest.version}
        log("info", "model loaded", **facts, provider=service.recognizer.provider, pid=os.getpid())
    gc.freeze()  # Or each full collection would walk all imported modules, for some 40 ms.
    return app


def _add_middleware(app: FastAPI, settings: Settings) -> None:
    """From the inside out. CORS wraps the key, because a browser's preflight carries none."""
    app.add_middleware(Shortcut, router=pictures.router)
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
    app.add_middleware(Observe, log_requests=settings.log_level == "info")
    app.add_middleware(Linger)


class _Application(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """Declare the API key, which middleware checks, so that /docs can send it."""
        schema = super().openapi()
        if self.state.service.settings.api_key:
            key = {"type": "apiKey", "in": "header", "name": "X-API-Key"}
            schema["components"]["securitySchemes"] = {"ApiKey": key}
            for path, methods in schema["paths"].items():
                for operation in methods.values():
                    operation["security"] = [] if is_public(path) else [{"ApiKey": []}]
        return schema
