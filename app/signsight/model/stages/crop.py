"""Cut out the inputs of the classifier and the refiner for each candidate box.

They depend on the picture and the box alone, so a box gets the same result whether the locator
proposed it or a client sent it.
"""

from collections.abc import Sequence
from typing import NamedTuple

from signsight.model.networks.locator import Patch
from signsight.model.networks.preprocess import Preprocessing
from signsight.model.search import Depth, Search, may_be_crop
from signsight.model.stages.locate import Located
from signsight.picture.picture import Picture
from signsight.primitives.arrays import Pixels
from signsight.primitives.box import Box

# A sign's box is grown by this factor for the classifier, whose training crops have 10% to spare on
# each side.
MARGIN = 1.2

# A sign's box is grown by each of these factors, and the classifier's results for the crops are
# averaged. In a single crop, a shift of half a pixel can turn a 5 into a 6.
MARGINS = (MARGIN, 0.9 * MARGIN, 1.1 * MARGIN)
# A detected box is replaced by the box that the client gave if their IoU reaches this value.
_MIN_SAME_BOX_IOU = 0.85


class Candidate(NamedTuple):
    """A box that may hold a sign, with the networks' inputs for it."""

    picture: Picture
    box: Box
    views: list[Pixels]  # The classifier's inputs: one for a whole picture, several for a box.
    # The input of the refiner, the detector's second stage. It is None for a whole picture or
    # client's box that is classified as a crop.
    patch: Patch | None
    # Whether the client has cut out or marked a sign here. Its class probabilities are then not
    # scaled by the probability that the box holds a sign.
    is_crop: bool


def crop(search: Search, located: Located, preprocessing: Preprocessing) -> list[Candidate]:
    """Cut out the network inputs for the whole picture or client's box, then for each detection."""
    picture, frame = search.picture, search.frame
    is_searched = search.depth is not Depth.FRAME
    is_crop = not is_searched or search.box is not None or may_be_crop(picture)
    patch = None if is_crop else Patch.cut(picture, frame)
    candidates = [Candidate(picture, frame, _views(picture, frame, preprocessing), patch, is_crop)]
    boxes = [each.box for each in located.proposals]
    # A client's box is scored twice: like a detection, and as a ready crop if no sign is found.
    if is_searched and search.box:
        boxes = [box for box in boxes if box.iou(search.box) < _MIN_SAME_BOX_IOU] + [search.box]
    margins = MARGINS[:1] if search.is_rough else MARGINS
    return candidates + [candidate_at(picture, box, preprocessing, margins) for box in boxes]


def candidate_at(
    picture: Picture, box: Box, preprocessing: Preprocessing, margins: Sequence[float] = MARGINS
) -> Candidate:
    """Cut out what the classifier and the refiner are shown of one bounding box."""
    views = _views(picture, box, preprocessing, margins)
    is_whole_crop = box == picture.bounds and may_be_crop(picture)
    return Candidate(picture, box, views, Patch.cut(picture, box), is_whole_crop)


def _views(
    picture: Picture, box: Box, preprocessing: Preprocessing, margins: Sequence[float] = MARGINS
) -> list[Pixels]:
    is_whole = box == picture.bounds
    parts = [box] if is_whole else [preprocessing.frame(box.grown(each)) for each in margins]
    return [preprocessing.view(picture.crop(part, 2 * preprocessing.size)) for part in parts]
