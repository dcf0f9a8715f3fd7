"""Find the models and example pictures that come with SignSight.

A wheel has them inside the package, and a source checkout has them at the repository's root.
The command line reads these names before it limits the libraries' threads, so this module must not
import NumPy or onnxruntime.
"""

from pathlib import Path

WORLD = "world"  # The shipped model that takes every country.
# The names of the models and presets that come with SignSight. The first is the default.
SHIPPED = ("gtsrb", "stvo", "europe", WORLD)

_PACKAGE = Path(__file__).resolve().parents[1]


def shipped_model(name: str = SHIPPED[0]) -> Path:
    """Return the folder of the shipped model called `name`.

    A preset has no folder. `signsight.model.folder.open_model` opens every kind of model.
    """
    return _find("models") / name


def shipped_examples() -> Path:
    """Return the folder of the example pictures."""
    return _find("examples")


def _find(name: str) -> Path:
    """Return the folder `name` inside the installed package, or else at the checkout's root."""
    return _PACKAGE / name if (_PACKAGE / name).is_dir() else _PACKAGE.parents[1] / name
