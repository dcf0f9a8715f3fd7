"""The training loop that the classifier and the locator share.

It runs on batches that depend only on the epoch and the step, and saves a checkpoint after
each epoch. An interrupted run therefore resumes to the same weights.
"""

import json
import math
import time
import zipfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeAlias

import keras
import numpy as np
import tensorflow as tf

from signsight.primitives.arrays import Floats
from signsight_train.console import progress, say
from signsight_train.errors import TrainingError
from signsight_train.networks.muon import Muon
from signsight_train.recipes.recipe import Optimization

Batch: TypeAlias = tuple[Floats, Floats]  # The network's inputs and its targets.
Epoch: TypeAlias = dict[str, float]  # One epoch's metrics, such as "loss", by name.

# Number of augmented batches that the training loop keeps in memory to train on again (data
# echoing). It is also the number of steps between two uses of a batch, which keeps the network from
# merely memorizing it.
_POOL_BATCHES = 40
# The Keras optimizer for each value of a recipe's `training.optimizer`.
_OPTIMIZERS = {"adam": keras.optimizers.Adam, "muon": Muon}


@dataclass
class Phase:
    """The data, loss and callbacks of one phase of training.

    Attributes:
        name: Names the phase's checkpoint file, logs and progress bar.
        steps: The number of batches in an epoch.
        batch: Makes the batch for an (epoch, step). It must be deterministic, so that a resumed run
            sees the same data.
        loss: Computes the loss from (targets, outputs).
        prepare: Is called with the epoch's number before each epoch, as for hard-negative mining.
        validate: Returns the validation metrics after each epoch.
        accuracy: Computes a training batch's accuracy from (targets, outputs).
    """

    name: str
    steps: int
    batch: Callable[[int, int], Batch]
    loss: Callable[[tf.Tensor, tf.Tensor], tf.Tensor]
    prepare: Callable[[int], None]
    validate: Callable[[], Epoch] = dict
    accuracy: Callable[[Floats, Floats], float] | None = None


