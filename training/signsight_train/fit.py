"""`signsight-train fit`: train, export, score, and write a model folder."""

import shlex
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from PIL import Image

from signsight import Model, load
from signsight.model.classifier import softmax
from signsight.model.folder import (
    CARD,
    CLASSIFIER,
    EXPLAINER,
    FP32_TWINS,
    LOCATOR,
    MANIFEST,
    PICTURES,
    Manifest,
    ModelFolder,
    checksum,
)
from signsight.model.result import TOP_K
from signsight_train.classifier.trainer import Trained, Trainer
from signsight_train.console import say
from signsight_train.datasets.dataset import Dataset, as_cases
from signsight_train.export import feature_maps, to_onnx
from signsight_train.quantize import to_int8
from signsight_train.recipe import Recipe
from signsight_train.report.findings import Findings
from signsight_train.report.model import REPORT, write_report
from signsight_train.report.pages import render
from signsight_train.scoring.figures import ScoredSet
from signsight_train.scoring.predictors import LocalPredictor
from signsight_train.scoring.scores import Outcome, Scored, score
from signsight_train.skips import Skip
from signsight_train.sources import Sources
from signsight_train.workspace import Workspace


@dataclass
class Run:
    recipe: Recipe
    sources: Sources
    name: str
    command: str  # For the model card.
    locator: dict[str, bytes] = field(default_factory=dict)  # Its networks, by file name.
    tensorboard: Path | None = None
    start: ModelFolder | None = None
    skipped: list[Skip] = field(default_factory=list)


def fit(run: Run, dataset: Dataset, workspace: Workspace) -> None:
    trainer = Trainer(run.recipe, dataset, run.sources, run.locator.get(LOCATOR), run.start)
    workspace.open(trainer.fingerprint())
    trained = trainer.train(workspace.folder, run.tensorboard)

    folder = workspace.stage()
    manifest = _export(run, dataset, trained, folder)
    model = load(folder, "cpu")
    sets: list[ScoredSet] = [_validation_scores(run.recipe, trained, model)]
    if outcomes := score(dataset.test, LocalPredictor(model), "test"):
        sets.append(Scored("test", outcomes, len(model.classes), "The test part."))
    record = _record(run, dataset, trained)
    findings = Findings(manifest, sets, record, run.skipped, run.sources.data)
    manifest.scores = {
        f"{name}_accuracy": figures["accuracy"]
        for name, figures in findings.figures.items()
        if "accuracy" in figures
    }
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2, exclude_none=True), "utf-8")
    card = render("card.md", run=run, manifest=manifest, findings=findings)
    (folder / CARD).write_text(card, "utf-8")
    write_report(folder, model, findings)
    workspace.publish()
    findings.announce()
    say(f"The report is {workspace.out / REPORT}.")
    say(f"Serve the model with: signsight serve --model-dir {shlex.quote(str(workspace.out))}")


def _export(run: Run, dataset: Dataset, trained: Trained, folder: Path) -> Manifest:
    say("Exporting to ONNX.")
    recipe, inputs = run.recipe, trained.typical_inputs
    trained.model.save(folder / "classifier.keras")
    networks = {CLASSIFIER: (floats := to_onnx(trained.model, inputs))}
    if recipe.export.int8:
        held_out = [recipe.input.view(each.pixels) for each in trained.validation]
        if (small := to_int8(floats, inputs, recipe.input.batch(held_out))) != floats:
            networks = {CLASSIFIER: small, FP32_TWINS[CLASSIFIER]: floats}
    if layers := feature_maps(trained.model):
        networks[EXPLAINER] = to_onnx(layers, inputs[:8])
    networks |= run.locator
    for name, content in networks.items():
        (folder / name).write_bytes(content)
    (folder / PICTURES).mkdir()
    for label, pixels in trained.class_pictures.items():
        Image.fromarray(pixels).save(folder / PICTURES / f"{label}.png", optimize=True)
    manifest = Manifest(
        name=run.name,
        version=checksum(b"".join(networks.values()))[:12],
        classes=dataset.classes,
        none_output=recipe.data.unknown > 0,
        preprocessing=recipe.input,
        thresholds=recipe.thresholds,
        checksums={name: checksum(content) for name, content in networks.items()},
    )
    (folder / MANIFEST).write_text(manifest.model_dump_json(), "utf-8")
    return manifest


def _validation_scores(recipe: Recipe, trained: Trained, model: Model) -> Scored:
    """Of the saved network, unless that has since been trained on these pictures."""
    cases, count = as_cases(trained.validation), len(model.classes)
    if not recipe.training.refit_epochs:
        outcomes = score(cases, LocalPredictor(model), "validation")
        return Scored("validation", outcomes, count, "Pictures held out from training.")
    outcomes = [
        Outcome(case, [(int(label), float(row[label])) for label in (-row).argsort()[:TOP_K]])
        for case, row in zip(cases, softmax(trained.validation_logits)[:, :count], strict=True)
    ]
    about = (
        f"Not the saved network, but that after epoch {recipe.training.epochs}, on pictures held "
        "out until then. The refit went on to train on these pictures too."
    )
    return Scored("validation_before_refit", outcomes, count, about)


def _record(run: Run, dataset: Dataset, trained: Trained) -> dict[str, Any]:
    counts = Counter(sample.label for sample in dataset.train + dataset.validation)
    return {
        "recipe": run.recipe.model_dump(mode="json"),
        "pictures_per_class": [counts[label] for label in range(len(dataset.classes))],
        "parameters": trained.model.count_params(),
        "seconds": round(sum(epoch["seconds"] for epoch in trained.history), 1),
        "calibration": trained.calibration._asdict(),
        "layers": [
            {
                "kind": type(layer).__name__,
                "shape": list(layer.output.shape[1:]),
                "parameters": layer.count_params(),
            }
            for layer in trained.model.layers
        ],
        "history": [{name: round(x, 5) for name, x in epoch.items()} for epoch in trained.history],
    }
