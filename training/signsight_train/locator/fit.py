"""Train a locator (the sign detector) for the command `fit-locator`.

The proposal network is trained first and the refiner second, each with hard-negative mining between
its epochs. The refiner's score threshold is chosen on held-out scenes, and folded into its exported
weights.
"""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from signsight.model.folder import LOCATOR, REFINER
from signsight.model.networks.locator import Locator
from signsight.model.stages.locate import propose, scan
from signsight.model.thresholds import Thresholds
from signsight.picture.picture import Picture
from signsight.runtime.session import Session
from signsight_train.commands.workspace import Workspace, fingerprint, scene_fingerprints
from signsight_train.console import say
from signsight_train.countries.catalogued import with_countries
from signsight_train.datasets.dataset import split
from signsight_train.datasets.layouts import read_datasets
from signsight_train.datasets.sources import Sources, read_sources
from signsight_train.datasets.training_data import TrainingData
from signsight_train.errors import TrainingError
from signsight_train.locator.examples import LocatorExamples, wanted_boxes
from signsight_train.locator.frames import BATCHES
from signsight_train.locator.network import LIGHT, WIDTHS, Widths
from signsight_train.locator.saved import SavedLocator
from signsight_train.locator.training import LocatorTraining
from signsight_train.networks.loop import Epoch
from signsight_train.networks.weights import Layer, read_layers
from signsight_train.synthesis.rng import Rng
from signsight_train.synthesis.stock import Stock

# Peak learning rate for a locator network that starts from random weights.
_LEARNING_RATE = 0.004
# Peak learning rate for a locator network that starts from trained weights.
_FINE_TUNING_LEARNING_RATE = 0.002
# Lowest and highest score threshold for the trained sign detector. The threshold with the best F2
# score on the validation scenes is clipped to this range, because a few scenes can suggest an
# extreme value that does not generalize.
_SCORE_THRESHOLD_RANGE = (0.3, 0.8)
# The search in which each network's hard negatives are mined: the raw scan for the proposal
# network, and the refined search for the refiner. Each thus learns from its own false positives.
_SEARCH_BY_NETWORK = {LOCATOR: scan, REFINER: propose}
# The file in a locator's folder that holds its validation scores and training history.
_SCORES_FILE = "locator.json"
# Lowest IoU with a labelled sign at which a detection counts as a true positive, when the
# detector's score threshold is chosen on validation scenes.
_MIN_MATCH_IOU = 0.5
# Fraction of the data set's crops that is held out from the locator's training.
_VALIDATION_FRACTION = 0.1
# Most synthetic variants that are rendered of each class's official drawing to train the detector.
# Some classes get a multiple of this base number.
_MAX_VARIANTS = 40
# Number of the detector's training steps that each augmented batch is used for. With a new batch
# for every step, augmentation would take a third of the time.
_BATCH_REUSE = 2
# If the detector's epochs have fewer batches than this, hard-example mining searches proportionally
# fewer pictures. Otherwise a short run would spend more time on mining than on training.
_STEPS_FOR_FULL_MINING = 1000


class Plan(NamedTuple):
    """The hyperparameters of a `fit-locator` run.

    Attributes:
        locator_epochs: The proposal network's epochs.
        refiner_epochs: The refiner's epochs. With 0, the starting locator's refiner is kept.
        steps: The number of batches in an epoch.
        learning_rate: The peak learning rate, or None for the default.
        light: Whether the networks get the smaller and faster architectures.
    """

    locator_epochs: int
    refiner_epochs: int
    steps: int
    learning_rate: float | None
    light: bool


class TrainedLocator(NamedTuple):
    """A trained locator's ONNX files, its validation scores and each epoch's metrics."""

    networks: dict[str, bytes]  # Each ONNX file's content, by file name.
    validation: dict[str, float]
    history: list[Epoch]


def fit_locator(
    sources: Sources, out: Path, plan: Plan, replace: bool, start: SavedLocator | None
) -> None:
    """Train a locator, and write its networks and scores to a folder.

    Args:
        sources: The crops, drawings, scenes and negatives to learn from.
        out: The folder to write.
        plan: The hyperparameters.
        replace: Whether an earlier locator in `out` may be replaced.
        start: A trained locator to continue from, or None to start from random weights.

    Raises:
        TrainingError: If the plan trains no refiner, and there is no `start` to take one from.
    """
    if not (plan.refiner_epochs or start):
        raise TrainingError("--refiner-epochs 0 needs --from, whose refiner is then kept.")
    workspace = Workspace(out, replace, marker=_SCORES_FILE)
    dataset = read_datasets(sources.data)
    for folder in sources.countries:
        dataset.classes = with_countries(dataset.classes, folder)
    photos = split(dataset.train, _VALIDATION_FRACTION, True, seed=0)
    data, held_out = read_sources(sources, dataset.classes, photos)
    scenes = scene_fingerprints(data.scenes + data.abroad + held_out.scenes)
    workspace.open(fingerprint((scenes, plan, start and start.networks), data.pictures))
    locator = _train_networks(data, held_out, plan, workspace.folder, start)
    staged = workspace.stage()
    for name, content in locator.networks.items():
        (staged / name).write_bytes(content)
    scores = {"validation": locator.validation, "history": locator.history}
    (staged / _SCORES_FILE).write_text(json.dumps(scores, indent=1))
    workspace.publish()
    say(f"Wrote the locator to {out}. On held-out scenes: {locator.validation}")


