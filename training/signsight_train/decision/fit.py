"""Fit a model's gate and its objectness threshold on validation pictures.

The gate is a logistic regression that estimates whether a box holds the sign that the classifier
sees in it. It is fitted by regularized maximum likelihood, and then made stricter. The objectness
threshold decides whether a box without a class is listed. Each has a budget of false positives on
photos without signs, rounded to whole photos. A warning says when a budget cannot be met.
"""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from signsight import load
from signsight.model.folder import MANIFEST, Manifest
from signsight.model.results.query import DEFAULT_MIN_CONFIDENCE
from signsight.model.stages.decide import gate
from signsight.model.thresholds import Gate
from signsight.primitives.arrays import Floats
from signsight_train.console import say
from signsight_train.datasets.scenes import Scene
from signsight_train.decision.examples import Examples, examples_in

# Strengths of the L2 penalty that pulls each parameter of the gate (the logistic regression that
# accepts or rejects a detection) towards its default. In order: the weights of objectness,
# classifier confidence and confidence times relative box size, and the bias. The three weights are
# held firmly, because street scenes have few mistakes and no close-ups to fit them on.
_L2_PENALTIES = np.array([10, 100, 100, 0.3])
# Amounts, in logits, that are subtracted on trial from the fitted bias of the gate (the logistic
# regression that accepts or rejects a detection), to cut false positives.
_BIAS_SHIFTS = (0.0, 0.3, 0.6, 0.9, 1.2, 1.5, 1.8, 2.1, 2.4)
# When the gate (the logistic regression that accepts or rejects a detection) is made stricter, it
# must keep this fraction of the correctly recognized validation signs, unless too many photos
# without signs still get a false positive.
_MIN_RETAINED_RECALL = 0.99
# Candidate values for the detector score from which a box is reported although the classifier
# cannot name it. The lowest one that gives few enough false positives on photos without signs is
# chosen.
_OBJECTNESS_THRESHOLDS = np.arange(0.4, 0.96, 0.01).round(2).tolist()

# Largest fraction of the sign-free validation photos in which the fitted objectness threshold may
# let a box through. It is strict because those are mostly small photos of one object: users' photos
# get a false box ten times as often.
_MAX_FALSE_BOX_RATE = 0.002
# Largest fraction of the sign-free validation photos in which the model, with its fitted
# thresholds, may report a sign class. It is strict because those are mostly small photos of one
# object: users' photos get a false class ten times as often.
_MAX_FALSE_NAME_RATE = 0.001


def fit_decision(folder: Path, scenes: Sequence[Scene], photos: Sequence[Scene]) -> None:
    """Fit the gate and `min_objectness`, and write them to the model's manifest.

    If even the strictest values that are tried exceed a false-positive budget, they are written all
    the same, with a warning.

    Args:
        folder: A model folder that has a locator.
        scenes: Held-out street scenes with labelled signs.
        photos: Held-out photos without any sign.
    """
    model = load(folder, "cpu")
    examples = examples_in(model, scenes, photos)
    weights = _with_lowered_bias(_fit_gate(examples), examples, len(photos))
    limit = _min_objectness(examples, len(photos))
    say(f"Fitted on {len(examples.photo):,} candidates: {weights}, min_objectness={limit}.")
    _warn_of_missed_budgets(examples, len(photos), weights, limit)
    settings = model.manifest.model_dump(exclude={"format_version", "version"})
    settings["thresholds"] |= {"gate": weights, "min_objectness": limit}
    (folder / MANIFEST).write_text(Manifest.model_validate(settings).as_json(), "utf-8")


