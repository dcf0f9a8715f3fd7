"""The batch of parallel arrays that the stages from `locate` to `select` fill in.

One batch holds the boxes of several pictures, so that each network and each NumPy operation runs
once for all of them. The results are built from it once, at the end.
"""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from signsight.model.networks.locator import Patch
from signsight.model.results.query import Query
from signsight.model.results.result import Result
from signsight.model.search import may_be_crop
from signsight.picture.picture import Picture
from signsight.primitives.arrays import Floats, Pixels
from signsight.primitives.box import Box

_UNSET: Any = None  # The value of a column that its stage has not filled in yet.


@dataclass(slots=True)
class Candidates:
    """Boxes that may hold a sign. Each column has one row for each box.

    Row n is the frame of the batch's n-th search: the whole picture, or the client's box. The
    boxes that the locator found follow all frames.

    Attributes:
        pictures: The picture that each box lies in.
        boxes: The bounding boxes.
        is_crop: Whether the client has cut out or marked the sign. `decide` then skips the gate,
            its logistic regression that estimates whether a box holds a sign at all.
        is_located: Whether the row comes from the locator's search, rather than being a frame.
        located: The rows of the locator's boxes, by the index of their search.
        truncated: The searches whose picture was too crowded for all its signs to be listed.
        views: The classifier's inputs. A box may have several, which follow each other.
        first_views: The index in `views` of each box's first input.
        patches: The input of the refiner, the sign detector's second stage, for each row. A frame
            that is a crop has none.
        probabilities: The classifier's softmax, and after `decide` the final class probabilities.
        objectness: The refiner's probability that the box outlines a sign, or 0 without a patch.
        on_board: Whether the refiner sees that the sign is printed on a direction board.
        sign_found: Whether the box holds a sign, even one of no class.
        listed: The rows that `select` reports as signs, by the index of their search. A search
            that is missing here is answered with its frame.
        contents: The rows of the signs that a board or panel shows, by that board's row.
    """

    pictures: list[Picture]
    boxes: list[Box]
    is_crop: list[bool]
    is_located: list[bool]
    located: dict[int, range] = field(default_factory=dict)
    truncated: set[int] = field(default_factory=set)
    views: list[Pixels] = field(default_factory=list)
    first_views: list[int] = field(default_factory=list)
    patches: dict[int, Patch] = field(default_factory=dict)
    probabilities: Floats = _UNSET
    objectness: Floats = _UNSET
    on_board: NDArray[np.bool_] = _UNSET
    sign_found: NDArray[np.bool_] = _UNSET
    listed: dict[int, list[int]] = field(default_factory=dict)
    contents: dict[int, list[int]] = field(default_factory=dict)

    def add_located(self, search: int, boxes: list[Box], is_truncated: bool) -> None:
        """Append rows for the boxes that the locator found in the search with this index."""
        picture = self.pictures[search]
        self.located[search] = range(len(self.boxes), len(self.boxes) + len(boxes))
        self.pictures += [picture] * len(boxes)
        self.boxes += boxes
        self.is_crop += [box == picture.bounds and may_be_crop(picture) for box in boxes]
        self.is_located += [True] * len(boxes)
        if is_truncated:
            self.truncated.add(search)

    def results(self, query: Query) -> list[Result]:
        """Build each row's result.

        A sign that is printed on a direction board becomes the `contains` of an unnamed result with
        the same box. That result stands for the board, in case the locator has not outlined it.
        """
        columns = self.boxes, self.first_views, self.probabilities
        scores = self.sign_found.tolist(), self.objectness.tolist()
        signs = [
            Result(box, self.views[view], probabilities, is_sign, objectness, query)
            for box, view, probabilities, is_sign, objectness in zip(*columns, *scores, strict=True)
        ]
        results = signs.copy()
        for row in self.on_board.nonzero()[0].tolist():
            shown = [signs[row]] if signs[row].has_class else []
            no_class = np.zeros_like(self.probabilities[row])
            results[row] = replace(signs[row], probabilities=no_class, contains=shown)
        for board, rows in self.contents.items():
            shown = results[board].contains + [signs[row] for row in rows]
            results[board] = replace(results[board], contains=shown)
        return results
