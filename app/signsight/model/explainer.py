"""Show what decided an answer."""

import math
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from signsight.arrays import Floats, Pixels
from signsight.model.folder import EXPLAINER
from signsight.model.recognition import Recognition
from signsight.model.recognizer import Recognizer
from signsight.model.session import Session

_POSITIONS = 16  # Of the patch along each side.


class Explanation(NamedTuple):
    heat: Floats  # From 0 to 1, one value for each pixel of the network's input.
    feature_maps: list[Pixels]  # One sheet for each convolution layer.

    @property
    def heatmap(self) -> Pixels:
        colours = cv2.applyColorMap((self.heat * 255).astype(np.uint8), cv2.COLORMAP_INFERNO)
        return cv2.cvtColor(colours, cv2.COLOR_BGR2RGB)


class Explainer:
    def __init__(self, recognizer: Recognizer) -> None:
        self._recognizer = recognizer
        self._classifier = recognizer.classifier

    def explain(self, recognition: Recognition) -> Explanation:
        answer = int(recognition.probabilities.argmax())
        return Explanation(
            self._heat(recognition.view, answer), self.feature_maps(recognition.view)
        )

    def feature_maps(self, view: Pixels) -> list[Pixels]:
        if self._layers is None:
            return []
        outputs = self._layers.run(self._classifier.preprocessing.batch([view]))
        return [_sheet(maps[0]) for maps in outputs]

    @cached_property
    def _layers(self) -> Session | None:
        folder = self._recognizer.folder
        if not folder.has(EXPLAINER):
            return None
        return Session(folder.read(EXPLAINER), self._recognizer.provider)

    def _heat(self, view: Pixels, answer: int) -> Floats:
        """Slide a blank patch over the input and see how far the answer's odds fall.

        This needs no gradients, so it works for every model that the service can run.
        """
        side = len(view)
        centres = (np.arange(_POSITIONS) + 0.5) * side / _POSITIONS
        spans = abs(np.arange(side) + 0.5 - centres[:, None]) < side / 8  # (positions, side)
        masks = (spans[:, None, :, None] & spans[None, :, None, :]).reshape(-1, side, side)
        hidden = np.where(masks[..., None], view.mean(axis=(0, 1)).astype(np.uint8), view)
        rows = [view[None], *np.split(hidden, _POSITIONS)]  # A row at a time bounds the memory.
        logits = np.concatenate([self._classifier.logits(row) for row in rows])
        # Log-odds still move where a probability is stuck near 1.
        odds = logits[:, answer] - np.logaddexp.reduce(np.delete(logits, answer, axis=1), axis=1)
        falls = np.maximum(odds[0] - odds[1:], 0)
        heat: Floats = (masks * falls[:, None, None]).sum(axis=0) / masks.sum(axis=0)
        return heat / max(float(heat.max()), 1e-6)


def _sheet(maps: Floats) -> Pixels:
    """Tile (height, width, channels), each channel at its own full contrast."""
    height, width, count = maps.shape
    columns = math.ceil(math.sqrt(2 * count))
    rows = math.ceil(count / columns)
    tiles = np.full((rows * columns, height + 1, width + 1), 128, np.uint8)
    levels = maps / np.maximum(maps.max(axis=(0, 1)), 1e-6) * 255
    tiles[:count, :height, :width] = levels.transpose(2, 0, 1)
    sheet = tiles.reshape(rows, columns, height + 1, width + 1).swapaxes(1, 2)
    return sheet.reshape(rows * (height + 1), -1)[:-1, :-1]
