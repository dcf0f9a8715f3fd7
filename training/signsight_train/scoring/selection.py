"""Choose which pictures of a data set to score: a part, some classes, or a random sample.

Each choice comes with a sentence for the report, which warns if the model may have been trained on
those pictures.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import TypeVar

from signsight_train.errors import TrainingError

Item = TypeVar("Item")

_TRAINING_DATA_WARNING = (
    "If the model was trained on this data, these figures are of its training pictures."
)


class PartChoice(StrEnum):
    """The values of `evaluate --part`: one split of a data set, or all of them."""

    TEST = auto()
    VALIDATION = auto()
    TRAIN = auto()
    ALL = auto()


_PART_DESCRIPTIONS = {
    PartChoice.TEST: "The test part.",
    PartChoice.VALIDATION: (
        f"The validation part, which a refit also trains on. {_TRAINING_DATA_WARNING}"
    ),
    PartChoice.TRAIN: f"The training part. {_TRAINING_DATA_WARNING}",
    PartChoice.ALL: f"All pictures. {_TRAINING_DATA_WARNING}",
}


@dataclass(frozen=True)
class Selection:
    """The options --part, --only and --sample of `evaluate`, which narrow the scored pictures."""

    part: PartChoice | None = None  # None takes the test part, else validation, else all.
    only: Sequence[str] = ()  # Names or codes of the classes to score. Empty means all.
    sample: int | None = None  # The most pictures to score in each set.

    def part_of(
        self, train: list[Item], validation: list[Item], test: list[Item]
    ) -> tuple[list[Item], str]:
        """Return the pictures of the selected part, and a description of it for the report."""
        parts = {
            PartChoice.TEST: test,
            PartChoice.VALIDATION: validation,
            PartChoice.ALL: train + validation + test,
            PartChoice.TRAIN: train,
        }
        part = self.part or next((each for each in parts if parts[each]), PartChoice.ALL)
        if self.part and not parts[part]:
            raise TrainingError(f"The data has no {part} part. Leave --part out.")
        return parts[part], _PART_DESCRIPTIONS[part]

    def sample_of(self, items: list[Item], about: str) -> tuple[list[Item], str]:
        """Return at most `sample` random items, and the description `about` with a note on that.

        The seed is fixed, so that different models are scored on the same sample.
        """
        if not self.sample or len(items) <= self.sample:
            return items, about
        chosen = sorted(random.Random(0).sample(range(len(items)), self.sample))
        return [items[n] for n in chosen], f"{about} A sample of {self.sample:,} of {len(items):,}."
