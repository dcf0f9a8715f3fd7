"""Collect the results of scoring a model, and present them.

`Findings` prints the metrics, words them for the HTML report and the model card, and writes
metrics.json and mistakes.csv. `read_metrics` reads metrics.json back from a model folder.
"""

import csv
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from signsight.catalogue import SignClass
from signsight.model.folder import Manifest
from signsight.text.escaping import spreadsheet_cell
from signsight.text.wording import some_of
from signsight_train.console import say
from signsight_train.datasets.dataset import UNKNOWN
from signsight_train.errors import TrainingError
from signsight_train.report.comparison import CHANGE_COLUMNS, CHANGES, ComparisonReport
from signsight_train.scoring.figures import Figures, Mistake, ScoredSet
from signsight_train.scoring.paired.comparison import Comparison
from signsight_train.scoring.scenes import main_signs
from signsight_train.skips import Skip

METRICS = "metrics.json"
MISTAKES = "mistakes.csv"

# If a picture's label allows several classes, a report names up to this many of them as "A or B". A
# longer list is shortened.
_MAX_LISTED_CLASS_NAMES = 4
# The caption of each metric in a report. Any other metric is captioned with its key.
_FIGURE_CAPTIONS = {
    "pictures": "pictures of known classes",
    "accuracy": "top-1",
    "top5": "top-5",
    "unknown_pictures": "pictures of no known class",
    "unknown_recognized": "of those recognized",
    "mixed_pictures": "pictures that may be of a known class or another",
    "mixed_wrong": "of those recognized and surely wrong",
    "map50": "mAP at IoU 0.5",
    "with_box": "with a box",
    "with_name": "with a recognized sign",
    "wrong_speed": "named with another speed",
    "as_speed": "taken for a speed",
    "illegible_answered": "of those answered",
    "reading_ms": "ms for reading a sign",
    "left_out_of_osm_tags": "left out of their sign's osm_tags",
    "whole_frame_answers": "whole-frame answers",
}
_MISTAKE_COLUMNS = (
    *("set", "file", "mistake", "true_class", "answer", "probability"),
    *("x", "y", "width", "height", "reading"),
)


