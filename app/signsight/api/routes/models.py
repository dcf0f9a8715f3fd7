"""What the served models are and know."""

from typing import Annotated, Literal, NamedTuple, Self

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from signsight.api.problems import documented
from signsight.api.routes.parameters import CountryOptions, ModelOptions, Options
from signsight.api.served_models import ServedModels
from signsight.api.service import service_of
from signsight.catalogue import SignClass
from signsight.model.model import Model
from signsight.model.networks.preprocess import Preprocessing

router = APIRouter(tags=["models"], responses=documented(401, 422))

_CHOICE = CountryOptions.openapi()
_NOT_FOUND = documented(404)
_PNG = {"image/png": {"schema": {"type": "string", "format": "binary"}}}


class Classes(BaseModel):
    classes: list[SignClass]


class ServedModel(BaseModel):
    name: str
    version: str
    preprocessing: Preprocessing
    scores: dict[str, float] = Field(description="As measured when the model was trained.")
    provider: Literal["cpu", "cuda"] = Field(description="Where the networks really run.")
    locator: bool = Field(description="Without one, the whole picture is classified.")
    class_count: int
    countries: list[str] = Field(description="Those whose signs and codes it knows.")
    pictures: bool = Field(description="Whether it has pictures of its classes.")

    @classmethod
    def of(cls, model: Model) -> Self:
        return cls(
            **dict(model.manifest),
            provider=model.provider,
            locator=model.has_locator,
            countries=model.countries,
            class_count=len(model.classes),
            pictures=any(model.class_picture(each.class_id) for each in model.classes),
        )


class Models(BaseModel):
    default: str = Field(description="The one that answers when a request names none.")
    models: list[ServedModel]

    @classmethod
    def of(cls, served: ServedModels) -> Self:
        return cls(default=served.default.name, models=[ServedModel.of(each) for each in served])


class _Choice(NamedTuple):
    model: Model
    country: str | None

    def sign_class(self, class_id: int) -> SignClass:
        for each in self.model.classes_in(self.country):
            if each.class_id == class_id:
                return each
        where = f" in {self.country.upper()}" if self.country else ""
        raise HTTPException(
            404, f"The model {self.model.name} has no such class{where}. /classes lists them."
        )


async def _choice(request: Request) -> _Choice:
    options = CountryOptions.of(request)
    model = service_of(request).models.named(options.model, options.country)
    return _Choice(model, options.country)


Choice = Annotated[_Choice, Depends(_choice)]


@router.get("/models")
async def models(request: Request) -> Models:
    """The served models."""
    Options.of(request)
    return Models.of(service_of(request).models)


@router.get("/model", responses=_NOT_FOUND, openapi_extra=ModelOptions.openapi())
async def model(request: Request) -> ServedModel:
    """One model."""
    return ServedModel.of(service_of(request).models.named(ModelOptions.of(request).model))


@router.get(
    "/classes", response_model_exclude_none=True, responses=_NOT_FOUND, openapi_extra=_CHOICE
)
async def classes(choice: Choice) -> Classes:
    """The signs that a model knows, by id."""
    return Classes(classes=choice.model.classes_in(choice.country))


@router.get(
    "/classes/{class_id}",
    response_model_exclude_none=True,
    responses=_NOT_FOUND,
    openapi_extra=_CHOICE,
)
async def sign_class(choice: Choice, class_id: int) -> SignClass:
    """One class."""
    return choice.sign_class(class_id)


@router.get(
    "/classes/{class_id}/picture",
    response_class=Response,
    responses={200: {"content": _PNG}, **_NOT_FOUND},
    openapi_extra=_CHOICE,
)
async def class_picture(choice: Choice, class_id: int) -> Response:
    """A small picture of one class, in the country's design."""
    model, country = choice
    picture = model.class_picture(choice.sign_class(class_id).class_id, country)
    if picture is None:
        raise HTTPException(404, f"The model {model.name} has no picture of class {class_id}.")
    return Response(picture, media_type="image/png")
