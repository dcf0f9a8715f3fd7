"""Train the locator, set its threshold on held-out scenes, and export it."""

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
from signsight_train.commands.workspace import Workspace, fingerprint, stamps_of
from signsight_train.console import say
from signsight_train.countries.catalogued import with_countries
from signsight_train.datasets.dataset import split
from signsight_train.datasets.layouts import read_datasets
from signsight_train.datasets.sources import Sources, gather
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

_LEARNING_RATE, _TUNING_RATE = 0.004, 0.002
_THRESHOLDS = (0.3, 0.8)  # A few scenes can suggest extremes that other photos do not bear out.
# Each network learns from its own false alarms.
_FINDERS = {LOCATOR: scan, REFINER: propose}
_SCORES = "locator.json"


class Plan(NamedTuple):
    locator_epochs: int
    refiner_epochs: int
    steps: int
    learning_rate: float | None
    light: bool  # Whether the first network gets the light design.


class TrainedLocator(NamedTuple):
    networks: dict[str, bytes]  # By file name.
    validation: dict[str, float]
    history: list[Epoch]


def fit_locator(
    sources: Sources, out: Path, plan: Plan, replace: bool, start: SavedLocator | None
) -> None:
    if not (plan.refiner_epochs or start):
        raise TrainingError("--refiner-epochs 0 needs --from, whose refiner is then kept.")
    workspace = Workspace(out, replace, marker=_SCORES)
    dataset = read_datasets(sources.data)
    if sources.countries:
        dataset.classes = with_countries(dataset.classes, sources.countries)
    data, held_out = gather(sources, dataset.classes, split(dataset.train, 0.1, True, seed=0))
    scenes = stamps_of(data.scenes + held_out.scenes)
    workspace.open(fingerprint((scenes, plan, start and start.networks), data.pictures))
    locator = _trained(data, held_out, plan, workspace.folder, start)
    staged = workspace.stage()
    for name, content in locator.networks.items():
        (staged / name).write_bytes(content)
    scores = {"validation": locator.validation, "history": locator.history}
    (staged / _SCORES).write_text(json.dumps(scores, indent=1))
    workspace.publish()
    say(f"Wrote the locator to {out}. On held-out scenes: {locator.validation}")


def _trained(
    data: TrainingData,
    held_out: TrainingData,
    plan: Plan,
    checkpoints: Path,
    start: SavedLocator | None,
) -> TrainedLocator:
    """First the network that proposes, and then the refiner, on what that one proposes."""
    examples = LocatorExamples(data, Stock(data, variants=min(plan.steps, 40), seed=0))
    history: list[Epoch] = []

    def train(
        stage: str, epochs: int, locator_with: Callable[[Session], Locator]
    ) -> LocatorTraining:
        def mine(epoch: int) -> None:
            if epoch or layers:
                network, rng = training.network(), Rng(f"mine/{stage}/{epoch}")
                examples.mine(locator_with(network), _FINDERS[stage], network, rng)

        widths, layers = _beginning(start, stage, plan.light)
        training = LocatorTraining(stage, widths, partial(examples.batch, BATCHES[stage]), layers)
        rate = plan.learning_rate or (_TUNING_RATE if layers else _LEARNING_RATE)
        history.extend(training.run(epochs, plan.steps, rate, checkpoints, mine))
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


def _beginning(start: SavedLocator | None, stage: str, light: bool) -> tuple[Widths, list[Layer]]:
    """A network's widths, and the trained layers that it goes on from. A light one stays light."""
    layers = []
    if start:
        layers = read_layers(start.weights(stage if stage in start.stages else LOCATOR))
    was_light = bool(layers) and Widths.of(layers) == LIGHT
    widths = LIGHT if stage == LOCATOR and (light or was_light) else WIDTHS[stage]
    if layers and was_light != (widths == LIGHT):
        say(f"--from has another design for {stage}, so that network starts from nothing.")
        return widths, []
    return widths, layers


def _best_threshold(locator: Locator, held_out: TrainingData) -> tuple[float, dict[str, float]]:
    """Favour recall, since the classifier rejects most false alarms."""
    wanted = [(scene, wanted_boxes(scene, held_out.has_minor_signs)) for scene in held_out.scenes]
    detections = [
        (score, any(box.iou(sign) >= 0.5 for sign in signs))
        for scene, signs in wanted
        for box, score in propose(Picture(scene.file.read_bytes()), locator, Thresholds())
    ]
    count = sum(len(signs) for _, signs in wanted)
    if not detections or not count:
        return Thresholds().min_objectness, {}
    scores, hits = np.array(sorted(detections, reverse=True)).T
    found, claimed = hits.cumsum(), np.arange(1, len(hits) + 1)
    best = int(np.argmax(5 * found / (4 * count + claimed)))  # The F2 score.
    threshold = float(np.clip(scores[best], *_THRESHOLDS))
    return threshold, {
        "threshold": round(threshold, 3),
        "recall": round(float(found[best] / count), 3),
        "precision": round(float(found[best] / claimed[best]), 3),
    }
