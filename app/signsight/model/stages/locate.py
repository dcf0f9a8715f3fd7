"""Propose boxes from a pyramid of the picture, and then outline each on a patch of its own."""

from typing import NamedTuple

import cv2
import numpy as np

from signsight.model.networks.locator import SIDE_MULTIPLE, Locator, Patch, Proposal
from signsight.model.panorama import extent, joined_at_seam
from signsight.model.search import WELL_SEEN, Depth, Search
from signsight.model.thresholds import Thresholds
from signsight.picture.picture import Picture
from signsight.primitives.arrays import Floats, shared_areas
from signsight.primitives.box import Box

MAX_CANDIDATES = 160  # Of one picture. It bounds the work, however crowded the picture is.

_MAX_KEPT = MAX_CANDIDATES + 16  # Enough to tell that there are too many, if some lie outside.
_MAX_VOTES = 24 * MAX_CANDIDATES  # A sign gets up to a dozen at each of two scales.
# From afar, a wall of tiny signs is a texture. So many more signs than proposals give it away.
_UNFORESEEN = 16
_CONTEXT = 112  # In input pixels: what a cell sees round it, and half of the largest sign.
_FAINTER = 1 / 3  # For the coarsest scale, whose few cells can all afford a closer look.
_FAINTEST, _PROMISING = 0.08, 0.35  # Scores on a patch: the least of a close-up, and of any box.
_LEAST_VISIBLE = 0.4  # Of a sign that the frame cuts off.
_SAME_OUTLINE, _SAME_SIGN = 0.6, 0.4  # IoU from which a vote is averaged in, or else dropped.


class Located(NamedTuple):
    proposals: list[Proposal]  # In whole pixels within the picture, the surest first.
    truncated: bool = False  # Whether the picture is too crowded for all its signs to be here.


def locate(search: Search, locator: Locator | None, thresholds: Thresholds) -> Located:
    if locator is None or search.depth is Depth.FRAME:
        return Located([])
    rough = _rough(search, locator, thresholds)
    outlined = _outlined(rough[:MAX_CANDIDATES], search.picture, locator)
    near = [each for each in outlined if each.box.intersection(search.region).area]
    is_crowded = max(len(rough), len(near)) > MAX_CANDIDATES or len(near) > len(rough) + _UNFORESEEN
    return Located(near[:MAX_CANDIDATES], is_crowded)


def propose(picture: Picture, locator: Locator, thresholds: Thresholds) -> list[Proposal]:
    """The boxes of a whole scene, for a caller that has no classifier yet."""
    return locate(Search.for_scene(picture), locator, thresholds).proposals


def scan(picture: Picture, locator: Locator, thresholds: Thresholds) -> list[Proposal]:
    """The same, before the refiner has seen them."""
    return _rough(Search.for_scene(picture), locator, thresholds)


def _rough(search: Search, locator: Locator, thresholds: Thresholds) -> list[Proposal]:
    votes, scales = [], search.scales(thresholds)
    for scale in scales:
        min_score = thresholds.min_proposal * (_FAINTER if scale == scales[-1] else 1)
        found = _votes_at(scale, search, locator, min_score)
        sizes = np.sqrt(found[:, 3] * found[:, 4]) * scale
        votes.append(found if scale == scales[0] else found[sizes >= WELL_SEEN])
    return _suppressed(np.concatenate(votes), search.picture)


def _votes_at(scale: float, search: Search, locator: Locator, min_score: float) -> Floats:
    """In pixels of the picture. Those in the search's region are the same as in a whole search."""
    level, bounds = search.picture.resized(scale), search.picture.bounds
    across, down = level.shape[1] / bounds.width, level.shape[0] / bounds.height
    left, top, right, bottom = search.region.scaled(across, down).corners()
    left, top = ((each - _CONTEXT) // SIDE_MULTIPLE * SIDE_MULTIPLE for each in (left, top))
    top = max(top, 0)
    rows = level[top : bottom + _CONTEXT]
    if search.picture.is_panorama:
        part = rows.take(range(left, right + _CONTEXT), axis=1, mode="wrap")
        votes = locator.votes(part, min_score)
        # What the ends of this part cut off is seen whole elsewhere.
        votes = votes[abs(votes[:, 1] - part.shape[1] / 2) < (part.shape[1] - _CONTEXT) / 2]
    else:
        left = max(left, 0)
        votes = locator.votes(rows[:, left : right + _CONTEXT], min_score)
    # In 64 bits the sum is exact, so a vote does not depend on where its region begins.
    placed: Floats = (votes + np.array([0, left, top, 0, 0])) / [1, across, down, across, down]
    return placed


def _outlined(rough: list[Proposal], picture: Picture, locator: Locator) -> list[Proposal]:
    """A patch may hold several: from afar, small signs on one pole look like one."""
    if not rough:
        return []
    votes = locator.patch_votes([Patch.cut(picture, each.box) for each in rough], _FAINTEST)
    fill = np.sqrt(votes[:, 3] * votes[:, 4]) / picture.bounds.size
    return _suppressed(votes[votes[:, 0] + fill >= _PROMISING], picture)


def _suppressed(votes: Floats, picture: Picture) -> list[Proposal]:
    """Non-maximum suppression, in which the votes that agree with a kept one adjust its box."""
    votes = votes[np.argsort(-votes[:, 0], kind="stable")[:_MAX_VOTES]]
    bounds = extent(picture)
    if picture.is_panorama:
        votes = joined_at_seam(votes, picture.bounds.width)
    scores, boxes = votes[:, 0], np.hstack([votes[:, 1:3] - votes[:, 3:] / 2, votes[:, 3:]])
    kept = [*cv2.dnn.NMSBoxes(boxes.tolist(), scores.tolist(), 0, _SAME_SIGN)][:_MAX_KEPT]
    shared, areas = shared_areas(boxes[kept], boxes), boxes[:, 2:].prod(axis=1)
    weights = (shared / (areas[kept, None] + areas - shared) > _SAME_OUTLINE) * scores**2
    means = weights @ boxes / weights.sum(axis=1, keepdims=True)
    proposals = zip((Box(*row) for row in means.tolist()), scores[kept].tolist(), strict=True)
    return [
        Proposal(box.intersection(bounds).rounded(), score)
        for box, score in proposals
        if box.share_inside(bounds) > _LEAST_VISIBLE
    ]
