"""Combine the classifier's softmax and the refiner's objectness into final class probabilities.

The softmax is restricted to the country's classes, and is then multiplied by the gate: the
probability that the box holds a sign at all. A crop is not gated, since its client saw the sign.
"""

import numpy as np

from signsight.model.results.query import DEFAULT_MIN_CONFIDENCE
from signsight.model.results.vocabulary import Vocabulary
from signsight.model.stages.candidates import Candidates
from signsight.model.thresholds import Gate, Thresholds
from signsight.primitives.arrays import Floats, logit, sigmoid

# A box's probabilities fade to zero as its longer side falls from the second number of pixels to
# the first. The classifier was trained on no smaller signs, and would only guess.
_FADE_OUT_SIDES = (11, 15)


def decide(batch: Candidates, thresholds: Thresholds, vocabulary: Vocabulary) -> None:
    """Turn the batch's softmax into its final `probabilities`, and fill in `sign_found`."""
    batch.probabilities = _narrowed(batch.probabilities, vocabulary, thresholds.foreign_odds)
    if gated := [row for row in batch.patches if not batch.is_crop[row]]:
        lengths = [max(batch.boxes[row][2:]) for row in gated]
        legibility = np.interp(lengths, _FADE_OUT_SIDES, (0, 1))
        is_sign = gate(evidence(batch, gated), thresholds.gate)
        batch.probabilities[gated] *= (is_sign * legibility)[:, None]
    has_class = batch.probabilities.max(axis=1) >= DEFAULT_MIN_CONFIDENCE
    batch.sign_found = has_class | (batch.objectness >= thresholds.min_objectness)


def evidence(batch: Candidates, rows: list[int]) -> Floats:
    """Return these rows' three features for the gate, the logistic sign-or-not regression.

    They are the log-odds of the objectness, those of the top probability, and the latter times the
    box's size as a fraction of the picture's.
    """
    confidence = logit(batch.probabilities[rows].max(axis=1))
    fill = [batch.boxes[row].size / batch.pictures[row].bounds.size for row in rows]
    return np.column_stack([logit(batch.objectness[rows]), confidence, confidence * fill])


def gate(evidence: Floats, weights: Gate) -> Floats:
    """Return for each row of evidence the probability that its box really holds a sign."""
    slopes = weights.objectness_weight, weights.confidence_weight, weights.close_up_weight
    return sigmoid(evidence @ slopes + weights.bias)


def _narrowed(softmax: Floats, vocabulary: Vocabulary, foreign_odds: float) -> Floats:
    """Zero the classes of other countries, renormalize, and drop the "none of these" column.

    The fraction `foreign_odds` of their probability counts for "none of these". Otherwise a foreign
    sign would get the nearest local class with full confidence.
    """
    count, outputs = len(vocabulary.classes), vocabulary.output_count
    if len(vocabulary.local) == outputs:
        return softmax[:, :count]
    local = softmax[:, :count].copy()
    local[:, vocabulary.foreign] = 0
    # `take` returns a row-major array, and fancy indexing does not. The layout sets the order of
    # the float additions, and a picture must get the same digits alone as in a batch.
    foreign = softmax.take(vocabulary.foreign, axis=1).sum(axis=1)
    # A preset uses only the network's first `count` classes. The rest count as foreign too.
    foreign += softmax[:, count:outputs].sum(axis=1)
    total = local.sum(axis=1) + softmax[:, outputs:].sum(axis=1) + foreign_odds * foreign
    local /= np.maximum(total, np.finfo(np.float32).tiny)[:, None]
    return local
