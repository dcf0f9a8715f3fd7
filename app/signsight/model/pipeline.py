"""The way of a picture: locate, crop, classify, decide, select, read and arrange.

Each stage takes what the one before gave. A search that settles nothing is followed by a deeper
one, which starts afresh.
"""

from collections.abc import Sequence
from itertools import chain, islice
from typing import NamedTuple

from signsight.model.folder import Manifest
from signsight.model.networks.classifier import Classifier
from signsight.model.networks.locator import Locator
from signsight.model.results.query import Query
from signsight.model.results.result import Signs
from signsight.model.search import COARSE_REACH, Depth, Search
from signsight.model.stages.arrange import Prominence, arrange, prominence
from signsight.model.stages.classify import Scores, classify
from signsight.model.stages.crop import Candidate, crop
from signsight.model.stages.decide import decide
from signsight.model.stages.locate import Located, locate
from signsight.model.stages.read import Aids, read
from signsight.model.stages.select import select

_PLATE_SIZE = 0.5  # Of its sign's size, at the least.


class Scored(NamedTuple):
    located: list[Located]  # For each search.
    candidates: list[list[Candidate]]
    scores: Scores  # Of all candidates in a row.


class Pipeline:
    def __init__(
        self,
        classifier: Classifier,
        locator: Locator | None,
        aids: Aids,
        manifest: Manifest,
    ) -> None:
        self._classifier, self._locator, self._aids = classifier, locator, aids
        self._preprocessing, self._thresholds = manifest.preprocessing, manifest.thresholds

    def run(self, searches: Sequence[Search], query: Query) -> list[Signs]:
        """For each search, its signs or else its frame, the most prominent first."""
        answers = []
        for search, signs in zip(searches, self._settled(searches, query), strict=True):
            arranged = arrange(read(search.picture, signs, self._aids, query), search.frame)
            answers.append(Signs(arranged, signs.truncated, signs.faint))
        return answers

    def scored(self, searches: Sequence[Search]) -> Scored:
        """The stages before `decide`, whose numbers training fits on what they give."""
        located = [locate(search, self._locator, self._thresholds) for search in searches]
        crops = [crop(*each, self._preprocessing) for each in zip(searches, located, strict=True)]
        scores = classify([*chain.from_iterable(crops)], self._classifier, self._locator)
        return Scored(located, crops, scores)

    def _settled(self, searches: Sequence[Search], query: Query) -> list[Signs]:
        found = self._found(searches, query)
        unsettled = {
            index: search.deeper()
            for index, search in enumerate(searches)
            if len(search.depths) > 1 and not self._settles(search, found[index], query)
        }
        deeper = self._settled(list(unsettled.values()), query) if unsettled else []
        for index, signs in zip(unsettled, deeper, strict=True):
            found[index] = signs
        return found

    def _found(self, searches: Sequence[Search], query: Query) -> list[Signs]:
        located, crops, scores = self.scored(searches)
        results = iter(decide([*chain.from_iterable(crops)], scores, self._thresholds, query))
        found = []
        for search, boxes, own in zip(searches, located, crops, strict=True):
            frame, *outlined = islice(results, len(own))
            faint = (each for each in outlined if not each.sign_found)
            found.append(Signs(select(search, frame, outlined), boxes.truncated, faint))
        return found

    def _settles(self, search: Search, signs: Signs, query: Query) -> bool:
        """Whether a deeper search could find nothing that changes the answer."""
        if search.depth is Depth.FRAME:
            return signs[0].confidence >= self._thresholds.sure_confidence
        if search.depth is Depth.COARSE:
            unseen = COARSE_REACH * min(search.frame.width, search.frame.height)
            size = unseen / _PLATE_SIZE if query.vocabulary.has_plates else unseen
            rival = Prominence(is_sign=True, is_subject=True, size=size)
            return any(s.sign_found and prominence(s, search.frame) >= rival for s in signs)
        return any(each.sign_found for each in signs)
