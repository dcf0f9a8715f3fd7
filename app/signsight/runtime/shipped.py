"""Find the models and example pictures that come with SignSight.

A wheel has them inside the package, and a source checkout has them at the repository's root.
"""

from functools import cache
from pathlib import Path

from signsight.errors import ModelError
from signsight.runtime.session import Provider, Session

WORLD = "world"  # The shipped model that takes every country.
# The names of the models and presets that come with SignSight. The first is the default.
SHIPPED = ("gtsrb", "stvo", "europe", WORLD)

_PACKAGE = Path(__file__).resolve().parents[1]


def shipped_model(name: str = SHIPPED[0]) -> Path:
    """Return the folder of the shipped model called `name`.

    A preset has no folder. `signsight.model.folder.open_model` opens every kind of model.
    """
    return _find("models") / name


@cache
def shipped_network(name: str, provider: Provider, threads: int) -> Session:
    """Load one of the small networks that all models share, such as "plate_finder", once.

    Raises:
        ModelError: If its file is missing or damaged.
    """
    file = shipped_model(name) / f"{name}.onnx"
    try:
        return Session(file.read_bytes(), provider, keep_buffers=True, threads=threads)
    except OSError as error:
        raise ModelError(
            f"Cannot read {file} ({error.strerror}). Install SignSight again."
        ) from error


def shipped_examples() -> Path:
    """Return the folder of the example pictures."""
    return _find("examples")


def _find(name: str) -> Path:
    """Return the folder `name` inside the installed package, or else at the checkout's root."""
    return _PACKAGE / name if (_PACKAGE / name).is_dir() else _PACKAGE.parents[1] / name
