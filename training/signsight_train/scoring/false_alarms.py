"""Measure the false positives of `detect` on photos that show no sign.

The metrics are the fraction of photos with any detection, and the fraction with a recognized one.
"""

from dataclasses import dataclass

from signsight.model.results.schema import Result
from signsight.picture.picture import Picture
from signsight.primitives.box import Box
from signsight_train.datasets.dataset import Case
from signsight_train.scoring.figures import Figures, Mistake, ScoredSet, Trial, share
from signsight_train.scoring.predictors import Predictor, answers_to, ranking_of, recognized_in

# Smallest size, in pixels (the square root of the area), at which `evaluate` also runs detection on
# a sign-free picture to count false positives. A smaller picture is taken for a crop, and is only
# classified.
_MIN_PHOTO_SIDE = 100


@dataclass
class ScoredEmptyPhotos(ScoredSet):
    """The detections in photos without signs, all of which are false positives."""

    found: list[tuple[Case, list[Result]]]

    def figures(self) -> Figures:
        """Return the fractions of photos with any detection, and with a recognized one."""
        answers = [signs for _, signs in self.found]
        return {
            "photos": len(answers),
            "with_box": share([bool(signs) for signs in answers]),
            "with_name": share([any(each["recognized"] for each in signs) for signs in answers]),
        }

    def mistakes(self) -> list[Mistake]:
        """Return every detection as a mistake, the most confident first."""
        mistakes = [_mistake(case, sign) for case, signs in self.found for sign in signs]
        return sorted(mistakes, key=lambda each: -each.ranking[0][1])

    def trials(self) -> list[Trial]:
        """Return each photo's recognized detections as its false alarms."""
        return [Trial.of_false_alarms(case, recognized_in(signs)) for case, signs in self.found]


def is_photo(case: Case) -> bool:
    """Tell whether a picture is large enough to be a whole photo rather than a crop."""
    return Picture(case.read()).bounds.size >= _MIN_PHOTO_SIDE


def score_empty_photos(name: str, photos: list[Case], predictor: Predictor) -> ScoredEmptyPhotos:
    """Run `detect` on photos without signs, and return the results as a set called `name`."""
    about = "Photos of no sign, searched as scenes."
    return ScoredEmptyPhotos(name, about, list(answers_to(photos, predictor.detect, name)))


def _mistake(case: Case, sign: Result) -> Mistake:
    """Describe a detection in a photo without signs, telling recognized from unnamed ones."""
    kind = "false box" if sign["recognized"] else "unnamed false box"
    return Mistake(kind, case, ranking_of(sign), Box(**sign["box"]))
