"""Explain a classification with an occlusion heatmap and the classifier's feature maps."""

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

# For the occlusion heatmap, the occluding square takes this many positions along each axis.
_OCCLUDER_POSITIONS = 16
# The side of the occlusion heatmap's square, as a fraction of the classifier input's side. It is
# enough to hide one digit.
_OCCLUDER_SIDE = 1 / 4


@dataclass(frozen=True, eq=False)
class Explanation:
    """A result, with pictures that show what decided it.

    Attributes:
        result: The same result as `Model.predict` gives.
        explained_class_id: The class that the heatmap explains. None stands for "none of these".
        heat: How much each pixel of the classifier's input mattered, from 0 to 1.
        feature_maps: For each convolution layer, a gray picture with all of its channels.
    """

    result: Result
    explained_class_id: int | None
    heat: Floats
    feature_maps: list[Pixels]

    @property
    def heatmap(self) -> Pixels:
        """The `heat` as an RGB picture, in which brighter pixels mattered more."""
        colours = cv2.applyColorMap((self.heat * 255).astype(np.uint8), cv2.COLORMAP_INFERNO)
        return as_pixels(cv2.cvtColor(colours, cv2.COLOR_BGR2RGB))

    def to_dict(self) -> schema.Explained:
        """Return the explanation as JSON, which is the body of the reply to `POST /explain`."""
        return {
            **self.result.to_dict(preview=True),
            "explained_class_id": self.explained_class_id,
            "heatmap": png_data_url(self.heatmap),
            "feature_maps": [png_data_url(sheet) for sheet in self.feature_maps],
        }


class Explainer:
    """Makes the explanations for one model."""

    def __init__(self, classifier: Classifier, folder: ModelFolder) -> None:
        """Use the model's classifier, and its folder's network for feature maps if it has one."""
        self._classifier, self._folder = classifier, folder

    def explain(self, result: Result) -> Explanation:
        """Return the explanation of the likeliest output, which may be "none of these".

        A class that the country or the preset lacks counts as none, unless the result has a class.
        """
        view, vocabulary = result.view, result.query.vocabulary
        answer = int(self._classifier.logits([view]).argmax())
        if result.has_class and answer < vocabulary.output_count and answer not in vocabulary.local:
            answer = result.best
        class_id = vocabulary.classes[answer].class_id if answer in vocabulary.local else None
        return Explanation(result, class_id, self._heat(view, answer), self.feature_maps(view))

    def feature_maps(self, view: Pixels) -> list[Pixels]:
        """Return one tiled picture of each convolution layer's activations for this input."""
        if not self._folder.has(EXPLAINER):
            return []
        outputs = self._layers.run(self._classifier.preprocessing.batch([view]))
        return [_tiled(maps[0]) for maps in outputs]

    @cached_property
    def _layers(self) -> Session:
        """The network that outputs the feature maps. It is rarely used, so it stays on the CPU."""
        return Session(self._folder.read(EXPLAINER))

    def _heat(self, view: Pixels, answer: int) -> Floats:
        """Return the occlusion heatmap: how far the answer's log-odds fall when a part is hidden.

        This needs no gradients, so it works for every model that the service can run.
        """
        side = len(view)
        centres = (np.arange(_OCCLUDER_POSITIONS) + 0.5) * side / _OCCLUDER_POSITIONS
        spans = abs(np.arange(side) + 0.5 - centres[:, None]) < side * _OCCLUDER_SIDE / 2
        masks = (spans[:, None, :, None] & spans[None, :, None, :]).reshape(-1, side, side)
        hidden = np.where(masks[..., None], view.mean(axis=(0, 1)).astype(np.uint8), view)
        logits = self._classifier.logits([view, *hidden])
        # Log-odds are used because they still change where a probability is saturated near 1.
        odds = logits[:, answer] - np.logaddexp.reduce(np.delete(logits, answer, axis=1), axis=1)
        falls = np.maximum(odds[0] - odds[1:], 0)
        heat: Floats = (masks * falls[:, None, None]).sum(axis=0) / masks.sum(axis=0)
        return heat / max(float(heat.max()), 1e-6)


def _tiled(maps: Floats) -> Pixels:
    """Tile the channels of a (height, width, channels) array, each at its full contrast."""
    height, width, count = maps.shape
    columns = math.ceil(math.sqrt(2 * count))
    rows = math.ceil(count / columns)
    tiles = np.full((rows * columns, height + 1, width + 1), 128, np.uint8)
    levels = maps / np.maximum(maps.max(axis=(0, 1)), 1e-6) * 255
    tiles[:count, :height, :width] = levels.transpose(2, 0, 1)
    sheet = tiles.reshape(rows, columns, height + 1, width + 1).swapaxes(1, 2)
    return sheet.reshape(rows * (height + 1), -1)[:-1, :-1]
