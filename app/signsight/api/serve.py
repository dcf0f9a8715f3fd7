"""Start the server and its workers."""

import os
import signal
import tempfile
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import uvicorn
from prometheus_client import start_http_server
from starlette.types import ASGIApp
from uvicorn.supervisors import Multiprocess

from signsight.api.http.connection import Connection
from signsight.api.monitoring import metrics
from signsight.api.monitoring.logs import logging_config
from signsight.api.served_models import ServedModels
from signsight.runtime.parallel import on_parent_exit
from signsight.settings import Settings


def serve(settings: Settings) -> None:
    models = ServedModels(settings)  # A bad folder fails here, once, rather than in each worker.
    workers = settings.workers_on(models.default.provider)
    if settings.metrics_port:
        start_http_server(settings.metrics_port, settings.host, metrics.all_workers())
    if workers == 1:
        _run_here(settings, models)
    else:
        del models  # Each worker loads its own.
        _run_workers(settings, workers)


def _run_here(settings: Settings, models: ServedModels) -> None:
    config = _config(partial(_application, settings, models), settings, workers=1)
    with suppress(KeyboardInterrupt):  # uvicorn raises it again after its orderly shutdown.
        uvicorn.Server(config).run()


def _run_workers(settings: Settings, workers: int) -> None:
    config = _config(partial(_start_worker, settings), settings, workers)
    with tempfile.TemporaryDirectory(prefix="signsight-metrics-") as shared:
        os.environ[metrics.SHARED_FOLDER] = shared
        Multiprocess(config, sockets=[config.bind_socket()]).run()


def _config(make_app: Callable[[], ASGIApp], settings: Settings, workers: int) -> uvicorn.Config:
    return uvicorn.Config(
        make_app,
        factory=True,
        host=settings.host,
        port=settings.port,
        workers=workers,
        http=partial(Connection, head_timeout=settings.stall_timeout),  # type: ignore[arg-type]
        ws="none",
        log_config=logging_config(settings.log_level),
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=settings.idle_timeout,
        timeout_graceful_shutdown=settings.shutdown_timeout,
        timeout_worker_healthcheck=30,  # Some decoders hold the GIL through a large picture.
    )


def _start_worker(settings: Settings) -> ASGIApp:
    warnings.filterwarnings("ignore", module=r"PIL\.")  # Of damaged tags, which are no news to us.
    on_parent_exit(partial(signal.raise_signal, signal.SIGTERM))  # Or it would keep the port.
    return _application(settings, ServedModels(settings))


def _application(settings: Settings, models: ServedModels) -> ASGIApp:
    # Imported late, or several workers would first wait for their parent to load FastAPI.
    from signsight.api.application import create_app

    return create_app(settings, models)
