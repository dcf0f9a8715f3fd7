"""Calibrate the classifier's probabilities by temperature scaling.

A temperature, and a shift of the extra output "none of these", are fitted to the validation labels
by maximum likelihood. Both are then folded into the network's last layer.
"""

from typing import NamedTuple

import keras
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax, logsumexp, softmax

from signsight.primitives.arrays import Floats
from signsight_train.console import say

# Number of validation mistakes needed before calibration may make the classifier much more
# confident. Without mistakes, maximum likelihood would drive the temperature to zero.
_MIN_MISTAKES_FOR_SHARPENING = 5
# Largest change, in logits, that calibration may make to the classifier's reject output ("none of
# these"). The limit keeps the rejection of non-signs from costing too many real signs.
_MAX_NONE_SHIFT = 2
# Lowest softmax temperature that calibration may choose. It limits how much the logits are
# sharpened.
_MIN_TEMPERATURE = 0.4
# Lowest softmax temperature that the classifier's calibration may choose if the validation set has
# too few mistakes to justify sharpening the probabilities further.
_MIN_TEMPERATURE_WITH_FEW_MISTAKES = 0.8
# Highest softmax temperature that calibration may choose. It limits how much the logits are
# flattened.
_MAX_TEMPERATURE = 5


class Calibration(NamedTuple):
    """A temperature that divides all logits, and a shift of the logit for "no known class"."""

    temperature: float = 1.0
    none_shift: float = 0.0  # The shift is added after the division by the temperature.

    def limit_false_alarms(self, negatives: Floats, false_alarms: float) -> "Calibration":
        """Return a calibration whose "none of these" shift is high enough to reject non-signs.

        Maximum likelihood alone shifts too little, because nearly all validation pictures show
        known signs. The shift is never lowered, and never raised above its limit. A warning says
        when that limit is not enough.

        Args:
            negatives: The uncalibrated logits of pictures without a sign, one row for each.
            false_alarms: The fraction of those pictures in which a class may reach a probability of
                0.5.
        """
        probabilities = softmax(negatives.astype(np.float64) / self.temperature, axis=1)
        classes, none = probabilities[:, :-1], probabilities[:, -1]
        # The top class reaches 0.5 if its lead over all other classes together exceeds "none".
        lead = 2 * classes.max(axis=1) - classes.sum(axis=1)
        needed = float(np.log(max(np.quantile(lead / none, 1 - false_alarms), 1e-9)))
        rate = np.mean(lead / none >= np.exp(_MAX_NONE_SHIFT))
        if needed > _MAX_NONE_SHIFT and rate > false_alarms:
            say(
                "Warning: the false-alarm budget was missed. Even with the largest shift of "
                f'"none", the classifier names {rate:.2%} of the held-out non-signs '
                f"(export.false_alarms allows {false_alarms:.2%}). Train with more negatives."
            )
        return self._replace(none_shift=min(max(self.none_shift, needed), _MAX_NONE_SHIFT))

    def apply_to(self, model: keras.Model) -> None:
        """Fold the calibration into the model's last layer, so that every export is calibrated."""
        layer = model.get_layer("logits")
        kernel, bias = (weights / self.temperature for weights in layer.get_weights())
        bias[-1] += self.none_shift
        layer.set_weights([kernel, bias])


def is_right(allowed: Floats, logits: Floats) -> NDArray[np.bool_]:
    """Return, for each picture, whether its highest logit is that of a correct class.

    `allowed` has the shape of `logits`, and is positive for the correct classes.
    """
    return np.asarray(allowed[np.arange(len(logits)), logits.argmax(axis=1)] > 0)


def calibrate(logits: Floats, allowed: Floats, shift_none: bool) -> Calibration:
    """Fit the temperature and the "none of these" shift that maximize the labels' likelihood.

    Args:
        logits: The validation logits, of shape (pictures, outputs).
        allowed: An array of the same shape, which is positive for each picture's correct classes.
        shift_none: Whether to fit a shift of the last output. If not, the shift is 0.
    """
    shift_mask = np.eye(logits.shape[1])[-1] * shift_none

    def negative_log_likelihood(values: Floats) -> float:
        calibrated = logits.astype(np.float64) / values[0] + values[1] * shift_mask
        log_probabilities = log_softmax(calibrated, axis=1)
        return -float(logsumexp(log_probabilities, axis=1, b=allowed > 0).mean())

    # Without mistakes, maximum likelihood would drive the temperature to zero.
    may_sharpen = np.sum(~is_right(allowed, logits)) >= _MIN_MISTAKES_FOR_SHARPENING
    lowest = _MIN_TEMPERATURE if may_sharpen else _MIN_TEMPERATURE_WITH_FEW_MISTAKES
    bounds = [(lowest, _MAX_TEMPERATURE), (-_MAX_NONE_SHIFT, _MAX_NONE_SHIFT)]
    best = minimize(negative_log_likelihood, [1, 0], bounds=bounds).x
    return Calibration(float(best[0]), float(best[1]))
