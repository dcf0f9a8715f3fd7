"""`signsight-train fit`: train, export, score, and write a model folder."""

import shlex
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from signsight import load
from signsight.primitives.arrays import Pixels
from signsight.runtime.memory import release_freed_memory
from signsight.text.wording import some_of
from signsight_train.classifier.trainer import Trained, Trainer
from signsight_train.commands.fit_scores import score_trained, warning_about
from signsight_train.commands.packaging import write_model, write_scores
from signsight_train.commands.run import Run
from signsight_train.commands.workspace import Workspace, fingerprint, stamps_of
from signsight_train.console import say
from signsight_train.countries.pictures import write_national_pictures
from signsight_train.datasets.boxes import marked_crops, split_scenes, training_crops
from signsight_train.datasets.dataset import Dataset, Sample, split
from signsight_train.datasets.scenes import Scene
from signsight_train.datasets.sources import gather
from signsight_train.datasets.training_data import TrainingData
from signsight_train.decision.fit import fit_decision
from signsight_train.errors import TrainingError
from signsight_train.locator.saved import SavedLocator
from signsight_train.locator.tuning import tune_locator
from signsight_train.recipes.recipe import Recipe
from signsight_train.report.findings import Findings
from signsight_train.report.model import REPORT, write_report

_NAMED = 8  # Classes in one message.


def fit(run: Run, dataset: Dataset, workspace: Workspace) -> None:
    recipe = run.recipe
    if run.sources.negatives and not recipe.data.unknown:
        raise TrainingError("--negatives needs a recipe in which data.unknown is above 0.")
    if not (dataset.train or dataset.scenes.train or run.country):
        raise TrainingError("There is nothing to train on: --data has only a test part.")
    data, held_out = gather(run.sources, dataset.classes, _split(dataset, recipe))
    scenes, held_scenes = split_scenes(dataset.scenes, recipe) if dataset.scenes.train else ([], [])
    learned = _signs_in(data, scenes)
    if recipe.training.refit_epochs:
        learned += _signs_in(held_out, held_scenes)
    if run.country:
        run.country.add_to(data, held_out, has_validation=bool(held_out.photos or held_scenes))
    if not (held_out.photos or held_scenes):
        raise TrainingError(
            "There is nothing to validate on: each class has one picture, or copies of one."
        )
    data.parent_pictures = _parent_pictures(run, data, scenes)
    workspace.open(_fingerprint(run, data + held_out, scenes + held_scenes))
    if scenes and run.locator:
        run.locator = _tuned(run.locator, scenes, recipe, workspace.folder)
        data += training_crops(scenes, recipe, run.locator.opened())
        held_out.photos += marked_crops(held_scenes, recipe)
        release_freed_memory()
    trainer = Trainer(recipe, data, held_out, run.locator, run.parent)
    trained = trainer.train(workspace.folder, run.tensorboard)
    release_freed_memory()

    folder = workspace.stage()
    write_model(run, dataset.classes, trained, folder)
    release_freed_memory()
    if run.locator and held_out.scenes:
        fit_decision(folder, held_out.scenes, held_out.empty_scenes)
    write_national_pictures(data.drawings, run.parent, folder)
    if run.country:
        run.country.write_table(folder)
    model = load(folder, "cpu")
    sets = score_trained(model, run, trained, dataset, held_scenes)
    record = _record(run, trained, [learned[each.class_id] for each in dataset.classes])
    findings = Findings(
        model.manifest, sets, record, run.skipped, run.sources.paths, warning_about(sets)
    )
    write_scores(run, findings, folder)
    write_report(folder, model, findings)
    workspace.publish()
    findings.announce()
    say(f"The report is {workspace.out / REPORT}.")
    if findings.warning:
        say(f"Warning: {findings.warning}")
    else:
        say(f"Serve the model with: signsight serve --model-dir {shlex.quote(str(workspace.out))}")


def _split(dataset: Dataset, recipe: Recipe) -> tuple[list[Sample], list[Sample]]:
    by_track = recipe.data.split == "track"
    if dataset.validation and by_track:
        return dataset.train, dataset.validation
    pictures = dataset.train + dataset.validation
    return split(pictures, recipe.data.validation, by_track, recipe.training.seed)


def _parent_pictures(run: Run, data: TrainingData, scenes: list[Scene]) -> dict[int, Pixels]:
    """The pictures that stand in for the old classes' data. Say what becomes of each class."""
    if not (run.parent and run.parent.keeps_classes):
        return {}
    shown = data.labels | {label for scene in scenes for _, label in scene.signs}
    old, pictures = range(run.parent.class_count), run.parent.class_pictures()
    names = [each.name for each in data.classes]
    say(f"New classes: {some_of(names[len(old) :], _NAMED) or 'none'}.")
    improved = [names[label] for label in old if label in shown - data.settled]
    say(f"Old classes that learn more: {some_of(improved, _NAMED) or 'none'}.")
    if not pictures and not shown.issuperset(old):
        raise TrainingError(
            f"{run.parent.folder.path} has no pictures/ of its classes, by which to keep them. "
            "Give its training data as a further --data."
        )
    if pictures.keys() - shown and not run.recipe.data.rehearsed:
        raise TrainingError(
            f"The recipe {run.recipe.name} would forget the old classes that --data lacks. "
            "Leave --recipe out, or set data.rehearsed."
        )
    return pictures if run.recipe.data.rehearsed else {}


def _fingerprint(run: Run, data: TrainingData, scenes: list[Scene]) -> str:
    """Changes with whatever would make a checkpoint belong to another run."""
    start = run.parent and run.parent.folder.manifest.version
    photos = stamps_of(data.scenes + scenes)
    locator = run.locator and run.locator.networks
    return fingerprint((run.recipe, data.classes, photos, locator, start), data.pictures)


def _tuned(start: SavedLocator, scenes: list[Scene], recipe: Recipe, folder: Path) -> SavedLocator:
    if not (steps := recipe.training.locator_steps):
        return start
    say(f"Tuning the locator on {len(scenes):,} photos.")
    return replace(start, networks=tune_locator(scenes, start, steps, folder))


def _signs_in(data: TrainingData, scenes: list[Scene]) -> Counter[int]:
    boxed = (label for scene in scenes for _, label in scene.signs)
    return Counter(sample.label for sample in data.photos) + Counter(boxed)


def _record(run: Run, trained: Trained, pictures_per_class: list[int]) -> dict[str, Any]:
    manifest = run.parent and run.parent.folder.manifest
    return {
        "recipe": run.recipe.model_dump(mode="json"),
        "started_from": manifest and f"{manifest.name} {manifest.version}",
        "inherited_classes": run.parent.class_count if run.parent else 0,
        "pictures_per_class": pictures_per_class,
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
