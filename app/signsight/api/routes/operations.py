"""The routes for operators: the liveness and readiness probes, and the Prometheus metrics."""

from typing import Literal

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from pydantic import BaseModel

from signsight.api.monitoring.metrics import registry_of_all_workers
from signsight.api.problems import documented

router = APIRouter(tags=["operations"])


class Status(BaseModel):
    """The reply of a health probe."""

    status: Literal["ok"] = "ok"


@router.get("/healthz")
async def liveness() -> Status:
    """Report that the worker process is running."""
    return Status()


@router.get("/readyz")
async def readiness() -> Status:
    """Report that the models are loaded. A worker accepts no request before they are."""
    return Status()


@router.get("/metrics", response_class=PlainTextResponse, responses=documented(401))
def metrics() -> PlainTextResponse:
    """Give the Prometheus metrics, summed over all worker processes."""
    return PlainTextResponse(
        generate_latest(registry_of_all_workers()), media_type=CONTENT_TYPE_PLAIN_0_0_4
    )
