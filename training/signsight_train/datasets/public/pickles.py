"""Read the pickled data sets: Udacity's version of GTSRB, and CIFAR-100.

A pickle can run arbitrary code, so these files are loaded by a restricted unpickler that builds
only plain data and NumPy arrays.
"""

import pickle
import tarfile
import zlib
from collections.abc import Iterable
from itertools import groupby, pairwise
from pathlib import Path
from typing import IO, Any

import numpy as np

from signsight.primitives.arrays import Pixels
from signsight_train.datasets.classes import named_classes
from signsight_train.datasets.dataset import Dataset, Sample, as_cases
from signsight_train.datasets.public import gtsrb
from signsight_train.errors import TrainingError


def read_udacity(folder: Path) -> Dataset:
    """Read train.p, valid.p and test.p from `folder`. With 43 classes they are taken for GTSRB."""
    files = {path.name.casefold(): path for path in folder.iterdir()}
    train, validation, test = (
        _udacity_samples(files[name]) if name in files else []
        for name in ("train.p", "valid.p", "test.p")
    )
    count = max((sample.label for sample in train + validation + test), default=0) + 1
    if count != gtsrb.CLASS_COUNT:
        return Dataset(named_classes(map(str, range(count))), train, validation, as_cases(test))
    return Dataset(
        gtsrb.classes(), _grouped_by_track(train), _grouped_by_track(validation), as_cases(test)
    )


def read_cifar(path: Path) -> Dataset:
    """Read CIFAR-100 from cifar-100-python.tar.gz, or from the folder that it unpacks to."""
    parts = {}
    try:
        if path.is_dir():
            for name in ("meta", "train", "test"):
                with (path / name).open("rb") as file:
                    parts[name] = _load(file, path / name)
        else:
            with tarfile.open(path) as archive:
                for member in archive:
                    name = Path(member.name).name
                    if name in ("meta", "train", "test") and member.isfile():
                        parts[name] = _load(archive.extractfile(member), path / name)
        names = parts["meta"]["fine_label_names"]
        train, test = (_cifar_samples(parts[name], name) for name in ("train", "test"))
    except (KeyError, ValueError, TypeError, EOFError, tarfile.TarError, zlib.error) as error:
        raise TrainingError(f"{path} is not CIFAR-100's Python archive ({error!r}).") from error
    return Dataset(named_classes(names), train, test=as_cases(test))


def _udacity_samples(path: Path) -> list[Sample]:
    """Read one Udacity pickle: a dict of `features` (n, height, width, 3) and `labels` (n,)."""
    with path.open("rb") as file:
        content = _load(file, path)
    if not isinstance(content, dict) or not {"features", "labels"} <= content.keys():
        raise TrainingError(f"{path} must hold a dict with `features` and `labels`.")
    pictures, labels = np.asarray(content["features"]), np.asarray(content["labels"])
    if pictures.dtype != np.uint8 or pictures.shape[3:] != (3,):
        raise TrainingError(f"{path}: `features` must be bytes of shape (n, height, width, 3).")
    if labels.shape != pictures.shape[:1] or labels.dtype.kind not in "iu" or (labels < 0).any():
        raise TrainingError(f"{path}: `labels` must hold one class number for each picture.")
    return _as_samples(pictures, labels, path.name)


def _cifar_samples(part: dict[str, Any], name: str) -> list[Sample]:
    """Convert one part of CIFAR-100, whose rows are flat channel-first 32x32 images, to samples."""
    planes = np.asarray(part["data"], np.uint8).reshape(-1, 3, 32, 32)
    return _as_samples(
        np.ascontiguousarray(planes.transpose(0, 2, 3, 1)), part["fine_labels"], name
    )


def _as_samples(pictures: Pixels, labels: Iterable[int], file: str) -> list[Sample]:
    """Pair pictures with their labels as samples, each named FILE[INDEX] and in its own group."""
    return [
        Sample(pixels, int(label), f"{file}[{index}]", name=f"{file}[{index}]")
        for index, (pixels, label) in enumerate(zip(pictures, labels, strict=True))
    ]


def _grouped_by_track(samples: list[Sample]) -> list[Sample]:
    """Give the frames of each GTSRB track a common group, so that a split keeps them together.

    Udacity's pickles have no file names, but they store each track's frames consecutively.
    """
    grouped = []
    for _, run in groupby(samples, lambda sample: sample.label):
        frames = list(run)
        for start, end in pairwise(_track_bounds(np.array([each.pixels for each in frames]))):
            grouped += [each._replace(group=frames[start].group) for each in frames[start:end]]
    return grouped


def _track_bounds(frames: Pixels) -> list[int]:
    """Return the index at which each track starts in one class's frames, and then their count.

    All tracks have the same length, except that one may be shorter. Each position of that short
    track is tried, and the one wins whose boundaries have the largest frame differences.
    """
    count, length = len(frames), gtsrb.FRAMES_PER_TRACK
    missing = -count % length
    jumps = abs(np.diff(frames.astype(np.int16), axis=0)).mean(axis=(1, 2, 3))
    starts = np.arange(length, count, length)
    choices = [starts - missing * (starts > short) for short in range(0, count, length)]
    return [0, *max(choices, key=lambda choice: jumps[choice - 1].sum()).tolist(), count]


def _load(file: IO[bytes] | None, path: Path) -> Any:
    """Unpickle plain data and arrays from `file`, or raise a TrainingError that names `path`."""
    assert file is not None
    try:
        # CIFAR-100 was pickled by Python 2, whose byte strings need the Latin-1 encoding.
        return _ArraysOnlyUnpickler(file, encoding="latin1").load()
    except Exception as error:  # Unpickling a damaged file can raise any type of exception.
        raise TrainingError(f"Cannot read {path}: {error}") from error


class _ArraysOnlyUnpickler(pickle.Unpickler):
    """An unpickler that builds only plain data and NumPy arrays, so a file cannot run code."""

    def find_class(self, module: str, name: str) -> Any:
        """Resolve the few globals that pickled arrays need, and refuse every other one."""
        module = module.replace("numpy.core", "numpy._core")
        match f"{module}.{name}":
            case "numpy.dtype":
                return _safe_dtype
            case "numpy.ndarray":
                # A genuine pickle only passes this class to `_reconstruct`, whose stand-in ignores
                # it. A pickle that could call the class could forge pointers.
                return None
            case "numpy._core.multiarray._reconstruct":
                return lambda *_: np.empty(0)
            case (
                "numpy._core.multiarray.scalar"
                | "numpy._core.numeric._frombuffer"
                | "_codecs.encode"
            ):
                return super().find_class(module, name)
        raise pickle.UnpicklingError(f"it would run {module}.{name}; only arrays are read.")


def _safe_dtype(name: str, *_: object) -> np.dtype[Any]:
    """Build a NumPy dtype for the unpickler, refusing any but numbers, booleans and strings."""
    dtype = np.dtype(name, copy=True)
    if dtype.kind not in "biufSU":
        raise pickle.UnpicklingError(
            "it holds an array of objects; only numbers and text are read."
        )
    return dtype
