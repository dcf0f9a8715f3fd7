"""What a model may learn from besides the data set itself."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from signsight.catalogue import SignClass
from signsight_train.countries.catalogued import read_countries
from signsight_train.datasets.dataset import UNKNOWN, Sample
from signsight_train.datasets.drawings import Drawing, read_drawings
from signsight_train.datasets.layouts import read_negatives
from signsight_train.datasets.public.gtsdb import read_training_scenes
from signsight_train.datasets.training_data import TrainingData
from signsight_train.synthesis.designs.sketches import sketches

Item = TypeVar("Item")

_VALIDATION_STEP = 8


@dataclass(frozen=True)
class Sources:
    data: list[Path]
    drawings: Path | None = None
    scenes: Path | None = None
    negatives: list[Path] = field(default_factory=list)
    countries: Path | None = None  # Drawings, in a folder for each of the catalogue's countries.

    @property
    def paths(self) -> list[Path]:
        given = (*self.data, self.drawings, self.scenes, *self.negatives, self.countries)
        return [path for path in given if path]


def gather(
    sources: Sources, classes: list[SignClass], photos: tuple[list[Sample], list[Sample]]
) -> tuple[TrainingData, TrainingData]:
    """Read the sources, as one part to train on and one to validate with."""
    drawings = read_drawings(sources.drawings, classes) if sources.drawings else []
    drawings += sketches(classes, drawings)
    drawings += read_countries(sources.countries, classes) if sources.countries else []
    # Designs that training never sees show how it does on the signs that we have no drawing of.
    seen, unseen = _every_eighth([each for each in drawings if not _is_essential(each)])
    seen += [each for each in drawings if _is_essential(each)]
    kept, held = _every_eighth(
        [each for path in sources.negatives for each in read_negatives(path)]
    )
    scenes = read_training_scenes(sources.scenes, classes) if sources.scenes else ([], [])
    return (
        TrainingData(classes, photos[0], seen, scenes[0], kept),
        TrainingData(classes, photos[1], unseen, scenes[1], held),
    )


def _is_essential(drawing: Drawing) -> bool:
    """A known sign, or one that shows a speed and must never be taken for another."""
    return drawing.label != UNKNOWN or bool(drawing.meaning and drawing.meaning.speed_kmh)


def _every_eighth(items: list[Item]) -> tuple[list[Item], list[Item]]:
    kept = [item for number, item in enumerate(items, 1) if number % _VALIDATION_STEP]
    return kept, items[_VALIDATION_STEP - 1 :: _VALIDATION_STEP]
