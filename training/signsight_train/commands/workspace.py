"""Keep a run's checkpoints and unfinished result beside its output folder.

Work happens in OUT.partial, and the finished result is renamed to OUT, so the output folder is
either complete or absent. A fingerprint of the settings and data decides whether an interrupted run
may resume from the checkpoints.
"""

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
    """The working folder OUT.partial of a resumable run, and the step that publishes its result."""

    def __init__(self, out: Path, replace: bool, marker: str) -> None:
        """Check that the output folder may be written. Nothing is created yet.

        Args:
            out: The folder in which the result will appear.
            replace: Whether an earlier result in `out` may be moved aside.
            marker: The name of the file that identifies a folder as such an earlier result.
        """
        self.out = out.resolve()
        self.folder = self.out.with_name(f"{self.out.name}.partial")
        self._replace, self._marker = replace, marker
        self._check_out()

    def open(self, fingerprint: str) -> None:
        """Create the working folder, or resume in it if it was made with the same fingerprint."""
        stamp = self.folder / "fingerprint"
        if stamp.is_file() and stamp.read_text() != fingerprint:
            say(f"The recipe or the data changed since {self.folder} was written; starting over.")
            shutil.rmtree(self.folder)
        elif not stamp.is_file() and self.folder.exists() and any(self.folder.iterdir()):
            raise TrainingError(f"{self.folder} is in the way. Move it, or choose another --out.")
        self.folder.mkdir(parents=True, exist_ok=True)
        stamp.write_text(fingerprint)

    def stage(self) -> Path:
        """Return an empty folder in which to assemble the result before `publish`."""
        staged = self.folder / "result"
        shutil.rmtree(staged, ignore_errors=True)
        staged.mkdir()
        return staged

    def publish(self) -> None:
        """Rename the staged result to the output folder, and delete the working folder.

        An earlier result is kept as OUT.old1, or under the next free number.
        """
        self._check_out()
        if self.out.exists() and any(self.out.iterdir()):
            names = (self.out.with_name(f"{self.out.name}.old{n}") for n in range(1, 10_000))
            old = self.out.rename(next(name for name in names if not name.exists()))
            say(f"The previous {self.out.name} is now {old}.")
        (self.folder / "result").rename(self.out)
        shutil.rmtree(self.folder)

    def _check_out(self) -> None:
        """Raise unless the output folder is absent, empty, or a result that may be replaced."""
        if not self.out.exists() or (self.out.is_dir() and not any(self.out.iterdir())):
            return
        if not (self.out / self._marker).is_file():
            raise TrainingError(f"{self.out} exists and holds no model. Choose another --out.")
        if not self._replace:
            raise TrainingError(
                f"{self.out} holds a model. Choose another --out, or add --replace."
            )


def scene_fingerprints(scenes: list[Scene]) -> list[object]:
    """Return each scene's bounding boxes and file checksum, as input for `fingerprint`."""
    return [(each.signs, each.others, zlib.crc32(each.file.read_bytes())) for each in scenes]


def fingerprint(settings: object, samples: Iterable[Sample]) -> str:
    """Return a SHA-256 hash of `repr(settings)` and of the samples' pixels and labels."""
    digest = hashlib.sha256(repr(settings).encode())
    for sample in samples:
        digest.update(sample.pixels.tobytes() + repr((sample.label, sample.variants)).encode())
    return digest.hexdigest()


def dataset_fingerprint(dataset: Dataset) -> str:
    """Hash a data set's classes and all its parts, so that any change to them is noticed."""
    scenes = dataset.scenes
    photos = [scene_fingerprints(part) for part in (scenes.train, scenes.validation, scenes.test)]
    test = [(case.answers, _checksum_of(case)) for case in dataset.test]
    facts = dataset.classes, photos, test, len(dataset.train)
    return fingerprint(facts, dataset.train + dataset.validation)


def _checksum_of(case: Case) -> int | None:
    """Return the CRC-32 of a test picture, or None if its file cannot be read."""
    try:
        return zlib.crc32(case.read())
    except OSError:  # Scoring will report the unreadable file as skipped.
        return None
