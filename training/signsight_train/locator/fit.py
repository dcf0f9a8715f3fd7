"""Train the locator, set its threshold on held-out scenes, and export it."""

import json
from pathlib import Path

import keras
import numpy as np

from signsight.model.folder import LOCATOR
from signsight.model.locator import SURE, Locator
from signsight.model.session import Session
from signsight.picture.picture import Picture
from signsight_train.console import say
from signsight_train.datasets.dataset import split
from signsight_train.datasets.gtsdb import Scene
from signsight_train.datasets.layouts import read_dataset
from signsight_train.export import to_onnx
from signsight_train.layers import fast_twin
from signsight_train.locator.examples import LocatorExamples
from signsight_train.locator.network import build_locator, locator_loss
from signsight_train.loop import Phase, train
from signsight_train.recipe import Optimization
from signsight_train.sources import Sources, gather
from signsight_train.synthesis.backgrounds import Backgrounds, Street
from signsight_train.synthesis.rng import Rng
from signsight_train.synthesis.sprites import Drawn, cut_out
from signsight_train.workspace import Workspace, fingerprint

_BATCH_SIZE, _LEARNING_RATE, _WEIGHT_DECAY = 32, 0.004, 0.03
_SCORES = "locator.json"


def fit_locator(sources: Sources, out: Path, epochs: int, steps: int, replace: bool) -> None:
    workspace = Workspace(out, replace, marker=_SCORES)
    dataset = read_dataset(sources.data)
    material, held_out = gather(sources, dataset, split(dataset.train, 0.1, True, seed=0))
    workspace.open(fingerprint((sources, epochs, steps), material.photos))
    examples = LocatorExamples(
        Backgrounds([Street(scene) for scene in material.scenes], material.negatives),
        Drawn(material.drawings, variants=min(steps, 40), seed=0),
        cut_out(material.photos, material.drawings),
    )
    keras.utils.set_random_seed(0)
    model = fast_twin(build_locator)
    phase = Phase(
        "locator",
        steps,
        lambda epoch, step: examples.batch(Rng(f"{epoch}/{step}"), _BATCH_SIZE),
        locator_loss,
        lambda epoch: examples.mine(model.predict_on_batch, epoch) if epoch else None,
    )
    plan = Optimization(
        epochs=epochs, learning_rate=_LEARNING_RATE, schedule="cosine", weight_decay=_WEIGHT_DECAY
    )
    history = train(model, phase, plan, workspace.folder)

    final = build_locator()
    final.set_weights(model.get_weights())
    probe = examples.batch(Rng(0), 4)[0]
    threshold, scores = _best_threshold(to_onnx(final, probe), held_out.scenes)
    final.layers[-1].bias.assign_sub([np.log(threshold / (1 - threshold)), 0, 0, 0, 0])
    staged = workspace.stage()
    (staged / LOCATOR).write_bytes(to_onnx(final, probe))
    (staged / _SCORES).write_text(json.dumps({"validation": scores, "history": history}, indent=1))
    final.save(staged / "locator.keras")
    workspace.publish()
    say(f"Wrote {out / LOCATOR}. On held-out scenes: {scores}")


def _best_threshold(exported: bytes, scenes: list[Scene]) -> tuple[float, dict[str, float]]:
    """Favour recall: the classifier rejects most false alarms, and many are unlabelled signs."""
    locator = Locator(Session(exported, keep_buffers=True))
    sightings = [
        (score, any(box.iou(sign) >= 0.5 for sign, _ in scene.signs))
        for scene in scenes
        for box, score in locator.fine(Picture(scene.file.read_bytes()))
    ]
    signs = sum(len(scene.signs) for scene in scenes)
    if not sightings or not signs:
        return SURE, {}
    scores, hits = np.array(sorted(sightings, reverse=True)).T
    found, claimed = hits.cumsum(), np.arange(1, len(hits) + 1)
    best = int(np.argmax(5 * found / (4 * signs + claimed)))  # The F2 score.
    threshold = float(np.clip(scores[best], 0.3, 0.9))
    return threshold, {
        "threshold": round(threshold, 3),
        "recall": round(float(found[best] / signs), 3),
        "precision": round(float(found[best] / claimed[best]), 3),
    }
