"""Undo a track's identity switch, where it has lost one sign and taken up another.

While a sign is missing, its track's position grows uncertain. A distant sign's first view has no
class yet, so it can join that track. Only the later, clear views show that they are two signs.
"""

from itertools import groupby, pairwise

from signsight.surveying.tracking.observations import Observation, searched_width

# A view shows a sign's class clearly from this probability on.
_MIN_CLEAR_PROBABILITY = 0.9
# A view shows a sign's class clearly only if its box is at least this many pixels high. Smaller
# figures are confused, even with a high probability.
_MIN_CLEAR_PIXELS = 24
# A track must have this many clear views of one class in a row before they count as a sign.
_MIN_CLEAR_VIEWS = 3
# A track is split only where two of its views are more than this many frames apart. The scan itself
# leaves shorter gaps between the views of a distant sign.
_MAX_USUAL_GAP_FRAMES = 3


def split_at_switches(track: list[Observation]) -> list[list[Observation]]:
    """Split a track at each gap that has clear views of different classes on its two sides."""
    clear = [index for index, view in enumerate(track) if _is_clear(view)]
    runs = [(key, list(run)) for key, run in groupby(clear, lambda index: _class_of(track[index]))]
    cuts = []
    for (one, before), (other, after) in pairwise(
        run for run in runs if len(run[1]) >= _MIN_CLEAR_VIEWS
    ):
        between = range(before[-1] + 1, after[0] + 1)
        gap, cut = max((track[index].number - track[index - 1].number, index) for index in between)
        if one != other and gap > _MAX_USUAL_GAP_FRAMES:
            cuts.append(cut)
    return [track[start:end] for start, end in pairwise([0, *cuts, len(track)])]


def _is_clear(view: Observation) -> bool:
    is_large = view.height * searched_width(view.drive) >= _MIN_CLEAR_PIXELS
    return is_large and not view.is_cut and view.probability >= _MIN_CLEAR_PROBABILITY


def _class_of(view: Observation) -> int:
    return max(view.detection.classes, key=view.detection.classes.__getitem__)
