"""What a model may learn from besides the data set itself."""

from dataclasses import dataclass
from pathlib import Path

from signsight.arrays import Pixels
from signsight.model.locator import SURE, Locator
from signsight.model.recognizer import MARGIN
from signsight.model.session import Session
from signsight.picture.picture import Picture
from signsight_train.console import progress
from signsight_train.datasets.dataset import UNKNOWN, Dataset, Sample
from signsight_train.datasets.drawings import Drawing, read_drawings
from signsight_train.datasets.gtsdb import Scene, read_scenes
from signsight_train.datasets.layouts import read_negatives
from signsight_train.errors import TrainingError

_VALIDATION_STEP = 8
_SMALLEST_LABELLED = 20


@dataclass(frozen=True)
class Sources:
    data: Path
    drawings: Path | None = None
    scenes: Path | None = None
    negatives: Path | None = None


@dataclass
class TrainingData:
    photos: list[Sample]
    drawings: list[Drawing]
    scenes: list[Scene]
    negatives: list[Sample]

    def __add__(self, other: "TrainingData") -> "TrainingData":
        return TrainingData(
            self.photos + other.photos,
            self.drawings + other.drawings,
            self.scenes + other.scenes,
            self.negatives + other.negatives,
        )


def gather(
    sources: Sources, dataset: Dataset, photos: tuple[list[Sample], list[Sample]]
) -> tuple[TrainingData, TrainingData]:
    """Read the sources, as one part to train on and one to validate with."""
    if (sources.drawings or sources.scenes) and not dataset.is_gtsrb:
        raise TrainingError(
            "--drawings and --scenes carry GTSRB's classes, but --data is not GTSRB."
        )
    drawings = read_drawings(sources.drawings) if sources.drawings else []
    if strays := [
        each.code for each in drawings if not UNKNOWN <= each.label < len(dataset.classes)
    ]:
        raise TrainingError(
            f"The class of the drawing {strays[0]} is neither -1 nor one of the 43."
        )
    # Designs that training never sees show how it does on the signs that we have no drawing of.
    other = [drawing for drawing in drawings if drawing.label == UNKNOWN]
    unseen = other[_VALIDATION_STEP - 1 :: _VALIDATION_STEP]
    seen = [drawing for drawing in drawings if not any(drawing is each for each in unseen)]
    negatives = read_negatives(sources.negatives) if sources.negatives else []
    kept = [sample for index, sample in enumerate(negatives, 1) if index % _VALIDATION_STEP]
    held_out = negatives[_VALIDATION_STEP - 1 :: _VALIDATION_STEP]
    scenes = read_scenes(sources.scenes) if sources.scenes else None
    return (
        TrainingData(photos[0], seen, scenes.train if scenes else [], kept),
        TrainingData(photos[1], unseen, scenes.validation if scenes else [], held_out),
    )


def scene_crops(scenes: list[Scene], locator: bytes | None) -> list[Sample]:
    """The labelled signs, and whatever else the locator takes for one, even faintly."""
    finder = Locator(Session(locator, keep_buffers=True), floor=0.07) if locator else None
    samples = []
    for scene in progress(scenes, "Cropping scenes"):
        picture = Picture(scene.file.read_bytes())
        boxes = scene.signs + [
            (box, UNKNOWN)
            for box, score in (finder.fine(picture) if finder else [])
            # GTSDB leaves some known signs without a box, above all small ones.
            if score < (0.85 if box.size >= _SMALLEST_LABELLED else SURE)
            and not any(sign.intersection(box).area for sign, _ in scene.signs)
        ]
        for box, label in boxes:
            pixels: Pixels = picture.crop(box.grown(MARGIN), detail=64)
            samples.append(Sample(pixels, label, scene.file.name))
    return samples
