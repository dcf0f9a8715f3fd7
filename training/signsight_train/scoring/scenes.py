"""Score a model on photos with boxes, in the model's own numbering."""

from signsight.catalogue import MINOR_CATEGORIES, PLATE, SignClass
from signsight.picture.picture import Picture
from signsight_train.datasets.classes import ClassList
from signsight_train.datasets.dataset import UNKNOWN, Case
from signsight_train.datasets.scenes import NO_SIGNS, Scene, Scenes
from signsight_train.scoring.detections import ScoredScenes, Truth, detections_in
from signsight_train.scoring.figures import ScoredSet
from signsight_train.scoring.plates import ScoredPlates
from signsight_train.scoring.predictors import Predictor, answers_to

_SMALLEST_OTHER = 24  # Pixels along the longer side. Below it, nobody could tell the class.


def score_scenes(
    name: str,
    about: str,
    scenes: list[Scene],
    labels: list[int],
    classes: list[SignClass],
    predictor: Predictor,
) -> list[ScoredSet]:
    """`labels` gives the model's label for each of the scenes' classes.

    Other signs and plates each get a set of their own, if the scenes mark them and the model
    knows such.
    """
    own = ScoredScenes(name, about, set(labels) - {UNKNOWN})
    if lacking := sum(labels[label] == UNKNOWN for scene in scenes for _, label in scene.signs):
        own.about += f" {lacking:,} boxes of classes that the model lacks are not counted."
    if len(own.labels) < len(classes):
        own.about += " Answers of classes that this data does not have are not counted."
    other = ScoredScenes(
        f"{name}_other_signs",
        f"The same scenes: main signs of {_SMALLEST_OTHER} pixels or more that are none of the "
        "data set's classes. Their boxes and classes are model-labelled.",
        main_signs(classes) - set(labels),
        _SMALLEST_OTHER,
    )
    known, by_file = ClassList(classes), {str(scene.file): scene for scene in scenes}
    plates = ScoredPlates(
        f"{name}_plates",
        "The same scenes: the plates under recognized signs. They are model-labelled.",
        known,
    )
    cases = [Case(scene.file, UNKNOWN) for scene in scenes]
    for case, signs in answers_to(cases, predictor.detect, name):
        scene = by_file[case.file]
        found = detections_in(signs, Picture(case.read()).bounds)
        truths = [Truth(box, (labels[label],)) for box, label in scene.signs]
        own.add(scene.file, found, [each for each in truths if each.labels != (UNKNOWN,)])
        marked = [
            Truth(box, known.labels_under(kind))
            for box, kind in scene.others
            if kind not in NO_SIGNS
        ]
        judged = [each for each in marked if _is_judged(each, other)]
        other.add(scene.file, found, judged, [each.box for each in marked if each not in judged])
        plates.add(scene.file, signs, scene.plates)
    sets: list[ScoredSet] = [own, other] if other.figures()["signs"] else [own]
    knows_plates = any(each.category == PLATE for each in classes)
    return [*sets, plates] if knows_plates and plates.figures()["plates"] else sets


def scored_labels(scenes: Scenes, labels: list[int]) -> list[int]:
    """Return the model's label for each class of `scenes`, or UNKNOWN if nobody annotated it."""
    pairs = zip(labels, scenes.is_annotated(), strict=True)
    return [label if is_annotated else UNKNOWN for label, is_annotated in pairs]


def main_signs(classes: list[SignClass]) -> set[int]:
    """Danger, regulatory and directional signs: no boards, devices or plates."""
    return {each.class_id for each in classes if each.category not in (None, *MINOR_CATEGORIES)}


def _is_judged(truth: Truth, scored: ScoredScenes) -> bool:
    is_large = max(truth.box.width, truth.box.height) >= scored.smallest
    return is_large and any(label in scored.labels for label in truth.labels)
