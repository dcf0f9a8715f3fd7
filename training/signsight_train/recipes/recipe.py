"""Define and load recipes: TOML files that hold every hyperparameter of a training run.

Each TOML section is a pydantic model, which refuses unknown keys. Values from `--set` override the
file, and the file overrides the settings inherited from a parent model. Recipes of earlier releases
differ only in their threshold names, which `Thresholds` translates.
"""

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

DEFAULT_RECIPE = "lenet"  # The default for crops, which trains from random weights.
BOXES_RECIPE = "transfer"  # The default for photos with bounding boxes.
EXTEND_RECIPE = "extend"  # The default for `fit --from`, which adds classes to a model.
COUNTRY_RECIPE = "country"  # The default for `fit --country`, which adds a country to a model.
_BUILT_IN_FOLDER = Path(__file__).parent

Count = Annotated[int, Field(gt=0, strict=True)]
Fraction = Annotated[float, Field(ge=0, lt=1, strict=True)]


class _Section(BaseModel):
    """A section of a recipe: immutable, and refusing unknown keys, NaN and infinity."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Network(_Section):
    """The classifier's architecture: convolution stages, then dense layers."""

    # The filter count of each convolution layer, grouped by stage. A stage ends in pooling.
    stages: list[Annotated[list[Count], Field(min_length=1)]] = []
    kernel: Count = 3  # The side of the convolution kernels, in pixels.
    first_kernel: Count | None = None  # The first layer's kernel side, if it differs.
    first_stride: Count = 1
    padding: Literal["valid", "same"] = "valid"
    pooling: Literal["max", "average", "none"] = "max"
    batch_norm: bool = False
    dense: list[Count] = []  # The units of each hidden dense layer.
    dropout: Fraction = 0.0
    initializer: Literal["glorot_uniform", "he_normal", "he_uniform"] = "glorot_uniform"
    # If above 0, PCA reduces the input and keeps this fraction of its variance.
    pca: Fraction = 0.0
    # With `fit --from`, the new filters in each layer of the last stage.
    added_filters: int = Field(default=0, ge=0, strict=True)
    # With `fit --from`, the new units in each hidden dense layer.
    added_units: int = Field(default=0, ge=0, strict=True)

    @property
    def is_extended(self) -> bool:
        """Whether this architecture adds filters or units to a parent model's network."""
        return bool(self.added_filters or self.added_units)

    def as_built(self) -> "Network":
        """Return this architecture with the added filters and units counted into its layers."""
        last = [[filters + self.added_filters for filters in stage] for stage in self.stages[-1:]]
        dense = [units + self.added_units for units in self.dense]
        built = {"stages": self.stages[:-1] + last, "dense": dense}
        return self.model_copy(update=built | {"added_filters": 0, "added_units": 0})


class Optimization(_Section):
    """The optimizer's settings, and whether to keep the last or the best epoch's weights."""

    optimizer: Literal["adam", "muon"] = "adam"
    epochs: Count = 10
    batch_size: Count = 128
    batch_reuse: Count = 1  # The number of training steps that each augmented batch is used for.
    learning_rate: float = Field(default=0.001, gt=0, strict=True)
    schedule: Literal["constant", "cosine"] = "constant"
    weight_decay: Fraction = 0.0
    keep: Literal["last", "best"] = "last"


class Training(Optimization):
    """The classifier's training settings: those of the optimizer, the loss and the seed."""

    loss: Literal["crossentropy", "hinge"] = "crossentropy"
    label_smoothing: Fraction = 0.0
    # With added units, a value above 0 lets training only raise the old classes' logits. It is the
    # weight of an L1 penalty on the amount by which they are raised, averaged over the pictures.
    boost_penalty: Fraction = 0.0
    # Further epochs at the end that also train on the validation pictures.
    refit_epochs: int = Field(default=0, ge=0, strict=True)
    # The most batches for fine-tuning the locator on photos with bounding boxes.
    locator_steps: int = Field(default=1200, ge=0, strict=True)
    seed: int = Field(default=0, ge=0, lt=2**32, strict=True)


