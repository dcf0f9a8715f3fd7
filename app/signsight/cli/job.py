"""What happens to one file."""

import itertools
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from signsight import Model, Result, load
from signsight.cli.annotate import annotated
from signsight.errors import InputError
from signsight.model.session import Provider
from signsight.picture.picture import Picture
from signsight.settings import Settings, too_many_bytes

Report: TypeAlias = dict[str, Any]  # `filename`, and a result, `signs` or an `error`.


@dataclass(frozen=True)
class Job:
    settings: Settings
    model_dir: Path
    detect: bool
    locate: bool
    min_confidence: float
    annotate: Path | None

    @property
    def model(self) -> Model:
        return _load(self.model_dir, self.settings.provider)


class Task(NamedTuple):
    file: Path
    copy_name: Path  # Below the folder of annotated copies.


def check_job(job: Job) -> None:
    """A bad model or output folder should stop the run before its first line."""
    _ = job.model
    if job.annotate:
        job.annotate.mkdir(parents=True, exist_ok=True)


def run_tasks(job: Job, tasks: list[Task]) -> list[Report]:
    return [{"filename": str(task.file)} | _answer(job, task) for task in tasks]


def _answer(job: Job, task: Task) -> Report:
    try:
        picture = Picture(_read(task.file, job.settings), job.settings.pixel_limits)
        signs = (
            job.model.detect(picture, min_confidence=job.min_confidence)
            if job.detect
            else [job.model.predict(picture, locate=job.locate, min_confidence=job.min_confidence)]
        )
        if job.annotate:
            _save_copy(picture, signs, job.annotate / task.copy_name)
    except (InputError, OSError) as error:
        return {"error": {"detail": str(error)}}
    results = [sign.to_dict() for sign in signs]
    return {"signs": results} if job.detect else dict(results[0])


def _read(file: Path, settings: Settings) -> bytes:
    if file.stat().st_size > settings.max_upload_bytes:
        raise too_many_bytes("picture", settings.max_upload_bytes, "max_upload_bytes")
    return file.read_bytes()


def _save_copy(picture: Picture, signs: list[Result], path: Path) -> None:
    def label(sign: Result) -> str:
        name = sign.predictions[0].name
        return f"{name} {sign.confidence:.0%}" if sign.recognized else "not recognized"

    image = annotated(picture, ((sign.box, label(sign), sign.recognized) for sign in signs))
    path.parent.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):  # Never write over a file, least of all an original.
        target = path.with_name(f"{path.stem}{f'-{number}' if number > 1 else ''}.jpg")
        try:
            with target.open("xb") as file:
                return image.save(file, "JPEG", quality=90)
        except FileExistsError:
            continue


@cache
def _load(model_dir: Path, provider: Provider) -> Model:
    return load(model_dir, provider)
