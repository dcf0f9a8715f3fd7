"""Place labels next to their signs, so that they cover no sign and no other label.

The search is greedy: each label takes the first free place among candidates at growing distances.
"""

from collections.abc import Iterable, Iterator

from signsight.primitives.box import Box

# How many steps, each one text line high, a label on an annotated picture may be moved from its
# sign to find free space. Farther away, a reader could not tell which sign it belongs to.
_MAX_LABEL_DISTANCE_STEPS = 4
# The space reserved for a label on an annotated picture is this many pixels wider and higher than
# the label, so that labels do not touch.
_LABEL_SPACING_PIXELS = 2


class LabelPlacer:
    """Keeps track of the occupied parts of a picture, and hands out free places for labels.

    Args:
        bounds: The whole picture.
        signs: The boxes that no label may cover.
        step: Pixels between one candidate place and the next.
    """

    def __init__(self, bounds: Box, signs: Iterable[Box], step: int) -> None:
        self._bounds, self._taken, self._step = bounds, list(signs), step

    def take(self, size: tuple[int, int], sign: Box) -> Box | None:
        """Reserve and return the free place of this width and height nearest to `sign`, if any."""
        places = map(self._shifted_inside, self._places(*size, sign))
        place = next(filter(self._is_free, places), None)
        if place:
            width = place.width + _LABEL_SPACING_PIXELS
            height = place.height + _LABEL_SPACING_PIXELS
            self._taken.append(Box.around(*place.centre, width, height))
        return place

    def _places(self, width: int, height: int, sign: Box) -> Iterator[Box]:
        """Yield candidate places for a label, nearest first.

        Places beside the sign come first, since other signs on its pole hang above and below it.
        """
        x, y = sign.centre[0] - width / 2, sign.centre[1] - height / 2
        for steps in range(_MAX_LABEL_DISTANCE_STEPS + 1):
            gap, slide = (steps + 1) * self._step / 2, steps * self._step
            for top in (y, y - slide, y + slide):
                yield Box(sign.right + gap, top, width, height)
                yield Box(sign.x - gap - width, top, width, height)
            yield Box(x, sign.y - gap - height, width, height)
            yield Box(x, sign.bottom + gap, width, height)

    def _shifted_inside(self, place: Box) -> Box:
        """Return `place` moved just far enough to lie within the picture."""
        x = max(min(place.x, self._bounds.right - place.width), 0)
        y = max(min(place.y, self._bounds.bottom - place.height), 0)
        return Box(round(x), round(y), place.width, place.height)

    def _is_free(self, place: Box) -> bool:
        """Tell whether `place` fits into the picture and overlaps no sign or earlier label."""
        fits = place.width <= self._bounds.width and place.height <= self._bounds.height
        return fits and not any(place.intersection(each).area for each in self._taken)
