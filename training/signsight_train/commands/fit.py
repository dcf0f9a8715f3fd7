"""`signsight-train fit`: train a model and write its folder.

The steps are: split the data, fine-tune the locator if there are bounding boxes, train the
classifier, export it to ONNX, fit the gate, score the saved model, compare it with its parent, and
write the report. All of it happens in a workspace, which becomes the output folder only at the end.
"""

import shlex
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from signsight import load
from signsight.primitives.arrays import Pixels
from signsight.runtime.memory import release_freed_memory
from signsight.text.wording import some_of
from signsight_train.classifier.trainer import TrainedClassifier, Trainer
from signsight_train.commands.fit_scores import low_recall_warning, score_trained
from signsight_train.commands.packaging import write_model, write_scores
from signsight_train.commands.run import Run
from signsight_train.commands.workspace import Workspace, fingerprint, scene_fingerprints
from signsight_train.console import say
from signsight_train.countries.pictures import write_national_pictures
from signsight_train.datasets.boxes import split_scenes, training_crops, validation_crops
from signsight_train.datasets.dataset import Dataset, Sample, split
from signsight_train.datasets.scenes import Scene
from signsight_train.datasets.sources import read_sources
from signsight_train.datasets.training_data import TrainingData
from signsight_train.decision.fit import fit_decision
from signsight_train.errors import TrainingError
from signsight_train.locator.saved import SavedLocator
from signsight_train.locator.tuning import tune_locator
from signsight_train.recipes.recipe import Recipe
from signsight_train.report.findings import Findings
from signsight_train.report.model import REPORT, write_report

# Most class names that `fit` prints when it lists the new or retrained classes. The rest are only
# counted.
_MAX_CLASSES_IN_MESSAGE = 8


def fit(run: Run, dataset: Dataset, workspace: Workspace) -> None:
    """Train a model on `dataset` as `run` specifies, score it, and write it to `workspace.out`.

    Raises:
        TrainingError: If there is nothing to train or validate on, or the options contradict the
            recipe.
    """
    recipe = run.recipe
    if run.sources.negatives and not recipe.data.unknown:
        raise TrainingError("--negatives needs a recipe in which data.unknown is above 0.")
    if not (dataset.train or dataset.scenes.train or run.country):
        raise TrainingError("There is nothing to train on: --data has only a test part.")
    data, held_out = read_sources(run.sources, dataset.classes, _split(dataset, recipe))
    scenes, held_scenes = split_scenes(dataset.scenes, recipe) if dataset.scenes.train else ([], [])
    signs_per_class = _count_signs(data, scenes)
    if recipe.training.refit_epochs:
        signs_per_class += _count_signs(held_out, held_scenes)
    if run.country:
        run.country.add_to(data, held_out, has_validation=bool(held_out.photos or held_scenes))
    if not (held_out.photos or held_scenes):
        raise TrainingError(
            "There is nothing to validate on: each class has one picture, or copies of one."
        )
    data.parent_pictures = _parent_pictures(run, data, scenes)
    data.parent_designs = run.parent.designs() if run.parent and data.parent_pictures else []
    workspace.open(_fingerprint(run, data + held_out, scenes + held_scenes))
    if scenes and run.locator:
        run.locator = _fine_tuned_locator(run.locator, scenes, recipe, workspace.folder)
        data += training_crops(scenes, recipe, run.locator.opened())
        held_out.photos += validation_crops(held_scenes, recipe)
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
    sets, comparison = score_trained(model, run, trained, dataset, held_scenes)
    record = _training_record(
        run, trained, [signs_per_class[each.class_id] for each in dataset.classes]
    )
    warning = low_recall_warning(sets)
    findings = Findings(
        model.manifest, sets, record, run.skipped, run.sources.paths, warning, comparison
    )
    write_scores(run, findings, folder)
    write_report(folder, model, findings)
    workspace.publish()
    findings.print_summary()
    say(f"The report is {workspace.out / REPORT}.")
    if findings.warning:
        say(f"Warning: {findings.warning}")
    elif comparison and comparison.has_regressed:
        say("Warning: the model was written, but look at its regressions before you serve it.")
    else:
        say(f"Serve the model with: signsight serve --model-dir {shlex.quote(str(workspace.out))}")


def _split(dataset: Dataset, recipe: Recipe) -> tuple[list[Sample], list[Sample]]:
    """Return the training and validation crops.

    The data's own validation part is used, unless there is none or the recipe asks for a random
    split.
    """
    by_track = recipe.data.split == "track"
    if dataset.validation and by_track:
        return dataset.train, dataset.validation
    pictures = dataset.train + dataset.validation
    return split(pictures, recipe.data.validation, by_track, recipe.training.seed)


def _parent_pictures(run: Run, data: TrainingData, scenes: list[Scene]) -> dict[int, Pixels]:
    """Return the parent model's picture of each class, and print which classes will learn.

    Synthetic images made from these pictures replace the parent's training data, so that its
    classes are not forgotten. The result is empty if the run does not rehearse those classes.

    Raises:
        TrainingError: If the run would forget a parent class for which `data` has no pictures.
    """
    if not (run.parent and run.parent.keeps_classes):
        return {}
    labels_in_data = data.labels | {label for scene in scenes for _, label in scene.signs}
    old, pictures = range(run.parent.class_count), run.parent.class_pictures()
    names = [each.name for each in data.classes]
    say(f"New classes: {some_of(names[len(old) :], _MAX_CLASSES_IN_MESSAGE) or 'none'}.")
    improved = [names[label] for label in old if label in labels_in_data - data.frozen_labels]
    say(f"Old classes that learn more: {some_of(improved, _MAX_CLASSES_IN_MESSAGE) or 'none'}.")
    if not pictures and not labels_in_data.issuperset(old):
        raise TrainingError(
            f"{run.parent.folder.path} has no pictures/ of its classes, by which to keep them. "
            "Give its training data as a further --data."
        )
    if pictures.keys() - labels_in_data and not run.recipe.data.rehearsed:
        raise TrainingError(
            f"The recipe {run.recipe.name} would forget the old classes that --data lacks. "
            "Leave --recipe out, or set data.rehearsed."
        )
    return pictures if run.recipe.data.rehearsed else {}


def _fingerprint(run: Run, data: TrainingData, scenes: list[Scene]) -> str:
    """Hash the recipe, the data and the starting models, to tell if a checkpoint is this run's."""
    start = run.parent and run.parent.folder.manifest.version
    photos = scene_fingerprints(data.scenes + data.abroad + scenes)
    locator = run.locator and run.locator.networks
    return fingerprint((run.recipe, data.classes, photos, locator, start), data.pictures)


def _fine_tuned_locator(
    start: SavedLocator, scenes: list[Scene], recipe: Recipe, folder: Path
) -> SavedLocator:
    """Fine-tune the sign detector `start` on the scenes, unless the recipe sets zero steps."""
    if not (steps := recipe.training.locator_steps):
        return start
    say(f"Tuning the locator on {len(scenes):,} photos.")
    return replace(start, networks=tune_locator(scenes, start, steps, folder))


def _count_signs(data: TrainingData, scenes: list[Scene]) -> Counter[int]:
    """Count the real signs of each label, in the crops and in the scenes' bounding boxes."""
    boxed = (label for scene in scenes for _, label in scene.signs)
    return Counter(sample.label for sample in data.photos) + Counter(boxed)


def _training_record(
    run: Run, trained: TrainedClassifier, pictures_per_class: list[int]
) -> dict[str, Any]:
    """Build the "training" entry of metrics.json: the recipe, the layers and the history."""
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
