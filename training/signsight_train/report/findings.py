"""All that a run found out: as words, as metrics.json and as mistakes.csv."""

import csv
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from signsight.model.folder import Manifest
from signsight.text.escaping import spreadsheet_cell
from signsight.text.wording import some_of
from signsight_train.console import say
from signsight_train.datasets.dataset import UNKNOWN
from signsight_train.errors import TrainingError
from signsight_train.scoring.figures import Figures, Mistake, ScoredSet
from signsight_train.scoring.scenes import main_signs
from signsight_train.skips import Skip

METRICS, MISTAKES = "metrics.json", "mistakes.csv"

_MOST_NAMES = 4  # Where any of more classes is right, only the first few are named.
_MEANINGS = {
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
_COLUMNS = (
    *("set", "file", "mistake", "true_class", "answer", "probability"),
    *("x", "y", "width", "height", "reading"),
)


@dataclass
class Findings:
    manifest: Manifest
    sets: list[ScoredSet]
    training: dict[str, Any] | None = None
    skipped: list[Skip] = field(default_factory=list)
    roots: list[Path] = field(default_factory=list)  # The folders and files that were given.
    warning: str = ""

    @cached_property
    def figures(self) -> dict[str, Figures]:
        return {scored.name: scored.figures() for scored in self.sets}

    def subsets(self, scored: ScoredSet) -> dict[str, Figures]:
        return self._by_class(scored) | scored.groups()

    def summary(self, scored: ScoredSet) -> dict[str, list[tuple[str, str]]]:
        """The figures of a set and of its subsets in words, as (value, meaning)."""
        subsets = {
            f"{scored.name}, {name.replace('_', ' ')}": figures
            for name, figures in self.subsets(scored).items()
        }
        parts = {scored.name: self.figures[scored.name]} | subsets
        return {name: [_in_words(*each) for each in parts[name].items()] for name in parts}

    def weakest(self, scored: ScoredSet) -> str:
        """The classes that an average hides, in words."""
        return "; ".join(
            f"{self._named(each.class_ids)} {each.recall:.0%} of {each.pictures:,}"
            for each in scored.weakest()
        )

    def announce(self) -> None:
        say(f"Scores of {self.manifest.name} {self.manifest.version}:")
        for scored in self.sets:
            for name, figures in self.summary(scored).items():
                say(f"{name}: {', '.join(map(' '.join, figures))}")
            if weakest := self.weakest(scored):
                say(f"  Lowest recall: {weakest}.")
            say(f"  {scored.about}")
        if self.skipped:
            say(f"Skipped and not scored: {len(self.skipped):,}, as the report lists.")

    def shortened(self, text: str) -> str:
        """Without the folders of this machine, since reports get passed on."""
        for folder in self._folders:
            text = text.replace(str(folder), folder.name)
        return text

    def truth_of(self, mistake: Mistake) -> str:
        return mistake.expected or self._named(mistake.case.answers) or "none of the classes"

    def write(self, folder: Path) -> None:
        sets = {scored.name: self._metrics(scored) for scored in self.sets}
        metrics = {
            "model": {"name": self.manifest.name, "version": self.manifest.version},
            "sets": sets,
            "skipped": [Skip(*map(self.shortened, each))._asdict() for each in self.skipped],
            "training": self.training,
        }
        (folder / METRICS).write_text(json.dumps(metrics, indent=1) + "\n")
        # Without the byte order mark, Excel misreads letters such as ä.
        with (folder / MISTAKES).open("w", encoding="utf-8-sig", newline="") as file:
            rows = (self._row(scored, each) for scored in self.sets for each in scored.mistakes())
            csv.writer(file, lineterminator="\n").writerows([_COLUMNS, *rows])

    @cached_property
    def _folders(self) -> list[Path]:
        """The longest first, since one path may hold another."""
        folders = (root.parent if root.is_file() else root for root in self.roots)
        return sorted((each for each in folders if each.name), key=lambda each: -len(str(each)))

    def _named(self, labels: Iterable[int]) -> str:
        names = [self.manifest.classes[n].name for n in dict.fromkeys(labels) if n != UNKNOWN]
        return " or ".join(names) if len(names) <= _MOST_NAMES else f"one of {some_of(names)}"

    def _by_class(self, scored: ScoredSet) -> dict[str, Figures]:
        """Figures for the groups of classes that people ask about."""
        every = range(len(self.manifest.classes))
        inherited = (self.training or {}).get("inherited_classes", 0)
        if 0 < inherited < len(every):
            groups = {"old_classes": every[:inherited], "new_classes": every[inherited:]}
            return {name: found for name in groups if (found := scored.figures_of(groups[name]))}
        main = scored.figures_of(main_signs(self.manifest.classes))
        return {"main_signs": main} if main and main != scored.figures_of(every) else {}

    def _metrics(self, scored: ScoredSet) -> dict[str, Any]:
        lists = {
            "weakest": [
                {"name": self._named(each.class_ids), **each._asdict()} for each in scored.weakest()
            ],
            "classes": [
                {"name": self._named([each.class_id]), **each._asdict()}
                for each in scored.per_class()
            ],
        }
        figures = {**self.figures[scored.name], **self.subsets(scored)}
        return {"about": scored.about, **figures, **(lists if lists["classes"] else {})}

    def _row(self, scored: ScoredSet, mistake: Mistake) -> list[object]:
        ranking, file = mistake.ranking, self.shortened(mistake.case.file)
        answer = [self.manifest.classes[ranking[0][0]].name, ranking[0][1]] if ranking else [""] * 2
        place = map(round, mistake.box) if mistake.box else [""] * 4
        cells = scored.name, file, mistake.kind, self.truth_of(mistake), *answer, *place
        return [spreadsheet_cell(cell) for cell in (*cells, mistake.said)]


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
    number = f"{value:,}" if isinstance(value, int) or key.endswith("_ms") else f"{value:.2%}"
    return number, _MEANINGS.get(key, key.replace("_", " "))
