"""Load the models that a server offers, and look up the one that a request names."""

from collections.abc import Iterator

from starlette.exceptions import HTTPException

from signsight.api.problems import MAX_QUOTED_CHARS
from signsight.catalogue.territories import country_of_signs
from signsight.errors import InputError, ModelError
from signsight.model.model import Model, load
from signsight.settings import Settings


class ServedModels:
    """The loaded models, by name. `default` is the one that answers requests which name none.

    Raises:
        ModelError: If a model folder is damaged, or two hold models of the same name.
    """

    def __init__(self, settings: Settings) -> None:
        self._by_name: dict[str, Model] = {}
        default_folder = settings.default_folder()
        for folder in settings.model_folders:
            model = load(folder, provider=settings.provider)
            if model.name in self._by_name:
                raise ModelError(
                    f"Two model folders hold a model named {model.name}. "
                    f'Give one another "name" in its model.json, such as the one in {folder}.'
                )
            self._by_name[model.name] = model
            if folder == default_folder:
                self.default = model

    def __iter__(self) -> Iterator[Model]:
        return iter(self._by_name.values())

    def named(self, name: str | None, country: str | None = None) -> Model:
        """Return the model called `name`, or the default for None, after checking the country.

        Raises:
            HTTPException: A 404, if no such model is served.
            InputError: If the model does not know `country`. The message names those that do.
        """
        if name is not None and name not in self._by_name:
            raise self.unknown(name)
        model = self.default if name is None else self._by_name[name]
        try:
            model.vocabulary(country)
        except InputError as error:
            wanted = country_of_signs(str(country).upper())
            others = [each.name for each in self if wanted in each.countries]
            advice = f" For that country, choose the model {' or '.join(others)}." if others else ""
            raise InputError(f"{error}{advice}") from None
        return model

    def unknown(self, name: str) -> HTTPException:
        """Return the 404 error for a model that is not served, listing those that are."""
        served = ", ".join(self._by_name)
        quoted = name[:MAX_QUOTED_CHARS]
        return HTTPException(404, f"There is no model `{quoted}`. Choose from {served}.")
