"""Run a picture through the stages: locate, crop, classify, decide, select, arrange and read.

If a cheap search gives no clear answer, the stages up to `select` run again at the next depth.
"""

from collections.abc import Sequence
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from signsight.model.folder import Manifest
from signsight.model.networks.classifier import Classifier
from signsight.model.networks.locator import Locator
from signsight.model.networks.plate_finder import PlateFinder
from signsight.model.results.query import Query
from signsight.model.results.result import Result, Signs
from signsight.model.search import MIN_COARSE_SIGN_SIZE, Depth, Search
from signsight.model.stages.arrange import Prominence, by_prominence, prominence, with_plates
from signsight.model.stages.classify import Scores, classify
from signsight.model.stages.crop import Candidate, candidate_at, crop
from signsight.model.stages.decide import decide
from signsight.model.stages.find_plates import with_missed_plates
from signsight.model.stages.locate import Located, locate
from signsight.model.stages.read import ReadingResources, read
from signsight.model.stages.select import select
from signsight.picture.picture import Picture
from signsight.primitives.box import Box

# A supplementary plate is assumed to have at least this fraction of its sign's size. A
# low-resolution search is final only if it could have seen a plate that small.
_MIN_PLATE_SIZE = 0.5


class Scored(NamedTuple):
    """The networks' raw outputs for several pictures, each with its own search for signs."""

    located: list[Located]  # The locator's boxes, with one entry for each search.
    candidates: list[list[Candidate]]  # The candidates, with one list for each search.
    scores: Scores  # The scores of all searches' candidates, concatenated.


class Pipeline:
    """The stages, bound to one model's networks and thresholds."""

    def __init__(
        self,
        classifier: Classifier,
        locator: Locator | None,
        plate_finder: PlateFinder,
        resources: ReadingResources,
        manifest: Manifest,
    ) -> None:
        self._classifier, self._locator, self._resources = classifier, locator, resources
        self._plate_finder = plate_finder
        self._preprocessing, self._thresholds = manifest.preprocessing, manifest.thresholds

    def run(self, searches: Sequence[Search], query: Query) -> list[Signs]:
        """Detect, classify and read the signs of each search's picture, the most prominent first.

        If no sign is found, the one result is that for the whole picture or the client's box.
        """
        answers = []
        for search, signs in zip(searches, self._settled(searches, query), strict=True):
            poles = read(search.picture, with_plates(signs), self._resources, query)
            answers.append(Signs(by_prominence(poles, search.frame), signs.truncated, signs.faint))
        return answers

    def scored(self, searches: Sequence[Search]) -> Scored:
        """Run only the detector and the classifier. Training fits the thresholds to this output."""
        located = [locate(search, self._locator, self._thresholds) for search in searches]
        crops = [crop(*each, self._preprocessing) for each in zip(searches, located, strict=True)]
        scores = classify([*chain.from_iterable(crops)], self._classifier, self._locator)
        return Scored(located, crops, scores)

    def _settled(self, searches: Sequence[Search], query: Query) -> list[Signs]:
        """Return each picture's signs, searching again more thoroughly while they are unclear."""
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
        """Return each picture's signs from one search pass, not yet grouped by pole or read."""
        located, crops, scores = self.scored(searches)
        results = iter(decide([*chain.from_iterable(crops)], scores, self._thresholds, query))
        found = []
        for search, boxes, own in zip(searches, located, crops, strict=True):
            frame, *outlined = islice(results, len(own))
            faint = [each for each in outlined if not each.sign_found]
            add_plates = partial(self._with_missed_plates, search.picture, faint, query)
            found.append(Signs(select(search, frame, outlined, add_plates), boxes.truncated, faint))
        return found

    def _with_missed_plates(
        self, picture: Picture, faint: list[Result], query: Query, signs: list[Result]
    ) -> list[Result]:
        """Look for further plates below the signs, unless the model knows no plates."""
        if not query.vocabulary.has_plates:
            return signs

        def result_at(box: Box) -> Result:
            candidates = [candidate_at(picture, box, self._preprocessing)]
            scores = classify(candidates, self._classifier, self._locator)
            return decide(candidates, scores, self._thresholds, query)[0]

        return with_missed_plates(signs, faint, partial(self._plate_finder, picture), result_at)

    def _settles(self, search: Search, signs: Signs, query: Query) -> bool:
        """Tell whether the signs found are final, so that no more thorough search has to run."""
        if search.depth is Depth.FRAME:
            return signs[0].confidence >= self._thresholds.sure_confidence
        if search.depth is Depth.COARSE:
            # The best sign must outrank any sign, or plate, that is too small for this search.
            unseen = MIN_COARSE_SIGN_SIZE * min(search.frame.width, search.frame.height)
            size = unseen / _MIN_PLATE_SIZE if query.vocabulary.has_plates else unseen
            rival = Prominence(is_main_or_board=True, is_subject=True, size=size)
            return any(s.sign_found and prominence(s, search.frame) >= rival for s in signs)
        return any(each.sign_found for each in signs)
