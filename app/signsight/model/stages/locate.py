"""Detect the bounding boxes of signs in a picture.

The proposal network runs on each level of an image pyramid. The refiner then predicts exact boxes
on a patch around each proposal. Both steps end with non-maximum suppression (NMS).
"""

from collections.abc import Sequence

import cv2
import numpy as np

from signsight.model.networks.locator import SIDE_MULTIPLE, Locator, Patch, Proposal
from signsight.model.panorama import extent, joined_at_seam
from signsight.model.search import MIN_SIZE_PER_LEVEL, Depth, Search
from signsight.model.stages.candidates import Candidates
from signsight.model.thresholds import Thresholds
from signsight.picture.picture import Picture
from signsight.primitives.arrays import Floats, shared_areas
from signsight.primitives.box import Box

# The sign detector keeps at most this many boxes, which bounds the work for a crowded picture.
MAX_CANDIDATES = 160

# The sign detector's NMS keeps at most this many boxes. The few beyond the limit for a picture
# reveal an overflow even if some are dropped later.
_MAX_BOXES_AFTER_NMS = MAX_CANDIDATES + 16
# At most this many of the sign detector's raw per-cell boxes go into NMS, the best first. One sign
# gives up to 12 of them at each of two scales.
_MAX_VOTES = 24 * MAX_CANDIDATES
# A picture's list of signs is flagged as truncated if the detector's second stage finds more than
# this many boxes beyond the number that its first stage proposed. The first stage sees a wall of
# tiny signs as a texture, and so misses some of them.
_MAX_BOXES_ADDED_BY_REFINER = 16
# When the sign detector runs on only a region of a picture, it gets this margin in input pixels
# around it: an output cell's receptive field plus half a sign.
_CONTEXT_PIXELS = 112
# At the coarsest pyramid level, the score threshold of the sign detector's proposal network is
# multiplied by this factor. That level has so few cells that refining more of them costs little.
_COARSEST_THRESHOLD_FACTOR = 1 / 3
# Boxes from the refiner, the sign detector's second stage, are dropped before NMS unless their
# score exceeds this probability.
_MIN_REFINER_SCORE = 0.08
# A box from the sign detector's second stage is kept only if its score plus its size, as a fraction
# of the picture's, reaches this sum. So a close-up needs a lower score than a distant sign.
_MIN_SCORE_PLUS_SIZE = 0.35
# A detected sign is dropped unless more than this fraction of its box lies inside the picture.
_MIN_VISIBLE_SHARE = 0.4
# After the sign detector's NMS, each kept box is replaced by the weighted mean of the raw boxes
# whose IoU with it exceeds this value (box voting).
_BOX_VOTING_IOU = 0.6
# The sign detector's NMS suppresses a box whose IoU with a higher-scoring one exceeds this.
_NMS_IOU = 0.4
# A detected box is replaced by the box that the client gave if their IoU reaches this value.
_MIN_SAME_BOX_IOU = 0.85


def locate(
    searches: Sequence[Search], locator: Locator | None, thresholds: Thresholds
) -> Candidates:
    """Return a batch with each search's frame, followed by the boxes that the locator finds."""
    pictures, frames = [each.picture for each in searches], [each.frame for each in searches]
    is_crop = [each.is_frame_a_crop for each in searches]
    batch = Candidates(pictures, frames, is_crop, is_located=[False] * len(searches))
    for index, search in enumerate(searches):
        if locator and search.depth is not Depth.FRAME:
            proposals, is_crowded = _located(search, locator, thresholds)
            boxes = [each.box for each in proposals]
            # A client's box is scored twice: like a detection, and as a crop if no sign is found.
            if given := search.box:
                boxes = [box for box in boxes if box.iou(given) < _MIN_SAME_BOX_IOU] + [given]
            batch.add_located(index, boxes, is_crowded)
    return batch


def propose(picture: Picture, locator: Locator, thresholds: Thresholds) -> list[Proposal]:
    """Return the refined boxes of a whole scene. Training uses this before it has a classifier."""
    return _located(Search.for_scene(picture), locator, thresholds)[0]


def scan(picture: Picture, locator: Locator, thresholds: Thresholds) -> list[Proposal]:
    """Return the proposal network's boxes for a whole scene, without refining them."""
    return _proposed(Search.for_scene(picture), locator, thresholds)


