"""Score a model's `detect` on photos with bounding boxes.

One pass over the photos gives up to three sets: the data set's own classes, other main signs, and
supplementary plates. The last two need extra annotations, which we have for GTSDB.
"""

from signsight.catalogue import MINOR_CATEGORIES, PLATE, SignClass
from signsight.picture.picture import Picture
from signsight_train.datasets.classes import ClassList
from signsight_train.datasets.dataset import UNKNOWN, Case
from signsight_train.datasets.scenes import NON_SIGN_KINDS, Scene, Scenes
from signsight_train.scoring.detections import (
    MIN_MATCH_IOU,
    GroundTruth,
    ScoredScenes,
    detections_in,
)
from signsight_train.scoring.figures import ScoredSet
from signsight_train.scoring.plates import ScoredPlates
from signsight_train.scoring.predictors import Predictor, answers_to

# In detection scoring, an annotated sign outside the data set's own classes counts only if its
# longer side has this many pixels, because the class of a smaller one cannot be told.
_MIN_OTHER_SIGN_SIDE = 24


def score_scenes(
    name: str,
    about: str,
    scenes: list[Scene],
    labels: list[int],
    classes: list[SignClass],
    predictor: Predictor,
) -> list[ScoredSet]:
    """Run `detect` on the scenes, and score the detections against the annotations.

    Args:
        name: The name of the main set in the report.
        about: The description of the scenes in the report.
        scenes: The annotated photos.
        labels: The model's label for each of the scenes' classes. UNKNOWN leaves a class out.
        classes: The model's classes.
        predictor: The model or the server to query.

    Returns:
        The set for the data's own classes. Sets for other signs and for supplementary plates
            follow, if the scenes annotate those and the model has such classes.
    """
    own = ScoredScenes(name, about, set(labels) - {UNKNOWN})
    if lacking := sum(labels[label] == UNKNOWN for scene in scenes for _, label in scene.signs):
        own.about += f" {lacking:,} boxes of classes that the model lacks are not counted."
    if len(own.labels) < len(classes):
        own.about += " Answers of classes that this data does not have are not counted."
    other = ScoredScenes(
        f"{name}_other_signs",
        f"The same scenes: main signs of {_MIN_OTHER_SIGN_SIDE} pixels or more that are none of "
        "the data set's classes. Their boxes and classes are model-labelled.",
        main_signs(classes) - set(labels),
        _MIN_OTHER_SIGN_SIDE,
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
        truths = [GroundTruth(box, (labels[label],)) for box, label in scene.signs]
        if not scene.boxes_every_sign:
            boxes = [box for box, _ in (*scene.signs, *scene.others)]
            found = [
                one for one in found if any(one.box.iou(box) >= MIN_MATCH_IOU for box in boxes)
            ]
        own.add(scene.file, found, [each for each in truths if each.labels != (UNKNOWN,)])
        annotated = [
            GroundTruth(box, known.labels_under(kind))
            for box, kind in scene.others
            if kind not in NON_SIGN_KINDS
        ]
        counted = [each for each in annotated if _is_scored(each, other)]
        other.add(
            scene.file, found, counted, [each.box for each in annotated if each not in counted]
        )
        plates.add(scene.file, signs, scene.plates)
    sets: list[ScoredSet] = [own, other] if other.figures()["signs"] else [own]
    knows_plates = any(each.category == PLATE for each in classes)
    return [*sets, plates] if knows_plates and plates.figures()["plates"] else sets


def scored_labels(scenes: Scenes, labels: list[int]) -> list[int]:
    """Return the model's label for each class of `scenes`, or UNKNOWN if nobody annotated it."""
    pairs = zip(labels, scenes.is_annotated(), strict=True)
    return [label if is_annotated else UNKNOWN for label, is_annotated in pairs]


def main_signs(classes: list[SignClass]) -> set[int]:
    """Return the ids of the danger, regulatory and directional signs among `classes`.

    Direction boards, traffic devices and supplementary plates are not main signs.
    """
    return {each.class_id for each in classes if each.category not in (None, *MINOR_CATEGORIES)}


def _is_scored(truth: GroundTruth, scored: ScoredScenes) -> bool:
    """Tell whether an annotated sign is large enough, and of a class, for the set to count it."""
    is_large = max(truth.box.width, truth.box.height) >= scored.min_side
    return is_large and any(label in scored.labels for label in truth.labels)
