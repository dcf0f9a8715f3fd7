"""Run pictures through the stages: locate, crop, classify, decide, select, arrange and read.

The stages up to `select` work on one batch of parallel arrays for all pictures. If a cheap search
gives no clear answer, they run again at the next depth. The last two stages work on the results,
in which each sign is grouped with the supplementary plates on its pole.
"""

from collections.abc import Sequence
from functools import partial

from signsight.model.folder import Manifest
from signsight.model.networks.classifier import Classifier
from signsight.model.networks.locator import Locator
from signsight.model.networks.plate_finder import PlateFinder
from signsight.model.results.query import Query
from signsight.model.results.result import Result, Signs
from signsight.model.search import MIN_COARSE_SIGN_SIZE, Depth, Search
from signsight.model.stages.arrange import Prominence, by_prominence, prominence, with_plates
from signsight.model.stages.candidates import Candidates
from signsight.model.stages.classify import classify
from signsight.model.stages.crop import MARGINS, crop
from signsight.model.stages.decide import decide
from signsight.model.stages.find_plates import with_missed_plates
from signsight.model.stages.locate import locate
from signsight.model.stages.read import ReadingResources, read
from signsight.model.stages.select import select
from signsight.picture.picture import Picture
from signsight.primitives.box import Box

# A supplementary plate is assumed to have at least this fraction of its sign's size. A
# low-resolution search is final only if it could have seen a plate that small.
_MIN_PLATE_SIZE = 0.5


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
        answers = self._settled(searches, query)
        for search, signs in zip(searches, answers, strict=True):
            if query.vocabulary.has_plates:
                signs[:] = read(search.picture, with_plates(signs), self._resources, query)
            if len(signs) > 1:
                signs[:] = by_prominence(signs, search.frame)
        return answers

    def scored(self, searches: Sequence[Search]) -> Candidates:
        """Run only the detector and the classifier. Training fits the thresholds to this output."""
        batch = locate(searches, self._locator, self._thresholds)
        crop(batch, self._preprocessing, MARGINS[:1] if searches[0].is_rough else MARGINS)
        classify(batch, self._classifier, self._locator)
        return batch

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
        batch = self.scored(searches)
        decide(batch, self._thresholds, query.vocabulary)
        select(batch, searches, query.vocabulary)
        results = batch.results(query)
        found = [Signs([frame]) for frame in results[: len(searches)]]
        for index, rows in batch.located.items():
            signs = found[index]
            signs.truncated = index in batch.truncated
            signs.faint = [results[row] for row in rows if not batch.sign_found[row]]
            if listed := [results[row] for row in batch.listed.get(index, ())]:
                signs[:] = self._with_missed_plates(batch.pictures[index], listed, signs.faint)
        return found

    def _with_missed_plates(
        self, picture: Picture, signs: list[Result], faint: Sequence[Result]
    ) -> list[Result]:
        """Look for further plates below the signs, unless the model knows no plates."""
        query = signs[0].query
        if not query.vocabulary.has_plates:
            return signs

        def result_at(box: Box) -> Result:
            batch = Candidates([picture], [box], is_crop=[False], is_located=[True])
            crop(batch, self._preprocessing)
            classify(batch, self._classifier, self._locator)
            decide(batch, self._thresholds, query.vocabulary)
            return batch.results(query)[0]

        return with_missed_plates(signs, faint, partial(self._plate_finder, picture), result_at)

    def _settles(self, search: Search, signs: Signs, query: Query) -> bool:
        """Tell whether the signs found are final, so that no more thorough search has to run."""
        if (depth := search.depth) is Depth.FRAME:
            return signs[0].confidence >= self._thresholds.sure_confidence
        if depth is Depth.COARSE:
            # The best sign must outrank any sign, or plate, that is too small for this search.
            unseen = MIN_COARSE_SIGN_SIZE * min(search.frame.width, search.frame.height)
            size = unseen / _MIN_PLATE_SIZE if query.vocabulary.has_plates else unseen
            rival = Prominence(is_main_or_board=True, is_subject=True, size=size)
            return any(s.sign_found and prominence(s, search.frame) >= rival for s in signs)
        return any(each.sign_found for each in signs)
