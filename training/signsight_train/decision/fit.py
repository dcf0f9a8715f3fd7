"""From validation candidates to the gate, and to the objectness that makes an unknown sign."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from signsight import load
from signsight.model.folder import MANIFEST, Manifest
from signsight.model.results.query import RECOGNIZED
from signsight.model.stages.decide import gate
from signsight.model.thresholds import Gate
from signsight.primitives.arrays import Floats
from signsight_train.console import say
from signsight_train.datasets.scenes import Scene
from signsight_train.decision.examples import Examples, examples_in

# They hold the three slopes near the usual ones: streets have few mistakes, and no close-ups.
_PRIOR_WEIGHTS = np.array([10, 100, 100, 0.3])
_BIAS_SHIFTS = (0.0, 0.3, 0.6, 0.9, 1.2)
_KEPT_NAMES = 0.99
_OBJECTNESS_LIMITS = np.arange(0.4, 0.96, 0.01).round(2).tolist()

# The share of the photos without signs that may get a box, and a name. Most collections hold small
# photos of one thing, so users' photos will get one ten times as often.
_FALSE_BOXES, _FALSE_NAMES = 0.002, 0.001


def fit_decision(folder: Path, scenes: Sequence[Scene], photos: Sequence[Scene]) -> None:
    """Rewrite the thresholds of the model in `folder`. `photos` are those without any sign."""
    model = load(folder, "cpu")
    examples = examples_in(model, scenes, photos)
    weights = _cautious(_likeliest_gate(examples), examples, len(photos))
    limit = _min_objectness(examples, len(photos))
    say(f"Fitted on {len(examples.photo):,} candidates: {weights}, min_objectness={limit}.")
    settings = model.manifest.model_dump(exclude={"format_version", "version"})
    settings["thresholds"] |= {"gate": weights, "min_objectness": limit}
    (folder / MANIFEST).write_text(Manifest.model_validate(settings).as_json(), "utf-8")


def _likeliest_gate(examples: Examples) -> Gate:
    inputs, is_right = examples.evidence[examples.has_class], examples.is_right[examples.has_class]
    usual = Gate().model_dump()

    def gate_of(values: Floats) -> Gate:
        return Gate(**dict(zip(usual, values.tolist(), strict=True)))

    def loss(values: Floats) -> float:
        named = _confidence(inputs, gate_of(values))
        surprise = -np.log(np.where(is_right, named, 1 - named) + 1e-9).sum()
        return float(surprise + _PRIOR_WEIGHTS @ np.square(values - [*usual.values()]))

    bounds = [(None, None) if name == "bias" else (0, None) for name in usual]
    return gate_of(minimize(loss, [*usual.values()], bounds=bounds).x.round(2))


def _cautious(weights: Gate, examples: Examples, photo_count: int) -> Gate:
    """Lower its bias while that costs hardly a right name, or photos without signs get names."""

    def is_named(trial: Gate) -> NDArray[np.bool_]:
        return _confidence(examples.evidence, trial) >= RECOGNIZED

    least = _KEPT_NAMES * is_named(weights)[examples.is_right].sum()
    trials = [weights.model_copy(update={"bias": round(weights.bias - s, 2)}) for s in _BIAS_SHIFTS]
    for trial, stricter in pairwise(trials):
        is_enough = _photos_with(is_named(trial), examples) <= _FALSE_NAMES * photo_count
        if is_enough and is_named(stricter)[examples.is_right].sum() < least:
            return trial
    return trials[-1]


def _min_objectness(examples: Examples, photo_count: int) -> float:
    """The lowest limit that gives few photos without signs a box."""
    objectness, allowed = expit(examples.evidence[:, 0]), _FALSE_BOXES * photo_count
    limits = (
        each for each in _OBJECTNESS_LIMITS if _photos_with(objectness >= each, examples) <= allowed
    )
    return float(next(limits, _OBJECTNESS_LIMITS[-1]))


def _confidence(inputs: Floats, weights: Gate) -> Floats:
    """What `decide` gives the likeliest class."""
    return np.asarray(expit(inputs[:, 1]) * gate(inputs, weights))


def _photos_with(is_listed: NDArray[np.bool_], examples: Examples) -> int:
    return len(set(examples.photo[is_listed].tolist()) - {-1})
