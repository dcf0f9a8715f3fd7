"""The tasks that an executor's workers run: each searches one video or one photo.

A worker may be a thread, a process or another machine. A task therefore carries neither weights
nor pictures. It names the model and the file, and the worker checks that its own are the same.
"""

import copy
import socket
import threading
from contextlib import suppress
from functools import lru_cache
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

from signsight.errors import InputError, ModelError, SignSightError
from signsight.model.folder import checksum
from signsight.model.model import Model, load
from signsight.picture import PixelLimits
from signsight.picture.video import Video
from signsight.runtime.session import Provider
from signsight.runtime.shipped import SHIPPED
from signsight.surveying.scanning.files import (
    SearchedFrame,
    SearchedPhoto,
    search_photo,
    search_video,
)

# A worker's file counts as the survey's if its size and this many first bytes are equal. The size
# alone would not do, since many dashcams give all their files one size.
_COMPARED_BYTES = 2**16
# A worker keeps this many models loaded. A second one lets two surveys share the workers.
_MAX_LOADED_MODELS = 2
_LOADING = threading.Lock()  # It keeps a worker's threads from each loading the model.


class SearchedVideo(NamedTuple):
    """A video whose signs have been detected but not yet stored."""

    frames: list[SearchedFrame]
    damage: str | None


class ModelReference:
    """A model that is pickled by its name and version, and loaded once by each worker process."""

    def __init__(self, model: Model) -> None:
        self._model: Model | None = model
        shipped = [model.name] if model.name in SHIPPED else []
        self._sources = (*shipped, str(model.folder.path.absolute()))
        self._identity = _release(), model.name, model.version, model.provider

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_model": None}

    def get(self) -> Model:
        """Return the model, or raise a ModelError if this worker does not have it."""
        with _LOADING:
            return self._model or _loaded(self._sources, *self._identity)


class VideoTask:
    """Searches one video, on one thread."""

    def __init__(self, video: Video, model: ModelReference) -> None:
        self._file, self._video, self._model = _SharedFile(video.path), video, model

    def __call__(self) -> SearchedVideo | InputError | OSError:
        """Return the video's frames, or the error if the file itself is at fault."""
        video, model = copy.copy(self._video), self._model.get()
        video.path = self._file.checked()
        try:
            return SearchedVideo(list(search_video(video, model, threads=1)), video.damage)
        except (InputError, OSError) as error:
            return error


class PhotoTask:
    """Searches one photo."""

    def __init__(
        self, file: Path, is_upside_down: bool, model: ModelReference, limits: PixelLimits
    ) -> None:
        self._file, self._is_upside_down = _SharedFile(file), is_upside_down
        self._model, self._limits = model, limits

    def __call__(self) -> SearchedPhoto | InputError | OSError:
        """Return the photo's signs, or the error if the file itself is at fault."""
        model = self._model.get()
        return search_photo(self._file.checked(), self._is_upside_down, model, self._limits)


class _SharedFile:
    """A file that the survey and its workers must see alike, under one absolute path."""

    def __init__(self, path: Path) -> None:
        self._path, self._fingerprint = path.absolute(), _fingerprint(path)

    def checked(self) -> Path:
        """Return the path, or raise a SignSightError if this worker sees another file or none."""
        if (own := _fingerprint(self._path)) != self._fingerprint:
            problem = "sees a different file at" if own else "cannot read"
            raise SignSightError(
                f"The worker on {socket.gethostname()} {problem} {self._path}. Every worker must "
                "see the survey's files under the same path, as on a shared file system."
            )
        return self._path


def _fingerprint(path: Path) -> tuple[int, str] | None:
    """Return a file's size and the hash of its start, or None if it cannot be read."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return path.stat().st_size, checksum(file.read(_COMPARED_BYTES))
    return None


def _release() -> str:
    return metadata.version("signsight")


@lru_cache(_MAX_LOADED_MODELS)
def _loaded(
    sources: tuple[str, ...], release: str, name: str, version: str, provider: Provider
) -> Model:
    """Load the model with this name and version, from the worker's installation or a folder."""
    worker = f"The worker on {socket.gethostname()}"
    if _release() != release:
        raise ModelError(
            f"{worker} runs SignSight {_release()}, but the survey runs {release}. "
            "Install the same release everywhere."
        )
    for source in sources:
        try:
            model = load(source, provider)
        except ModelError as error:
            cause = str(error)
            continue
        if (model.name, model.version) == (name, version):
            return model
        cause = f"{source} holds {model.name} {model.version}."
    raise ModelError(
        f"{worker} does not have the model {name} {version}: {cause} Every worker needs the "
        "survey's model, shipped with SignSight or in a folder of the same path."
    )
