"""Score the model that `fit` has just saved.

The sets are the validation and test parts, as crops and as scenes. A model that extends a parent is
also scored on synthetic images of the parent's classes, to show any forgetting. The parent then
answers for the same pictures, and the two are compared.
"""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from signsight import Model
from signsight.model.folder import ModelFolder
from signsight.model.results.query import DEFAULT_MIN_CONFIDENCE, TOP_K
from signsight.primitives.arrays import softmax
from signsight_train.commands.run import Run
from signsight_train.console import say
from signsight_train.datasets.dataset import Dataset, as_cases, decode_and_shrink
from signsight_train.datasets.scenes import Scene
from signsight_train.datasets.validation.duplicates import descriptor, duplicated_indices
from signsight_train.datasets.validation.splitting import source_key
from signsight_train.scoring.crops import Outcome, ScoredCrops, score
from signsight_train.scoring.figures import ScoredSet
from signsight_train.scoring.paired.baseline import Baseline
from signsight_train.scoring.paired.comparison import Comparison
from signsight_train.scoring.predictors import LocalPredictor
from signsight_train.scoring.scenes import score_scenes, scored_labels

if TYPE_CHECKING:  # Importing the trainer loads TensorFlow, which scoring does not need.
    from signsight_train.classifier.trainer import TrainedClassifier

# `fit` warns that the new model is poor if it correctly recognizes less than this fraction of the
# signs in its validation or test set.
_MIN_USABLE_RECALL = 0.5
# Names of the evaluation sets that come from the run's own data. Only low recall on one of these
# makes `fit` warn that the model is poor.
_OWN_DATA_SETS = ("validation", "validation_before_refit", "validation_made_up", "test")


def score_trained(
    model: Model, run: Run, trained: "TrainedClassifier", dataset: Dataset, held_out: list[Scene]
) -> tuple[list[ScoredSet], Comparison | None]:
    """Score the saved model on the validation and test data of its run.

    Args:
        model: The model as loaded from its new folder.
        run: The run's settings.
        trained: The result of training, which holds the validation crops.
        dataset: The run's data, whose test parts are scored.
        held_out: The validation scenes. They are not scored if a refit has trained on them.

    Returns:
        The scored sets. For a run with --from, also the comparison with the parent, which leaves
            out every picture that the saved model was trained on.
    """
    say("Scoring the saved model.")
    country = run.country.code if run.country else None
    predictor, comparison = LocalPredictor(model, country), None
    if run.parent and run.parent.keeps_classes:
        comparison = Comparison(Baseline(run.parent.model, model), country)
    sets: list[ScoredSet] = []
    if refitted := run.recipe.training.refit_epochs > 0:
        sets.append(_score_before_refit(run, trained, model))
    else:
        sets.append(validation := _score_validation(run, trained, predictor))
        _compare_crops(comparison, validation, country)
    if outcomes := score(dataset.test, predictor, "test"):
        test, unseen = _test_sets(outcomes, dataset)
        sets.append(test)
        _compare_crops(comparison, unseen, country)
    if run.parent and trained.replayed:
        sets.append(old_classes := _score_old_classes(model, run.parent.folder, trained))
        _compare_crops(comparison, old_classes, None)
    labels = scored_labels(dataset.scenes, list(range(len(dataset.scenes.classes))))
    seen = {source_key(each.file) for each in dataset.scenes.train + dataset.scenes.validation}
    unseen_photos = [each for each in dataset.scenes.test if source_key(each.file) not in seen]
    held_out = [] if refitted else held_out
    for name, about, scenes, compared in (
        ("validation_scenes", "Photos held out from training.", held_out, held_out),
        ("test_scenes", "The photos of the test part.", dataset.scenes.test, unseen_photos),
    ):
        scoring = partial(score_scenes, name, about, labels=labels, classes=model.classes)
        new = scoring(scenes, predictor=predictor) if scenes else []
        sets += new
        if comparison and compared:
            comparison.add(scoring(compared, predictor=comparison.baseline.predictor(country)), new)
    return sets, comparison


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
    run: Run, trained: "TrainedClassifier", predictor: LocalPredictor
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


def _score_before_refit(run: Run, trained: "TrainedClassifier", model: Model) -> ScoredCrops:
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


def _test_sets(outcomes: list[Outcome], dataset: Dataset) -> tuple[ScoredCrops, ScoredCrops]:
    """Return the whole test set, and the same without near-duplicates of training crops."""
    tested = [descriptor(decode_and_shrink(each.case.read())) for each in outcomes]
    seen = [descriptor(each.pixels) for each in dataset.train + dataset.validation]
    if not (leaked := duplicated_indices(tested, among=seen)):
        return (whole := ScoredCrops("test", "The test part.", outcomes)), whole
    unseen = [each for index, each in enumerate(outcomes) if index not in leaked]
    about = f"The test part. {len(leaked):,} of these are copies of training pictures."
    return (
        ScoredCrops("test", about, outcomes),
        ScoredCrops("test", "The test part, without its copies of training pictures.", unseen),
    )


def _score_old_classes(
    model: Model, parent: ModelFolder, trained: "TrainedClassifier"
) -> ScoredCrops:
    """Score synthetic images of the parent model's classes."""
    about = (
        f"No photos, but synthetic images made from the class pictures of {parent.manifest.name}. "
        "They are the only check of old classes that your data lacks. "
        "For a real figure, run `evaluate --against` on photos of those."
    )
    name = "old_classes_made_up"
    return ScoredCrops(name, about, score(as_cases(trained.replayed), LocalPredictor(model), name))


def _compare_crops(comparison: Comparison | None, new: ScoredCrops, country: str | None) -> None:
    """Have the parent answer for the crops of `new`, if the run has a comparison to add them to."""
    if comparison:
        cases, parent = [each.case for each in new.outcomes], comparison.baseline.predictor(country)
        comparison.add([ScoredCrops(new.name, new.about, score(cases, parent, new.name))], [new])
