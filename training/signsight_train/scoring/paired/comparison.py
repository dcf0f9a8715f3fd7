"""Decide whether a new model has regressed from an old one.

It has if a set or a class got significantly worse, if it lacks a class whose signs the old model
named, or if it newly gives any sign the opposite meaning. A clear loss that is too small a sample
to be significant is a suspicion: the report shows it, but the comparison passes.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum, auto
from functools import cached_property
from itertools import product

from signsight_train.datasets.dataset import UNKNOWN
from signsight_train.scoring.cases import catalogue_meaning
from signsight_train.scoring.figures import ScoredSet, Trial
from signsight_train.scoring.paired.baseline import Baseline
from signsight_train.scoring.paired.changes import RIGHT, WRONG, Pair, PairedSet
from signsight_train.scoring.paired.opposites import are_opposites
from signsight_train.scoring.paired.significance import Difference, significant_losses
from signsight_train.scoring.paired.unlabelled import UnlabelledSet

# Smallest fraction of its signs that a class must lose to regress. Two equally good models differ
# slightly in every class, and in a large class that would be significant.
_MIN_REGRESSED_CLASS_LOSS = 0.05
# Smallest fraction of its signs that a class must lose to be suspected without significance.
_MIN_SUSPECTED_CLASS_LOSS = 0.2
# Fewest signs that a class must lose to be suspected. Single signs flip between any two models.
_MIN_SUSPECTED_LOST_SIGNS = 2


class Status(StrEnum):
    """What a comparison concludes about a set's measure or about a class."""

    REGRESSED = auto()
    SUSPECTED = auto()
    PASSED = auto()


@dataclass
class Comparison:
    """A new model's results beside those of `baseline`. Add all sets before asking for a status."""

    baseline: Baseline
    country: str | None = None  # The country that the new model was asked for.
    sets: list[PairedSet] = field(default_factory=list)
    unlabelled: list[UnlabelledSet] = field(default_factory=list)

    @property
    def has_regressed(self) -> bool:
        """Whether any set or class regressed, or any sign newly has the opposite meaning."""
        has_new_opposite = any(map(self.new_opposites, self.sets))
        return has_new_opposite or Status.REGRESSED in self.statuses.values()

    @cached_property
    def statuses(self) -> dict[Difference, Status]:
        """The status of each set's measures, and of the right answers of each class."""
        return self._measure_statuses() | self._class_statuses()

    def add(self, old: Iterable[ScoredSet], new: Iterable[ScoredSet]) -> None:
        """Pair the two models' sets of the same name, where they share any picture."""
        paired = (PairedSet(a, b) for a, b in product(old, new) if a.name == b.name)
        self.sets += [each for each in paired if each.measures]

    def new_opposites(self, paired: PairedSet) -> list[Pair]:
        """Return the signs of a set to which only the new model gives the opposite meaning."""
        pairs = paired.signs.pairs + paired.alarms.pairs
        return [each for each in pairs if self._is_opposite(each.new) > self._is_opposite(each.old)]

    def is_dropped(self, labels: tuple[int, ...]) -> bool:
        """Tell whether only the old model has these classes."""
        return bool(labels) and all(label in self.baseline.dropped for label in labels)

    def _measure_statuses(self) -> dict[Difference, Status]:
        """Judge the right answers, the wrong names and the false alarms of each whole set."""
        family = [each for paired in self.sets for each in paired.measures.values()]
        significant, statuses = significant_losses(family), {}
        for paired in self.sets:
            for name, each in paired.measures.items():
                # A model that names more signs also names more of them wrongly. That is no
                # regression as long as it gains more right names than wrong ones.
                is_outweighed = name == WRONG and each.loss < -paired.measures[RIGHT].loss
                has_regressed = each in significant and not is_outweighed
                statuses[each] = _status(has_regressed, each.is_worse_throughout_interval)
        return statuses

    def _class_statuses(self) -> dict[Difference, Status]:
        """Judge the right answers of each class in each set."""
        family = {
            changes.right: labels for each in self.sets for labels, changes in each.classes.items()
        }
        significant, statuses = significant_losses(list(family)), {}
        for each, labels in family.items():
            lost = each.loss / each.items
            statuses[each] = _status(
                (each in significant and lost >= _MIN_REGRESSED_CLASS_LOSS)
                or (self.is_dropped(labels) and lost > 0),
                each in significant
                or (each.loss >= _MIN_SUSPECTED_LOST_SIGNS and lost >= _MIN_SUSPECTED_CLASS_LOSS),
            )
        return statuses

    def _is_opposite(self, trial: Trial) -> bool:
        """Tell whether an answer is the opposite of every meaning that the label allows."""
        if not trial.errors:
            return False
        classes, case = self.baseline.classes, trial.case
        truths = case.meanings or [
            None if label == UNKNOWN else catalogue_meaning(classes[label])
            for label in case.answers
        ]
        # A misread sign may have the right class, and an answer may have no class at all.
        labels = {each.label for each in trial.answers} - {UNKNOWN, *case.answers}
        answers = filter(None, (catalogue_meaning(classes[label]) for label in labels))
        return any(all(t and are_opposites(t, answer) for t in truths) for answer in answers)


def _status(has_regressed: bool, is_suspected: bool) -> Status:
    if has_regressed:
        return Status.REGRESSED
    return Status.SUSPECTED if is_suspected else Status.PASSED
