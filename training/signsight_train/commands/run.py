"""The settings of one `fit` run, and the defaults for its recipe and locator.

This module does not import TensorFlow, so that a wrong option is reported before the seconds that
loading it takes.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from signsight.model.folder import LOCATOR
from signsight_train.countries.adding import AddedCountry
from signsight_train.datasets.dataset import Dataset
from signsight_train.datasets.sources import Sources
from signsight_train.errors import TrainingError
from signsight_train.locator.saved import SavedLocator
from signsight_train.networks.parent import ParentModel
from signsight_train.recipes.recipe import (
    BOXES_RECIPE,
    DEFAULT_RECIPE,
    EXTEND_RECIPE,
    Recipe,
    load_recipe,
)
from signsight_train.skips import Skip

# Photos with bounding boxes fine-tune this shipped model's locator by default, because it detects
# signs of every shape.
_LOCATOR_FOR_BOXES = "world"


@dataclass
class Run:
    """The settings of one `fit` run: its recipe, its data sources and the models it starts from."""

    recipe: Recipe
    sources: Sources
    name: str  # The name of the new model.
    command: str  # The command line, which the model card quotes.
    parent: ParentModel | None = None
    locator: SavedLocator | None = None
    tensorboard: Path | None = None
    skipped: list[Skip] = field(default_factory=list)
    country: AddedCountry | None = None  # The country that `fit --country` adds.


def default_recipe(parent: ParentModel | None, dataset: Dataset) -> str:
    """Name the default training recipe: for extending a model, for boxed photos, or for crops."""
    return EXTEND_RECIPE if parent else BOXES_RECIPE if dataset.scenes.train else DEFAULT_RECIPE


def default_locator(parent: ParentModel | None, dataset: Dataset) -> SavedLocator | None:
    """Return the parent model's locator, or else a shipped one if the data has bounding boxes."""
    if parent and parent.folder.has(LOCATOR):
        return SavedLocator.named(str(parent.folder.path.absolute()))
    return SavedLocator.named(_LOCATOR_FOR_BOXES) if dataset.scenes.train else None


def load_recipe_and_parent(
    name: str, changes: dict[str, Any], parent: ParentModel | None = None
) -> tuple[Recipe, ParentModel | None]:
    """Load the recipe `name` with `changes` applied, and return it with its parent model.

    The parent is the model given with --from, or else the one that the recipe names as
    `pretrained`, or None. The recipe inherits the parent's input, network and thresholds.
    """
    recipe = load_recipe(name, changes, parent.settings() if parent else None)
    if recipe.pretrained and not parent:
        parent = ParentModel.named(recipe.pretrained, keeps_classes=False)
        recipe = load_recipe(name, changes, parent.settings())
    if recipe.network.is_extended and not (parent and parent.keeps_classes):
        raise TrainingError(f"The recipe {name} adds to a trained model. Name one with --from.")
    return recipe, parent