def _fit_gate(examples: Examples) -> Gate:
    """Fit the gate, a logistic regression on detections, with an L2 pull to its defaults."""
    inputs, is_right = examples.evidence[examples.has_class], examples.is_right[examples.has_class]
    defaults = Gate().model_dump()

    def gate_of(values: Floats) -> Gate:
        return Gate(**dict(zip(defaults, values.tolist(), strict=True)))

    def loss(values: Floats) -> float:
        confidence = _confidence(inputs, gate_of(values))
        likelihoods = np.where(is_right, confidence, 1 - confidence)
        penalty = _L2_PENALTIES @ np.square(values - [*defaults.values()])
        return float(-np.log(likelihoods + 1e-9).sum() + penalty)

    bounds = [(None, None) if name == "bias" else (0, None) for name in defaults]
    return gate_of(minimize(loss, [*defaults.values()], bounds=bounds).x.round(2))


def _with_lowered_bias(weights: Gate, examples: Examples, photo_count: int) -> Gate:
    """Lower the gate's bias step by step, to cut false positives, and return the resulting gate.

    A step is taken if it loses hardly any correctly recognized signs, or if too many of the
    `photo_count` photos without signs still get a name. The last step is the limit.
    """
    min_correct = _MIN_RETAINED_RECALL * _is_named(examples, weights)[examples.is_right].sum()
    trials = [weights.model_copy(update={"bias": round(weights.bias - s, 2)}) for s in _BIAS_SHIFTS]
    for trial, stricter in pairwise(trials):
        false_names = _photos_with(_is_named(examples, trial), examples)
        correct_if_stricter = _is_named(examples, stricter)[examples.is_right].sum()
        is_in_budget = false_names <= round(_MAX_FALSE_NAME_RATE * photo_count)
        if is_in_budget and correct_if_stricter < min_correct:
            return trial
    return trials[-1]


def _min_objectness(examples: Examples, photo_count: int) -> float:
    """Return the lowest objectness threshold at which few enough photos without signs get a box.

    If no threshold achieves that, the highest one is returned.
    """
    allowed = round(_MAX_FALSE_BOX_RATE * photo_count)
    limits = (
        each
        for each in _OBJECTNESS_THRESHOLDS
        if _photos_with(_has_box(examples, each), examples) <= allowed
    )
    return float(next(limits, _OBJECTNESS_THRESHOLDS[-1]))


def _warn_of_missed_budgets(
    examples: Examples, photo_count: int, weights: Gate, min_objectness: float
) -> None:
    """Warn if the fitted thresholds leave a class or a box in too many photos without signs."""
    if not photo_count:
        say("Warning: there are no held-out photos without signs to count false alarms on.")
        return
    for outcome, is_listed, max_rate in (
        ("a sign's name", _is_named(examples, weights), _MAX_FALSE_NAME_RATE),
        ("a box", _has_box(examples, min_objectness), _MAX_FALSE_BOX_RATE),
    ):
        count = _photos_with(is_listed, examples)
        if count > round(max_rate * photo_count):
            say(
                "Warning: the false-alarm budget was missed. Even with the strictest threshold "
                f"tried, {count:,} of {photo_count:,} photos without signs get {outcome} "
                f"({count / photo_count:.2%}; the budget is {max_rate:.1%}). "
                "Check that the photos in --negatives show no signs, or train with more of them."
            )


def _is_named(examples: Examples, weights: Gate) -> NDArray[np.bool_]:
    """Tell for each box whether its class is reported, given the gate's logistic `weights`."""
    return _confidence(examples.evidence, weights) >= DEFAULT_MIN_CONFIDENCE


def _has_box(examples: Examples, min_objectness: float) -> NDArray[np.bool_]:
    """Return, for each box, whether its objectness is high enough to list it without a class."""
    return np.asarray(expit(examples.evidence[:, 0]) >= min_objectness)


def _confidence(inputs: Floats, weights: Gate) -> Floats:
    """Return each box's top-1 probability times the gate's estimate that this class is right."""
    return np.asarray(expit(inputs[:, 1]) * gate(inputs, weights))


def _photos_with(is_listed: NDArray[np.bool_], examples: Examples) -> int:
    """Count the photos without signs that have at least one box for which `is_listed` is true."""
    return len(set(examples.photo[is_listed].tolist()) - {-1})
