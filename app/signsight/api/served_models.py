"""Load the models that a server offers, and choose the one that answers a request."""

from collections.abc import Iterator

from starlette.exceptions import HTTPException

from signsight.api.problems import MAX_QUOTED_CHARS
from signsight.errors import InputError, ModelError
from signsight.model.model import Model, load_together
from signsight.runtime.shipped import WORLD
from signsight.settings import Settings


class ServedModels:
    """The loaded models, by name. `default` answers requests that give no model and no country.

    `for_surveys` answers a survey that names no model. It is the default that the user has set, or
    else `world`.
    `captures` tells whether the server keeps crops of the signs that these models doubt.

    Raises:
        ModelError: If a model folder is damaged, or two hold models of the same name.
    """

    def __init__(self, settings: Settings) -> None:
        self._by_name: dict[str, Model] = {}
        self.captures = settings.capture_dir is not None
        sources, default = settings.model_sources, settings.default_folder()
        for source, model in zip(sources, load_together(sources, settings.provider), strict=True):
            if model.name in self._by_name:
                raise ModelError(
                    f"Two model folders hold a model named {model.name}. "
                    f'Give one another "name" in its model.json, such as the one in {source}.'
                )
            self._by_name[model.name] = model
            if source == default:
                self.default = model
        # These are asked in turn whether they take the country of a request that names no model.
        self._for_countries = [self.default] if settings.has_own_default else []
        global_models = (each for each in self if each.any_country)
        self._for_countries += sorted(global_models, key=lambda each: each.name != WORLD)
        self.for_surveys = next(iter(self._for_countries), self.default)
        if WORLD not in self._by_name:
            for each in self:
                each.hint = None  # The call that it advises would be refused.

    def __iter__(self) -> Iterator[Model]:
        return iter(self._by_name.values())

    def named(self, name: str | None, country: str | None = None) -> Model:
        """Return the model called `name`, or for None the `default_in` the country.

        Raises:
            HTTPException: A 404, if no such model is served.
            InputError: If the model does not know `country`. The message names those that do.
        """
        if name is not None and name not in self._by_name:
            raise self.unknown(name)
        model = self.default_in(country) if name is None else self._by_name[name]
        try:
            model.vocabulary(country)
        except InputError as error:
            others = [each.name for each in self if each.takes(str(country))]
            advice = f" For that country, choose the model {' or '.join(others)}." if others else ""
            raise InputError(f"{error}{advice}") from None
        return model

    def default_in(self, country: str | None) -> Model:
        """Return the model for a request that names none, and gives this country or None.

        A country selects `world`, or else another model that takes every country, unless the
        server was given a default that knows it.
        """
        if country is None or not self._for_countries:
            return self.default
        takers = (each for each in self._for_countries if each.takes(country))
        return next(takers, self._for_countries[-1])

    def unknown(self, name: str) -> HTTPException:
        """Return the 404 error for a model that is not served, listing those that are."""
        served = ", ".join(self._by_name)
        quoted = name[:MAX_QUOTED_CHARS]
        return HTTPException(404, f"There is no model `{quoted}`. Choose from {served}.")
