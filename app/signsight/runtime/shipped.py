"""Files that a wheel carries inside the package, and a checkout beside it."""

from pathlib import Path

SHIPPED = ("gtsrb", "stvo", "europe")  # The first is the default.

_PACKAGE = Path(__file__).resolve().parents[1]


def shipped_model(name: str = SHIPPED[0]) -> Path:
    return _find("models") / name


def shipped_examples() -> Path:
    return _find("examples")


def _find(name: str) -> Path:
    return _PACKAGE / name if (_PACKAGE / name).is_dir() else _PACKAGE.parents[1] / name
