"""Decide what a line means by averaging the OCR hypotheses of several views of it.

A grammar maps each hypothesis to its possible meanings. A meaning's support is the summed
probability of the hypotheses that give it. Views are recognized only until the vote is settled.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from operator import itemgetter
from typing import Generic, NamedTuple, TypeVar

from signsight.reading.ocr.ctc import Hypotheses, merged

T = TypeVar("T", bound=Hashable)

# A grammar gives what a text may mean, each meaning with a weight. The weight is below 1 for an
# unusual value, and for a text in which a look-alike character had to be replaced.
Grammar = Callable[[str], Iterable[tuple[T, float]]]

# No further augmented copy of a text line goes through the OCR once the line's leading
# interpretation has this mean probability and no rival.
_SETTLED_SUPPORT = 0.75
# An interpretation of a text line has no rival, so that the OCR can stop early, if it has this
# fraction of the summed probability of all interpretations.
_SETTLED_SHARE = 0.98
# The leading interpretation of a text line is accepted only from this mean OCR probability on. With
# less, the grammar has only picked the best of nonsense.
_MIN_WINNER_SUPPORT = 0.14
# The leading interpretation of a text line is accepted only if it has this fraction of the summed
# OCR probability of all interpretations.
_MIN_WINNER_SHARE = 0.87
# No further augmented copy of a text line goes through the OCR if every text and every
# interpretation so far has a lower probability than this.
_HOPELESS_PROBABILITY = 0.02


class Vote(NamedTuple, Generic[T]):
    """The OCR results for one text line, averaged over several augmented copies of it.

    `support` gives each interpretation of the line the weighted sum of the probabilities of the
    texts that parse to it. `hypotheses` has the texts themselves.
    """

    support: dict[T, float]
    hypotheses: Hypotheses

    @property
    def likeliest_text(self) -> str:
        """The text of the highest probability, whether or not the grammar accepts it."""
        return self.hypotheses[0][0] if self.hypotheses else ""

    @property
    def share(self) -> float:
        """The leading interpretation's fraction of the summed probability of all of them."""
        return max(self.support.values()) / sum(self.support.values()) if self.support else 0.0

    @property
    def winner(self) -> T | None:
        """The line's likeliest interpretation, or None if it is improbable or has a close rival."""
        leader, support = max(self.support.items(), key=itemgetter(1), default=(None, 0.0))
        is_clear = support >= _MIN_WINNER_SUPPORT and self.share >= _MIN_WINNER_SHARE
        return leader if is_clear else None


def vote(
    views: Iterable[Hypotheses],
    grammar: Grammar[T],
    suffices: Callable[[Vote[T]], bool] | None = None,
    min_views: int = 1,
) -> Vote[T]:
    """Average the OCR of augmented copies (views) of a line until its meaning is clear.

    The averaging also stops when no text is likely enough to give any hope of that.

    Args:
        views: The hypotheses of each view. A lazy iterable saves the OCR of views not needed.
        grammar: Gives the meanings of a text.
        suffices: A further test that ends the vote early.
        min_views: The number of views that must be taken before the vote counts as settled.
    """
    seen: Hypotheses = []
    so_far: Vote[T] = Vote({}, [])
    for count, hypotheses in enumerate(views, 1):
        seen += hypotheses
        mean = [(text, total / count) for text, total in merged(seen)]
        support: dict[T, float] = defaultdict(float)
        for text, probability in mean:
            for meaning, weight in grammar(text):
                support[meaning] += weight * probability
        so_far = Vote(support, mean)
        is_settled = so_far.share >= _SETTLED_SHARE and max(support.values()) >= _SETTLED_SUPPORT
        is_hopeless = all(p < _HOPELESS_PROBABILITY for _, p in [*mean[:1], *support.items()])
        if (is_settled and count >= min_views) or is_hopeless or (suffices and suffices(so_far)):
            break
    return so_far
