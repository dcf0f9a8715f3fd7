"""Make the probabilities mean what they say."""

from typing import NamedTuple

import keras
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax, logsumexp, softmax

from signsight.primitives.arrays import Floats

_FEWEST_MISTAKES = 5
_LARGEST_SHIFT = 2


class Calibration(NamedTuple):
    temperature: float = 1.0
    none_shift: float = 0.0  # Added to the logit of "none of these".

    def rejecting(self, negatives: Floats, false_alarms: float) -> "Calibration":
        """Raise "none of these" until only this share of the non-signs' logits is recognized.

        Likelihood alone trusts the validation set's mix, which is nearly all known signs.
        """
        odds = softmax(negatives.astype(np.float64) / self.temperature, axis=1)
        classes, none = odds[:, :-1], odds[:, -1]
        lead = 2 * classes.max(axis=1) - classes.sum(axis=1)  # Of the first class over the others.
        needed = float(np.log(max(np.quantile(lead / none, 1 - false_alarms), 1e-9)))
        return self._replace(none_shift=min(max(self.none_shift, needed), _LARGEST_SHIFT))

    def apply_to(self, model: keras.Model) -> None:
        """Fold it into the last layer, so that every export of the model is calibrated."""
        layer = model.get_layer("logits")
        kernel, bias = (weights / self.temperature for weights in layer.get_weights())
        bias[-1] += self.none_shift
        layer.set_weights([kernel, bias])


def is_right(allowed: Floats, logits: Floats) -> NDArray[np.bool_]:
    """Whether each picture's label permits its likeliest output."""
    return np.asarray(allowed[np.arange(len(logits)), logits.argmax(axis=1)] > 0)


def calibrate(logits: Floats, allowed: Floats, shift_none: bool) -> Calibration:
    """The calibration under which the validation labels are likeliest."""
    last = np.eye(logits.shape[1])[-1] * shift_none

    def surprise(values: Floats) -> float:
        likelihoods = log_softmax(logits.astype(np.float64) / values[0] + values[1] * last, axis=1)
        return -float(logsumexp(likelihoods, axis=1, b=allowed > 0).mean())

    # Without mistakes the likeliest model is an infinitely sure one.
    mistakes = np.sum(~is_right(allowed, logits))
    coldest = 0.4 if mistakes >= _FEWEST_MISTAKES else 0.8
    best = minimize(surprise, [1, 0], bounds=[(coldest, 5), (-_LARGEST_SHIFT, _LARGEST_SHIFT)]).x
    return Calibration(float(best[0]), float(best[1]))
