"""Draw the white arrows of mandatory signs and parking bans in random proportions.

Shafts and heads differ from country to country. So each arrow is stored as its centre line, and
drawn with a random thickness and head size.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from signsight.primitives.arrays import Floats, Pixels
from signsight_train.synthesis.designs.paint import SIDE, WHITE
from signsight_train.synthesis.rng import Rng

# Centre line of the "turn right ahead" arrow from tail to tip, as (x, y) in sign widths from the
# sign's centre.
_RIGHT_TURN_PATH = [(-0.17, 0.36), (-0.17, -0.02), (-0.13, -0.11), (-0.04, -0.15), (0.33, -0.15)]
# Centre lines of the two arrows on "go straight or right" from tail to tip, as (x, y) in sign
# widths from the sign's centre.
_STRAIGHT_OR_RIGHT_PATHS = [
    [(-0.09, 0.38), (-0.09, -0.4)],
    [(-0.09, 0.38), (-0.07, 0.17), (0.03, 0.1), (0.39, 0.1)],
]
# Centre lines of the arrows that point ahead or right, by catalogue key. Each runs from tail to
# tip, as (x, y) in sign widths from the sign's centre, with y pointing down.
_STRAIGHT_AND_RIGHT_ARROWS: dict[str, Sequence[Sequence[tuple[float, float]]]] = {
    "turn_right_ahead": [_RIGHT_TURN_PATH],
    "ahead_only": [[(0, 0.39), (0, -0.41)]],
    "turn_right_here": [[(-0.39, 0), (0.41, 0)]],
    "go_straight_or_right": _STRAIGHT_OR_RIGHT_PATHS,
    "keep_right": [[(-0.27, -0.27), (0.29, 0.29)]],
}
# Centre lines of each mandatory sign's arrows, by catalogue key. The signs that point left are the
# mirror images of those that point right.
ARROWS = _STRAIGHT_AND_RIGHT_ARROWS | {
    key.replace("right", "left"): [[(-x, y) for x, y in path] for path in paths]
    for key, paths in _STRAIGHT_AND_RIGHT_ARROWS.items()
}


def draw_arrows(face: Pixels, meaning: str, rng: Rng) -> None:
    """Draw the arrows of the sign with the catalogue key `meaning` onto `face`, in place."""
    thickness, head = rng.randint(8, 19), rng.uniform(24, 38)
    barb = max(head * rng.uniform(0.45, 0.75), thickness * 0.95)
    for path in ARROWS[meaning]:
        points = np.array(path) * SIDE + SIDE / 2
        _draw_arrow(face, points, thickness, head, barb)


def draw_roundabout(face: Pixels, rng: Rng) -> None:
    """Draw a roundabout sign's three anticlockwise arrows onto `face`, in place."""
    thickness, radius, head = rng.randint(6, 14), rng.uniform(32, 50), rng.uniform(13, 22)
    sweep, barb = rng.uniform(1.6, 1.95), thickness / 2 + rng.uniform(4, 9)
    shaft = np.append(np.linspace(0, sweep - head / radius, 8), sweep)
    for third in range(3):
        angles = shaft + third * math.tau / 3
        points = np.stack([np.cos(angles), -np.sin(angles)], axis=1) * radius + SIDE / 2
        _draw_arrow(face, points, thickness, head, barb)


def with_parking_arrows(rgba: Pixels, directions: tuple[int, int], rng: Rng) -> Pixels:
    """Return a parking ban with an upper and a lower arrow: left (-1), right (1) or none (0)."""
    face = np.ascontiguousarray(rgba[..., :3])
    thickness, head = rng.randint(3, 7), rng.uniform(10, 18)
    reach, distance = rng.uniform(15, 25), rng.uniform(24, 36)
    for direction, side in zip(directions, (-1, 1), strict=True):
        if direction:
            along = np.array([-1, -0.4, 0.2, 1])
            # The arrow may be bent along the sign's rim, and may lean a little.
            y = side * (distance - rng.uniform(0, 5) * along**2) + rng.spread(4) * along
            points = np.stack([direction * reach * along, y], axis=1) + SIDE / 2
            _draw_arrow(face, points, thickness, head, thickness / 2 + rng.uniform(3, 7))
    return np.dstack([face, rgba[..., 3]])


def _draw_arrow(face: Pixels, points: Floats, thickness: int, head: float, barb: float) -> None:
    """Draw one white arrow along `points`, which run from its tail to its tip.

    `thickness` is the shaft's width, `head` the arrowhead's length, and `barb` half the arrowhead's
    width. All are in pixels.
    """
    tip = points[-1]
    along = (tip - points[-2]) / math.dist(tip, points[-2])
    neck, side = tip - along * head, along[::-1] * (1, -1) * barb
    shaft = np.vstack([points[:-1], neck])
    cv2.polylines(face, [shaft.astype("i4")], False, WHITE, thickness, cv2.LINE_AA)
    arrowhead = np.array([tip, neck + side, neck - side])
    cv2.fillConvexPoly(face, arrowhead.astype("i4"), WHITE, cv2.LINE_AA)
