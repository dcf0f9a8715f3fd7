"""The models that a server has loaded."""

from collections.abc import Iterator

from starlette.exceptions import HTTPException

from signsight.errors import InputError, ModelError
from signsight.model.model import Model, load
from signsight.settings import Settings


class ServedModels:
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
        """The model, if it has that country."""
        if name is not None and name not in self._by_name:
            raise self.unknown(name)
        model = self.default if name is None else self._by_name[name]
        try:
            model.vocabulary(country)
        except InputError as error:
            others = [each.name for each in self if str(country).upper() in each.countries]
            advice = f" For that country, choose the model {' or '.join(others)}." if others else ""
            raise InputError(f"{error}{advice}") from None
        return model

    def unknown(self, name: str) -> HTTPException:
        served = ", ".join(self._by_name)
        return HTTPException(404, f"There is no model `{name[:100]}`. Choose from {served}.")
