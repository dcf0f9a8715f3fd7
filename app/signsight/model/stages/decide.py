"""Combine the classifier's softmax and the refiner's objectness into final class probabilities.

The softmax is restricted to the country's classes, and is then multiplied by the gate: the
probability that the box holds a sign at all.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from signsight.model.results.query import Query
from signsight.model.results.result import Result
from signsight.model.results.vocabulary import Vocabulary
from signsight.model.stages.classify import Scores
from signsight.model.stages.crop import Candidate
from signsight.model.thresholds import Gate, Thresholds
from signsight.primitives.arrays import Floats, logit, sigmoid

# A box's probabilities fade to zero as its longer side falls from the second number of pixels to
# the first. The classifier was trained on no smaller signs, and would only guess.
_FADE_OUT_SIDES = (11, 15)
# From this probability of the refiner on, a sign counts as printed on a direction board. It is
# above one half, because a sign on a pole before a plain sky looks much the same in a small patch.
_MIN_ON_BOARD_PROBABILITY = 0.8


def decide(
    candidates: Sequence[Candidate], scores: Scores, thresholds: Thresholds, query: Query
) -> list[Result]:
    """Return a result for each candidate box, with its final class probabilities.

    Unless the client cut out the sign, they are multiplied by the gate: the probability that the
    box holds a sign at all. A sign that is printed on a direction board is returned in the
    `contains` of an unnamed result, which stands for that board.
    """
    probabilities = _narrowed(scores.softmax, query.vocabulary, thresholds.foreign_odds)
    if gated := [row for row, each in enumerate(candidates) if not each.is_crop]:
        inputs = evidence(candidates, scores.objectness, probabilities)[gated]
        lengths = [max(candidates[row].box.width, candidates[row].box.height) for row in gated]
        legibility = np.interp(lengths, _FADE_OUT_SIDES, (0, 1))
        probabilities[gated] *= (gate(inputs, thresholds.gate) * legibility)[:, None]
    rows = zip(candidates, probabilities, scores.objectness.tolist(), strict=True)
    results = [
        Result(each.box, each.views[0], row, score >= thresholds.min_objectness, score, query)
        for each, row, score in rows
    ]
    return [
        _on_unnamed_board(each) if on_board >= _MIN_ON_BOARD_PROBABILITY else each
        for each, on_board in zip(results, scores.on_board.tolist(), strict=True)
    ]


def evidence(candidates: Sequence[Candidate], objectness: Floats, probabilities: Floats) -> Floats:
    """Return each box's three features for the gate, the logistic sign-or-not regression.

    They are the log-odds of the objectness, those of the top probability, and the latter times the
    box's size as a fraction of the picture's.
    """
    confidence = logit(probabilities.max(axis=1))
    fill = [each.box.size / each.picture.bounds.size for each in candidates]
    return np.column_stack([logit(objectness), confidence, confidence * fill])


def gate(evidence: Floats, weights: Gate) -> Floats:
    """Return for each row of evidence the probability that its box really holds a sign."""
    slopes = weights.objectness_weight, weights.confidence_weight, weights.close_up_weight
    return sigmoid(evidence @ slopes + weights.bias)


def _on_unnamed_board(sign: Result) -> Result:
    """Return a result with the sign's box and no class, which contains the sign if that has one."""
    shown = [sign] if sign.has_class else []
    return replace(sign, probabilities=np.zeros_like(sign.probabilities), contains=shown)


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
    # The outputs beyond a preset's classes count as foreign too.
    foreign = softmax[:, vocabulary.foreign].sum(axis=1) + softmax[:, count:outputs].sum(axis=1)
    total = local.sum(axis=1) + softmax[:, outputs:].sum(axis=1) + foreign_odds * foreign
    local /= np.maximum(total, np.finfo(np.float32).tiny)[:, None]
    return local
