"""The figures that `fit` gives for the model that it has just saved."""

from pathlib import Path

from signsight import Model
from signsight.model.results.query import RECOGNIZED, TOP_K
from signsight.primitives.arrays import softmax
from signsight_train.classifier.trainer import Trained
from signsight_train.commands.run import Run
from signsight_train.console import say
from signsight_train.datasets.copies import copied, descriptor
from signsight_train.datasets.dataset import Dataset, as_cases, kept_pixels
from signsight_train.datasets.scenes import Scene
from signsight_train.scoring.crops import Outcome, ScoredCrops, score
from signsight_train.scoring.figures import ScoredSet, share
from signsight_train.scoring.predictors import LocalPredictor
from signsight_train.scoring.scenes import score_scenes, scored_labels

_LEAST_OF_USE = 0.5  # A model that misses most of its own signs should not be served.
_OWN_SETS = ("validation", "validation_before_refit", "validation_made_up", "test")


def score_trained(
    model: Model, run: Run, trained: Trained, dataset: Dataset, held_out: list[Scene]
) -> list[ScoredSet]:
    say("Scoring the saved model.")
    predictor = LocalPredictor(model, run.country.code if run.country else None)
    labels = scored_labels(dataset.scenes, list(range(len(dataset.scenes.classes))))
    refitted = run.recipe.training.refit_epochs > 0
    sets: list[ScoredSet] = [
        _before_refit(run, trained, model) if refitted else _validation(run, trained, predictor)
    ]
    if outcomes := score(dataset.test, predictor, "test"):
        sets.append(ScoredCrops("test", _about_test(outcomes, dataset), outcomes))
    if run.parent and trained.replayed:
        sets.append(_old_classes(model, Model(run.parent.folder, "cpu"), trained))
    for name, about, scenes in (
        ("validation_scenes", "Photos held out from training.", [] if refitted else held_out),
        ("test_scenes", "The photos of the test part.", dataset.scenes.test),
    ):
        if scenes:
            sets += score_scenes(name, about, scenes, labels, model.classes, predictor)
    return sets


def warning_about(sets: list[ScoredSet]) -> str:
    """Empty unless the model is of no use."""
    for scored in sets:
        figures = scored.figures()
        hits = figures.get("recognized_and_right", figures.get("recall", 1))
        if hits < _LEAST_OF_USE and scored.name.removesuffix("_scenes") in _OWN_SETS:
            return (
                f"This model recognizes only {hits:.0%} of the signs in {scored.name}. "
                "Give it more pictures of each class or more epochs, and check the labels."
            )
    return ""


def _validation(run: Run, trained: Trained, predictor: LocalPredictor) -> ScoredCrops:
    outcomes = score(as_cases(trained.validation), predictor, "validation")
    # A box within a crop that was cut from a photo is no place in any file.
    outcomes = [o if isinstance(o.case.source, Path) else o._replace(box=None) for o in outcomes]
    if run.country and run.country.is_validation_made_up:
        about = "No photos, but harsh views of the drawings. For a real figure, evaluate on photos."
        return ScoredCrops("validation_made_up", about, outcomes)
    return ScoredCrops("validation", "Crops held out from training.", outcomes)


def _before_refit(run: Run, trained: Trained, model: Model) -> ScoredCrops:
    rows = softmax(trained.validation_logits)[:, : len(model.classes)]
    outcomes = []
    for case, row in zip(as_cases(trained.validation), rows, strict=True):
        ranking = [(int(label), float(row[label])) for label in (-row).argsort()[:TOP_K]]
        outcomes.append(Outcome(case, ranking, recognized=ranking[0][1] >= RECOGNIZED))
    about = (
        f"Not the saved network, but that after epoch {run.recipe.training.epochs}, on crops held "
        "out until then. The refit went on to train on these too."
    )
    return ScoredCrops("validation_before_refit", about, outcomes)


def _about_test(outcomes: list[Outcome], dataset: Dataset) -> str:
    tested = [descriptor(kept_pixels(each.case.read())) for each in outcomes]
    seen = [descriptor(each.pixels) for each in dataset.train + dataset.validation]
    if leaked := copied(tested, among=seen):
        return f"The test part. {len(leaked):,} of these are copies of training pictures."
    return "The test part."


def _old_classes(model: Model, before: Model, trained: Trained) -> ScoredCrops:
    cases, name = as_cases(trained.replayed), "old_classes_made_up"
    earlier = share([each.right for each in score(cases, LocalPredictor(before), before.name)])
    about = (
        f"No photos, but pictures made from the class pictures of {before.name}, whose own top-1 "
        f"on them is {earlier:.2%}. For a real figure, evaluate on photos of the old classes."
    )
    return ScoredCrops(name, about, score(cases, LocalPredictor(model), name))
