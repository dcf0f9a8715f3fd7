"""The small network that tells whether a supplementary plate hangs below a sign, and where.

The locator misses about one plate in ten, because a plain or slanted plate looks like any
rectangle. This network is shown the place below a sign that was found, so it has that context.
It does not depend on a model's classes, and one copy serves every model.
"""

from collections.abc import Sequence

import numpy as np

from signsight.model.networks.locator import Proposal
from signsight.model.panorama import extent
from signsight.picture.picture import Picture
from signsight.primitives.arrays import sigmoid, standardized
from signsight.primitives.box import Box
from signsight.runtime.session import Provider, run_in_batches, shipped_network

# The side in pixels of the square input of the network that finds a plate below a sign.
PATCH_SIDE = 64

# The side of the square region that is searched for a supplementary plate below a sign, in sign
# sizes. A sign's size is its width, or the root of its area if that is larger.
_PATCH_SPAN = 2.0
# The square region that is searched for a supplementary plate starts this many sign sizes (about
# the sign's width) above the sign's lower edge, so the network also sees the bottom of the sign.
_PATCH_ABOVE = 0.55
# A supplementary plate found below a sign gets a score of 0 unless more than this fraction of its
# box lies inside the picture.
_MIN_VISIBLE_SHARE = 0.5


def region_below(sign: Box) -> Box:
    """Return the square region in which to look for a supplementary plate below this box."""
    size = max(sign.width, sign.size)
    side = _PATCH_SPAN * size
    return Box(sign.centre[0] - side / 2, sign.bottom - _PATCH_ABOVE * size, side, side)


class PlateFinder:
    """Finds a supplementary plate below each sign. Its network is loaded on first use."""

    def __init__(self, provider: Provider, threads: int) -> None:
        self._provider, self._threads = provider, threads

    def __call__(self, picture: Picture, signs: Sequence[Box]) -> list[Proposal]:
        """Return for each sign the likeliest box of a plate below it, with its probability.

        The network gives a logit, and the box's centre and size as fractions of the patch.
        """
        network = shipped_network("plate_finder", self._provider, self._threads)
        regions = [region_below(sign).rounded() for sign in signs]
        patches = np.array([standardized(picture.square(each, PATCH_SIDE)) for each in regions])
        outputs = run_in_batches(network, patches)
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
