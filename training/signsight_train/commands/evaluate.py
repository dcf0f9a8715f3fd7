"""`signsight-train evaluate`: score a model as the service runs it.

Each input path becomes one or more scored sets: crops go through `predict`, and photos with
bounding boxes through `detect`, either in this process or over HTTP. The results are written as
report.html, metrics.json and mistakes.csv.
"""

from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from signsight import Model
from signsight.model.folder import MANIFEST
from signsight_train.console import say
from signsight_train.datasets.dataset import Case
from signsight_train.datasets.files import unpacked
from signsight_train.datasets.formats.readings import read_transcripts
from signsight_train.datasets.layouts import read_boxes
from signsight_train.datasets.scenes import Scenes
from signsight_train.errors import TrainingError
from signsight_train.report.findings import METRICS, MISTAKES, Findings, training_record
from signsight_train.report.model import REPORT, write_report
from signsight_train.scoring.cases import (
    generated_cases,
    labelled_cases,
    negative_cases,
    translate_labels,
)
from signsight_train.scoring.crops import ScoredCrops, score
from signsight_train.scoring.false_alarms import is_photo, score_empty_photos
from signsight_train.scoring.figures import ScoredSet
from signsight_train.scoring.predictors import LocalPredictor, Predictor, ServerPredictor
from signsight_train.scoring.readings import score_readings
from signsight_train.scoring.scenes import score_scenes, scored_labels
from signsight_train.scoring.selection import Selection
from signsight_train.skips import noting_skips


@dataclass
class Evaluation:
    """The options of `evaluate`: the data to score, and the server to query, if any."""

    data: list[Path] = field(default_factory=list)
    negatives: list[Path] = field(default_factory=list)
    readings: Path | None = None  # A table of the text on each picture's sign.
    pictures: Path | None = None  # The folder of the pictures in `readings`, if not the table's.
    country: str | None = None
    codes: Path | None = None  # A table of `country`'s sign codes for each class folder.
    selection: Selection = field(default_factory=Selection)
    url: str | None = None


def evaluate(model: Model, task: Evaluation, out: Path) -> Findings:
    """Score `model` on the task's data, write the report into `out`, and print the figures."""
    _check_options(model, task, out)
    training, paths = training_record(model.folder.path), task.data + task.negatives
    with ExitStack() as archives, noting_skips() as skipped:
        roots = {path: archives.enter_context(unpacked(path)) for path in paths}
        folders, scorer = list(roots.values()), _Scorer(model, task)
        for path in task.data:
            scorer.add_labelled(_set_name(path, paths), roots[path])
        for path in task.negatives:
            name = _set_name(path, paths) if len(task.negatives) > 1 else "negatives"
            scorer.add_negatives(name, roots[path])
        if task.readings:
            folders.append(archives.enter_context(unpacked(task.pictures or task.readings.parent)))
            scorer.add_readings(task.readings, folders[-1])
        if model.manifest.none_output:
            scorer.add_crops("generated", generated_cases(), "Blank, noise, text and shapes.")
        findings = Findings(model.manifest, scorer.sets, training, skipped, folders)
        out.mkdir(parents=True, exist_ok=True)
        write_report(out, model, findings)
    findings.print_summary()
    say(f"Wrote {REPORT}, {METRICS} and {MISTAKES} into {out}.")
    return findings


def _check_options(model: Model, task: Evaluation, out: Path) -> None:
    """Raise a TrainingError for options that are missing, would go unused or would lose data."""
    if not (task.data or task.negatives or task.readings):
        raise TrainingError("There is nothing to score. Give --data, --negatives or --readings.")
    if task.pictures and not task.readings:
        raise TrainingError("--pictures names the folder for --readings. Did you mean --data?")
    if task.codes and not (task.country and task.data):
        raise TrainingError("--codes needs --data, and the --country whose codes they are.")
    if (task.selection.part or task.selection.only) and not task.data:
        raise TrainingError("--part and --only choose from --data, which is missing.")
    if task.country and task.country not in model.countries:
        known = ", ".join(model.countries) or "none"
        raise TrainingError(f"{model.name} has no country {task.country}. It has: {known}.")
    if (out / MANIFEST).exists():
        raise TrainingError(
            f"{out} is a model folder with its own {METRICS}. Choose another --out."
        )


class _Scorer:
    """Scores each input of an evaluation, and collects the results in `sets`."""

    def __init__(self, model: Model, task: Evaluation) -> None:
        self._classes, self._task, self._selection = model.classes, task, task.selection
        self._predictor: Predictor = (
            ServerPredictor(task.url, model, task.country)
            if task.url
            else LocalPredictor(model, task.country)
        )
        self.sets: list[ScoredSet] = []

    def add_labelled(self, name: str, path: Path) -> None:
        """Score the labelled data at `path`: photos with bounding boxes, or else crops."""
        if scenes := read_boxes(path):
            self._add_scenes(name, scenes, path)
        else:
            country, codes = self._task.country, self._task.codes
            cases, about = labelled_cases(path, self._classes, self._selection, country, codes)
            self.add_crops(name, cases, about)

    def add_negatives(self, name: str, path: Path) -> None:
        """Count false positives on pictures without signs. Photos also go through `detect`."""
        scored = self.add_crops(name, negative_cases(path), "Pictures of no sign.")
        if photos := [each.case for each in scored.outcomes if is_photo(each.case)]:
            self._add(score_empty_photos(f"{scored.name}_detect", photos, self._predictor))

    def add_readings(self, table: Path, pictures: Path) -> None:
        """Score the OCR on the pictures whose transcripts `table` lists."""
        about = f"The crops that {table.name} lists, from the picture to the answer."
        truths, about = self._selection.sample_of(read_transcripts(table, pictures), about)
        self._add(score_readings("readings", about, truths, self._predictor))

    def add_crops(self, name: str, cases: list[Case], about: str) -> ScoredCrops:
        """Score the classification of crops. `about` describes them for the report."""
        cases, about = self._selection.sample_of(cases, about)
        scored = ScoredCrops(name, about, score(cases, self._predictor, name))
        self._add(scored)
        return scored

    def _add_scenes(self, name: str, scenes: Scenes, path: Path) -> None:
        """Score the detection of signs on the selected part of a data set with boxes."""
        if self._selection.only or self._task.codes:
            raise TrainingError(f"--only and --codes are for cropped signs, but {path} has boxes.")
        part = self._selection.part_of(scenes.train, scenes.validation, scenes.test)
        photos, about = self._selection.sample_of(*part)
        labels = translate_labels(scenes.classes, self._classes, path, self._task.country)
        labels = scored_labels(scenes, labels)
        for scored in score_scenes(name, about, photos, labels, self._classes, self._predictor):
            self._add(scored)

    def _add(self, scored: ScoredSet) -> None:
        """Append a scored set, adding a number such as "(2)" to its name if that is taken."""
        if not any(scored.figures().values()):
            raise TrainingError(f"There is no readable picture in {scored.name}.")
        taken = {each.name for each in self.sets}
        names = (scored.name, *(f"{scored.name} ({n})" for n in range(2, len(taken) + 2)))
        scored.name = next(each for each in names if each not in taken)
        self.sets.append(scored)


def _set_name(path: Path, paths: list[Path]) -> str:
    """Name a scored set after its folder or file, or by its full path if that is ambiguous.

    Only a file loses its suffix, because a dot in a folder's name is part of the name.
    """

    def short_name(each: Path) -> str:
        return each.stem if each.is_file() else each.resolve().name

    return short_name(path) if [*map(short_name, paths)].count(short_name(path)) == 1 else str(path)
