import math
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import signsight
from signsight.model.folder import MANIFEST
from signsight_train.classifier.network import build_classifier
from signsight_train.commands.fit import fit
from signsight_train.commands.run import Run, load_recipe_and_parent
from signsight_train.commands.workspace import Workspace
from signsight_train.datasets.layouts import read_datasets
from signsight_train.datasets.sources import Sources
from signsight_train.errors import TrainingError
from signsight_train.networks.export import check_agreement, to_onnx
from signsight_train.networks.loop import Phase, epoch_batches
from signsight_train.recipes.recipe import built_in_recipes, load_recipe
from tests.support import crop, run

OURS = {"lenet", "gtsrb", "world", "country", "transfer", "extend"}


@pytest.mark.parametrize("name", sorted(set(built_in_recipes()) - OURS))
def test_each_reference_recipe_learns_and_exports_a_model_that_runs(tmp_path, own_signs, name):
    changes = {"training.epochs": 2, "training.batch_size": 8, "data.repeats": 4}
    recipe = load_recipe(name, changes)
    workspace = Workspace(tmp_path / name, False, MANIFEST)
    fit(Run(recipe, Sources([own_signs]), name, ""), read_datasets([own_signs]), workspace)
    found = signsight.load(tmp_path / name).predict(crop("yield"))
    assert found.view.shape == recipe.input.shape
    assert found.predictions[0].name == "yield"
    assert found.probabilities.sum() == pytest.approx(1, abs=1e-5)


def test_the_recipes_are_listed():
    listed = [line.split()[0] for line in run("signsight-train", "recipes").stdout.splitlines()]
    assert listed == built_in_recipes()
    assert len(set(listed) - OURS) == 7


def test_recipes_of_earlier_releases_load_and_keep_their_meaning():
    folder = Path(__file__).with_name("released-recipes")
    first, second = (load_recipe(str(folder / f"{name}.toml")) for name in ("0.1.0", "0.2.0"))
    assert (first.training.refit_epochs, first.data.drawn, first.data.figures) == (8, 0.24, 0)
    assert (second.thresholds.sure_confidence, second.thresholds.min_proposal) == (0.97, 0.3)


def test_fewer_epochs_shorten_the_refit_too_unless_that_is_set():
    def refit(**changes):
        return load_recipe(
            "lenet", {f"training.{k}": v for k, v in changes.items()}
        ).training.refit_epochs

    assert [refit(epochs=count) for count in (2, 11, 22, 100)] == [0, 2, 5, 5]
    assert refit(epochs=2, refit_epochs=3) == 3


@pytest.mark.parametrize(("steps", "reuse"), [(7, 1), (7, 2), (200, 2), (130, 3)])
def test_reused_batches_fill_the_epoch_and_are_each_made_once(steps, reuse):
    made = []

    def batch(epoch, step):
        made.append(step)
        return step

    uses = Counter(epoch_batches(Phase("", steps, batch, loss=None, prepare=None), 0, reuse))
    assert uses.total() == steps
    assert made == list(range(math.ceil(steps / reuse))) == list(uses)
    assert max(uses.values()) == reuse


def test_a_recipe_that_adds_to_a_model_needs_one():
    with pytest.raises(TrainingError, match="Name one with --from"):
        load_recipe_and_parent("extend", {})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "[training]\nepoch = 3",
            r"training\.epoch is not a setting \(did you mean training\.epochs",
        ),
        ("[network]\ndropout = 2", r"network\.dropout"),
        ("[network]\nstages = [6, 16]", r"network\.stages\.0"),
        ("[training]\nepochs = true", r"training\.epochs"),
        ('[input]\ncolor = "rgb"\nequalize = "global"', "input: .*equalize"),
        ("[network]\nstages = [[4], [4], [4], [4]]", r"network\.stages shrinks"),
        ("[network\n", "line 1"),
        ("", "is empty"),
    ],
)
def test_a_mistake_in_a_recipe_names_the_key(tmp_path, text, cause):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(TrainingError, match=cause):
        build_classifier(load_recipe(str(tmp_path / "mine.toml")), 3)


def test_an_export_that_disagrees_with_keras_fails():
    model, other = (build_classifier(load_recipe("lenet-classic"), 3) for _ in range(2))
    inputs = np.ones((2, 32, 32, 1), np.float32)
    with pytest.raises(TrainingError, match="differs from the Keras model"):
        check_agreement(model, to_onnx(other, inputs), inputs)
