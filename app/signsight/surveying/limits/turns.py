"""Find where the vehicle turned into another road, from how sharply its course bends.

There is no map, so a corner of one road that is as sharp as a junction counts as a turn too, and a
gentle fork such as a motorway's exit does not.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from signsight.surveying.limits.course import Leg

# The vehicle has turned into another road if its heading changes by this angle, in radians, within
# `_MAX_TURN_METRES`. That is a radius of under 50 metres, which through roads rarely have.
_MIN_TURN_ANGLE = math.radians(60)
# The length of road within which a change of heading counts as one turn.
_MAX_TURN_METRES = 50
# The vehicle may have taken an oblique junction if its heading changes by this angle, in radians,
# within `_MAX_OBLIQUE_METRES`.
_MIN_OBLIQUE_ANGLE = math.radians(45)
# The length of road within which a smaller change of heading may be an oblique junction.
_MAX_OBLIQUE_METRES = 25
# A turn is over once the heading changes by less than this many radians in a metre.
_MAX_STRAIGHT_CURVATURE = math.radians(0.5)
# The other road begins halfway through a turn, but no later than after this angle in radians.
_MAX_ENTRY_ANGLE = math.radians(45)


class Turn(NamedTuple):
    """A change of roads at an odometer reading. If it is not sure, the road may only have bent."""

    metres: float
    is_sure: bool


def turns_of(leg: Leg) -> Iterator[Turn]:
    """Yield the turns of a leg that has GPS, in order."""
    headings = np.unwrap(leg.headings_at(leg.grid))  # There is one for each metre.
    curvatures = np.diff(headings, append=headings[-1])

    def is_sharp(at: np.ndarray | int, since: int) -> np.ndarray:
        """Tell for indices of the grid whether the heading has changed enough after `since`."""
        turn, oblique = (
            abs(headings[at] - headings[np.maximum(at - metres, since)])
            for metres in (_MAX_TURN_METRES, _MAX_OBLIQUE_METRES)
        )
        return np.asarray((turn >= _MIN_TURN_ANGLE) | (oblique >= _MIN_OBLIQUE_ANGLE))

    end = 0
    for at in np.flatnonzero(is_sharp(np.arange(len(headings)), 0)).tolist():
        if at <= end or not is_sharp(at, end):
            continue
        start, side = max(at - _MAX_TURN_METRES, end), np.sign(curvatures[at - 1])
        end = at
        while side * curvatures[end] > _MAX_STRAIGHT_CURVATURE:
            end += 1
        turned = abs(headings[start : end + 1] - headings[start])
        entry = start + np.argmax(turned >= min(turned.max() / 2, _MAX_ENTRY_ANGLE))
        yield Turn(float(leg.grid[entry]), bool(turned.max() >= _MIN_TURN_ANGLE))
