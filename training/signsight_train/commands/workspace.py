"""Work happens beside the output folder, which appears whole or not at all."""

import hashlib
import shutil
import zlib
from collections.abc import Iterable
from pathlib import Path

from signsight_train.console import say
from signsight_train.datasets.dataset import Case, Dataset, Sample
from signsight_train.datasets.scenes import Scene
from signsight_train.errors import TrainingError


class Workspace:
    def __init__(self, out: Path, replace: bool, marker: str) -> None:
        """`marker` is the file by which we know an earlier result of the same command."""
        self.out = out.resolve()
        self.folder = self.out.with_name(f"{self.out.name}.partial")
        self._replace, self._marker = replace, marker
        self._check_out()

    def open(self, fingerprint: str) -> None:
        """Keep the checkpoints only if they stem from the same settings and data."""
        stamp = self.folder / "fingerprint"
        if stamp.is_file() and stamp.read_text() != fingerprint:
            say(f"The recipe or the data changed since {self.folder} was written; starting over.")
            shutil.rmtree(self.folder)
        elif not stamp.is_file() and self.folder.exists() and any(self.folder.iterdir()):
            raise TrainingError(f"{self.folder} is in the way. Move it, or choose another --out.")
        self.folder.mkdir(parents=True, exist_ok=True)
        stamp.write_text(fingerprint)

    def stage(self) -> Path:
        staged = self.folder / "result"
        shutil.rmtree(staged, ignore_errors=True)
        staged.mkdir()
        return staged

    def publish(self) -> None:
        self._check_out()
        if self.out.exists() and any(self.out.iterdir()):
            names = (self.out.with_name(f"{self.out.name}.old{n}") for n in range(1, 10_000))
            old = self.out.rename(next(name for name in names if not name.exists()))
            say(f"The previous {self.out.name} is now {old}.")
        (self.folder / "result").rename(self.out)
        shutil.rmtree(self.folder)

    def _check_out(self) -> None:
        if not self.out.exists() or (self.out.is_dir() and not any(self.out.iterdir())):
            return
        if not (self.out / self._marker).is_file():
            raise TrainingError(f"{self.out} exists and holds no model. Choose another --out.")
        if not self._replace:
            raise TrainingError(
                f"{self.out} holds a model. Choose another --out, or add --replace."
            )


def stamps_of(scenes: list[Scene]) -> list[object]:
    """Their boxes and their files' checksums."""
    return [(each.signs, each.others, zlib.crc32(each.file.read_bytes())) for each in scenes]


def fingerprint(settings: object, samples: Iterable[Sample]) -> str:
    digest = hashlib.sha256(repr(settings).encode())
    for sample in samples:
        digest.update(sample.pixels.tobytes() + repr((sample.label, sample.variants)).encode())
    return digest.hexdigest()


def dataset_fingerprint(dataset: Dataset) -> str:
    """Changes with whatever a finished run learned from or was scored on."""
    scenes = dataset.scenes
    photos = [stamps_of(part) for part in (scenes.train, scenes.validation, scenes.test)]
    test = [(case.answers, _checksum_of(case)) for case in dataset.test]
    facts = dataset.classes, photos, test, len(dataset.train)
    return fingerprint(facts, dataset.train + dataset.validation)


def _checksum_of(case: Case) -> int | None:
    try:
        return zlib.crc32(case.read())
    except OSError:  # Scoring lists it as skipped.
        return None
