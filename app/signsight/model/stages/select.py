"""Choose which of each picture's boxes are listed as signs.

A box inside another sign is a part of that sign, or is shown on that board. A search's frame is
the whole picture or the client's box, and has the search's own index as its row in the batch. If no
located box gives a better answer than the frame does, the frame is the result.
"""

from collections.abc import Sequence

import numpy as np

from signsight.model.panorama import extent
from signsight.model.results.query import DEFAULT_MIN_CONFIDENCE, MIN_PLAUSIBLE_PROBABILITY
from signsight.model.results.vocabulary import Vocabulary
from signsight.model.search import Search
from signsight.model.stages.candidates import Candidates
from signsight.primitives.arrays import shared_areas

# A detection is nested in a larger one if more than this fraction of its area lies inside that.
_MIN_NESTED_SHARE = 0.7
# A sign lies in the client's box, or in the picture, if more than this fraction of its area does.
_MIN_FRAMED_SHARE = 0.5
# A detection is listed only if more than this fraction of its box lies in the searched region
# around the client's box. The limit is low, since a plate may be much wider than its sign.
_MIN_SHARE_IN_REGION = 0.25


def select(batch: Candidates, searches: Sequence[Search], vocabulary: Vocabulary) -> None:
    """Fill in the batch's `listed` and `contents`. A search that lists nothing gives its frame."""
    for frame, rows in batch.located.items():
        search = searches[frame]
        region, bounds = search.region, search.box or extent(search.picture)
        signs = _outermost(batch, [row for row in rows if batch.sign_found[row]], vocabulary)
        signs = [r for r in signs if batch.boxes[r].share_inside(region) > _MIN_SHARE_IN_REGION]
        framed = [row for row in signs if batch.boxes[row].share_inside(bounds) > _MIN_FRAMED_SHARE]
        # A client that sends back a box from an earlier result must get that result again. So a
        # client's box replaces the detected signs only if it is the whole picture, which can
        # also replace them in a request without a box.
        may_compete = search.frame == search.picture.bounds
        if framed and not (may_compete and _is_frame_better(batch, frame, framed)):
            batch.listed[frame] = signs


def _outermost(batch: Candidates, rows: list[int], vocabulary: Vocabulary) -> list[int]:
    """Return the rows that are no part of another sign, and note what each board shows.

    Of two nested boxes, the outer one is the sign, unless the inner one has the same class and a
    higher objectness. The outer one is then only a loose box around it.
    """
    if len(rows) < 2:
        return rows
    best, confidence = batch.probabilities.argmax(axis=1), batch.probabilities.max(axis=1)
    has_class = confidence >= DEFAULT_MIN_CONFIDENCE
    nested = _nested_pairs(batch, rows)
    dropped = {
        outer
        for inner, outer in nested
        if has_class[inner] and batch.objectness[inner] > batch.objectness[outer]
        if best[inner] == best[outer] and confidence[outer] >= MIN_PLAUSIBLE_PROBABILITY
    }
    for inner, outer in nested:
        if not {inner, outer} & dropped:
            dropped.add(inner)
            is_board = not has_class[outer] or vocabulary.classes[best[outer]].category == "board"
            if is_board and has_class[inner] and not vocabulary.is_minor[best[inner]]:
                batch.contents.setdefault(outer, []).append(inner)
    return [row for row in rows if row not in dropped]


def _nested_pairs(batch: Candidates, rows: list[int]) -> list[tuple[int, int]]:
    """Return the rows (inner, outer) of each box that lies in a larger one, the largest first."""
    rows = sorted(rows, key=lambda row: -batch.boxes[row].area)
    boxes = np.array([batch.boxes[row] for row in rows])
    shares = shared_areas(boxes, boxes) / boxes[:, 2:].prod(axis=1)
    outers, inners = np.nonzero(np.triu(shares > _MIN_NESTED_SHARE, 1))
    return [(rows[inner], rows[outer]) for inner, outer in zip(inners, outers, strict=True)]


def _is_frame_better(batch: Candidates, frame: int, signs: list[int]) -> bool:
    """Tell whether the whole picture has a class that beats every located sign.

    A small picture is often framed better than the locator's box. A sign of the same class still
    wins, because its box is tighter.
    """
    probabilities = batch.probabilities[[frame, *signs]] * ~batch.on_board[[frame, *signs], None]
    (own_class, *classes), (own, *others) = probabilities.argmax(axis=1), probabilities.max(axis=1)
    return bool(own >= DEFAULT_MIN_CONFIDENCE) and all(
        other < DEFAULT_MIN_CONFIDENCE or (each != own_class and other < own)
        for each, other in zip(classes, others, strict=True)
    )