class Data(_Section):
    """How pictures are split, augmented and mixed into the classifier's batches."""

    # The fraction of each class to hold out, if the data has no validation part.
    validation: float = Field(default=0.1, gt=0, lt=1)
    # "track" keeps all frames of one physical sign on the same side of the split.
    split: Literal["track", "random"] = "track"
    augment: bool = False
    # The strength of the augmentation of real photos.
    harshness: float = Field(default=1.0, ge=0, le=1)
    # The smallest fraction of a synthetic crop's side that its sign fills.
    loosest_fill: float = Field(default=0.64, ge=0.3, le=0.8)
    balance: float = Field(default=0.0, ge=0, le=1)  # How far rare classes are oversampled.
    repeats: Count = 1  # An epoch is this many times as large as the data.
    max_epoch_size: Count | None = None  # The cap on the number of pictures in an epoch.
    # The fraction of a batch that is "none of these". At 0 there is no such output.
    unknown: Fraction = 0.0
    drawn: Fraction = 0.0  # The fraction of known signs that are synthesized from drawings.
    figures: Fraction = 0.0  # The fraction of a batch that shows a red ring with a random number.
    # The fraction of known signs that are synthesized from the parent model's class pictures, so
    # that its classes are not forgotten.
    rehearsed: Fraction = 0.0


class Export(_Section):
    """Whether the trained classifier is calibrated and quantized to int8 before it is saved."""

    calibrate: bool = False
    # The false positive rate on held-out negatives that calibration allows.
    false_alarms: float = Field(default=0.002, gt=0, lt=1)
    int8: bool = False


class Recipe(_Section):
    """All hyperparameters of a training run, with one field for each TOML section."""

    name: str
    description: str = ""
    pretrained: str | None = None  # A model whose weights, but not classes, the run starts from.
    input: Preprocessing = Preprocessing()
    network: Network = Network()
    data: Data = Data()
    training: Training = Training()
    export: Export = Export()
    thresholds: Thresholds = Thresholds()


def built_in_recipes() -> list[str]:
    """Return the sorted names of the recipes that ship with the package."""
    return sorted(file.stem for file in _BUILT_IN_FOLDER.glob("*.toml"))


def load_recipe(
    name_or_file: str,
    changes: Mapping[str, Any] | None = None,
    inherited: Mapping[str, dict[str, Any]] | None = None,
) -> Recipe:
    """Read and validate a recipe.

    Args:
        name_or_file: The name of a built-in recipe, or the path of a TOML file.
        changes: Values that override the file's, such as {"training.epochs": 3}.
        inherited: A parent model's settings by section, for the keys that are otherwise unset.

    Raises:
        TrainingError: If the recipe does not exist or has an invalid setting.
    """
    settings, changes = _read_toml(name_or_file), changes or {}
    for key, value in changes.items():
        section, _, name = key.rpartition(".")
        _section(settings, section)[name] = value
    for section, values in (inherited or {}).items():
        settings[section] = values | _section(settings, section)
    recipe = _validated(settings, name_or_file)
    if "training.epochs" not in changes or "training.refit_epochs" in changes:
        return recipe
    # A user who sets two epochs does not expect five refit epochs on top, so the refit is shortened
    # in proportion.
    from_file = _validated(_read_toml(name_or_file), name_or_file).training
    refit = (
        from_file.refit_epochs * min(recipe.training.epochs, from_file.epochs) // from_file.epochs
    )
    return load_recipe(name_or_file, {**changes, "training.refit_epochs": refit}, inherited)


def _read_toml(name_or_file: str) -> dict[str, Any]:
    """Parse a built-in recipe or a TOML file. The recipe's name defaults to the file's stem."""
    built_in = name_or_file in built_in_recipes()
    file = _BUILT_IN_FOLDER / f"{name_or_file}.toml" if built_in else Path(name_or_file)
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
    """Return the section `name` of `settings`, creating it if needed. "" is the top level."""
    table = settings.setdefault(name, {}) if name else settings
    if not isinstance(table, dict):
        raise TrainingError(f"Recipe {settings['name']}: {name} is not a section.")
    return table


def _validated(settings: dict[str, Any], name_or_file: str) -> Recipe:
    """Build a Recipe from `settings`, or raise a TrainingError that lists every invalid key."""
    try:
        return Recipe.model_validate(settings)
    except ValidationError as error:
        mistakes = "; ".join(_describe_error(mistake) for mistake in error.errors())
        raise TrainingError(f"Recipe {name_or_file}: {mistakes}") from error


def parse_setting(text: str) -> tuple[str, Any]:
    """Parse KEY=VALUE from the command line. A value that is not valid TOML stays a string."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise TrainingError(f"Expected KEY=VALUE, as in training.epochs=5, but got {text}.")
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key, value


def _describe_error(mistake: ErrorDetails) -> str:
    """Describe a validation error in a phrase. For an unknown key, suggest the closest one."""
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
