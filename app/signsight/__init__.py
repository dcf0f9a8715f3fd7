"""Tell which traffic sign is in a picture.

    model = signsight.load()
    model.predict("street.jpg").predictions[0].name

Importing this loads no web framework, no training code and no TensorFlow.
"""

from signsight.box import Box
from signsight.errors import (
    InputError,
    ModelError,
    SignSightError,
    TooLargeError,
    UnsupportedFormatError,
)
from signsight.model.explainer import Explanation
from signsight.model.folder import SignClass
from signsight.model.model import Model, load
from signsight.model.result import Prediction, Result

__all__ = [
    "Box",
    "Explanation",
    "InputError",
    "Model",
    "ModelError",
    "Prediction",
    "Result",
    "SignClass",
    "SignSightError",
    "TooLargeError",
    "UnsupportedFormatError",
    "load",
]
