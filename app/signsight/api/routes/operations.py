"""Probes and metrics."""

from typing import Literal

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from pydantic import BaseModel

from signsight.api.monitoring.metrics import all_workers
from signsight.api.problems import documented

router = APIRouter(tags=["operations"])


class Status(BaseModel):
    status: Literal["ok"] = "ok"


@router.get("/healthz")
async def liveness() -> Status:
    """The worker answers."""
    return Status()


@router.get("/readyz")
async def readiness() -> Status:
    """The models are loaded: a worker takes no request before that."""
    return Status()


@router.get("/metrics", response_class=PlainTextResponse, responses=documented(401))
def metrics() -> PlainTextResponse:
    """Prometheus metrics, summed over the workers."""
    return PlainTextResponse(generate_latest(all_workers()), media_type=CONTENT_TYPE_PLAIN_0_0_4)
