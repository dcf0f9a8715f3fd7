"""Cut out what the networks are shown of each candidate.

It depends on the picture and the box alone, so a box gets one verdict however it came up.
"""

from typing import NamedTuple

from signsight.model.networks.locator import Patch
from signsight.model.networks.preprocess import Preprocessing
from signsight.model.search import Depth, Search, may_be_crop
from signsight.model.stages.locate import Located
from signsight.picture.picture import Picture
from signsight.primitives.arrays import Pixels
from signsight.primitives.box import Box

MARGIN = 1.2  # The classifier learned from crops with a tenth of the sign to spare on each side.

# In a single view, half a pixel can turn a 5 into a 6. Training shows all of these framings.
MARGINS = (MARGIN, 0.9 * MARGIN, 1.1 * MARGIN)
_SAME_BOX = 0.85  # IoU from which a named box stands in for a located one.


class Candidate(NamedTuple):
    picture: Picture
    box: Box
    views: list[Pixels]  # For the classifier. A whole picture has one framing, a box several.
    patch: Patch | None  # For the locator, which is not asked about a frame that is a crop.
    is_crop: bool  # Whether the client's framing vouches for a sign, so that no locator has to.


def crop(search: Search, located: Located, preprocessing: Preprocessing) -> list[Candidate]:
    """The search's frame first, and then each box that may be the outline of a sign."""
    picture, frame = search.picture, search.frame
    is_searched = search.depth is not Depth.FRAME
    is_crop = not is_searched or search.box is not None or may_be_crop(picture)
    patch = None if is_crop else Patch.cut(picture, frame)
    candidates = [Candidate(picture, frame, _views(picture, frame, preprocessing), patch, is_crop)]
    boxes = [each.box for each in located.proposals]
    # A named box counts twice: as an outline like any other, and as a crop if no sign is found.
    if is_searched and search.box:
        boxes = [box for box in boxes if box.iou(search.box) < _SAME_BOX] + [search.box]
    for box in boxes:
        views = _views(picture, box, preprocessing)
        is_whole_crop = box == picture.bounds and may_be_crop(picture)
        candidates.append(Candidate(picture, box, views, Patch.cut(picture, box), is_whole_crop))
    return candidates


def _views(picture: Picture, box: Box, preprocessing: Preprocessing) -> list[Pixels]:
    is_whole = box == picture.bounds
    parts = [box] if is_whole else [preprocessing.frame(box.grown(each)) for each in MARGINS]
    return [preprocessing.view(picture.crop(part, 2 * preprocessing.size)) for part in parts]
