"""What one run of `fit` is to do. It is settled before TensorFlow takes its seconds to load."""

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
from signsight_train.recipes.recipe import DEFAULT, FOR_BOXES, FOR_MORE_SIGNS, Recipe, load_recipe
from signsight_train.skips import Skip

_LOCATOR_FOR_BOXES = "stvo"  # It knows signs of every shape.


@dataclass
class Run:
    recipe: Recipe
    sources: Sources
    name: str
    command: str  # For the model card.
    parent: ParentModel | None = None
    locator: SavedLocator | None = None
    tensorboard: Path | None = None
    skipped: list[Skip] = field(default_factory=list)
    country: AddedCountry | None = None


def default_recipe(parent: ParentModel | None, dataset: Dataset) -> str:
    return FOR_MORE_SIGNS if parent else FOR_BOXES if dataset.scenes.train else DEFAULT


def default_locator(parent: ParentModel | None, dataset: Dataset) -> SavedLocator | None:
    """That of --from's model. Photos with boxes always get one."""
    if parent and parent.folder.has(LOCATOR):
        return SavedLocator.named(str(parent.folder.path.absolute()))
    return SavedLocator.named(_LOCATOR_FOR_BOXES) if dataset.scenes.train else None


def with_parent(
    name: str, changes: dict[str, Any], parent: ParentModel | None = None
) -> tuple[Recipe, ParentModel | None]:
    """The recipe, and the model that it starts from: that of --from, or its own choice."""
    recipe = load_recipe(name, changes, parent.settings() if parent else None)
    if recipe.pretrained and not parent:
        parent = ParentModel.named(recipe.pretrained, keeps_classes=False)
        recipe = load_recipe(name, changes, parent.settings())
    if recipe.network.is_extended and not (parent and parent.keeps_classes):
        raise TrainingError(f"The recipe {name} adds to a trained model. Name one with --from.")
    return recipe, parent
