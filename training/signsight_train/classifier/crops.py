"""Crops of whole photos, cut as the service cuts them."""

from collections.abc import Iterator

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
from signsight_train.datasets.scenes import NO_SIGNS, Scene
from signsight_train.datasets.training_data import TrainingData
from signsight_train.locator import mining
from signsight_train.synthesis.backgrounds import Street
from signsight_train.synthesis.rng import Rng

_READABLE = 18  # Pixels of the longer side. Smaller signs often have no box, or a doubtful label.


def scene_crops(
    data: TrainingData, streets: list[Street], preprocessing: Preprocessing, locator: Locator | None
) -> list[Sample]:
    """The labelled things, and whatever else the locator takes for a sign."""

    def crop(street: Street, box: Box, labels: Labels, margin: float = MARGIN) -> Sample:
        frame = preprocessing.frame(box.grown(margin))
        pixels = street.patch(frame, min(round(frame.size), 2 * preprocessing.size))
        return Sample(pixels, labels[0], street.scene.file.name, labels)

    classes = ClassList(data.classes)
    samples = [
        crop(street, box, labels, margin)
        for street in streets
        for box, labels in _labelled(street.scene, classes, data.has_minor_signs)
        for margin in ((MARGIN,) if labels == (UNKNOWN,) else MARGINS)
    ]
    if locator:
        alarms = _false_alarms(streets, data.empty_scenes, locator)
        samples += [crop(street, box, (UNKNOWN,)) for street, box in alarms]
    return samples


def _labelled(
    scene: Scene, classes: ClassList, has_minor_signs: bool
) -> Iterator[tuple[Box, Labels]]:
    """Also the other things whose kind says which classes they may be, or that they are none."""
    yield from ((box, (label,)) for box, label in scene.signs)
    for box, kind in scene.others:
        found = [*map(classes.find_meaning, meanings_under(kind))]
        if kind in NO_SIGNS or (is_minor(kind) and not has_minor_signs):
            yield box, (UNKNOWN,)
        elif found and max(box.width, box.height) >= _READABLE:
            yield box, tuple({UNKNOWN if label is None else label for label in found})


def _false_alarms(
    streets: list[Street], photos: list[Scene], locator: Locator
) -> Iterator[mining.FalseAlarm]:
    rng = Rng("false alarms")
    for street in progress(streets, "Searching scenes"):
        yield from mining.in_street(street, locator, propose)
    for photo in progress(photos, "Searching photos"):
        for _ in range(2):  # It is altered anew each time.
            yield from mining.in_photo(photo, locator, propose, rng)
