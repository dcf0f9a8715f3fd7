"""Write a trained classifier and its companion files as a model folder.

`write_model` saves the ONNX networks, the class pictures and model.json. Once that model has been
scored, `write_scores` adds its headline figures and the model card.
"""

from collections.abc import Iterator
from pathlib import Path

from signsight.catalogue import SignClass
from signsight.model.folder import (
    CARD,
    CLASSIFIER,
    EXPLAINER,
    FP32_TWINS,
    MANIFEST,
    PICTURES,
    Manifest,
    checksum,
)
from signsight_train.classifier.pictures import write_pictures
from signsight_train.classifier.trainer import TrainedClassifier
from signsight_train.commands.cards import copy_parent_cards
from signsight_train.commands.run import Run
from signsight_train.console import say
from signsight_train.networks.export import feature_maps, to_onnx
from signsight_train.networks.quantize import to_int8, with_float16_weights
from signsight_train.recipes.recipe import Recipe
from signsight_train.report.findings import Findings
from signsight_train.report.pages import render

_HEADLINE_FIGURES = ("accuracy", "recall", "map50")  # These scores are copied into model.json.
# Number of training pictures on which the ONNX export of the explainer (the classifier's copy that
# outputs its feature maps) is compared with the Keras original.
_EXPLAINER_CHECK_INPUTS = 8


def write_model(
    run: Run, classes: list[SignClass], trained: TrainedClassifier, folder: Path
) -> None:
    """Write the networks, a picture of each class and model.json into the empty `folder`."""
    say("Exporting to ONNX.")
    trained.model.save(folder / "classifier.keras")
    networks = _classifier_networks(run.recipe, trained) | (
        run.locator.networks if run.locator else {}
    )
    for name, content in networks.items():
        (folder / name).write_bytes(content)
    write_pictures(trained.class_pictures, folder / PICTURES)
    manifest = Manifest(
        name=run.name,
        classes=classes,
        none_output=run.recipe.data.unknown > 0,
        preprocessing=run.recipe.input,
        thresholds=run.recipe.thresholds,
        checksums={name: checksum(content) for name, content in networks.items()},
    )
    _write_manifest(manifest, folder)


def write_scores(run: Run, findings: Findings, folder: Path) -> None:
    """Add the headline scores to the folder's model.json, and write the model card."""
    scores = {
        f"{name}_{key}": figures[key]
        for name, figures in findings.figures.items()
        for key in _HEADLINE_FIGURES + ("precision",) * ("scenes" in figures)
        if key in figures
    }
    _write_manifest(findings.manifest.model_copy(update={"scores": scores}), folder)
    cards = copy_parent_cards(_parents(run), folder)
    card = render("card.md", run=run, manifest=findings.manifest, findings=findings, cards=cards)
    (folder / CARD).write_text(card, "utf-8", "backslashreplace")


def _classifier_networks(recipe: Recipe, trained: TrainedClassifier) -> dict[str, bytes]:
    """Export the classifier to ONNX, and return the files' contents by file name.

    If int8 quantization is asked for and keeps the answers, the float network is kept as a second
    file. A convolutional network also gets an explainer, which outputs its feature maps.
    """
    inputs = trained.typical_inputs
    networks = {CLASSIFIER: (float_network := to_onnx(trained.model, inputs))}
    if recipe.export.int8:
        held_out = [
            recipe.input.view(each.pixels) for each in trained.validation + trained.replayed
        ]
        if (
            int8_network := to_int8(float_network, inputs, recipe.input.batch(held_out))
        ) != float_network:
            networks = {
                CLASSIFIER: int8_network,
                FP32_TWINS[CLASSIFIER]: with_float16_weights(float_network),
            }
    if layers := feature_maps(trained.model):
        networks[EXPLAINER] = to_onnx(layers, inputs[:_EXPLAINER_CHECK_INPUTS])
    return networks


def _write_manifest(manifest: Manifest, folder: Path) -> None:
    (folder / MANIFEST).write_text(manifest.as_json(), "utf-8")


def _parents(run: Run) -> Iterator[Path]:
    """Yield the folders of the models whose classifier or locator weights this run took over."""
    if run.parent:
        yield run.parent.folder.path
    if run.locator:
        yield run.locator.folder
