"""A recipe: every choice of a training run, as a short TOML file."""

import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from signsight.model.networks.preprocess import Preprocessing
from signsight.model.thresholds import Thresholds
from signsight_train.errors import TrainingError

DEFAULT, FOR_BOXES, FOR_MORE_SIGNS = "lenet", "transfer", "extend"
FOR_A_COUNTRY = "country"
_BUILT_IN = Path(__file__).parent

Count = Annotated[int, Field(gt=0, strict=True)]
Share = Annotated[float, Field(ge=0, lt=1, strict=True)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Network(_Section):
    stages: list[Annotated[list[Count], Field(min_length=1)]] = []
    kernel: Count = 3
    first_kernel: Count | None = None
    first_stride: Count = 1
    padding: Literal["valid", "same"] = "valid"
    pooling: Literal["max", "average", "none"] = "max"
    batch_norm: bool = False
    dense: list[Count] = []
    dropout: Share = 0.0
    initializer: Literal["glorot_uniform", "he_normal", "he_uniform"] = "glorot_uniform"
    pca: Share = 0.0
    added_filters: int = Field(default=0, ge=0, strict=True)
    added_units: int = Field(default=0, ge=0, strict=True)

    @property
    def is_extended(self) -> bool:
        return bool(self.added_filters or self.added_units)

    def as_built(self) -> "Network":
        """With the added filters in the last stage, and the added units in the dense layers."""
        last = [[filters + self.added_filters for filters in stage] for stage in self.stages[-1:]]
        dense = [units + self.added_units for units in self.dense]
        built = {"stages": self.stages[:-1] + last, "dense": dense}
        return self.model_copy(update=built | {"added_filters": 0, "added_units": 0})


class Optimization(_Section):
    epochs: Count = 10
    batch_size: Count = 128
    learning_rate: float = Field(default=0.001, gt=0, strict=True)
    schedule: Literal["constant", "cosine"] = "constant"
    weight_decay: Share = 0.0
    keep: Literal["last", "best"] = "last"


class Training(Optimization):
    loss: Literal["crossentropy", "hinge"] = "crossentropy"
    label_smoothing: Share = 0.0
    refit_epochs: int = Field(default=0, ge=0, strict=True)
    locator_steps: int = Field(default=1200, ge=0, strict=True)
    seed: int = Field(default=0, ge=0, lt=2**32, strict=True)


class Data(_Section):
    validation: float = Field(default=0.1, gt=0, lt=1)
    split: Literal["track", "random"] = "track"
    augment: bool = False
    harshness: float = Field(default=1.0, ge=0, le=1)
    loosest_fill: float = Field(default=0.64, ge=0.3, le=0.8)
    balance: float = Field(default=0.0, ge=0, le=1)
    repeats: Count = 1
    max_epoch_size: Count | None = None
    unknown: Share = 0.0
    drawn: Share = 0.0
    figures: Share = 0.0
    rehearsed: Share = 0.0


class Export(_Section):
    calibrate: bool = False
    false_alarms: float = Field(default=0.002, gt=0, lt=1)
    int8: bool = False


class Recipe(_Section):
    name: str
    description: str = ""
    pretrained: str | None = None
    input: Preprocessing = Preprocessing()
    network: Network = Network()
    data: Data = Data()
    training: Training = Training()
    export: Export = Export()
    thresholds: Thresholds = Thresholds()


def built_in_recipes() -> list[str]:
    return sorted(file.stem for file in _BUILT_IN.glob("*.toml"))


def load_recipe(
    name_or_file: str,
    changes: Mapping[str, Any] | None = None,
    inherited: Mapping[str, dict[str, Any]] | None = None,
) -> Recipe:
    """Read a recipe, with `changes` such as {"training.epochs": 3} laid over it.

    The sections in `inherited` fill in what it leaves open.
    """
    settings, changes = _read(name_or_file), changes or {}
    for key, value in changes.items():
        section, _, name = key.rpartition(".")
        _section(settings, section)[name] = value
    for section, values in (inherited or {}).items():
        settings[section] = values | _section(settings, section)
    recipe = _validated(settings, name_or_file)
    if "training.epochs" not in changes or "training.refit_epochs" in changes:
        return recipe
    # Whoever asks for two epochs does not expect five more, so the refit shrinks along.
    written = _validated(_read(name_or_file), name_or_file).training
    refit = written.refit_epochs * min(recipe.training.epochs, written.epochs) // written.epochs
    return load_recipe(name_or_file, {**changes, "training.refit_epochs": refit}, inherited)


def _read(name_or_file: str) -> dict[str, Any]:
    built_in = name_or_file in built_in_recipes()
    file = _BUILT_IN / f"{name_or_file}.toml" if built_in else Path(name_or_file)
    if not file.is_file():
        raise TrainingError(
            f"There is no recipe {name_or_file}. Name a TOML file or one of: "
            f"{', '.join(built_in_recipes())}."
        )
    try:
        settings = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise TrainingError(f"{file} is not TOML in UTF-8: {error}") from error
    if not settings:
        raise TrainingError(f"The recipe {file} is empty.")
    return {"name": file.stem} | settings


def _section(settings: dict[str, Any], name: str) -> dict[str, Any]:
    table = settings.setdefault(name, {}) if name else settings
    if not isinstance(table, dict):
        raise TrainingError(f"Recipe {settings['name']}: {name} is not a section.")
    return table


def _validated(settings: dict[str, Any], name_or_file: str) -> Recipe:
    try:
        return Recipe.model_validate(settings)
    except ValidationError as error:
        mistakes = "; ".join(_describe(mistake) for mistake in error.errors())
        raise TrainingError(f"Recipe {name_or_file}: {mistakes}") from error


def parse_setting(text: str) -> tuple[str, Any]:
    """Read KEY=VALUE from the command line. The value is TOML, or a bare word."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise TrainingError(f"Expected KEY=VALUE, as in training.epochs=5, but got {text}.")
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key, value


def _describe(mistake: ErrorDetails) -> str:
    key = ".".join(map(str, mistake["loc"]))
    if mistake["type"] != "extra_forbidden":
        return f"{key}: {mistake['msg'].removeprefix('Value error, ')}"
    keys = [
        f"{section}.{name}"
        for section, content in Recipe(name="").model_dump().items()
        if isinstance(content, dict)
        for name in content
    ]
    similar = get_close_matches(key, [*keys, *Recipe.model_fields], n=1)
    return f"{key} is not a setting" + (f" (did you mean {similar[0]}?)" if similar else "")
