"""`signsight-train evaluate`: score a model as the service runs it.

Each input path becomes one or more scored sets: crops go through `predict`, and photos with
bounding boxes through `detect`, either in this process or over HTTP. The results are written as
report.html, metrics.json and mistakes.csv. With --against, an older model answers for the same
pictures, and the report starts with the comparison of the two.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from signsight import Model
from signsight.model.folder import MANIFEST
from signsight_train.console import say
from signsight_train.datasets.dataset import UNKNOWN, Case
from signsight_train.datasets.files import picture_files, unpacked
from signsight_train.datasets.formats.readings import Transcript, read_transcripts
from signsight_train.datasets.layouts import read_boxes
from signsight_train.datasets.scenes import Scene, Scenes
from signsight_train.errors import TrainingError
from signsight_train.report.comparison import CHANGES
from signsight_train.report.findings import METRICS, MISTAKES, Findings, training_record
from signsight_train.report.model import REPORT, write_report
from signsight_train.scoring.cases import (
    generated_cases,
    is_unlabelled,
    labelled_cases,
    negative_cases,
    translate_labels,
)
from signsight_train.scoring.crops import ScoredCrops, score
from signsight_train.scoring.false_alarms import is_photo, score_empty_photos
from signsight_train.scoring.figures import ScoredSet
from signsight_train.scoring.paired.baseline import Baseline
from signsight_train.scoring.paired.comparison import Comparison
from signsight_train.scoring.paired.unlabelled import compare_unlabelled
from signsight_train.scoring.predictors import LocalPredictor, Predictor, ServerPredictor
from signsight_train.scoring.readings import score_readings
from signsight_train.scoring.scenes import score_scenes, scored_labels
from signsight_train.scoring.selection import Selection
from signsight_train.skips import Skip, noting_skips

Item = TypeVar("Item", Case, Scene, Transcript)


@dataclass
class Evaluation:
    """The options of `evaluate`: the data to score, and the server to query, if any."""

    data: list[Path] = field(default_factory=list)
    negatives: list[Path] = field(default_factory=list)
    readings: Path | None = None  # A table of the text on each picture's sign.
    # The folder of the pictures in `readings`, or else of unlabelled pictures for a comparison.
    pictures: Path | None = None
    country: str | None = None
    codes: Path | None = None  # A table of `country`'s sign codes for each class folder.
    selection: Selection = field(default_factory=Selection)
    partly_labelled: bool = False  # Whether the photos show signs that have no bounding box.
    url: str | None = None
    against: Model | None = None  # An older model to compare with. It runs in this process.

    @property
    def unlabelled(self) -> list[Path]:
        """The folders whose pictures are compared without regard to any labels."""
        return [self.pictures] if self.pictures and not self.readings else []


def evaluate(model: Model, task: Evaluation, out: Path) -> Findings:
    """Score `model` on the task's data, write the report into `out`, and print the figures."""
    _check_options(model, task, out)
    training, paths = (
        training_record(model.folder.path),
        task.data + task.negatives + task.unlabelled,
    )
    with ExitStack() as archives, noting_skips() as skipped:
        roots = {path: archives.enter_context(unpacked(path)) for path in paths}
        folders, scorer = list(roots.values()), _Scorer(model, task, skipped)
        for path in task.data:
            scorer.add_labelled(_set_name(path, paths), roots[path])
        for path in task.negatives:
            name = _set_name(path, paths) if len(task.negatives) > 1 else "negatives"
            scorer.add_negatives(name, roots[path])
        if task.readings:
            folders.append(archives.enter_context(unpacked(task.pictures or task.readings.parent)))
            scorer.add_readings(task.readings, folders[-1])
        for path in task.unlabelled:
            scorer.add_unlabelled(_set_name(path, paths), roots[path])
        if scorer.sets and any(
            each and each.manifest.none_output for each in (model, task.against)
        ):
            scorer.add_crops("generated", generated_cases(), "Blank, noise, text and shapes.")
        findings = Findings(
            model.manifest, scorer.sets, training, skipped, folders, comparison=scorer.comparison
        )
        out.mkdir(parents=True, exist_ok=True)
        write_report(out, model, findings)
    findings.print_summary()
    tables = f"{MISTAKES}, {CHANGES}" if task.against else MISTAKES
    say(f"Wrote {REPORT}, {tables} and {METRICS} into {out}.")
    return findings


def _check_options(model: Model, task: Evaluation, out: Path) -> None:
    """Raise a TrainingError for options that are missing, would go unused or would lose data."""
    if not (task.data or task.negatives or task.readings or (task.against and task.pictures)):
        raise TrainingError("There is nothing to score. Give --data, --negatives or --readings.")
    if task.unlabelled and not task.against:
        raise TrainingError(
            "--pictures names the folder for --readings, or unlabelled pictures for --against. "
            "Did you mean --data?"
        )
    if task.codes and not (task.country and task.data):
        raise TrainingError("--codes needs --data, and the --country whose codes they are.")
    if (task.selection.part or task.selection.only) and not task.data:
        raise TrainingError("--part and --only choose from --data, which is missing.")
    if task.country and not (model.takes(task.country) or model.any_country):
        known = ", ".join(model.countries) or "none"
        raise TrainingError(f"{model.name} has no country {task.country}. It has: {known}.")
    if model.vocabulary(task.country).country not in model.countries and task.codes:
        raise TrainingError(
            f"{model.name} has no codes for {task.country}, so --codes cannot be used. "
            "Name the class folders as the model names its classes."
        )
    if (out / MANIFEST).exists():
        raise TrainingError(
            f"{out} is a model folder with its own {METRICS}. Choose another --out."
        )


