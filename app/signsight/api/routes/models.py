"""The routes that describe the served models, and their countries and classes."""

from typing import Annotated, Literal, NamedTuple, Self

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from signsight.api.problems import documented
from signsight.api.routes.languages import language_of
from signsight.api.routes.parameters import (
    ClassOptions,
    LanguageOptions,
    ModelOptions,
    Options,
)
from signsight.api.served_models import ServedModels
from signsight.api.service import service_of
from signsight.catalogue import SignClass, country_of_signs, speed_unit
from signsight.catalogue.territories import all_countries
from signsight.model.model import Model
from signsight.model.networks.preprocess import Preprocessing
from signsight.model.results.wording import worded
from signsight.translation import ENGLISH

router = APIRouter(tags=["models"], responses=documented(401, 422))

_CHOICE_PARAMETERS = ClassOptions.openapi()
_NOT_FOUND = documented(404)
_PNG = {"image/png": {"schema": {"type": "string", "format": "binary"}}}


class Classes(BaseModel):
    """The classes that a model knows."""

    classes: list[SignClass]


class Country(BaseModel):
    """A country that a served model takes."""

    country: str = Field(description="Its ISO 3166 code, the value for the option `country`.")
    name: str
    model: str = Field(description="The model that answers for it.")
    has_codes: bool = Field(description="Whether that model gives its signs' national codes.")
    speed_unit: str | None = Field(default=None, description="Absent where signs show either.")


class Countries(BaseModel):
    """The countries that a server takes."""

    countries: list[Country]

    @classmethod
    def of(cls, served: ServedModels, model: str | None, lang: str) -> Self:
        """List the countries of the model with this name, or for None those of any model."""
        from babel import Locale  # Babel takes several MB, which many servers never need.

        names, models = Locale(lang).territories, [served.named(model)] if model else [*served]
        countries = []
        for code in sorted({*all_countries(), *(c for each in models for c in each.countries)}):
            candidates = models if model else [served.default_in(code), *models]
            if chosen := next((each for each in candidates if each.takes(code)), None):
                country = Country(
                    country=code,
                    name=names.get(code, code),
                    model=chosen.name,
                    has_codes=bool({code, country_of_signs(code)} & {*chosen.countries}),
                    speed_unit=speed_unit(code),
                )
                countries.append(country)
        return cls(countries=countries)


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
    any_country: bool = Field(description="Whether it takes every other country too.")
    pictures: bool = Field(description="Whether it has pictures of its classes.")
    capture: bool = Field(description="Whether the server keeps crops of doubtful signs.")

    @classmethod
    def of(cls, model: Model, served: ServedModels) -> Self:
        """Describe one of the served models."""
        return cls(
            **dict(model.manifest),
            provider=model.provider,
            locator=model.has_locator,
            countries=model.countries,
            any_country=model.any_country,
            capture=served.captures,
            class_count=len(model.classes),
            pictures=any(model.folder.has_picture(each.class_id) for each in model.classes),
        )


class Models(BaseModel):
    """All served models, and the name of the default one."""

    default: str = Field(
        description="The model that answers when a request gives no model or country."
    )
    models: list[ServedModel]

    @classmethod
    def of(cls, served: ServedModels) -> Self:
        """Describe the models that a server has loaded."""
        return cls(
            default=served.default.name, models=[ServedModel.of(each, served) for each in served]
        )


class _Choice(NamedTuple):
    """The model, the country and the language that a request asks about."""

    model: Model
    country: str | None
    lang: str | None

    def sign_class(self, class_id: int) -> SignClass:
        """Return the class with this id, or raise a 404 if the model or country lacks it."""
        vocabulary = self.model.vocabulary(self.country)
        if (index := vocabulary.index_of(class_id)) is not None:
            return worded(vocabulary, index, self.lang)
        where = f" in {self.country.upper()}" if self.country else ""
        raise HTTPException(
            404, f"The model {self.model.name} has no such class{where}. /classes lists them."
        )


async def _choice(request: Request, response: Response) -> _Choice:
    """Read the model, the country and the language from a request's query."""
    options = ClassOptions.of(request)
    model = service_of(request).models.named(options.model, options.chosen_country)
    lang, headers = language_of(request, options.lang)
    response.headers.update(headers)
    return _Choice(model, options.chosen_country, lang)


Choice = Annotated[_Choice, Depends(_choice)]


@router.get("/models")
async def models(request: Request) -> Models:
    """List the served models, and name the default one."""
    Options.of(request)  # This refuses any query parameter, since the route takes none.
    return Models.of(service_of(request).models)


@router.get("/model", responses=_NOT_FOUND, openapi_extra=ModelOptions.openapi())
async def model(request: Request) -> ServedModel:
    """Describe one served model."""
    served = service_of(request).models
    return ServedModel.of(served.named(ModelOptions.of(request).model), served)


@router.get(
    "/countries",
    response_model_exclude_none=True,
    responses=_NOT_FOUND,
    openapi_extra=LanguageOptions.openapi(),
)
def countries(request: Request, response: Response) -> Countries:
    """List the countries that the served models take, or one of them, in the order of the codes."""
    options = LanguageOptions.of(request)
    lang, headers = language_of(request, options.lang)
    response.headers.update(headers)
    return Countries.of(service_of(request).models, options.model, lang or ENGLISH)


@router.get(
    "/classes",
    response_model_exclude_none=True,
    responses=_NOT_FOUND,
    openapi_extra=_CHOICE_PARAMETERS,
)
def classes(choice: Choice) -> Classes:
    """List the classes of signs that a model knows, in the order of their ids."""
    return Classes(classes=choice.model.classes_in(choice.country, choice.lang))


@router.get(
    "/classes/{class_id}",
    response_model_exclude_none=True,
    responses=_NOT_FOUND,
    openapi_extra=_CHOICE_PARAMETERS,
)
def sign_class(choice: Choice, class_id: int) -> SignClass:
    """Describe one class of sign."""
    return choice.sign_class(class_id)


@router.get(
    "/classes/{class_id}/picture",
    response_class=Response,
    responses={200: {"content": _PNG}, **_NOT_FOUND},
    openapi_extra=_CHOICE_PARAMETERS,
)
async def class_picture(choice: Choice, class_id: int) -> Response:
    """Return a PNG picture of one class of sign, in the country's design."""
    model, country, _ = choice
    picture = model.class_picture(choice._replace(lang=None).sign_class(class_id).class_id, country)
    if picture is None:
        raise HTTPException(404, f"The model {model.name} has no picture of class {class_id}.")
    return Response(picture, media_type="image/png")