def _located(
    search: Search, locator: Locator, thresholds: Thresholds
) -> tuple[list[Proposal], bool]:
    """Return the refined boxes in the search's region, and whether there were too many to list."""
    proposed, region = _proposed(search, locator, thresholds), search.region
    refined = _refined(proposed[:MAX_CANDIDATES], search.picture, locator)
    near = [each for each in refined if each.box.intersection(region).area]
    is_crowded = (
        max(len(proposed), len(near)) > MAX_CANDIDATES
        or len(near) > len(proposed) + _MAX_BOXES_ADDED_BY_REFINER
    )
    return near[:MAX_CANDIDATES], is_crowded


def _proposed(search: Search, locator: Locator, thresholds: Thresholds) -> list[Proposal]:
    """Run the proposal network on every pyramid level, and merge its boxes by NMS."""
    votes, scales = [], search.scales(thresholds)
    for scale in scales:
        min_score = thresholds.min_proposal * (
            _COARSEST_THRESHOLD_FACTOR if scale == scales[-1] else 1
        )
        found = _votes_at(scale, search, locator, min_score)
        sizes = np.sqrt(found[:, 3] * found[:, 4]) * scale
        votes.append(found if scale == scales[0] else found[sizes >= MIN_SIZE_PER_LEVEL])
    return _suppressed(np.concatenate(votes), search.picture)


def _votes_at(scale: float, search: Search, locator: Locator, min_score: float) -> Floats:
    """Return one pyramid level's raw boxes (votes) with their scores, in full-size pixels.

    Only the search's region is run, with enough context to get the same votes as a whole search.
    """
    level, bounds = search.picture.resized(scale), search.picture.bounds
    across, down = level.shape[1] / bounds.width, level.shape[0] / bounds.height
    left, top, right, bottom = search.region.scaled(across, down).corners()
    left, top = ((each - _CONTEXT_PIXELS) // SIDE_MULTIPLE * SIDE_MULTIPLE for each in (left, top))
    top = max(top, 0)
    rows = level[top : bottom + _CONTEXT_PIXELS]
    if search.picture.is_panorama:
        part = rows.take(range(left, right + _CONTEXT_PIXELS), axis=1, mode="wrap")
        votes = locator.votes(part, min_score)
        # Boxes near the two ends are dropped, since the wrapped picture shows those signs twice.
        votes = votes[abs(votes[:, 1] - part.shape[1] / 2) < (part.shape[1] - _CONTEXT_PIXELS) / 2]
    else:
        left = max(left, 0)
        votes = locator.votes(rows[:, left : right + _CONTEXT_PIXELS], min_score)
    # The offset is added in float64, so that rounding does not depend on where the region begins.
    placed: Floats = (votes + np.array([0, left, top, 0, 0])) / [1, across, down, across, down]
    return placed


def _refined(proposed: list[Proposal], picture: Picture, locator: Locator) -> list[Proposal]:
    """Run the refiner on each proposal. One may give several boxes, such as signs on one pole."""
    if not proposed:
        return []
    votes = locator.patch_votes(
        [Patch.cut(picture, each.box) for each in proposed], _MIN_REFINER_SCORE
    )
    fill = np.sqrt(votes[:, 3] * votes[:, 4]) / picture.bounds.size
    return _suppressed(votes[votes[:, 0] + fill >= _MIN_SCORE_PLUS_SIZE], picture)


def _suppressed(votes: Floats, picture: Picture) -> list[Proposal]:
    """Apply NMS, and replace each kept box by the weighted mean of the raw boxes that overlap it.

    Each row of `votes` holds a raw box's score, centre x, centre y, width and height.
    """
    votes = votes[np.argsort(-votes[:, 0], kind="stable")[:_MAX_VOTES]]
    bounds = extent(picture)
    if picture.is_panorama:
        votes = joined_at_seam(votes, picture.bounds.width)
    scores, boxes = votes[:, 0], np.hstack([votes[:, 1:3] - votes[:, 3:] / 2, votes[:, 3:]])
    kept = [*cv2.dnn.NMSBoxes(boxes.tolist(), scores.tolist(), 0, _NMS_IOU)][:_MAX_BOXES_AFTER_NMS]
    shared, areas = shared_areas(boxes[kept], boxes), boxes[:, 2:].prod(axis=1)
    weights = (shared / (areas[kept, None] + areas - shared) > _BOX_VOTING_IOU) * scores**2
    means = weights @ boxes / weights.sum(axis=1, keepdims=True)
    proposals = zip((Box(*row) for row in means.tolist()), scores[kept].tolist(), strict=True)
    return [
        Proposal(box.intersection(bounds).rounded(), score)
        for box, score in proposals
        if box.share_inside(bounds) > _MIN_VISIBLE_SHARE
    ]
