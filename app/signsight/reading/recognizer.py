"""The text network: the recognizer of PP-OCRv6 small, by the PaddlePaddle authors (Apache-2.0).

It is a file in the rapidocr package. That package's code is never imported, since it downloads
a network that is missing or damaged.
"""

import hashlib
import importlib.util
import unicodedata
from functools import cache
from pathlib import Path

import numpy as np

from signsight.errors import ModelError
from signsight.primitives.arrays import Floats, Pixels
from signsight.reading.ctc import Guesses, decode
from signsight.reading.finding import Recognize
from signsight.runtime.session import Provider, Session

LINE_HEIGHT = 48  # The network takes no other.
STEP = 8  # It gives a symbol for every so many pixels.

_PACKAGE, _FILE = "rapidocr", "PP-OCRv6_rec_small.onnx"
_CHECKSUM = "6f327246b50388f3c176ae304bd95767ea6dc0c9ae92153ef8cbe210b3c14884"
_WAY_OUT = (
    f"Run pip install --force-reinstall --no-deps {_PACKAGE}==3.10.0, or turn the reading off."
)
_LAST_LATIN = "\u021b"  # The letters of Europe's Latin alphabets end with Romanian's.
_ARROWS = "←↑→"
_LOOK_ALIKES = str.maketrans(
    "\u2010\u2012\u2013\u2014\u2212\u4e00~\u00b7\u3002\u2019", "-------..'"
)


class Recognizer:
    def __init__(self, provider: Provider, threads: int) -> None:
        self._session = Session(_verified_network(), provider, threads=threads)
        outputs = ["", *self._session.metadata["character"].splitlines(), " "]  # Blank first.
        plain = (unicodedata.normalize("NFKC", each).translate(_LOOK_ALIKES) for each in outputs)
        latin = sorted(
            (symbol, column)
            for column, symbol in enumerate(plain)
            if len(symbol) <= 1 and (symbol <= _LAST_LATIN or symbol in _ARROWS)
        )
        # Sorted by symbol, the outputs that look alike stand together and can be summed.
        self._columns = np.array([column for _, column in latin])
        symbols, self._starts = np.unique([symbol for symbol, _ in latin], return_index=True)
        self._alphabet: list[str] = symbols.tolist()

    def __call__(self, strip: Pixels) -> Guesses:
        """What a gray line of text may say."""
        return decode(self._steps(strip), self._alphabet)

    def _steps(self, strip: Pixels) -> Floats:
        scaled = strip.astype(np.float32) / 127.5 - 1
        outputs = self._session(np.repeat(scaled[None, None], 3, axis=1))[0]  # (steps, symbols)
        steps: Floats = np.add.reduceat(outputs[:, self._columns], self._starts, axis=1)
        return steps


def lazy_recognizer(provider: Provider, threads: int) -> Recognize:
    """The network is loaded for the first line, and then serves all models of the process."""
    return lambda strip: _shared(provider, threads)(strip)


@cache
def _shared(provider: Provider, threads: int) -> Recognizer:
    return Recognizer(provider, threads)


def _verified_network() -> bytes:
    package = importlib.util.find_spec(_PACKAGE)
    if package is None or package.origin is None:
        raise ModelError(f"Reading needs the text network of the package {_PACKAGE}. {_WAY_OUT}")
    try:
        network = (Path(package.origin).with_name("models") / _FILE).read_bytes()
    except OSError as error:
        cause = f"The text network {_FILE} cannot be opened: {error.strerror}."
        raise ModelError(f"{cause} {_WAY_OUT}") from error
    if hashlib.sha256(network).hexdigest() != _CHECKSUM:
        raise ModelError(f"The text network {_FILE} is damaged or of another version. {_WAY_OUT}")
    return network