class _Scorer:
    """Scores each input of an evaluation, and collects the results in `sets` and `comparison`."""

    def __init__(self, model: Model, task: Evaluation, skipped: list[Skip]) -> None:
        self._task, self._selection, self._skipped = task, task.selection, skipped
        # A territory's signs have the codes of its country.
        self._country = task.country and model.vocabulary(task.country).country
        self._predictor: Predictor = (
            ServerPredictor(task.url, model, task.country)
            if task.url
            else LocalPredictor(model, task.country)
        )
        baseline = Baseline(task.against, model) if task.against else None
        self._classes = baseline.classes if baseline else model.classes
        self._id_count = baseline.id_count if baseline else None
        self.sets: list[ScoredSet] = []
        self.comparison = Comparison(baseline, task.country) if baseline else None

    def add_labelled(self, name: str, path: Path) -> None:
        """Score the data at `path`: photos with bounding boxes, or else crops."""
        if scenes := read_boxes(path):
            self._add_scenes(name, scenes, path)
        elif self.comparison and is_unlabelled(path):
            if self._selection.part or self._selection.only or self._task.codes:
                raise TrainingError(f"--part, --only and --codes need labels, but {path} has none.")
            self.add_unlabelled(name, path)
        else:
            options = self._selection, self._country, self._task.codes, self._id_count
            self.add_crops(name, *labelled_cases(path, self._classes, *options))

    def add_unlabelled(self, name: str, path: Path) -> None:
        """List the answers in which the two models differ, on all pictures at `path`."""
        assert self.comparison
        cases, _ = self._selection.sample_of(
            [Case(each, UNKNOWN) for each in picture_files(path)], ""
        )
        old = self.comparison.baseline.predictor(self._task.country)
        compared = compare_unlabelled(name, cases, old, self._predictor)
        if not compared.pictures:
            raise TrainingError(f"There is no readable picture in {name}.")
        self.comparison.unlabelled.append(compared)

    def add_negatives(self, name: str, path: Path) -> None:
        """Count false positives on pictures without signs. Photos also go through `detect`."""
        self.add_crops(name, negative_cases(path), "Pictures of no sign.")
        crops = self.sets[-1]
        if photos := [each.case for each in crops.trials() if is_photo(each.case)]:
            self._add(photos, lambda *run: [score_empty_photos(f"{crops.name}_detect", *run)])

    def add_readings(self, table: Path, pictures: Path) -> None:
        """Score the OCR on the pictures whose transcripts `table` lists."""
        about = f"The crops that {table.name} lists, from the picture to the answer."
        truths, about = self._selection.sample_of(read_transcripts(table, pictures), about)
        self._add(truths, lambda *run: [score_readings("readings", about, *run)])

    def add_crops(self, name: str, cases: list[Case], about: str) -> None:
        """Score the classification of crops. `about` describes them for the report."""
        cases, about = self._selection.sample_of(cases, about)
        self._add(cases, lambda some, model: [ScoredCrops(name, about, score(some, model, name))])

    def _add_scenes(self, name: str, scenes: Scenes, path: Path) -> None:
        """Score the detection of signs on the selected part of a data set with boxes."""
        if self._selection.only or self._task.codes:
            raise TrainingError(f"--only and --codes are for cropped signs, but {path} has boxes.")
        part = self._selection.part_of(scenes.train, scenes.validation, scenes.test)
        photos, about = self._selection.sample_of(*part)
        if self._task.partly_labelled:
            photos = [replace(each, boxes_every_sign=False) for each in photos]
            about += " Detections away from the boxes are not counted."
        classes = self._classes
        labels = translate_labels(scenes.classes, classes, path, self._country, self._id_count)
        labels = scored_labels(scenes, labels)
        self._add(
            photos, lambda some, model: score_scenes(name, about, some, labels, classes, model)
        )

    def _add(
        self, items: list[Item], scoring: Callable[[list[Item], Predictor], Sequence[ScoredSet]]
    ) -> None:
        """Score the items with the model, and with the older one if there is a comparison."""
        new = self._renamed(scoring(items, self._predictor))
        if empty := [each.name for each in new if not any(each.figures().values())]:
            raise TrainingError(f"There is no readable picture in {empty[0]}.")
        if self.comparison:
            unreadable = {each.file for each in self._skipped}
            readable = [each for each in items if str(each.file) not in unreadable]
            old = scoring(readable, self.comparison.baseline.predictor(self._task.country))
            self.comparison.add(self._renamed(old), new)
        self.sets += new

    def _renamed(self, sets: Sequence[ScoredSet]) -> Sequence[ScoredSet]:
        """Add a number such as "(2)" to each of these sets' names that is taken."""
        taken = {each.name for each in self.sets}
        for scored in sets:
            names = (scored.name, *(f"{scored.name} ({n})" for n in range(2, len(taken) + 2)))
            scored.name = next(each for each in names if each not in taken)
        return sets


def _set_name(path: Path, paths: list[Path]) -> str:
    """Name a scored set after its folder or file, or by its full path if that is ambiguous.

    Only a file loses its suffix, because a dot in a folder's name is part of the name.
    """

    def short_name(each: Path) -> str:
        return each.stem if each.is_file() else each.resolve().name

    return short_name(path) if [*map(short_name, paths)].count(short_name(path)) == 1 else str(path)
