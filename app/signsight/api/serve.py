"""Start the server and its workers."""

import os
import tempfile
from contextlib import ExitStack

import uvicorn

from signsight.api.logs import logging_config
from signsight.model.folder import ModelFolder
from signsight.model.recognizer import Recognizer
from signsight.settings import Settings


def serve(settings: Settings) -> None:
    _check(settings)
    # Workers are new processes, and read their settings from the environment.
    os.environ["SIGNSIGHT_MODEL_DIR"] = str(settings.model_dir)
    os.environ["SIGNSIGHT_PROVIDER"] = settings.provider
    with ExitStack() as cleanup:
        if settings.workers > 1:
            shared = tempfile.TemporaryDirectory(prefix="signsight-metrics-")
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = cleanup.enter_context(shared)
        uvicorn.run(
            "signsight.api.application:create_app",
            factory=True,
            host=settings.host,
            port=settings.port,
            workers=settings.workers,
            log_config=logging_config(settings.log_level),
            access_log=False,
            proxy_headers=False,
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=settings.shutdown_timeout,
            timeout_worker_healthcheck=30,  # Some decoders hold the GIL through a large picture.
        )


def _check(settings: Settings) -> None:
    """Fail here, once and in one line, rather than in each worker."""
    folder = ModelFolder(settings.model_dir)
    for network in folder.manifest.checksums:
        folder.read(network)
    Recognizer(folder, settings.provider)
