"""Find room for labels in a picture."""

from collections.abc import Iterable, Iterator

from signsight.primitives.box import Box

_FARTHEST = 4  # Steps from its sign at which a label is still taken to belong to it.


class LabelPlacer:
    def __init__(self, bounds: Box, signs: Iterable[Box], step: int) -> None:
        self._bounds, self._taken, self._step = bounds, list(signs), step

    def take(self, size: tuple[int, int], sign: Box) -> Box | None:
        """The place nearest to `sign` that covers no sign and no earlier label."""
        places = map(self._shifted_inside, self._places(*size, sign))
        place = next(filter(self._is_free, places), None)
        if place:
            self._taken.append(Box.around(*place.centre, place.width + 2, place.height + 2))
        return place

    def _places(self, width: int, height: int, sign: Box) -> Iterator[Box]:
        """Beside the sign first: above and below it hang the others of its pole."""
        x, y = sign.centre[0] - width / 2, sign.centre[1] - height / 2
        for steps in range(_FARTHEST + 1):
            gap, slide = (steps + 1) * self._step / 2, steps * self._step
            for top in (y, y - slide, y + slide):
                yield Box(sign.right + gap, top, width, height)
                yield Box(sign.x - gap - width, top, width, height)
            yield Box(x, sign.y - gap - height, width, height)
            yield Box(x, sign.bottom + gap, width, height)

    def _shifted_inside(self, place: Box) -> Box:
        x = max(min(place.x, self._bounds.right - place.width), 0)
        y = max(min(place.y, self._bounds.bottom - place.height), 0)
        return Box(round(x), round(y), place.width, place.height)

    def _is_free(self, place: Box) -> bool:
        fits = place.width <= self._bounds.width and place.height <= self._bounds.height
        return fits and not any(place.intersection(each).area for each in self._taken)
