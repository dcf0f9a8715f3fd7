"""Find the models and example pictures that come with SignSight.

A wheel has them inside the package, and a source checkout has them at the repository's root.
"""

from pathlib import Path

# The names of the models that come with SignSight. The first is the default.
SHIPPED = ("gtsrb", "stvo", "europe")

_PACKAGE = Path(__file__).resolve().parents[1]


def shipped_model(name: str = SHIPPED[0]) -> Path:
    """Return the folder of the shipped model called `name`."""
    return _find("models") / name


def shipped_examples() -> Path:
    """Return the folder of the example pictures."""
    return _find("examples")


def _find(name: str) -> Path:
    """Return the folder `name` inside the installed package, or else at the checkout's root."""
    return _PACKAGE / name if (_PACKAGE / name).is_dir() else _PACKAGE.parents[1] / name
