"""Cut out the inputs of the classifier and the refiner for each candidate box.

They depend on the picture and the box alone, so a box gets the same result whether the locator
proposed it or a client sent it.
"""

from typing import NamedTuple

from signsight.model.networks.locator import Patch
from signsight.model.networks.preprocess import Preprocessing
from signsight.model.search import Depth, Search, may_be_crop
from signsight.model.stages.locate import Located
from signsight.picture.picture import Picture
from signsight.primitives.arrays import Pixels
from signsight.primitives.box import Box

MARGIN = 1.2  # A box is grown by this factor, since training crops have 10% to spare on each side.

# A box is classified with each of these margins and the results are averaged, because in a single
# view a shift of half a pixel can turn a 5 into a 6.
MARGINS = (MARGIN, 0.9 * MARGIN, 1.1 * MARGIN)
_MIN_SAME_BOX_IOU = 0.85  # From this IoU on, a client's box replaces the one that was located.


class Candidate(NamedTuple):
    """A box that may hold a sign, with the networks' inputs for it."""

    picture: Picture
    box: Box
    views: list[Pixels]  # The classifier's inputs: one for a whole picture, several for a box.
    patch: Patch | None  # The refiner's input. A frame that counts as a crop needs none.
    is_crop: bool  # Whether the client has framed a sign here, so that the gate is not applied.


def crop(search: Search, located: Located, preprocessing: Preprocessing) -> list[Candidate]:
    """Return the candidates of a search: its frame first, and then each located box."""
    picture, frame = search.picture, search.frame
    is_searched = search.depth is not Depth.FRAME
    is_crop = not is_searched or search.box is not None or may_be_crop(picture)
    patch = None if is_crop else Patch.cut(picture, frame)
    candidates = [Candidate(picture, frame, _views(picture, frame, preprocessing), patch, is_crop)]
    boxes = [each.box for each in located.proposals]
    # A client's box is a candidate twice: like a located box, and as a crop if no sign is found.
    if is_searched and search.box:
        boxes = [box for box in boxes if box.iou(search.box) < _MIN_SAME_BOX_IOU] + [search.box]
    return candidates + [candidate_at(picture, box, preprocessing) for box in boxes]


def candidate_at(picture: Picture, box: Box, preprocessing: Preprocessing) -> Candidate:
    """Cut out what the classifier and the refiner are shown of one bounding box."""
    views = _views(picture, box, preprocessing)
    is_whole_crop = box == picture.bounds and may_be_crop(picture)
    return Candidate(picture, box, views, Patch.cut(picture, box), is_whole_crop)


def _views(picture: Picture, box: Box, preprocessing: Preprocessing) -> list[Pixels]:
    is_whole = box == picture.bounds
    parts = [box] if is_whole else [preprocessing.frame(box.grown(each)) for each in MARGINS]
    return [preprocessing.view(picture.crop(part, 2 * preprocessing.size)) for part in parts]