@dataclass
class Findings:
    """The scored sets of one model, with its training record and the files that were skipped."""

    manifest: Manifest
    sets: list[ScoredSet]
    training: dict[str, Any] | None = None  # The "training" entry of metrics.json, if known.
    skipped: list[Skip] = field(default_factory=list)
    # The input paths, whose parent folders are hidden in reports.
    roots: list[Path] = field(default_factory=list)
    warning: str = ""
    comparison: Comparison | None = None  # The paired results of this model and an older one.

    @property
    def classes(self) -> list[SignClass]:
        """The classes that the sets' labels index. In a comparison, they are both models'."""
        return self.comparison.baseline.classes if self.comparison else self.manifest.classes

    @cached_property
    def against(self) -> ComparisonReport | None:
        """The comparison with the older model in words and figures, if there is one."""
        comparison = self.comparison
        return (
            ComparisonReport(comparison, self.class_names, self.shortened) if comparison else None
        )

    @cached_property
    def figures(self) -> dict[str, Figures]:
        """The metrics of each scored set, by the set's name."""
        return {scored.name: scored.figures() for scored in self.sets}

    def subsets(self, scored: ScoredSet) -> dict[str, Figures]:
        """Return the metrics of a set's subsets, such as its main signs, by subset name."""
        return self._class_group_figures(scored) | scored.groups()

    def summary(self, scored: ScoredSet) -> dict[str, list[tuple[str, str]]]:
        """Format the metrics of a set and its subsets as (value, caption) lists, by heading."""
        subsets = {
            f"{scored.name}, {name.replace('_', ' ')}": figures
            for name, figures in self.subsets(scored).items()
        }
        parts = {scored.name: self.figures[scored.name]} | subsets
        return {name: [value_and_caption(*each) for each in parts[name].items()] for name in parts}

    def weakest(self, scored: ScoredSet) -> str:
        """List a set's classes of lowest recall as text, such as "Yield 60% of 15; ..."."""
        return "; ".join(
            f"{self.class_names(each.class_ids)} {each.recall:.0%} of {each.pictures:,}"
            for each in scored.weakest()
        )

    def print_summary(self) -> None:
        """Print the metrics of every scored set, and then any comparison, on standard error."""
        if self.sets:
            say(f"Scores of {self.manifest.name} {self.manifest.version}:")
        for scored in self.sets:
            for name, figures in self.summary(scored).items():
                say(f"{name}: {', '.join(map(' '.join, figures))}")
            if weakest := self.weakest(scored):
                say(f"  Lowest recall: {weakest}.")
            say(f"  {scored.about}")
        if self.skipped:
            say(f"Skipped and not scored: {len(self.skipped):,}, as the report lists.")
        if self.against:
            self.against.print_summary()

    def shortened(self, text: str) -> str:
        """Replace each input folder's path in `text` with its name, since reports get shared."""
        for folder in self._folders:
            text = text.replace(str(folder), folder.name)
        return text

    def class_names(self, labels: Iterable[int]) -> str:
        """Join the names of these classes with "or", shortening a long list."""
        names = [self.classes[n].name for n in dict.fromkeys(labels) if n != UNKNOWN]
        return (
            " or ".join(names)
            if len(names) <= _MAX_LISTED_CLASS_NAMES
            else f"one of {some_of(names)}"
        )

    def truth_of(self, mistake: Mistake) -> str:
        """Return the right answer to a mistake as text: the sign's transcript or class names."""
        return mistake.expected or self.class_names(mistake.case.answers) or "none of the classes"

    def write(self, folder: Path) -> None:
        """Write metrics.json and mistakes.csv into `folder`, and for a comparison changes.csv."""
        sets = {scored.name: self._metrics(scored) for scored in self.sets}
        metrics = {
            "model": {"name": self.manifest.name, "version": self.manifest.version},
            "sets": sets,
            **({"comparison": self.against.metrics()} if self.against else {}),
            "skipped": [Skip(*map(self.shortened, each))._asdict() for each in self.skipped],
            "training": self.training,
        }
        (folder / METRICS).write_text(json.dumps(metrics, indent=1) + "\n")
        rows = (
            self._mistake_row(scored, each) for scored in self.sets for each in scored.mistakes()
        )
        _write_table(folder / MISTAKES, [_MISTAKE_COLUMNS, *rows])
        if self.against:
            _write_table(folder / CHANGES, [CHANGE_COLUMNS, *self.against.change_rows()])
        else:
            (folder / CHANGES).unlink(missing_ok=True)  # It would belong to an earlier report.

    @cached_property
    def _folders(self) -> list[Path]:
        """The input folders, longest path first, since a shorter path may be part of a longer."""
        folders = (root.parent if root.is_file() else root for root in self.roots)
        return sorted((each for each in folders if each.name), key=lambda each: -len(str(each)))

    def _class_group_figures(self, scored: ScoredSet) -> dict[str, Figures]:
        """Return metrics for the inherited and the added classes, or else for the main signs."""
        every = range(len(self.classes))
        inherited = (self.training or {}).get("inherited_classes", 0)
        own = range(len(self.manifest.classes))
        if 0 < inherited < len(own):
            groups = {"old_classes": own[:inherited], "new_classes": own[inherited:]}
            return {name: found for name in groups if (found := scored.figures_of(groups[name]))}
        main = scored.figures_of(main_signs(self.classes))
        return {"main_signs": main} if main and main != scored.figures_of(every) else {}

    def _metrics(self, scored: ScoredSet) -> dict[str, Any]:
        """Build one scored set's entry in metrics.json."""
        lists = {
            "weakest": [
                {"name": self.class_names(each.class_ids), **each._asdict()}
                for each in scored.weakest()
            ],
            "classes": [
                {"name": self.class_names([each.class_id]), **each._asdict()}
                for each in scored.per_class()
            ],
        }
        figures = {**self.figures[scored.name], **self.subsets(scored)}
        return {"about": scored.about, **figures, **(lists if lists["classes"] else {})}

    def _mistake_row(self, scored: ScoredSet, mistake: Mistake) -> list[object]:
        """Build one row of mistakes.csv."""
        ranking, file = mistake.ranking, self.shortened(mistake.case.file)
        answer = [self.classes[ranking[0][0]].name, ranking[0][1]] if ranking else [""] * 2
        place = map(round, mistake.box) if mistake.box else [""] * 4
        truth = self.truth_of(mistake)
        return [scored.name, file, mistake.kind, truth, *answer, *place, mistake.said]


def _write_table(path: Path, rows: Iterable[Iterable[object]]) -> None:
    """Write a CSV file, escaped so that no cell runs as a spreadsheet formula."""
    # The utf-8-sig encoding writes a byte order mark, without which Excel misreads an ä.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(map(spreadsheet_cell, row) for row in rows)


def read_metrics(folder: Path) -> dict[str, Any]:
    """Parse the metrics.json in a model folder, or raise a TrainingError if it is damaged."""
    file = folder / METRICS
    try:
        metrics = json.loads(file.read_bytes())
    except ValueError as error:
        raise TrainingError(f"{file} is damaged ({error}). Delete it, or copy it again.") from error
    if not isinstance(metrics, dict):
        raise TrainingError(f"{file} is not what `fit` wrote. Delete it, or copy it again.")
    return metrics


def training_record(folder: Path) -> dict[str, Any] | None:
    """Return the recipe, layers and training history from a model folder's metrics.json, if any."""
    return read_metrics(folder).get("training") if (folder / METRICS).is_file() else None


def value_and_caption(key: str, value: float) -> tuple[str, str]:
    """Format a metric as (value, caption). Counts and times are numbers, the rest percentages."""
    number = f"{value:,}" if isinstance(value, int) or key.endswith("_ms") else f"{value:.2%}"
    return number, _FIGURE_CAPTIONS.get(key, key.replace("_", " "))
