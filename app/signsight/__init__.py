"""Tell which traffic sign is in a picture.

    model = signsight.load()
    model.predict("street.jpg").predictions[0].name

This package loads no training code, and only `signsight.api` loads a web framework.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from signsight.errors import (
    InputError,
    ModelError,
    SignSightError,
    TooLargeError,
    UnsupportedFormatError,
)
from signsight.primitives.box import Box
from signsight.runtime.telemetry import turn_off_telemetry
from signsight.surveying import Sign, Stretch, Survey, survey

__all__ = [
    "Box",
    "Explanation",
    "InputError",
    "Model",
    "ModelError",
    "Prediction",
    "Result",
    "Sign",
    "SignClass",
    "SignSightError",
    "Signs",
    "Stretch",
    "Survey",
    "TooLargeError",
    "UnsupportedFormatError",
    "load",
    "survey",
]

turn_off_telemetry()

# These come on first use, so that a program can still set NumPy's and OpenCV's thread counts.
if TYPE_CHECKING:
    from signsight.model.model import Explanation, Model, Prediction, Result, SignClass, Signs, load
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("signsight.model.model"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
