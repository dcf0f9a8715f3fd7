"""Start uvicorn, either in this process or with several worker processes on one socket.

Each worker loads its own copy of the models. Several workers share their Prometheus metrics through
files in a temporary folder.
"""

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

# Seconds that a worker may ignore uvicorn's health check before it is replaced. Some decoders
# hold the GIL for the whole of a large picture, which outlasts uvicorn's default.
_WORKER_HEALTH_CHECK_SECONDS = 30


def serve(settings: Settings) -> None:
    """Serve the API until the process is told to stop."""
    # Loading the models here makes a bad model folder fail once, rather than in each worker.
    models = ServedModels(settings)
    workers = settings.workers_on(models.default.provider)
    if settings.metrics_port:
        start_http_server(settings.metrics_port, settings.host, metrics.registry_of_all_workers())
    if workers == 1:
        _run_in_this_process(settings, models)
    else:
        del models  # Each worker process loads its own models.
        _run_workers(settings, workers)


def _run_in_this_process(settings: Settings, models: ServedModels) -> None:
    config = _config(partial(_application, settings, models), settings, workers=1)
    with suppress(KeyboardInterrupt):  # uvicorn re-raises Ctrl-C after its graceful shutdown.
        uvicorn.Server(config).run()


def _run_workers(settings: Settings, workers: int) -> None:
    """Run and supervise worker processes, which share one socket and one folder of metrics."""
    config = _config(partial(_start_worker, settings), settings, workers)
    with tempfile.TemporaryDirectory(prefix="signsight-metrics-") as shared:
        os.environ[metrics.SHARED_FOLDER_VARIABLE] = shared
        Multiprocess(config, sockets=[config.bind_socket()]).run()


def _config(make_app: Callable[[], ASGIApp], settings: Settings, workers: int) -> uvicorn.Config:
    """Return uvicorn's configuration. Each worker calls `make_app` to build its application."""
    return uvicorn.Config(
        make_app,
        factory=True,
        host=settings.host,
        port=settings.port,
        workers=workers,
        http=partial(Connection, header_timeout=settings.stall_timeout),  # type: ignore[arg-type]
        ws="none",
        log_config=logging_config(settings.log_level),
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=settings.idle_timeout,
        timeout_graceful_shutdown=settings.shutdown_timeout,
        timeout_worker_healthcheck=_WORKER_HEALTH_CHECK_SECONDS,
    )


def _start_worker(settings: Settings) -> ASGIApp:
    """Set up a new worker process, and return its application."""
    # Pillow warns about damaged metadata in uploads, which is no concern of the operator's.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    # An orphaned worker would keep the port open, so a worker stops when its parent dies.
    on_parent_exit(partial(signal.raise_signal, signal.SIGTERM))
    return _application(settings, ServedModels(settings))


def _application(settings: Settings, models: ServedModels) -> ASGIApp:
    """Return the FastAPI application for one worker."""
    # The import is deferred so that a parent process can start its workers without loading FastAPI.
    from signsight.api.application import create_app

    return create_app(settings, models)
