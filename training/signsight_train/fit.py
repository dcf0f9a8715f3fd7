"""`signsight-train fit`: train, export, score, and write a model folder."""

import shlex
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from signsight.model.classifier import softmax
from signsight.model.folder import (
    CARD,
    CLASSIFIER,
    EXPLAINER,
    LOCATOR,
    MANIFEST,
    Manifest,
    ModelFolder,
    checksum,
)
from signsight.model.recognizer import Recognizer
from signsight.model.results import TOP_K
from signsight_train.classifier.trainer import Trained, Trainer
from signsight_train.console import say
from signsight_train.datasets.dataset import Dataset, as_cases
from signsight_train.export import feature_maps, to_onnx
from signsight_train.quantize import to_int8
from signsight_train.recipe import Recipe
from signsight_train.report.model import REPORT, Findings, write_report
from signsight_train.report.pages import render
from signsight_train.scoring.predictors import LocalPredictor
from signsight_train.scoring.scores import Outcome, Scored, score
from signsight_train.sources import Sources
from signsight_train.workspace import Workspace


@dataclass
class Run:
    recipe: Recipe
    sources: Sources
    name: str
    command: str  # For the model card.
    locator: bytes | None = None
    tensorboard: Path | None = None


def fit(run: Run, dataset: Dataset, workspace: Workspace) -> None:
    trainer = Trainer(run.recipe, dataset, run.sources, run.locator)
    workspace.open(trainer.fingerprint())
    trained = trainer.train(workspace.folder, run.tensorboard)

    folder = workspace.stage()
    manifest = _export(run, dataset, trained, folder)
    recognizer = Recognizer(ModelFolder(folder))
    sets = [_validation_scores(trained, len(dataset.classes))]
    if dataset.test:
        sets.append(score("test", dataset.test, LocalPredictor(recognizer), len(dataset.classes)))
    findings = Findings([each for each in sets if each.known], None, _record(run, dataset, trained))
    manifest.scores = {
        f"{each.name}_accuracy": each.figures()["accuracy"] for each in findings.sets
    }
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2, exclude_none=True), "utf-8")
    card = render("card.md", run=run, manifest=manifest, dataset=dataset, findings=findings)
    (folder / CARD).write_text(card, "utf-8")
    write_report(folder, recognizer, findings)
    workspace.publish()
    findings.announce()
    say(f"The report is {workspace.out / REPORT}.")
    say(f"Serve the model with: signsight serve --model-dir {shlex.quote(str(workspace.out))}")


def _export(run: Run, dataset: Dataset, trained: Trained, folder: Path) -> Manifest:
    say("Exporting to ONNX.")
    recipe, inputs = run.recipe, trained.typical_inputs
    trained.model.save(folder / "classifier.keras")
    networks = {CLASSIFIER: to_onnx(trained.model, inputs)}
    if recipe.export.int8:
        held_out = recipe.input.batch(
            [recipe.input.view(each.pixels) for each in trained.validation]
        )
        networks[CLASSIFIER] = to_int8(networks[CLASSIFIER], inputs, held_out)
    if layers := feature_maps(trained.model):
        networks[EXPLAINER] = to_onnx(layers, inputs[:8])
    if run.locator:
        networks[LOCATOR] = run.locator
    for name, content in networks.items():
        (folder / name).write_bytes(content)
    manifest = Manifest(
        name=run.name,
        version=checksum(b"".join(networks.values()))[:12],
        classes=dataset.classes,
        none_output=recipe.data.unknown > 0,
        preprocessing=recipe.input,
        checksums={name: checksum(content) for name, content in networks.items()},
    )
    (folder / MANIFEST).write_text(manifest.model_dump_json(), "utf-8")
    return manifest


def _validation_scores(trained: Trained, class_count: int) -> Scored:
    probabilities = softmax(trained.validation_logits)[:, :class_count]
    outcomes = [
        Outcome(case, [(int(label), float(row[label])) for label in (-row).argsort()[:TOP_K]])
        for case, row in zip(as_cases(trained.validation), probabilities, strict=True)
    ]
    return Scored("validation", outcomes, class_count)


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
