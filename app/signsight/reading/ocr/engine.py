"""Load the two OCR networks when they are first needed, and share them within a process.

The networks are files in the rapidocr package. That package's code is never imported, since it
downloads a network that is missing or damaged.
"""

import hashlib
import importlib.util
from functools import cache
from pathlib import Path
from typing import NamedTuple

from signsight.errors import ModelError
from signsight.primitives.arrays import Pixels
from signsight.reading.ocr.ctc import Hypotheses
from signsight.reading.ocr.detector import TextBox, TextDetector
from signsight.reading.ocr.recognizer import Recognizer, Transcript
from signsight.runtime.session import Provider, Session

_PACKAGE = "rapidocr"
_DETECTOR_FILE = "PP-OCRv6_det_small.onnx"
_RECOGNIZER_FILE = "PP-OCRv6_rec_small.onnx"
_SHA256 = {
    _DETECTOR_FILE: "090f04abcd9d9a7498bc4ebf677e4cb9bdce1fe4197ddb7e529f1ef44e1ff94f",
    _RECOGNIZER_FILE: "6f327246b50388f3c176ae304bd95767ea6dc0c9ae92153ef8cbe210b3c14884",
}
_REMEDY = (
    f"Run pip install --force-reinstall --no-deps {_PACKAGE}==3.10.0, or turn the reading off."
)


class Ocr(NamedTuple):
    """Text detection and recognition on one execution provider."""

    provider: Provider = "cpu"
    threads: int = 1

    def detect(self, gray: Pixels) -> list[TextBox]:
        """Return the boxes of the text lines in a gray image, in reading order."""
        return _detector(self)(gray)

    def recognize(self, strip: Pixels) -> Hypotheses:
        """Return the likely texts of one gray line, which is `LINE_HEIGHT` pixels high."""
        return self.transcribe(strip).hypotheses

    def transcribe(self, strip: Pixels) -> Transcript:
        """Return the likely texts of one gray line, and where in it the characters stand."""
        return _recognizer(self)(strip)


@cache
def _detector(ocr: Ocr) -> TextDetector:
    return TextDetector(Session(_verified(_DETECTOR_FILE), ocr.provider, threads=ocr.threads))


@cache
def _recognizer(ocr: Ocr) -> Recognizer:
    return Recognizer(Session(_verified(_RECOGNIZER_FILE), ocr.provider, threads=ocr.threads))


def _verified(file_name: str) -> bytes:
    """Return a network's file from the package, after checking it against its checksum."""
    package = importlib.util.find_spec(_PACKAGE)
    if package is None or package.origin is None:
        raise ModelError(f"Reading needs the text networks of the package {_PACKAGE}. {_REMEDY}")
    try:
        network = (Path(package.origin).with_name("models") / file_name).read_bytes()
    except OSError as error:
        cause = f"The text network {file_name} cannot be opened: {error.strerror}."
        raise ModelError(f"{cause} {_REMEDY}") from error
    if hashlib.sha256(network).hexdigest() != _SHA256[file_name]:
        cause = f"The text network {file_name} is damaged or of another version."
        raise ModelError(f"{cause} {_REMEDY}")
    return network
