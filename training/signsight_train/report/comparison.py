"""Present the comparison of two models: in the terminal, in report.html and in metrics.json.

All three give the same figures. changes.csv lists every answer that changed.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from signsight.text.wording import some_of
from signsight_train.console import say
from signsight_train.datasets.dataset import UNKNOWN
from signsight_train.scoring.figures import Trial
from signsight_train.scoring.paired.changes import (
    FALSE_ALARMS,
    RIGHT,
    WRONG,
    Changes,
    Pair,
    PairedSet,
)
from signsight_train.scoring.paired.comparison import Comparison, Status
from signsight_train.scoring.paired.significance import (
    CONFIDENCE_LEVEL,
    MIN_SIGNIFICANT_PHOTOS,
    Difference,
)

CHANGES = "changes.csv"
CHANGE_COLUMNS = (
    *("set", "file", "change", "true_class", "old_answer", "new_answer"),
    *("x", "y", "width", "height"),
)

# Each measure's caption, and what it is counted on.
_MEASURE_WORDS = {
    RIGHT: ("right answers", "signs"),
    WRONG: ("wrong names", "signs"),
    FALSE_ALARMS: ("false alarms", "pictures"),
}
# Most regressions, suspicions or changed answers that the terminal lists. The rest are counted.
_MAX_PRINTED_LINES = 12
_NO_NAME = "no name"


class ClassRow(NamedTuple):
    """A class in which some answer changed."""

    labels: tuple[int, ...]
    name: str
    changes: Changes
    status: Status


@dataclass
class ComparisonReport:
    """Words a comparison.

    Attributes:
        comparison: The paired results.
        class_names: Gives the names of some class ids as one text.
        shortened: Hides the parent folders of the inputs in a text.
    """

    comparison: Comparison
    class_names: Callable[[Iterable[int]], str]
    shortened: Callable[[str], str]

    @property
    def old_model(self) -> str:
        """The old model's name and version."""
        return f"{self.comparison.baseline.model.name} {self.comparison.baseline.model.version}"

    @property
    def conclusion(self) -> str:
        """The result of the whole comparison, as a sentence."""
        if not self.comparison.sets:
            return "Not judged: there are no labelled pictures that both models can be scored on."
        if self.comparison.has_regressed:
            return f"Failed: the new model has regressed from {self.old_model}."
        passed = f"Passed: there is no significant regression from {self.old_model}."
        return passed + " But check the suspected losses on more pictures." * bool(self.suspicions)

    @cached_property
    def regressions(self) -> list[str]:
        """A sentence for each reason why the comparison fails."""
        return [*self._opposite_sentences(), *self._loss_sentences(Status.REGRESSED)]

    @cached_property
    def suspicions(self) -> list[str]:
        """A sentence for each loss that does not fail the comparison, but deserves a look."""
        return list(self._loss_sentences(Status.SUSPECTED))

    @cached_property
    def notes(self) -> list[str]:
        """Sentences on what the reader must know to interpret the figures."""
        baseline, country, notes = self.comparison.baseline, self.comparison.country, []
        if country and not baseline.model.takes(country):
            notes.append(f"The old model lacks the country {country}, and was asked for none.")
        if dropped := [self.class_names([label]) for label in baseline.dropped]:
            notes.append(f"The new model lacks {some_of(dropped)}. Such signs count as missed.")
        for paired in self.comparison.sets:
            if max(each.photos for each in paired.measures.values()) < MIN_SIGNIFICANT_PHOTOS:
                notes.append(
                    f"{paired.name} has fewer than {MIN_SIGNIFICANT_PHOTOS} different photos, "
                    "so no loss in it can be significant."
                )
        return notes

    def measure_sentence(self, name: str, difference: Difference) -> str:
        """Word a measure, as in "right answers went from 90 to 80 on 100 signs: -10.00% (...)"."""
        caption, items = _MEASURE_WORDS[name]
        text = (
            f"{caption} went from {difference.old:,} to {difference.new:,} "
            f"on {difference.items:,} {items}: {difference.change:+.2%}"
        )
        if not difference.interval:
            return text
        low, high = difference.interval
        return f"{text} ({CONFIDENCE_LEVEL:.0%} interval {low:+.2%} to {high:+.2%})"

    def class_rows(self, paired: PairedSet) -> list[ClassRow]:
        """List the classes of a set in which an answer got better or worse, the worst first."""
        statuses = self.comparison.statuses
        rows = [
            ClassRow(labels, self.class_names(labels) or "Any sign", each, statuses[each.right])
            for labels, each in paired.classes.items()
            if each.fixed or each.broken
        ]
        return sorted(
            rows, key=lambda row: ([*Status].index(row.status), row.changes.right.change, row.name)
        )

    def truth(self, pair: Pair) -> str:
        """Return the right answer for a pair as text, or "" if there is no sign to name."""
        case = pair.new.case
        meant = " or ".join(each.name for each in case.meanings)
        return pair.new.expected or (
            meant if case.label == UNKNOWN else self.class_names(case.answers)
        )

    def answer(self, trial: Trial) -> str:
        """Return what a model said in a trial as text, without probabilities."""
        said = (each.text or self.class_names([each.label]) for each in trial.answers)
        return "; ".join(said) or _NO_NAME

    def transitions(self, pairs: list[Pair]) -> list[tuple[str, str, int]]:
        """Count the pairs by their (old answer, new answer), the commonest first."""
        counts = Counter((self.answer(old), self.answer(new)) for old, new in pairs)
        return [(old, new, count) for (old, new), count in counts.most_common()]

    def print_summary(self) -> None:
        """Print the figures, the regressions and the conclusion on standard error."""
        say(f"Compared with {self.old_model}:")
        for paired in self.comparison.sets:
            fixed, broken = _counts(paired)
            say(f"{paired.name}: {fixed:,} fixed, {broken:,} broke. {paired.about}")
            for name, difference in paired.measures.items():
                say(f"  The {self.measure_sentence(name, difference)}.")
        for each in self.comparison.unlabelled:
            say(
                f"{each.name}: {len(each.changed):,} changed answers in {each.pictures:,} pictures."
            )
            changes = (f"{self._file(pair)}: {self._change(pair)}" for pair in each.changed)
            _print_some("  ", list(changes))
        _print_some("Note: ", self.notes)
        _print_some("Suspected: ", self.suspicions)
        _print_some("Regression: ", self.regressions)
        say(self.conclusion)

    def metrics(self) -> dict[str, Any]:
        """Build the "comparison" entry of metrics.json."""
        comparison, old = self.comparison, self.comparison.baseline.model
        return {
            "against": {"name": old.name, "version": old.version},
            "regressed": comparison.has_regressed,
            "conclusion": self.conclusion,
            "regressions": self.regressions,
            "suspicions": self.suspicions,
            "notes": self.notes,
            "confidence_level": CONFIDENCE_LEVEL,
            "sets": {each.name: self._set_metrics(each) for each in comparison.sets},
            "unlabelled": {
                each.name: {"pictures": each.pictures, "changed": len(each.changed)}
                for each in comparison.unlabelled
            },
        }

    def change_rows(self) -> Iterator[list[object]]:
        """Yield a row of changes.csv for each answer that changed."""
        for paired in self.comparison.sets:
            opposites = set(map(id, self.comparison.new_opposites(paired)))
            for pair in paired.signs.pairs + paired.alarms.pairs:
                if id(pair) in opposites:
                    yield self._row(paired.name, "new opposite", pair)
                elif pair.is_fixed or pair.is_broken:
                    yield self._row(paired.name, "fixed" if pair.is_fixed else "broke", pair)
                elif not pair.new.is_right and self.answer(pair.old) != self.answer(pair.new):
                    yield self._row(paired.name, "changed", pair)
        for each in self.comparison.unlabelled:
            yield from (self._row(each.name, "changed", pair) for pair in each.changed)

    def _opposite_sentences(self) -> Iterator[str]:
        """Yield a sentence for each class and the opposite that it is newly taken for."""
        for paired in self.comparison.sets:
            pairs = self.comparison.new_opposites(paired)
            counts = Counter((self.truth(each), self.answer(each.new)) for each in pairs)
            for (truth, answer), count in counts.most_common():
                yield (
                    f'In {paired.name}, {count:,} of the signs "{truth}" newly got the opposite '
                    f'meaning "{answer}".'
                )

    def _loss_sentences(self, status: Status) -> Iterator[str]:
        """Yield a sentence for each measure and each class that has this status."""
        for paired in self.comparison.sets:
            for name, difference in paired.measures.items():
                if self.comparison.statuses[difference] == status:
                    yield f"In {paired.name}, the {self.measure_sentence(name, difference)}."
            for row in self.class_rows(paired):
                if row.status == status:
                    yield f"In {paired.name}, {self._class_loss(row)}."

    def _class_loss(self, row: ClassRow) -> str:
        """Word a class's loss, and say what its lost signs are now taken for."""
        right = row.changes.right
        lost = (new for old, new in row.changes.broken if old.is_right)
        answers = [f"{name} ({n:,})" for name, n in Counter(map(self.answer, lost)).most_common()]
        return (
            f'"{row.name}" lost {right.loss:,} of {right.items:,} signs: {right.old:,} were right, '
            f"and now {right.new:,} are. The new answers are {some_of(answers)}"
        )

    def _set_metrics(self, paired: PairedSet) -> dict[str, Any]:
        """Build one set's entry in the "comparison" of metrics.json."""
        fixed, broken = _counts(paired)
        return {
            "fixed": fixed,
            "broke": broken,
            "new_opposites": len(self.comparison.new_opposites(paired)),
            **{
                name: self._figures(each) | {"interval": _rounded(each.interval)}
                for name, each in paired.measures.items()
            },
            "classes": [
                {"name": row.name, "class_ids": row.labels}
                | {"fixed": len(row.changes.fixed), "broke": len(row.changes.broken)}
                | self._figures(row.changes.right)
                for row in self.class_rows(paired)
            ],
        }

    def _figures(self, difference: Difference) -> dict[str, Any]:
        return {
            "of": difference.items,
            "photos": difference.photos,
            "old": difference.old,
            "new": difference.new,
            "change": round(difference.change, 5),
            "p_value": float(f"{difference.p_value:.3g}"),
            "status": self.comparison.statuses[difference],
        }

    def _row(self, set_name: str, change: str, pair: Pair) -> list[object]:
        place = map(round, pair.box) if pair.box else [""] * 4
        return [
            set_name,
            self._file(pair),
            change,
            self.truth(pair),
            *map(self.answer, pair),
            *place,
        ]

    def _file(self, pair: Pair) -> str:
        return self.shortened(pair.new.case.file)

    def _change(self, pair: Pair) -> str:
        return f"{self.answer(pair.old)} -> {self.answer(pair.new)}"


def _counts(paired: PairedSet) -> tuple[int, int]:
    """Return how many of a set's signs and pictures were fixed, and how many broke."""
    parts = paired.signs, paired.alarms
    return sum(len(each.fixed) for each in parts), sum(len(each.broken) for each in parts)


def _rounded(interval: tuple[float, float] | None) -> list[float] | None:
    return [round(end, 5) for end in interval] if interval else None


def _print_some(prefix: str, lines: list[str]) -> None:
    """Print the first few lines, each after `prefix`, and count the others."""
    for line in lines[:_MAX_PRINTED_LINES]:
        say(prefix + line)
    if rest := lines[_MAX_PRINTED_LINES:]:
        say(f"{prefix}{len(rest):,} more are in the report.")
