"""Write a trained classifier and all that goes with it as a model folder."""

from collections.abc import Iterator
from pathlib import Path

from PIL import Image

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
from signsight_train.classifier.trainer import Trained
from signsight_train.commands.cards import pass_on_cards
from signsight_train.commands.run import Run
from signsight_train.console import say
from signsight_train.networks.export import feature_maps, to_onnx
from signsight_train.networks.quantize import stored_in_halves, to_int8
from signsight_train.recipes.recipe import Recipe
from signsight_train.report.findings import Findings
from signsight_train.report.pages import render

_HEADLINE_FIGURES = ("accuracy", "recall", "map50")


def write_model(run: Run, classes: list[SignClass], trained: Trained, folder: Path) -> None:
    say("Exporting to ONNX.")
    trained.model.save(folder / "classifier.keras")
    networks = _classifier_networks(run.recipe, trained) | (
        run.locator.networks if run.locator else {}
    )
    for name, content in networks.items():
        (folder / name).write_bytes(content)
    (folder / PICTURES).mkdir()
    for label, pixels in trained.class_pictures.items():
        Image.fromarray(pixels).save(folder / PICTURES / f"{label}.png", optimize=True)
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
    """Into the manifest, and as the model card."""
    scores = {
        f"{name}_{key}": figures[key]
        for name, figures in findings.figures.items()
        for key in _HEADLINE_FIGURES + ("precision",) * ("scenes" in figures)
        if key in figures
    }
    _write_manifest(findings.manifest.model_copy(update={"scores": scores}), folder)
    cards = pass_on_cards(_parents(run), folder)
    card = render("card.md", run=run, manifest=findings.manifest, findings=findings, cards=cards)
    (folder / CARD).write_text(card, "utf-8", "backslashreplace")


def _classifier_networks(recipe: Recipe, trained: Trained) -> dict[str, bytes]:
    inputs = trained.typical_inputs
    networks = {CLASSIFIER: (floats := to_onnx(trained.model, inputs))}
    if recipe.export.int8:
        held_out = [
            recipe.input.view(each.pixels) for each in trained.validation + trained.replayed
        ]
        if (small := to_int8(floats, inputs, recipe.input.batch(held_out))) != floats:
            networks = {CLASSIFIER: small, FP32_TWINS[CLASSIFIER]: stored_in_halves(floats)}
    if layers := feature_maps(trained.model):
        networks[EXPLAINER] = to_onnx(layers, inputs[:8])
    return networks


def _write_manifest(manifest: Manifest, folder: Path) -> None:
    (folder / MANIFEST).write_text(manifest.as_json(), "utf-8")


def _parents(run: Run) -> Iterator[Path]:
    if run.parent:
        yield run.parent.folder.path
    if run.locator:
        yield run.locator.folder
