"""The routes that describe the served models and their classes."""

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

_CHOICE_PARAMETERS = CountryOptions.openapi()
_NOT_FOUND = documented(404)
_PNG = {"image/png": {"schema": {"type": "string", "format": "binary"}}}


class Classes(BaseModel):
    """The classes that a model knows."""

    classes: list[SignClass]


class ServedModel(BaseModel):
    """A served model's name, version, preprocessing, scores and abilities."""

    name: str
    version: str
    preprocessing: Preprocessing
    scores: dict[str, float] = Field(description="The scores measured when it was trained.")
    provider: Literal["cpu", "cuda"] = Field(description="Where the networks really run.")
    locator: bool = Field(
        description="Whether it has a sign detector. Without one, it classifies whole pictures."
    )
    class_count: int
    countries: list[str] = Field(description="The countries whose signs and codes it knows.")
    pictures: bool = Field(description="Whether it has pictures of its classes.")

    @classmethod
    def of(cls, model: Model) -> Self:
        """Describe a loaded model."""
        return cls(
            **dict(model.manifest),
            provider=model.provider,
            locator=model.has_locator,
            countries=model.countries,
            class_count=len(model.classes),
            pictures=any(model.class_picture(each.class_id) for each in model.classes),
        )


class Models(BaseModel):
    """All served models, and the name of the default one."""

    default: str = Field(description="The model that answers when a request names none.")
    models: list[ServedModel]

    @classmethod
    def of(cls, served: ServedModels) -> Self:
        """Describe the models that a server has loaded."""
        return cls(default=served.default.name, models=[ServedModel.of(each) for each in served])


class _Choice(NamedTuple):
    """The model and the country that a request asks about."""

    model: Model
    country: str | None

    def sign_class(self, class_id: int) -> SignClass:
        """Return the class with this id, or raise a 404 if the model or country lacks it."""
        for each in self.model.classes_in(self.country):
            if each.class_id == class_id:
                return each
        where = f" in {self.country.upper()}" if self.country else ""
        raise HTTPException(
            404, f"The model {self.model.name} has no such class{where}. /classes lists them."
        )


async def _choice(request: Request) -> _Choice:
    """Read the parameters `model` and `country` from a request's query."""
    options = CountryOptions.of(request)
    model = service_of(request).models.named(options.model, options.country)
    return _Choice(model, options.country)


Choice = Annotated[_Choice, Depends(_choice)]


@router.get("/models")
async def models(request: Request) -> Models:
    """List the served models, and name the default one."""
    Options.of(request)  # This refuses any query parameter, since the route takes none.
    return Models.of(service_of(request).models)


@router.get("/model", responses=_NOT_FOUND, openapi_extra=ModelOptions.openapi())
async def model(request: Request) -> ServedModel:
    """Describe one served model."""
    return ServedModel.of(service_of(request).models.named(ModelOptions.of(request).model))


@router.get(
    "/classes",
    response_model_exclude_none=True,
    responses=_NOT_FOUND,
    openapi_extra=_CHOICE_PARAMETERS,
)
async def classes(choice: Choice) -> Classes:
    """List the classes of signs that a model knows, in the order of their ids."""
    return Classes(classes=choice.model.classes_in(choice.country))


@router.get(
    "/classes/{class_id}",
    response_model_exclude_none=True,
    responses=_NOT_FOUND,
    openapi_extra=_CHOICE_PARAMETERS,
)
async def sign_class(choice: Choice, class_id: int) -> SignClass:
    """Describe one class of sign."""
    return choice.sign_class(class_id)


@router.get(
    "/classes/{class_id}/picture",
    response_class=Response,
    responses={200: {"content": _PNG}, **_NOT_FOUND},
    openapi_extra=_CHOICE_PARAMETERS,
)
async def class_picture(choice: Choice, class_id: int) -> Response:
    """Return a small PNG picture of one class of sign, in the country's design."""
    model, country = choice
    picture = model.class_picture(choice.sign_class(class_id).class_id, country)
    if picture is None:
        raise HTTPException(404, f"The model {model.name} has no picture of class {class_id}.")
    return Response(picture, media_type="image/png")
