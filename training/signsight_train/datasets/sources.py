"""Read the auxiliary training data: drawings, GTSDB's scenes and negatives.

`read_sources` combines them with the data set's own crops, and holds a part of each out for
validation.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from signsight.catalogue import SignClass
from signsight_train.countries.catalogued import read_countries
from signsight_train.datasets.dataset import UNKNOWN, Sample
from signsight_train.datasets.drawings import Drawing, read_drawings
from signsight_train.datasets.layouts import read_negatives
from signsight_train.datasets.public.abroad import read_abroad
from signsight_train.datasets.public.gtsdb import read_training_scenes
from signsight_train.datasets.training_data import TrainingData
from signsight_train.synthesis.designs.sketches import sketches

Item = TypeVar("Item")

# One in this many sign-free pictures, and one in this many drawings of signs outside the model's
# classes, is held out from training to measure how well the model rejects unseen inputs.
_VALIDATION_INTERVAL = 8


@dataclass(frozen=True)
class Sources:
    """The input paths of a training run, as given on the command line."""

    data: list[Path]
    drawings: Path | None = None
    scenes: Path | None = None
    negatives: list[Path] = field(default_factory=list)
    # Folders with one subfolder of drawings for each country or sign system.
    countries: list[Path] = field(default_factory=list)
    abroad: Path | None = None  # The real photos that `download abroad` wrote.

    @property
    def paths(self) -> list[Path]:
        """All input paths that were given."""
        given = (*self.data, self.drawings, self.scenes, *self.negatives, *self.countries)
        return [path for path in (*given, self.abroad) if path]


def read_sources(
    sources: Sources, classes: list[SignClass], photos: tuple[list[Sample], list[Sample]]
) -> tuple[TrainingData, TrainingData]:
    """Read the drawings, scenes and negatives, and return (training data, validation data).

    Args:
        sources: The paths to read. `sources.data` is not read here.
        classes: The model's classes, by which drawings and scenes are labelled.
        photos: The data set's crops, already split into training and validation.
    """
    drawings = read_drawings(sources.drawings, classes) if sources.drawings else []
    drawings += sketches(classes, drawings)
    for folder in sources.countries:
        drawings += read_countries(folder, classes)
    # Some drawings of unknown signs are held out, to measure how well the model rejects signs that
    # it has never seen.
    seen, unseen = _hold_out_at_intervals(
        [each for each in drawings if not _must_be_trained_on(each)]
    )
    seen += [each for each in drawings if _must_be_trained_on(each)]
    kept, held = _hold_out_at_intervals(
        [each for path in sources.negatives for each in read_negatives(path)]
    )
    scenes = read_training_scenes(sources.scenes, classes) if sources.scenes else ([], [])
    abroad = read_abroad(sources.abroad, classes) if sources.abroad else []
    return (
        TrainingData(classes, photos[0], seen, scenes[0], kept, abroad=abroad),
        TrainingData(classes, photos[1], unseen, scenes[1], held),
    )


def _must_be_trained_on(drawing: Drawing) -> bool:
    """Tell whether a drawing must not be held out: it shows one of the classes, or a speed.

    A speed sign outside the classes is needed as a negative, or it would be taken for another
    speed.
    """
    return drawing.label != UNKNOWN or bool(drawing.meaning and drawing.meaning.speed_kmh)


def _hold_out_at_intervals(items: list[Item]) -> tuple[list[Item], list[Item]]:
    """Split `items` into (training, validation), holding out every n-th item."""
    kept = [item for number, item in enumerate(items, 1) if number % _VALIDATION_INTERVAL]
    return kept, items[_VALIDATION_INTERVAL - 1 :: _VALIDATION_INTERVAL]
