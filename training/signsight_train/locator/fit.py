"""Train the locator, set its threshold on held-out scenes, and export it."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from signsight.model.folder import LOCATOR
from signsight.model.networks.locator import Locator
from signsight.model.stages.locate import propose
from signsight.model.thresholds import Thresholds
from signsight.picture.picture import Picture
from signsight_train.commands.workspace import Workspace, fingerprint, stamps_of
from signsight_train.console import say
from signsight_train.countries.catalogued import with_countries
from signsight_train.datasets.dataset import split
from signsight_train.datasets.layouts import read_datasets
from signsight_train.datasets.sources import Sources, gather
from signsight_train.datasets.training_data import TrainingData
from signsight_train.locator.examples import LocatorExamples, wanted_boxes
from signsight_train.locator.training import BATCH_SIZE, LocatorTraining
from signsight_train.networks.loop import Epoch
from signsight_train.synthesis.stock import Stock

_LEARNING_RATE, _TUNING_RATE = 0.004, 0.002
_THRESHOLDS = (0.3, 0.8)  # A few scenes can suggest extremes that other photos do not bear out.
_SCORES = "locator.json"


class TrainedLocator(NamedTuple):
    networks: dict[str, bytes]  # By file name.
    validation: dict[str, float]
    history: list[Epoch]


def fit_locator(
    sources: Sources, out: Path, epochs: int, steps: int, replace: bool, start: bytes | None = None
) -> None:
    workspace = Workspace(out, replace, marker=_SCORES)
    dataset = read_datasets(sources.data)
    if sources.countries:
        dataset.classes = with_countries(dataset.classes, sources.countries)
    data, held_out = gather(sources, dataset.classes, split(dataset.train, 0.1, True, seed=0))
    scenes = stamps_of(data.scenes + held_out.scenes)
    workspace.open(fingerprint((scenes, epochs, steps, start), data.pictures))
    locator = train_locator(data, held_out, epochs, steps, workspace.folder, start)
    staged = workspace.stage()
    for name, content in locator.networks.items():
        (staged / name).write_bytes(content)
    scores = {"validation": locator.validation, "history": locator.history}
    (staged / _SCORES).write_text(json.dumps(scores, indent=1))
    workspace.publish()
    say(f"Wrote {out / LOCATOR}. On held-out scenes: {locator.validation}")


def train_locator(
    data: TrainingData,
    held_out: TrainingData,
    epochs: int,
    steps: int,
    checkpoints: Path,
    start: bytes | None = None,
) -> TrainedLocator:
    """`start` is a locator's ONNX file, whose weights training goes on from."""
    examples = LocatorExamples(data, Stock(data, variants=min(steps, 40), seed=0))
    training = LocatorTraining(lambda rng: examples.batch(rng, BATCH_SIZE), start)

    def mine(epoch: int) -> None:
        if epoch or start:
            examples.mine(training.network(), epoch)

    rate = _TUNING_RATE if start else _LEARNING_RATE
    history = training.run(epochs, steps, rate, checkpoints, mine)
    threshold, scores = _best_threshold(Locator(training.network()), held_out)
    return TrainedLocator(training.export(threshold), scores, history)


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
