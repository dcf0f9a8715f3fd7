"""Score the model that `fit` has just saved.

The sets are the validation and test parts, as crops and as scenes. A model that extends a parent is
also scored on synthetic images of the parent's classes, to show any forgetting.
"""

from pathlib import Path

from signsight import Model
from signsight.model.results.query import DEFAULT_MIN_CONFIDENCE, TOP_K
from signsight.primitives.arrays import softmax
from signsight_train.classifier.trainer import TrainedClassifier
from signsight_train.commands.run import Run
from signsight_train.console import say
from signsight_train.datasets.dataset import Dataset, as_cases, decode_and_shrink
from signsight_train.datasets.scenes import Scene
from signsight_train.datasets.validation.duplicates import descriptor, duplicated_indices
from signsight_train.scoring.crops import Outcome, ScoredCrops, score
from signsight_train.scoring.figures import ScoredSet, share
from signsight_train.scoring.predictors import LocalPredictor
from signsight_train.scoring.scenes import score_scenes, scored_labels

# `fit` warns that the new model is poor if it correctly recognizes less than this fraction of the
# signs in its validation or test set.
_MIN_USABLE_RECALL = 0.5
# Names of the evaluation sets that come from the run's own data. Only low recall on one of these
# makes `fit` warn that the model is poor.
_OWN_DATA_SETS = ("validation", "validation_before_refit", "validation_made_up", "test")


def score_trained(
    model: Model, run: Run, trained: TrainedClassifier, dataset: Dataset, held_out: list[Scene]
) -> list[ScoredSet]:
    """Score the saved model on the validation and test data of its run.

    Args:
        model: The model as loaded from its new folder.
        run: The run's settings.
        trained: The result of training, which holds the validation crops.
        dataset: The run's data, whose test parts are scored.
        held_out: The validation scenes. They are not scored if a refit has trained on them.
    """
    say("Scoring the saved model.")
    predictor = LocalPredictor(model, run.country.code if run.country else None)
    labels = scored_labels(dataset.scenes, list(range(len(dataset.scenes.classes))))
    refitted = run.recipe.training.refit_epochs > 0
    sets: list[ScoredSet] = [
        _score_before_refit(run, trained, model)
        if refitted
        else _score_validation(run, trained, predictor)
    ]
    if outcomes := score(dataset.test, predictor, "test"):
        sets.append(ScoredCrops("test", _describe_test_set(outcomes, dataset), outcomes))
    if run.parent and trained.replayed:
        sets.append(_score_old_classes(model, Model(run.parent.folder, "cpu"), trained))
    for name, about, scenes in (
        ("validation_scenes", "Photos held out from training.", [] if refitted else held_out),
        ("test_scenes", "The photos of the test part.", dataset.scenes.test),
    ):
        if scenes:
            sets += score_scenes(name, about, scenes, labels, model.classes, predictor)
    return sets


def low_recall_warning(sets: list[ScoredSet]) -> str:
    """Return a warning if the model misses most signs of a validation or test set, or else ""."""
    for scored in sets:
        figures = scored.figures()
        recall = figures.get("recognized_and_right", figures.get("recall", 1))
        if recall < _MIN_USABLE_RECALL and scored.name.removesuffix("_scenes") in _OWN_DATA_SETS:
            return (
                f"This model recognizes only {recall:.0%} of the signs in {scored.name}. "
                "Give it more pictures of each class or more epochs, and check the labels."
            )
    return ""


def _score_validation(
    run: Run, trained: TrainedClassifier, predictor: LocalPredictor
) -> ScoredCrops:
    """Score the validation crops, which are synthetic for a country added without photos."""
    outcomes = score(as_cases(trained.validation), predictor, "validation")
    # A crop that was cut from a photo has no file of its own, so a box in the crop's coordinates
    # would mislead in the report.
    outcomes = [o if isinstance(o.case.source, Path) else o._replace(box=None) for o in outcomes]
    if run.country and run.country.is_validation_synthetic:
        about = "No photos, but harsh views of the drawings. For a real figure, evaluate on photos."
        return ScoredCrops("validation_made_up", about, outcomes)
    return ScoredCrops("validation", "Crops held out from training.", outcomes)


def _score_before_refit(run: Run, trained: TrainedClassifier, model: Model) -> ScoredCrops:
    """Score the validation crops from the logits that were recorded before the refit.

    The refit trains on these crops, so the saved model's accuracy on them would be inflated.
    """
    rows = softmax(trained.validation_logits)[:, : len(model.classes)]
    outcomes = []
    for case, row in zip(as_cases(trained.validation), rows, strict=True):
        ranking = [(int(label), float(row[label])) for label in (-row).argsort()[:TOP_K]]
        outcomes.append(Outcome(case, ranking, recognized=ranking[0][1] >= DEFAULT_MIN_CONFIDENCE))
    about = (
        f"Not the saved network, but that after epoch {run.recipe.training.epochs}, on crops held "
        "out until then. The refit went on to train on these too."
    )
    return ScoredCrops("validation_before_refit", about, outcomes)


def _describe_test_set(outcomes: list[Outcome], dataset: Dataset) -> str:
    """Describe the test set, counting its crops that are near-duplicates of training crops."""
    tested = [descriptor(decode_and_shrink(each.case.read())) for each in outcomes]
    seen = [descriptor(each.pixels) for each in dataset.train + dataset.validation]
    if leaked := duplicated_indices(tested, among=seen):
        return f"The test part. {len(leaked):,} of these are copies of training pictures."
    return "The test part."


def _score_old_classes(model: Model, parent: Model, trained: TrainedClassifier) -> ScoredCrops:
    """Score synthetic images of the parent model's classes, and quote the parent's accuracy."""
    cases, name = as_cases(trained.replayed), "old_classes_made_up"
    parent_accuracy = share(
        [each.right for each in score(cases, LocalPredictor(parent), parent.name)]
    )
    about = (
        f"No photos, but pictures made from the class pictures of {parent.name}, whose own top-1 "
        f"on them is {parent_accuracy:.2%}. "
        "For a real figure, evaluate on photos of the old classes."
    )
    return ScoredCrops(name, about, score(cases, LocalPredictor(model), name))