def train(
    model: keras.Model,
    phase: Phase,
    plan: Optimization,
    folder: Path,
    tensorboard: Path | None = None,
) -> list[Epoch]:
    """Train `model` in place, resuming from a checkpoint if there is one.

    Args:
        model: The network. It ends with the last or the best epoch's weights, as `plan.keep` says.
        phase: The batches, loss and callbacks.
        plan: The number of epochs and the optimizer's settings.
        folder: Where the checkpoint is kept.
        tensorboard: Where to write TensorBoard logs, if anywhere.

    Returns:
        The metrics of each epoch, including those from before a resumption.

    Raises:
        TrainingError: If the loss diverges, or the checkpoint is damaged.
    """
    optimizer = _optimizer(plan, phase.steps)
    optimizer.build(model.trainable_variables)
    checkpoint = _Checkpoint(folder / f"{phase.name}.npz", [*model.variables, *optimizer.variables])
    history, best = checkpoint.load()
    if history:
        say(f"Resuming {phase.name} after epoch {len(history)} of {plan.epochs}.")

    @tf.function(reduce_retracing=True, autograph=False)  # type: ignore[untyped-decorator]
    def step(inputs: tf.Tensor, targets: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        with tf.GradientTape() as tape:
            outputs = model(inputs, training=True)
            loss = phase.loss(targets, outputs) + sum(model.losses)
        optimizer.apply(tape.gradient(loss, model.trainable_variables), model.trainable_variables)
        return loss, outputs

    for epoch in range(len(history), plan.epochs):
        started, losses, accuracies = time.monotonic(), [], []
        phase.prepare(epoch)
        title = f"{phase.name.capitalize()} {epoch + 1}/{plan.epochs}"
        batches = epoch_batches(phase, epoch, plan.batch_reuse)
        for inputs, targets in progress(batches, title, phase.steps):
            loss, outputs = step(inputs, targets)
            losses.append(float(loss))
            if phase.accuracy:
                accuracies.append(phase.accuracy(targets, outputs.numpy()))
        if not np.isfinite(losses).all():
            raise TrainingError("The loss is no longer a number. Lower training.learning_rate.")
        scores = {"loss": float(np.mean(losses))}
        scores |= {"accuracy": float(np.mean(accuracies))} if accuracies else {}
        scores |= phase.validate() | {"seconds": time.monotonic() - started}
        if plan.keep == "best" and all(_quality(scores) > _quality(past) for past in history):
            best = model.get_weights()
        history.append(scores)
        checkpoint.save(history, best)
        if tensorboard:
            _log_scalars(tensorboard / phase.name, epoch + 1, scores)
        say(f"{title}: " + ", ".join(f"{name} {value:.4g}" for name, value in scores.items()))
    if best:
        model.set_weights(best)
    return history


def epoch_batches(phase: Phase, epoch: int, reuse: int) -> Iterator[Batch]:
    """Return an epoch's `phase.steps` batches, in which each augmented batch occurs `reuse` times.

    Reusing batches from a pool ("data echoing") divides the time spent on augmentation by `reuse`.
    """

    def pooled(new: Iterator[Batch]) -> Iterator[Batch]:
        pool = []
        for number, batch in enumerate(new, 1):
            yield batch
            pool.append(batch)
            if len(pool) == _POOL_BATCHES or number == count:
                yield from pool * (reuse - 1)
                pool = []

    count = math.ceil(phase.steps / reuse)
    return islice(pooled(_prefetched_batches(phase, epoch, count)), phase.steps)


def _log_scalars(folder: Path, epoch: int, scores: Epoch) -> None:
    """Write one epoch's metrics to a TensorBoard log in `folder`."""
    writer = tf.summary.create_file_writer(str(folder))
    with writer.as_default(epoch):
        for name, value in scores.items():
            tf.summary.scalar(name, value)
    writer.close()


def _quality(scores: Epoch) -> float:
    """Score an epoch for picking the best one: validation accuracy, or else the negated loss."""
    return scores.get("validation_accuracy", -scores["loss"])


def _prefetched_batches(phase: Phase, epoch: int, count: int) -> Iterator[Batch]:
    """Yield `count` new batches, making each next one on a thread while the network trains."""
    with ThreadPoolExecutor(1) as executor:
        pending = executor.submit(phase.batch, epoch, 0)
        for step in range(1, count):
            ready, pending = pending.result(), executor.submit(phase.batch, epoch, step)
            yield ready
        yield pending.result()


def _optimizer(plan: Optimization, steps: int) -> keras.optimizers.Optimizer:
    """Build the optimizer that `plan` describes, for epochs of `steps` batches."""
    rate = plan.learning_rate
    if plan.schedule == "cosine":
        total = steps * plan.epochs
        # The learning rate warms up from 1/20 of its peak during the first 1/40 of the steps, and
        # then decays to 0.2% of its peak.
        warmup = max(total // 40, 1)
        rate = keras.optimizers.schedules.CosineDecay(
            rate / 20, max(total - warmup, 1), 0.002, warmup_target=rate, warmup_steps=warmup
        )
    optimizer = _OPTIMIZERS[plan.optimizer](rate, weight_decay=plan.weight_decay or None)
    optimizer.exclude_from_weight_decay(var_names=["bias", "beta", "gamma"])
    return optimizer


@dataclass
class _Checkpoint:
    """An .npz file with the model's and optimizer's variables, the best weights and the metrics."""

    file: Path
    variables: list[keras.Variable]

    def load(self) -> tuple[list[Epoch], list[Floats]]:
        """Restore the variables, and return the past epochs' metrics and the best weights so far.

        Both lists are empty if there is no checkpoint yet.
        """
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
        """Write the checkpoint through a temporary file, so that a killed run cannot damage it."""
        unfinished = self.file.with_suffix(".new.npz")
        values = [variable.numpy() for variable in self.variables]
        np.savez(unfinished, *values, *best, history=json.dumps(history))
        unfinished.replace(self.file)
