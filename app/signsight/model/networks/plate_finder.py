"""The small network that tells whether a supplementary plate hangs below a sign, and where.

The locator misses about one plate in ten, because a plain or slanted plate looks like any
rectangle. This network is shown the place below a sign that was found, so it has that context.
It does not depend on a model's classes, and one copy serves every model.
"""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from signsight.errors import ModelError
from signsight.model.networks.locator import Proposal
from signsight.model.panorama import extent
from signsight.picture.picture import Picture
from signsight.primitives.arrays import Floats, Pixels, sigmoid
from signsight.primitives.box import Box
from signsight.runtime.session import Provider, Session, run_in_batches
from signsight.runtime.shipped import shipped_model

PATCH_SIDE = 64  # The side in pixels of the square patch that the network takes.

_PATCH_SPAN = 2.0  # The patch's side in the picture, in sizes of the sign.
_PATCH_ABOVE = 0.55  # How far the patch reaches above the sign's lower edge, in sizes of the sign.
_MIN_DEVIATION = 6  # A patch's contrast is not stretched as if it had fewer gray levels than this.
_MIN_VISIBLE_SHARE = 0.5  # The fraction of a found box that must lie inside the picture.
_NETWORK_FILE = shipped_model("plate_finder") / "plate_finder.onnx"


def region_below(sign: Box) -> Box:
    """Return the part of a picture that the network is shown for a sign, or for its last plate."""
    size = max(sign.width, sign.size)
    side = _PATCH_SPAN * size
    return Box(sign.centre[0] - side / 2, sign.bottom - _PATCH_ABOVE * size, side, side)


def standardized(patch: Pixels) -> Floats:
    """Scale a patch to a mean of 0 and a deviation of 1 over all channels, which keeps its hues."""
    mean, deviation = (each.item() for each in cv2.meanStdDev(patch.reshape(len(patch), -1)))
    return np.asarray((patch - np.float32(mean)) / max(deviation, _MIN_DEVIATION), np.float32)


class PlateFinder:
    """Looks below signs. Its network is loaded for the first sign."""

    def __init__(self, provider: Provider, threads: int) -> None:
        self._provider, self._threads = provider, threads

    def __call__(self, picture: Picture, signs: Sequence[Box]) -> list[Proposal]:
        """Return for each sign the likeliest box of a plate below it, with its probability.

        The network gives a logit, and the box's centre and size as fractions of the patch.
        """
        regions = [region_below(sign).rounded() for sign in signs]
        patches = np.array([standardized(picture.square(each, PATCH_SIDE)) for each in regions])
        outputs = run_in_batches(_session(self._provider, self._threads), patches)
        rows = zip(
            regions, sigmoid(outputs[:, 0]).tolist(), sigmoid(outputs[:, 1:]).tolist(), strict=True
        )
        found = [(Box.around(*box).placed_in(region), score) for region, score, box in rows]
        # A plate that lies mostly outside the picture is an artefact of its repeated edge.
        bounds = extent(picture)
        return [
            Proposal(
                box.intersection(bounds).rounded(),
                score * (box.share_inside(bounds) > _MIN_VISIBLE_SHARE),
            )
            for box, score in found
        ]


@cache
def _session(provider: Provider, threads: int) -> Session:
    try:
        return Session(_NETWORK_FILE.read_bytes(), provider, keep_buffers=True, threads=threads)
    except OSError as error:
        cause = f"Cannot read {_NETWORK_FILE} ({error.strerror})."
        raise ModelError(f"{cause} Install SignSight again.") from error
