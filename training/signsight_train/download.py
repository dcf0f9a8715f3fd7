"""`signsight-train download`: fetch the public data sets from their authors."""

import shutil
import zipfile
from pathlib import Path
from typing import NamedTuple

import pooch

from signsight_train.console import say
from signsight_train.errors import TrainingError

_GTSRB = "https://sid.erda.dk/public/archives/daaeac0d7ce1152aea9b61d9f1e19370"
_GTSDB = "https://sid.erda.dk/public/archives/ff17dc924eba88d5d01a807357d6614c"
_CIFAR = "https://www.cs.toronto.edu/~kriz"


class Archive(NamedTuple):
    home: str
    name: str
    md5: str | None


DATA_SETS = {
    "gtsrb": [
        Archive(_GTSRB, "GTSRB_Final_Training_Images.zip", "f33fd80ac59bff73c82d25ab499e03a3"),
        Archive(_GTSRB, "GTSRB_Final_Test_Images.zip", "c7e4e6327067d32654124b0fe9e82185"),
        Archive(_GTSRB, "GTSRB_Final_Test_GT.zip", "fe31e9c9270bbcd7b84b7f21a9d9d9e5"),
    ],
    "gtsdb": [Archive(_GTSDB, "FullIJCNN2013.zip", None)],
    "cifar-100": [Archive(_CIFAR, "cifar-100-python.tar.gz", "eb9058c3a382ffc7106e4002c42a8d85")],
}


def download(name: str, archives: list[Archive], out: Path, mirror: str | None) -> None:
    """Fetch into `out`/archives, and unpack into `out`/`name`, whole or not at all."""
    folder, unfinished = out / name, out / f"{name}.partial"
    if folder.exists():
        return say(f"{folder} is there already.")
    files = [_fetch(archive, out / "archives", mirror) for archive in archives]
    say(f"Unpacking into {folder}.")
    unfinished.mkdir(exist_ok=True)
    for file in files:
        if file.suffix != ".zip":
            shutil.copy(file, unfinished)  # CIFAR-100 is read from its archive.
            continue
        try:
            shutil.unpack_archive(file, unfinished)
        except (shutil.ReadError, zipfile.BadZipFile) as error:
            raise TrainingError(f"{file} is damaged. Delete it and download again.") from error
    unfinished.rename(folder)


def _fetch(archive: Archive, folder: Path, mirror: str | None) -> Path:
    url = f"{(mirror or archive.home).rstrip('/')}/{archive.name}"
    if archive.md5 is None:
        say(f"No checksum is published for {archive.name}; only the ZIP file's own are checked.")
    checksum = archive.md5 and f"md5:{archive.md5}"
    try:
        return Path(pooch.retrieve(url, checksum, archive.name, folder, progressbar=True))
    except (OSError, ValueError) as error:
        raise TrainingError(f"Cannot download {url}: {error}") from error
