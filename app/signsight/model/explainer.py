"""Show what decided an answer."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from signsight.model.folder import EXPLAINER, ModelFolder
from signsight.model.networks.classifier import Classifier
from signsight.model.results import schema
from signsight.model.results.result import Result
from signsight.picture.annotate import png_data_url
from signsight.primitives.arrays import Floats, Pixels, as_pixels
from signsight.runtime.session import Session

_POSITIONS = 16  # Of the patch along each side.
_PATCH = 1 / 4  # Of a side: enough to hide one digit.


@dataclass(frozen=True, eq=False)
class Explanation:
    result: Result
    explained_class_id: int | None  # What the heat speaks for. None is "none of these".
    heat: Floats  # From 0 to 1, one value for each pixel of the network's input.
    feature_maps: list[Pixels]  # One sheet for each convolution layer.

    @property
    def heatmap(self) -> Pixels:
        colours = cv2.applyColorMap((self.heat * 255).astype(np.uint8), cv2.COLORMAP_INFERNO)
        return as_pixels(cv2.cvtColor(colours, cv2.COLOR_BGR2RGB))

    def to_dict(self) -> schema.Explained:
        """The body of POST /explain."""
        return {
            **self.result.to_dict(preview=True),
            "explained_class_id": self.explained_class_id,
            "heatmap": png_data_url(self.heatmap),
            "feature_maps": [png_data_url(sheet) for sheet in self.feature_maps],
        }


class Explainer:
    def __init__(self, classifier: Classifier, folder: ModelFolder) -> None:
        self._classifier, self._folder = classifier, folder

    def explain(self, result: Result) -> Explanation:
        """Explain the classifier's likeliest output, which may be "none of these"."""
        view, classes = result.view, self._folder.manifest.classes
        answer = int(self._classifier.logits([view]).argmax())
        class_id = classes[answer].class_id if answer < len(classes) else None
        return Explanation(result, class_id, self._heat(view, answer), self.feature_maps(view))

    def feature_maps(self, view: Pixels) -> list[Pixels]:
        if not self._folder.has(EXPLAINER):
            return []
        outputs = self._layers.run(self._classifier.preprocessing.batch([view]))
        return [_sheet(maps[0]) for maps in outputs]

    @cached_property
    def _layers(self) -> Session:
        """On the CPU: it sees one small picture now and then."""
        return Session(self._folder.read(EXPLAINER))

    def _heat(self, view: Pixels, answer: int) -> Floats:
        """Slide a blank patch over the input and see how far the answer's odds fall.

        This needs no gradients, so it works for every model that the service can run.
        """
        side = len(view)
        centres = (np.arange(_POSITIONS) + 0.5) * side / _POSITIONS
        spans = abs(np.arange(side) + 0.5 - centres[:, None]) < side * _PATCH / 2
        masks = (spans[:, None, :, None] & spans[None, :, None, :]).reshape(-1, side, side)
        hidden = np.where(masks[..., None], view.mean(axis=(0, 1)).astype(np.uint8), view)
        logits = self._classifier.logits([view, *hidden])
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
