"""Train the locator, set its threshold on held-out scenes, and export it."""

import json
from pathlib import Path
from typing import NamedTuple

import keras
import numpy as np

from signsight.model.folder import FP32_TWINS, LOCATOR
from signsight.model.locator import Locator
from signsight.model.session import Session
from signsight.model.thresholds import Thresholds
from signsight.picture.picture import Picture
from signsight_train.console import say
from signsight_train.datasets.dataset import split
from signsight_train.datasets.layouts import read_datasets
from signsight_train.layers import fast_twin
from signsight_train.locator.examples import LocatorExamples, wanted_boxes
from signsight_train.locator.export import export_locator, float_locator
from signsight_train.locator.network import build_locator, locator_loss
from signsight_train.loop import Epoch, Phase, train
from signsight_train.recipe import Optimization
from signsight_train.sources import Sources, TrainingData, gather
from signsight_train.synthesis.rng import Rng
from signsight_train.synthesis.stock import Stock
from signsight_train.weights import read_layers, restore
from signsight_train.workspace import Workspace, fingerprint

_BATCH_SIZE, _WEIGHT_DECAY = 32, 0.03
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
    data, held_out = gather(sources, dataset.classes, split(dataset.train, 0.1, True, seed=0))
    workspace.open(fingerprint((sources, data.scenes, epochs, steps, start), data.photos))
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
    examples = LocatorExamples(data, Stock(data.drawings, variants=min(steps, 40), seed=0))
    typical = np.concatenate(
        [examples.batch(Rng(n), _BATCH_SIZE)[0][:, :64, :64] for n in range(8)]
    )
    keras.utils.set_random_seed(0)
    model, plain = fast_twin(build_locator), build_locator()
    if start:
        restore(plain, read_layers(start), typical)
        model.set_weights(plain.get_weights())
    phase = Phase(
        "locator",
        steps,
        lambda epoch, step: examples.batch(Rng(f"{epoch}/{step}"), _BATCH_SIZE),
        locator_loss,
        lambda epoch: examples.mine(_quick(model, plain), epoch) if epoch or start else None,
    )
    rate = _TUNING_RATE if start else _LEARNING_RATE
    plan = Optimization(
        epochs=epochs, learning_rate=rate, schedule="cosine", weight_decay=_WEIGHT_DECAY
    )
    history = train(model, phase, plan, checkpoints)

    threshold, scores = _best_threshold(Locator(_quick(model, plain)), held_out)
    plain.layers[-1].bias.assign_sub([np.log(threshold / (1 - threshold)), 0, 0, 0, 0])
    small, floats = export_locator(plain, typical)
    return TrainedLocator({LOCATOR: small, FP32_TWINS[LOCATOR]: floats}, scores, history)


def _quick(model: keras.Model, plain: keras.Model) -> Session:
    """The network as it is now. TensorFlow would plan anew for each size of picture."""
    plain.set_weights(model.get_weights())
    return Session(float_locator(plain), keep_buffers=True)


def _best_threshold(locator: Locator, held_out: TrainingData) -> tuple[float, dict[str, float]]:
    """Favour recall, since the classifier rejects most false alarms."""
    wanted = [(scene, wanted_boxes(scene, held_out.has_minor_signs)) for scene in held_out.scenes]
    sightings = [
        (score, any(box.iou(sign) >= 0.5 for sign in signs))
        for scene, signs in wanted
        for box, score in locator.fine(Picture(scene.file.read_bytes()))
    ]
    count = sum(len(signs) for _, signs in wanted)
    if not sightings or not count:
        return Thresholds().sure_sighting, {}
    scores, hits = np.array(sorted(sightings, reverse=True)).T
    found, claimed = hits.cumsum(), np.arange(1, len(hits) + 1)
    best = int(np.argmax(5 * found / (4 * count + claimed)))  # The F2 score.
    threshold = float(np.clip(scores[best], *_THRESHOLDS))
    return threshold, {
        "threshold": round(threshold, 3),
        "recall": round(float(found[best] / count), 3),
        "precision": round(float(found[best] / claimed[best]), 3),
    }
