"""What `detect` finds in photos that show no sign."""

from dataclasses import dataclass

from signsight.model.results.schema import Result
from signsight.picture.picture import Picture
from signsight.primitives.box import Box
from signsight_train.datasets.dataset import Case
from signsight_train.scoring.figures import Figures, Mistake, ScoredSet, share
from signsight_train.scoring.predictors import Predictor, answers_to, ranking_of

_SMALLEST_PHOTO = 100  # Pixels a side. A smaller picture is a crop, which nobody would search.


@dataclass
class ScoredEmptyPhotos(ScoredSet):
    found: list[tuple[Case, list[Result]]]

    def figures(self) -> Figures:
        answers = [signs for _, signs in self.found]
        return {
            "photos": len(answers),
            "with_box": share([bool(signs) for signs in answers]),
            "with_name": share([any(each["recognized"] for each in signs) for signs in answers]),
        }

    def mistakes(self) -> list[Mistake]:
        mistakes = [_mistake(case, sign) for case, signs in self.found for sign in signs]
        return sorted(mistakes, key=lambda each: -each.ranking[0][1])


def is_photo(case: Case) -> bool:
    return Picture(case.read()).bounds.size >= _SMALLEST_PHOTO


def score_empty_photos(name: str, photos: list[Case], predictor: Predictor) -> ScoredEmptyPhotos:
    about = "Photos of no sign, searched as scenes."
    return ScoredEmptyPhotos(name, about, list(answers_to(photos, predictor.detect, name)))


def _mistake(case: Case, sign: Result) -> Mistake:
    kind = "false box" if sign["recognized"] else "unnamed false box"
    return Mistake(kind, case, ranking_of(sign), Box(**sign["box"]))
