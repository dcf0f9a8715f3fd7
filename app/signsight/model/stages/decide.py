"""Turn the networks' scores into probabilities. No other stage weighs one against the other."""

from collections.abc import Sequence

import numpy as np

from signsight.model.results.query import Query
from signsight.model.results.result import Result
from signsight.model.results.vocabulary import Vocabulary
from signsight.model.stages.classify import Scores
from signsight.model.stages.crop import Candidate
from signsight.model.thresholds import Gate, Thresholds
from signsight.primitives.arrays import Floats, logit, sigmoid

# Pixels of a box's longer side. The classifier has seen no smaller signs, and would only guess.
_LEGIBLE = (11, 15)


def decide(
    candidates: Sequence[Candidate], scores: Scores, thresholds: Thresholds, query: Query
) -> list[Result]:
    """A crop keeps its softmax. Any other box keeps the share that the gate lets through."""
    probabilities = _narrowed(scores.softmax, query.vocabulary, thresholds.foreign_odds)
    if gated := [row for row, each in enumerate(candidates) if not each.is_crop]:
        inputs = evidence(candidates, scores.objectness, probabilities)[gated]
        lengths = [max(candidates[row].box.width, candidates[row].box.height) for row in gated]
        legibility = np.interp(lengths, _LEGIBLE, (0, 1))
        probabilities[gated] *= (gate(inputs, thresholds.gate) * legibility)[:, None]
    rows = zip(candidates, probabilities, scores.objectness.tolist(), strict=True)
    return [
        Result(each.box, each.views[0], row, score >= thresholds.min_objectness, score, query)
        for each, row, score in rows
    ]


def evidence(candidates: Sequence[Candidate], objectness: Floats, probabilities: Floats) -> Floats:
    """The gate's three inputs, as a row for each candidate."""
    confidence = logit(probabilities.max(axis=1))
    fill = [each.box.size / each.picture.bounds.size for each in candidates]
    return np.column_stack([logit(objectness), confidence, confidence * fill])


def gate(evidence: Floats, weights: Gate) -> Floats:
    """The probability that a box holds the sign which the classifier sees in it."""
    slopes = weights.objectness_weight, weights.confidence_weight, weights.close_up_weight
    return sigmoid(evidence @ slopes + weights.bias)


def _narrowed(softmax: Floats, vocabulary: Vocabulary, foreign_odds: float) -> Floats:
    """One column for each class, and nothing for those of other countries.

    Some of their odds go to "none of these", or a foreign sign would get the nearest local name.
    """
    classes = softmax[:, : len(vocabulary.classes)]
    if not len(vocabulary.foreign):
        return classes
    local = classes.copy()
    local[:, vocabulary.foreign] = 0
    none = softmax[:, len(vocabulary.classes) :].sum(axis=1, keepdims=True)
    foreign = classes[:, vocabulary.foreign].sum(axis=1, keepdims=True)
    total = local.sum(axis=1, keepdims=True) + none + foreign_odds * foreign
    local /= np.maximum(total, np.finfo(np.float32).tiny)
    return local