def _train_networks(
    data: TrainingData,
    held_out: TrainingData,
    plan: Plan,
    checkpoints: Path,
    start: SavedLocator | None,
) -> TrainedLocator:
    """Train the proposal network, and then the refiner, mining on that network's proposals."""
    stock = Stock(data, variants=min(plan.steps, _MAX_VARIANTS), seed=0)
    examples = LocatorExamples(data, stock, min(plan.steps / _STEPS_FOR_FULL_MINING, 1))
    history: list[Epoch] = []

    def train(
        stage: str, epochs: int, locator_with: Callable[[Session], Locator]
    ) -> LocatorTraining:
        """Train one network. `locator_with` builds a whole detector round it, for mining."""

        def mine(epoch: int) -> None:
            if epoch or layers:  # A network with random weights has nothing to mine yet.
                network, rng = training.network(), Rng(f"mine/{stage}/{epoch}")
                examples.mine(locator_with(network), _SEARCH_BY_NETWORK[stage], network, rng)

        widths, layers = _initial_network(start, stage, plan.light)
        training = LocatorTraining(stage, widths, partial(examples.batch, BATCHES[stage]), layers)
        rate = plan.learning_rate or (_FINE_TUNING_LEARNING_RATE if layers else _LEARNING_RATE)
        history.extend(training.run(epochs, plan.steps, rate, checkpoints, mine, _BATCH_REUSE))
        return training

    kept = start.refiner if start else {}
    refiner = Session(kept[REFINER], keep_buffers=True) if kept else None
    networks = train(LOCATOR, plan.locator_epochs, partial(Locator, refiner=refiner)).export()
    with_refiner = partial(Locator, Session(networks[LOCATOR], keep_buffers=True))
    if not plan.refiner_epochs:
        _, scores = _best_threshold(with_refiner(refiner), held_out)
        return TrainedLocator(networks | kept, scores, history)
    trained = train(REFINER, plan.refiner_epochs, with_refiner)
    threshold, scores = _best_threshold(with_refiner(trained.network()), held_out)
    return TrainedLocator(networks | trained.export(threshold), scores, history)


def _initial_network(
    start: SavedLocator | None, stage: str, light: bool
) -> tuple[Widths, list[Layer]]:
    """Return the layer widths of the network `stage`, and the trained layers to start it from.

    A proposal network that had the light architecture keeps it. A light locator's new refiner gets
    the narrower widths of the default proposal network. The list of layers is empty if there is no
    `start`, or if its architecture differs.
    """
    layers = []
    if start:
        layers = read_layers(start.weights(stage if stage in start.stages else LOCATOR))
    if light and stage == REFINER and not layers:
        return WIDTHS[LOCATOR]._replace(outputs=WIDTHS[REFINER].outputs), []
    was_light = bool(layers) and Widths.of(layers) == LIGHT
    widths = LIGHT if stage == LOCATOR and (light or was_light) else WIDTHS[stage]
    if layers and was_light != (widths == LIGHT):
        say(f"--from has another design for {stage}, so that network starts from nothing.")
        return widths, []
    return (widths._replace(outputs=Widths.of(layers).outputs) if layers else widths), layers


def _best_threshold(locator: Locator, held_out: TrainingData) -> tuple[float, dict[str, float]]:
    """Choose the detection-score threshold with the best F2 score on the held-out scenes.

    F2 favours recall over precision, which suits a detector whose false positives the classifier
    mostly rejects.

    Returns:
        The threshold, and validation scores for the report. The scores are empty if the scenes have
        no signs or no detections.
    """
    wanted = [(scene, wanted_boxes(scene, held_out.has_minor_signs)) for scene in held_out.scenes]
    detections = [
        (score, any(box.iou(sign) >= _MIN_MATCH_IOU for sign in signs))
        for scene, signs in wanted
        for box, score in propose(Picture(scene.file.read_bytes()), locator, Thresholds())
    ]
    sign_count = sum(len(signs) for _, signs in wanted)
    if not detections or not sign_count:
        return Thresholds().min_objectness, {}
    scores, hits = np.array(sorted(detections, reverse=True)).T
    true_positives, detection_counts = hits.cumsum(), np.arange(1, len(hits) + 1)
    f2_scores = 5 * true_positives / (4 * sign_count + detection_counts)
    best = int(np.argmax(f2_scores))
    threshold = float(np.clip(scores[best], *_SCORE_THRESHOLD_RANGE))
    return threshold, {
        "threshold": round(threshold, 3),
        "recall": round(float(true_positives[best] / sign_count), 3),
        "precision": round(float(true_positives[best] / detection_counts[best]), 3),
    }
