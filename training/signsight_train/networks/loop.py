"""The training loop: seeded batches, a checkpoint after each epoch, and resuming from it."""

import json
import time
import zipfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import keras
import numpy as np
import tensorflow as tf

from signsight.primitives.arrays import Floats
from signsight_train.console import progress, say
from signsight_train.errors import TrainingError
from signsight_train.recipes.recipe import Optimization

Batch: TypeAlias = tuple[Floats, Floats]
Epoch: TypeAlias = dict[str, float]


@dataclass
class Phase:
    """What one phase of training learns from, and how it is judged."""

    name: str
    steps: int
    batch: Callable[[int, int], Batch]  # By epoch and step, so that a resumed run sees the same.
    loss: Callable[[tf.Tensor, tf.Tensor], tf.Tensor]
    prepare: Callable[[int], None]  # Before each epoch, with its number.
    validate: Callable[[], Epoch] = dict
    accuracy: Callable[[Floats, Floats], float] | None = None


def train(
    model: keras.Model,
    phase: Phase,
    plan: Optimization,
    folder: Path,
    tensorboard: Path | None = None,
) -> list[Epoch]:
    """Train `model` in place, going on from a checkpoint in `folder` if there is one."""
    optimizer = _optimizer(plan, phase.steps)
    optimizer.build(model.trainable_variables)
    checkpoint = _Checkpoint(folder / f"{phase.name}.npz", [*model.variables, *optimizer.variables])
    history, best = checkpoint.load()
    if history:
        say(f"Resuming {phase.name} after epoch {len(history)} of {plan.epochs}.")

    @tf.function(reduce_retracing=True, autograph=False)  # type: ignore[untyped-decorator]
    def step(inputs: tf.Tensor, wanted: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        with tf.GradientTape() as tape:
            outputs = model(inputs, training=True)
            loss = phase.loss(wanted, outputs)
        optimizer.apply(tape.gradient(loss, model.trainable_variables), model.trainable_variables)
        return loss, outputs

    for epoch in range(len(history), plan.epochs):
        started, losses, hits = time.monotonic(), [], []
        phase.prepare(epoch)
        title = f"{phase.name.capitalize()} {epoch + 1}/{plan.epochs}"
        for inputs, wanted in progress(_batches(phase, epoch), title, phase.steps):
            loss, outputs = step(inputs, wanted)
            losses.append(float(loss))
            if phase.accuracy:
                hits.append(phase.accuracy(wanted, outputs.numpy()))
        if not np.isfinite(losses).all():
            raise TrainingError("The loss is no longer a number. Lower training.learning_rate.")
        scores = {"loss": float(np.mean(losses))}
        scores |= {"accuracy": float(np.mean(hits))} if hits else {}
        scores |= phase.validate() | {"seconds": time.monotonic() - started}
        if plan.keep == "best" and all(_merit(scores) > _merit(past) for past in history):
            best = model.get_weights()
        history.append(scores)
        checkpoint.save(history, best)
        if tensorboard:
            _log_scalars(tensorboard / phase.name, epoch + 1, scores)
        say(f"{title}: " + ", ".join(f"{name} {value:.4g}" for name, value in scores.items()))
    if best:
        model.set_weights(best)
    return history


def _log_scalars(folder: Path, epoch: int, scores: Epoch) -> None:
    writer = tf.summary.create_file_writer(str(folder))
    with writer.as_default(epoch):
        for name, value in scores.items():
            tf.summary.scalar(name, value)
    writer.close()


def _merit(scores: Epoch) -> float:
    return scores.get("validation_accuracy", -scores["loss"])


def _batches(phase: Phase, epoch: int) -> Iterator[Batch]:
    """Make the next batch while the network learns from this one."""
    with ThreadPoolExecutor(1) as maker:
        coming = maker.submit(phase.batch, epoch, 0)
        for step in range(1, phase.steps):
            ready, coming = coming.result(), maker.submit(phase.batch, epoch, step)
            yield ready
        yield coming.result()


def _optimizer(plan: Optimization, steps: int) -> keras.optimizers.Optimizer:
    rate = plan.learning_rate
    if plan.schedule == "cosine":
        total = steps * plan.epochs
        warmup = max(total // 40, 1)
        rate = keras.optimizers.schedules.CosineDecay(
            rate / 20, max(total - warmup, 1), 0.002, warmup_target=rate, warmup_steps=warmup
        )
    optimizer = keras.optimizers.Adam(rate, weight_decay=plan.weight_decay or None)
    optimizer.exclude_from_weight_decay(var_names=["bias", "beta", "gamma"])
    return optimizer


@dataclass
class _Checkpoint:
    file: Path
    variables: list[keras.Variable]

    def load(self) -> tuple[list[Epoch], list[Floats]]:
        if not self.file.exists():
            return [], []
        try:
            with self.file.open("rb") as file, np.load(file) as saved:
                arrays = [saved[f"arr_{index}"] for index in range(len(saved) - 1)]
                history = json.loads(saved["history"].item())
        except (EOFError, ValueError, KeyError, zipfile.BadZipFile) as error:
            raise TrainingError(
                f"The checkpoint {self.file} is damaged. Delete it, and run the command again."
            ) from error
        for variable, value in zip(self.variables, arrays, strict=False):
            variable.assign(value)
        return history, arrays[len(self.variables) :]

    def save(self, history: list[Epoch], best: list[Floats]) -> None:
        unfinished = self.file.with_suffix(".new.npz")
        values = [variable.numpy() for variable in self.variables]
        np.savez(unfinished, *values, *best, history=json.dumps(history))
        unfinished.replace(self.file)
