"""All that a run found out: as words, as metrics.json and as mistakes.csv."""

import csv
import json
import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from signsight.model.folder import Manifest
from signsight.text import spreadsheet_cell
from signsight_train.console import say
from signsight_train.datasets.dataset import UNKNOWN, Case
from signsight_train.errors import TrainingError
from signsight_train.scoring.figures import Figures, Mistake, ScoredSet
from signsight_train.scoring.scenes import main_signs
from signsight_train.skips import Skip

METRICS, MISTAKES = "metrics.json", "mistakes.csv"

_MEANINGS = {
    "pictures": "pictures of known classes",
    "accuracy": "top-1",
    "top5": "top-5",
    "unknown_pictures": "pictures of no known class",
    "unknown_recognized": "of those recognized",
    "mixed_pictures": "pictures that may be of a known class or another",
    "mixed_wrong": "of those recognized and surely wrong",
    "map50": "mAP at IoU 0.5",
    "whole_frame_answers": "whole-frame answers",
}
_COLUMNS = (
    *("set", "file", "mistake", "true_class", "answer", "probability"),
    *("x", "y", "width", "height"),
)


@dataclass
class Findings:
    manifest: Manifest
    sets: list[ScoredSet]
    training: dict[str, Any] | None = None
    skipped: list[Skip] = field(default_factory=list)
    roots: list[Path] = field(default_factory=list)  # The folders that the pictures came from.

    @cached_property
    def figures(self) -> dict[str, Figures]:
        return {scored.name: scored.figures() for scored in self.sets}

    def subsets(self, scored: ScoredSet) -> dict[str, Figures]:
        """Figures for the groups of classes that people ask about."""
        every = range(len(self.manifest.classes))
        inherited = (self.training or {}).get("inherited_classes", 0)
        if 0 < inherited < len(every):
            groups = {"old_classes": every[:inherited], "new_classes": every[inherited:]}
            return {name: found for name in groups if (found := scored.figures(groups[name]))}
        main = scored.figures(main_signs(self.manifest.classes))
        return {"main_signs": main} if main and main != scored.figures(every) else {}

    def summary(self, scored: ScoredSet) -> dict[str, list[tuple[str, str]]]:
        """The figures of a set and of its subsets in words, as (value, meaning)."""
        subsets = {
            f"{scored.name}, {name.replace('_', ' ')}": figures
            for name, figures in self.subsets(scored).items()
        }
        parts = {scored.name: self.figures[scored.name]} | subsets
        return {name: [_in_words(*each) for each in parts[name].items()] for name in parts}

    def announce(self) -> None:
        say(f"Scores of {self.manifest.name} {self.manifest.version}:")
        for scored in self.sets:
            for name, figures in self.summary(scored).items():
                say(f"{name}: {', '.join(map(' '.join, figures))}")
            say(f"  {scored.about}")
        if self.skipped:
            say(f"Skipped and not scored: {len(self.skipped):,}, as the report lists.")

    def shortened(self, text: str) -> str:
        """Without the folders of this machine, since reports get passed on."""
        for root in self.roots:
            text = text.replace(f"{root.parent}{os.sep}{root.name}", root.name)
        return text

    def truth_of(self, case: Case) -> str:
        if case.label == UNKNOWN:
            return "none of the classes"
        labels = (label for label in dict.fromkeys(case.answers) if label != UNKNOWN)
        return " or ".join(self.manifest.classes[label].name for label in labels)

    def write(self, folder: Path) -> None:
        sets = {scored.name: self._metrics(scored) for scored in self.sets}
        metrics = {
            "model": {"name": self.manifest.name, "version": self.manifest.version},
            "sets": sets,
            "scenes": self.figures.get("scenes"),
            "skipped": [Skip(*map(self.shortened, each))._asdict() for each in self.skipped],
            "training": self.training,
        }
        (folder / METRICS).write_text(json.dumps(metrics, indent=1) + "\n")
        with (folder / MISTAKES).open("w", encoding="utf-8", newline="") as file:
            rows = (self._row(scored, each) for scored in self.sets for each in scored.mistakes())
            csv.writer(file, lineterminator="\n").writerows([_COLUMNS, *rows])

    def _metrics(self, scored: ScoredSet) -> dict[str, Any]:
        figures = self.figures[scored.name]
        has_classes = "pictures" in figures or "signs" in figures
        classes = (
            {"classes": [each._asdict() for each in scored.per_class()]} if has_classes else {}
        )
        return {"about": scored.about, **figures, **self.subsets(scored), **classes}

    def _row(self, scored: ScoredSet, mistake: Mistake) -> list[object]:
        kind, case, ranking, box = mistake
        answer = [self.manifest.classes[ranking[0][0]].name, ranking[0][1]] if ranking else [""] * 2
        place = map(round, box) if box else [""] * 4
        cells = scored.name, self.shortened(case.file), kind, self.truth_of(case), *answer, *place
        return [spreadsheet_cell(cell) for cell in cells]


def read_metrics(folder: Path) -> dict[str, Any]:
    file = folder / METRICS
    try:
        metrics = json.loads(file.read_bytes())
    except ValueError as error:
        raise TrainingError(f"{file} is damaged ({error}). Delete it, or copy it again.") from error
    if not isinstance(metrics, dict):
        raise TrainingError(f"{file} is not what `fit` wrote. Delete it, or copy it again.")
    return metrics


def training_record(folder: Path) -> dict[str, Any] | None:
    """The recipe, layers and curves that `fit` left beside a model."""
    return read_metrics(folder).get("training") if (folder / METRICS).is_file() else None


def _in_words(key: str, value: float) -> tuple[str, str]:
    number = f"{value:,}" if isinstance(value, int) else f"{value:.2%}"
    return number, _MEANINGS.get(key, key.replace("_", " "))
