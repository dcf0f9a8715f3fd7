"""What the model is and knows."""

from typing import Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from signsight.api.problems import documented
from signsight.api.service import service_of
from signsight.model.folder import LOCATOR, SignClass
from signsight.model.preprocess import Preprocessing

router = APIRouter(tags=["model"], responses=documented(401))


class Classes(BaseModel):
    classes: list[SignClass]


class Model(BaseModel):
    name: str = Field(examples=["gtsrb"])
    version: str
    preprocessing: Preprocessing
    scores: dict[str, float] = Field(description="As measured when the model was trained.")
    provider: Literal["cpu", "cuda"] = Field(description="Where the networks really run.")
    locator: bool = Field(description="Without one, the whole picture is classified.")


@router.get("/classes", response_model_exclude_none=True)
async def classes(request: Request) -> Classes:
    """The signs that the model knows, by id."""
    return Classes(classes=service_of(request).manifest.classes)


@router.get("/model")
async def model(request: Request) -> Model:
    """The model in use."""
    service = service_of(request)
    return Model(
        **dict(service.manifest),
        provider=service.recognizer.provider,
        locator=service.recognizer.folder.has(LOCATOR),
    )
