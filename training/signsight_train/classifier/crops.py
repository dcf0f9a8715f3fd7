"""Cut training crops for the classifier out of whole photos, with the margins used at inference.

Labelled boxes give crops of signs and of known non-signs. The locator's false positives give
further negatives.
"""

from collections.abc import Iterator
from itertools import chain

from signsight.catalogue import is_minor, meanings_under
from signsight.model.networks.locator import Locator
from signsight.model.networks.preprocess import Preprocessing
from signsight.model.stages.crop import MARGIN, MARGINS
from signsight.model.stages.locate import propose
from signsight.primitives.box import Box
from signsight_train.classifier.labels import Labels
from signsight_train.console import progress
from signsight_train.datasets.classes import ClassList
from signsight_train.datasets.dataset import UNKNOWN, Sample
from signsight_train.datasets.scenes import NON_SIGN_KINDS, Scene
from signsight_train.datasets.training_data import TrainingData
from signsight_train.locator import mining
from signsight_train.synthesis.backgrounds import Street
from signsight_train.synthesis.rng import Rng

# A sign in a street scene that is outside the data set's own classes becomes a training crop for
# the classifier only if its longer side has this many pixels. Smaller signs often have a doubtful
# label.
_MIN_OTHER_SIGN_SIDE = 18


def scene_crops(
    data: TrainingData, streets: list[Street], preprocessing: Preprocessing, locator: Locator | None
) -> list[Sample]:
    """Return crops of the scenes' labelled boxes, and of the locator's false positives.

    A sign is cut with each of the margins that inference uses, and a negative with only one.
    """

    def crop(street: Street, box: Box, labels: Labels, margin: float = MARGIN) -> Sample:
        frame = preprocessing.frame(box.grown(margin))
        pixels = street.patch(frame, min(round(frame.size), 2 * preprocessing.size))
        return Sample(pixels, labels[0], street.scene.file.name, labels)

    classes = ClassList(data.classes)
    samples = [
        crop(street, box, labels, margin)
        for street in chain(streets, map(Street, data.abroad))
        for box, labels in _labelled_boxes(street.scene, classes, data.has_minor_signs)
        for margin in ((MARGIN,) if labels == (UNKNOWN,) else MARGINS)
    ]
    if locator:
        alarms = _false_alarms(streets, data.empty_scenes, locator)
        samples += [crop(street, box, (UNKNOWN,)) for street, box in alarms]
    return samples


def _labelled_boxes(
    scene: Scene, classes: ClassList, has_minor_signs: bool
) -> Iterator[tuple[Box, Labels]]:
    """Yield each usable box of a scene, with the classes that it may show.

    Traffic lights and sign backs are UNKNOWN. So are boards, devices and supplementary plates,
    unless the model has classes for those (`has_minor_signs`).
    """
    yield from ((box, (label,)) for box, label in scene.signs)
    for box, kind in scene.others:
        found = [*map(classes.find_meaning, meanings_under(kind))]
        if kind in NON_SIGN_KINDS or (is_minor(kind) and not has_minor_signs):
            yield box, (UNKNOWN,)
        elif found and max(box.width, box.height) >= _MIN_OTHER_SIGN_SIDE:
            yield box, tuple({UNKNOWN if label is None else label for label in found})


def _false_alarms(
    streets: list[Street], photos: list[Scene], locator: Locator
) -> Iterator[mining.FalseAlarm]:
    """Yield the locator's false positives in labelled streets and in photos without signs."""
    rng = Rng("false alarms")
    for street in progress(streets, "Searching scenes"):
        yield from mining.false_alarms_in_street(street, locator, propose)
    for photo in progress(photos, "Searching photos"):
        for _ in range(2):  # Each search augments the photo differently.
            yield from mining.false_alarms_in_photo(photo, locator, propose, rng)
